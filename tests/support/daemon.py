"""A running `passwatch serve`."""

import http.client
import json
import re
import signal

from support import wait_for

TOKEN = "api-token-3f9a1c"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
HOOK_SECRET = "hook-secret-77be02"


def give_secrets(project, **api):
    project.environment |= {"API_TOKEN": TOKEN, "HOOK_SECRET": HOOK_SECRET}
    project.configure(
        api={"token": {"env": "API_TOKEN"}, "hook_secret": {"env": "HOOK_SECRET"}, **api}
    )


class Daemon:
    def __init__(self, project):
        self.log_path = project.folder / "daemon.log"
        with self.log_path.open("w") as log:
            self.process = project.start("serve", stdout=log, stderr=log)
        found = wait_for(
            lambda: re.search(r"Listening on .*:(\d+)\n", self.log()) or self.process.poll()
        )
        assert self.process.poll() is None, self.log()
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.terminate()
            assert self.process.wait(60) == 0, self.log()
        assert "Sanitizer" not in self.log(), self.log()

    def log(self):
        return self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def reload(self):
        self.process.send_signal(signal.SIGHUP)

    def request(self, method, path, body=None, headers=None):
        """The status and the body, which is parsed if it is JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)
        try:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, data, headers or {})
            reply = connection.getresponse()
            text = reply.read().decode()
            is_json = reply.getheader("Content-Type") == "application/json"
            return reply.status, json.loads(text) if is_json else text
        finally:
            connection.close()

    def get(self, path):
        status, body = self.request("GET", f"/api/v1/{path}", headers=BEARER)
        assert status == 200, body
        return body

    def post(self, path, body=None, status=200):
        actual, answer = self.request("POST", f"/api/v1/{path}", body, BEARER)
        assert actual == status, answer
        return answer

    def finish(self, job, seconds=120):
        """The job, once it has ended."""
        return wait_for(
            lambda: (seen := self.get(f"jobs/{job}?wait=30"))["finished"] and seen, seconds
        )

    def run(self, **order):
        return self.finish(self.post("jobs", order, status=202)["id"])

    def settle(self):
        """Waits until no job and no alert is left."""

        def is_idle():
            status = self.get("status")
            waiting = [a for a in status["undelivered_alerts"] if a["state"] == "waiting"]
            return not status["queue"] and not waiting

        wait_for(is_idle)

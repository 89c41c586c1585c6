"""A pull request on a real Gitea. It runs as `nobody` when the tests run as root."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import pytest
from support import free_port, wait_for
from support.daemon import HOOK_SECRET, Daemon, give_secrets

pytestmark = pytest.mark.outside

SETTINGS = """\
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
"""


class Gitea:
    def __init__(self, port, token):
        self.url = f"http://127.0.0.1:{port}"
        self.remote = f"http://team:{token}@127.0.0.1:{port}/team/toy.git"
        self.token = token

    def call(self, path, body=None, method=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)

    def state(self, commit):
        return self.call(f"repos/team/toy/commits/{commit}/status")["state"]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def gitea(outside):
    port = free_port()
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        program = shutil.copy(outside / "gitea/bin/gitea", folder)
        settings = Path(folder, "app.ini")
        settings.write_text(SETTINGS.format(port=port))
        for path in (folder, settings) * bool(user):
            shutil.chown(path, "nobody")
        command = [program, "--work-path", folder, "--config", settings]
        name = user.get("user", os.environ.get("USER", ""))
        options = user | {"cwd": folder, "env": {"HOME": folder, "PATH": os.defpath, "USER": name}}

        def run(words):
            return subprocess.check_output(command + words.split(), text=True, **options)

        run("migrate")
        run(
            "admin user create --admin --username team --email team@example.org "
            "--random-password --must-change-password=false"
        )
        token = run("admin user generate-access-token -u team --scopes all --raw").split()[-1]
        with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **options) as server:
            try:
                wait_for(lambda: is_listening(port))
                yield Gitea(port, token)
            finally:
                server.terminate()


def watch(project, gitea, poll, private):
    gitea.call("user/repos", {"name": "toy", "private": private})
    project.git("push", "-q", gitea.remote, "main")
    wait_for(lambda: not gitea.call("repos/team/toy")["empty"])
    give_secrets(project)
    project.environment |= {"GITEA_TOKEN": gitea.token, "REMOTE": gitea.remote}
    target = {"type": "gitea", "url": gitea.url, "project": "team/toy"}
    project.configure(
        repository={"env": "REMOTE"},
        alerts=[target | {"token": {"env": "GITEA_TOKEN"}}],
        on_pull_request=True,
        poll=poll,
    )


def test_a_readers_agit_push_is_not_built_even_after_a_renaming(project, gitea):
    watch(project, gitea, poll="200ms", private=False)
    reader = {"username": "reader", "password": "made-up-4f1c2b", "must_change_password": False}
    gitea.call("admin/users", reader | {"email": "reader@example.org"})
    as_reader = gitea.remote.replace(f"team:{gitea.token}", "reader:made-up-4f1c2b")
    foreign = project.commit("From a reader")
    project.git("push", "-q", as_reader, "HEAD:refs/for/main/topic")
    (pull,) = gitea.call("repos/team/toy/pulls")
    assert pull["head"]["repo"]["full_name"] == pull["base"]["repo"]["full_name"]

    project.git("checkout", "-qb", "own", project.first)
    own = project.commit("From the team")
    project.git("push", "-q", gitea.remote, "own")
    wait_for(lambda: len(gitea.call("repos/team/toy/branches") or []) == 2)
    gitea.call("repos/team/toy/pulls", {"title": "Own", "head": "own", "base": "main"})
    gitea.call("repos/team/toy", {"name": "renamed"}, "PATCH")
    with Daemon(project) as daemon:
        wait_for(lambda: gitea.state(own) == "success")
        assert [job["head"] for job in daemon.get("jobs")["jobs"]] == [own]
    assert foreign not in project.builds()


def test_slowdown_turns_a_pull_request_red_and_its_fix_green(project, gitea):
    watch(project, gitea, poll="1h", private=True)
    project.call("alerts", "test")
    with Daemon(project) as daemon:
        hook = {"url": f"{daemon.url}/api/v1/hooks", "content_type": "json", "secret": HOOK_SECRET}
        events = ["push", "pull_request"]
        gitea.call(
            "repos/team/toy/hooks",
            {"type": "gitea", "active": True, "events": events, "config": hook},
        )
        project.git("checkout", "-qb", "topic")
        slow = project.change("cse", 300)
        project.git("push", "-q", gitea.remote, "topic")
        wait_for(lambda: len(gitea.call("repos/team/toy/branches") or []) == 2)
        gitea.call("repos/team/toy/pulls", {"title": "Slow", "head": "topic", "base": "main"})
        wait_for(lambda: gitea.state(slow) == "failure")
        daemon.settle()
        (comment,) = gitea.call("repos/team/toy/issues/1/comments")
        assert "`cse`" in comment["body"]

        fixed = project.change("cse", -300)
        project.git("push", "-q", gitea.remote, "topic")
        wait_for(lambda: gitea.state(fixed) == "success")
        daemon.settle()
        (edited,) = gitea.call("repos/team/toy/issues/1/comments")
        assert edited["id"] == comment["id"]
        assert "no open regression" in edited["body"]

        # A slowdown that was pushed straight to the branch has no pull request to comment on.
        daemon.run()
        project.git("checkout", "-q", "main")
        direct = project.change("dce", 300)
        project.git("push", "-q", gitea.remote, "main")
        daemon.run()
        daemon.settle()
        assert gitea.state(direct) == "failure"
        assert daemon.get("status")["undelivered_alerts"] == []
    written = b"".join(f.read_bytes() for f in project.state.rglob("*") if f.is_file())
    assert gitea.token.encode() not in written

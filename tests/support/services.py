"""HTTP receivers on loopback. The stand-ins refuse what the real services document they refuse."""

import contextlib
import hashlib
import hmac
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, quote, urlencode, urlsplit

FORGE_TOKEN = "forge-token-5d41aa"


class Listener:
    """Keeps what it accepts. Replies that are put in `script` come first."""

    def __init__(self, port=0):
        self.requests = []
        self.accepted = []
        self.script = []
        self.lock = threading.Lock()
        listener = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                length = int(self.headers.get("Content-Length", 0))
                raw = self.rfile.read(length)
                if len(raw) < length:
                    return
                address = urlsplit(self.path)
                request = SimpleNamespace(
                    method=self.command,
                    path=address.path,
                    query=parse_qs(address.query),
                    headers=self.headers,
                    raw=raw,
                    json=json.loads(raw) if raw else None,
                    time=time.time(),
                )
                status, body, *headers = listener.receive(request)
                data = b"" if status == 304 else json.dumps(body).encode()
                self.send_response(status)
                for name, value in (headers[0] if headers else {}).items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(data)))
                with contextlib.suppress(ConnectionError):  # the sender may have been killed
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_PATCH = handle_any

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.port = self.server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def receive(self, request):
        with self.lock:
            self.requests.append(request)
            reply = self.script.pop(0) if self.script else self.answer(request)
            request.status = reply[0]
            if reply[0] < 300:
                self.accepted.append(request)
            return reply

    def answer(self, request):
        return 200, "ok"

    def target(self):
        return {"type": "webhook", "url": f"{self.url}/hook"}

    def events(self):
        return [request.json["event"] for request in self.accepted]


class Slack(Listener):
    def answer(self, request):
        if request.path != "/services/T0/B0/secretpart":
            return 404, "no_service"
        if self.accepted and request.time - self.accepted[-1].time < 1:
            return 429, "rate_limited", {"Retry-After": "1"}
        text = request.json.get("text")
        if not text or len(text) > 4000 or re.search(r"[<>]|&(?!amp;|lt;|gt;)", text):
            return 400, "invalid_payload"
        return 200, "ok"

    def target(self):
        return {"type": "slack", "url": f"{self.url}/services/T0/B0/secretpart"}


class Forge(Listener):
    def __init__(self, port=0):
        self.statuses = {}  # commit -> every status, oldest first
        self.comments = {}  # pull -> comments, oldest first
        self.pulls = []
        self.merged = {}  # commit -> pull
        self.name = "team/toy"  # the config keeps this one after a renaming
        self.loses_next_reply = False
        super().__init__(port)

    def target(self):
        token = {"env": "FORGE_TOKEN"}
        return {"type": self.type, "url": self.url, "project": "team/toy", "token": token}

    def state(self, commit):
        return self.statuses.get(commit, [{}])[-1].get("state")

    def writes_within(self, seconds):
        recent = [r for r in self.accepted if r.time > time.time() - seconds]
        return sum(request.method != "GET" for request in recent)

    def add_comment(self, pull, body, author="bot"):
        comment = {"id": sum(map(len, self.comments.values())) + 1, "body": body}
        comment |= self.signed(author)
        self.comments.setdefault(pull, []).append(comment)
        if self.loses_next_reply:
            self.loses_next_reply = False
            return 502, "Bad Gateway"
        return 201, comment

    def edit_comment(self, number, body):
        (comment,) = [c for each in self.comments.values() for c in each if c["id"] == number]
        comment["body"] = body
        return 200, comment

    def page(self, request, items):
        size = min(int(request.query.get("per_page", [30])[0]), 100)
        end = int(request.query.get("page", [1])[0]) * size
        link = {"Link": f'<{self.url}/next>; rel="next"'} if end < len(items) else {}
        page = items[end - size : end]
        etag = f'W/"{hashlib.sha256(json.dumps(page).encode()).hexdigest()}"'
        if request.headers["If-None-Match"] == etag:
            return 304, None, {"ETag": etag}
        return 200, page, link | {"ETag": etag}


class GitHub(Forge):
    type = "github"

    def signed(self, name):
        return {"user": {"login": name}}

    def open_pull(self, number, head, fork=False):
        source = "stranger/toy" if fork else "team/toy"
        pull = {
            "number": number,
            "state": "open",
            "head": {"sha": head, "repo": {"full_name": source}},
            "base": {"ref": "main", "repo": {"full_name": "team/toy"}},
        }
        self.pulls = [p for p in self.pulls if p["number"] != number] + [pull]
        return pull

    def answer(self, request):
        headers, body = request.headers, request.json
        if not headers["User-Agent"] or not headers["X-GitHub-Api-Version"]:
            return 403, {"message": "a header is missing"}
        if headers["Authorization"] != f"Bearer {FORGE_TOKEN}":
            return 401, {"message": "Bad credentials"}
        if body and (self.writes_within(60) >= 80 or self.writes_within(3600) >= 500):
            return 403, {"message": "You have exceeded a secondary rate limit"}
        if body and len(body.get("body", "")) > 65536:
            return 422, {"message": "Body is too long"}
        path = re.sub("^/repos/team/toy|^/repositories/7", "", request.path)
        if self.name != "team/toy" and request.path.startswith("/repos/"):
            moved = f"{self.url}/repositories/7{path}?{urlencode(request.query, doseq=True)}"
            return 307 if body else 301, {"message": "Moved Permanently"}, {"Location": moved}
        match request.method, *path.split("/")[1:]:
            case ["GET"]:
                return 200, {}
            case "POST", "statuses", commit:
                text = body["description"]
                is_state = body["state"] in ("pending", "success", "failure", "error")
                is_full = len(self.statuses.get(commit, [])) >= 1000
                if is_full or not is_state or len(text) > 140 or max(text) > "\uffff":
                    return 422, {"message": "Validation Failed"}
                self.statuses.setdefault(commit, []).append(body)
                return 201, body | {"creator": {"login": "bot"}}
            case "GET", "issues", pull, "comments":
                return self.page(request, self.comments.get(int(pull), []))
            case "POST", "issues", pull, "comments":
                return self.add_comment(int(pull), body["body"])
            case "PATCH", "issues", "comments", number:
                return self.edit_comment(int(number), body["body"])
            case "GET", "commits", commit, "pulls":
                pull = self.merged.get(commit)
                return 200, [{"number": pull, "merged_at": "2026-01-01T00:00:00Z"}] if pull else []
            case "GET", "pulls":
                return self.page(request, self.pulls)
        return 404, {"message": "Not Found"}


class GitLab(Forge):
    type = "gitlab"

    def signed(self, name):
        return {"author": {"username": name}}

    def open_pull(self, number, head, fork=False):
        pull = {
            "iid": number,
            "state": "opened",
            "sha": head,
            "target_branch": "main",
            "source_project_id": 8 if fork else 7,
            "target_project_id": 7,
        }
        self.pulls = [p for p in self.pulls if p["iid"] != number] + [pull]
        return pull

    def answer(self, request):
        body = request.json
        if request.headers["PRIVATE-TOKEN"] != FORGE_TOKEN:
            return 401, {"message": "401 Unauthorized"}
        if body and self.writes_within(60) >= 300:
            return 429, {"message": "Retry later"}, {"Retry-After": "60"}
        if body and len(body.get("body", "")) > 1_000_000:
            return 400, {"message": "Note is too long"}
        if body and re.search(r"^/", body.get("body", ""), re.MULTILINE):
            return 400, {"message": "the stand-in would have run a quick action"}
        if request.path == "/api/v4/user":
            return 200, {"username": "bot"}
        project, *path = request.path.removeprefix("/api/v4/projects/").split("/")
        if project not in ("7", quote(self.name, safe="")):
            if request.method != "GET":
                return 405, {"message": "Non GET methods are not allowed for moved projects"}
            moved = "/".join([f"{self.url}/api/v4/projects/7", *path])
            return 301, "moved", {"Location": f"{moved}?{urlencode(request.query, doseq=True)}"}
        of_forks = [pull["sha"] for pull in self.pulls if pull["source_project_id"] != 7]
        match request.method, *path:
            case ["GET"]:
                return 200, {"id": 7, "path_with_namespace": self.name}
            case "POST", "statuses", commit if commit in of_forks:
                return 404, {"message": "404 References for commit Not Found"}
            case "POST", "statuses", commit:
                states = ("pending", "running", "success", "failed", "canceled", "skipped")
                if body["state"] not in states or max(map(len, body.values())) > 255:
                    return 400, {"message": "invalid status"}
                if body["state"] == self.state(commit) == "pending":
                    return 400, {"message": "Cannot transition status via :enqueue from :pending"}
                self.statuses.setdefault(commit, []).append(body)
                return 201, body | self.signed("bot")
            case "GET", "merge_requests", pull, "notes":
                return self.page(request, self.comments.get(int(pull), [])[::-1])
            case "POST", "merge_requests", pull, "notes":
                return self.add_comment(int(pull), body["body"])
            case "PUT", "merge_requests", _, "notes", number:
                return self.edit_comment(int(number), body["body"])
            case "GET", "repository", "commits", commit, "merge_requests":
                pull = self.merged.get(commit)
                return 200, [{"iid": pull, "merged_at": "2026-01-01T00:00:00Z"}] if pull else []
            case "GET", "merge_requests":
                return self.page(request, self.pulls)
        return 404, {"message": "404 Not Found"}


def signature(secret, body):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()

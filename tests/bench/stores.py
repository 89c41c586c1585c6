"""Generated stores for the benchmarks, and a daemon on them."""

import contextlib
import ctypes
import hashlib
import http.client
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time

from support import PROGRAM, ROOT, generated

TOKEN = "benchmark-token"
HEADERS = {
    "Authorization": f"Bearer {TOKEN}",
    "X-Gitlab-Token": TOKEN,
    "X-Gitlab-Event": "Push Hook",
}
SECRETS = "api: {token: {env: API_TOKEN}, hook_secret: {env: API_TOKEN}}\n"
SHAPE = [
    *sorted(ROOT.glob("schema/migrations/*.sql")),
    "tests/bench/generate_store.c",
    "reports/judge/watch.h",
]


class Store:
    """A folder with a config."""

    def __init__(self, folder, cases=0):
        self.folder = folder
        self.cases = cases
        self.database = folder / ".passwatch/passwatch.db"

    def call(self, *words):
        command = [PROGRAM, *map(str, words)]
        done = subprocess.run(
            command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        assert done.returncode in (0, 1), done.stderr  # 1: a finding is open

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.database)) as database:
            return database.execute(statement).fetchall()

    def read_into_cache(self):
        with self.database.open("rb") as file:
            while file.read(1 << 20):
                pass

    def drop_from_cache(self):
        with self.database.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def revisions(self):
        return [
            row[0] for row in self.sql("SELECT revision FROM v_revisions ORDER BY depth NULLS LAST")
        ]

    def next_documents(self, count):
        first = len(self.revisions())
        return [generated.document(self.cases, first + i) for i in range(count)]

    def next_file(self):
        path = self.folder / "next.json"
        path.write_bytes(self.next_documents(1)[0])
        return path

    @contextlib.contextmanager
    def serve(self):
        with subprocess.Popen(
            [PROGRAM, "serve"],
            cwd=self.folder,
            env=os.environ | {"API_TOKEN": TOKEN},
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                found = (re.search(r"Listening on .*:(\d+)", line) for line in process.stderr)
                yield Server(process.pid, int(next(filter(None, found))[1]))
            finally:
                process.terminate()


class Server:
    def __init__(self, pid, port):
        self.pid = pid
        self.port = port

    def request(self, path, body=None):
        """On a new connection, as CI's would be."""
        path = path if path.startswith("/") else f"/api/v1/{path}"
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST" if body else "GET", path, body, HEADERS)
            reply = connection.getresponse()
            answer = reply.read()
        assert reply.status < 300, answer
        return answer

    def cpu_clock(self):
        """The CPU seconds of the daemon's threads so far, without its children's."""
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    def cpu_seconds(self, path, body=None):
        before = self.cpu_clock()
        self.request(path, body)
        return self.cpu_clock() - before

    def resident_bytes(self):
        with open(f"/proc/{self.pid}/status") as status:
            return int(re.search(r"VmRSS:\s+(\d+)", status.read())[1]) * 1024


def empty_store(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "passwatch.yaml").write_text("listen: 127.0.0.1:0\n")
    return Store(folder)


def generated_store(folder, revisions, cases):
    """Kept until the benchmarks have added a quarter to it, or its format changes."""
    store = Store(folder / f"store-{revisions}x{cases}", cases)
    stamp = store.folder / "shape"
    shape = hashlib.sha256(b"".join((ROOT / path).read_bytes() for path in SHAPE)).hexdigest()
    if stamp.exists() and stamp.read_text() == shape and len(store.revisions()) <= 1.25 * revisions:
        return store
    print(f"Generating {store.folder}", file=sys.stderr)
    shutil.rmtree(store.folder, ignore_errors=True)
    generated.generate(store.folder, revisions - 1, cases)
    with (store.folder / "passwatch.yaml").open("a") as config:
        config.write(SECRETS)
    # The generator does not judge. The first import catches up on that, as after a bulk import.
    store.call("import", store.next_file())
    stamp.write_text(shape)
    return store

"""Many, slow and greedy clients of the daemon that the test started."""

import contextlib
import json
import resource
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import BUILD, generated, wait_for
from support.daemon import TOKEN, Daemon, give_secrets

HALF_A_REQUEST = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
def daemon(project):
    give_secrets(project)
    with Daemon(project) as daemon:
        yield daemon


@pytest.fixture
def connect():
    """Opens connections that send something, and closes them after the test."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 8192)), hard))
    with contextlib.ExitStack() as stack:

        def one(daemon, sent=b""):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", daemon.port), 90))
            client.sendall(sent)
            return client

        yield one


def is_closed(client, seconds=0):
    poller = select.poll()
    poller.register(client, select.POLLRDHUP)
    return bool(poller.poll(seconds * 1000))


def megabytes(daemon, field):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) // 1024


def test_a_hundred_clients_are_answered_beside_a_thousand_idle_ones(daemon, connect):
    idle = [connect(daemon, HALF_A_REQUEST * (number % 2)) for number in range(1000)]
    with ThreadPoolExecutor(100) as clients:
        answers = list(clients.map(daemon.get, ["regressions"] * 300))
    assert [answer["findings"] for answer in answers] == [[]] * 300
    idle[1].sendall(b"\r\n")
    assert idle[1].recv(12) == b"HTTP/1.1 200"


def test_beyond_the_limit_the_longest_idle_connection_gives_way(daemon, connect):
    idle = [connect(daemon) for _ in range(4200)]
    assert daemon.get("status")["daemon"]
    assert is_closed(idle[0], 20)
    assert not is_closed(idle[-1])


def test_a_request_that_drips_is_cut_off_as_a_whole(daemon, connect):
    started = time.monotonic()
    hook = b"POST /api/v1/hooks HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n"
    dripping = [connect(daemon, HALF_A_REQUEST + b"Slow: "), connect(daemon, hook)]
    while dripping := [client for client in dripping if not is_closed(client, 0.5)]:
        assert time.monotonic() - started < 90
        for client in dripping:
            with contextlib.suppress(ConnectionError):
                client.send(b"x")
    assert time.monotonic() - started > 29


def test_unsigned_bodies_share_a_bounded_memory(daemon, connect):
    size = 4 << 20
    hook = b"POST /api/v1/hooks HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % size
    senders = [connect(daemon, hook + bytes(size - 1)) for _ in range(70)]
    assert is_closed(senders[0], 20)
    senders[-1].sendall(b"x")
    assert senders[-1].recv(12) == b"HTTP/1.1 401"


def test_clients_that_wait_for_a_job_keep_nobody_out(project, daemon, connect):
    project.change("cse", code="pause();")
    job = daemon.post("jobs", {}, 202)["id"]
    asked = f"GET /api/v1/jobs/{job}?wait=60 HTTP/1.0\r\nHost: localhost\r\n\r\n".encode()
    waiting = [connect(daemon, asked) for _ in range(100)]
    wait_for(lambda: daemon.get(f"jobs/{job}")["state"] == "running")
    daemon.post(f"jobs/{job}/cancel")
    assert all(b'"state":"cancelled"' in client.makefile("rb").read() for client in waiting)


def test_a_waiting_client_is_answered_when_the_daemon_stops(project, daemon, connect):
    project.change("cse", code="pause();")
    job = daemon.post("jobs", {}, 202)["id"]
    client = connect(
        daemon, f"GET /api/v1/jobs/{job}?wait=60 HTTP/1.0\r\nHost: [::1]\r\n\r\n".encode()
    )
    wait_for(lambda: daemon.get(f"jobs/{job}")["state"] == "running")
    daemon.process.terminate()
    assert b'"exit_status":null' in client.makefile("rb").read()
    assert daemon.process.wait(60) == 0


FILLER = "[" + "{}," * 5_000_000 + "{}]"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("runs", "%s"),
        ("runs", '{"cases":%s}'),
        ("runs", '{"cases":[{"a":%s}]}'),
        ("jobs", '{"a":%s}'),
    ],
)
def test_a_body_of_many_small_values_is_refused_in_little_memory(daemon, path, body):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    assert daemon.request("POST", f"/api/v1/{path}", body % FILLER, headers)[0] in (400, 413)
    assert megabytes(daemon, "VmHWM") < 200


def test_a_document_is_read_case_by_case_whatever_its_text_holds(daemon):
    awkward = '\\"],}{["cases":['
    cases = [
        {"pipeline": "p", "model": f"{awkward}{n}\\", "counters": "time", "total": {"t": [n]}}
        for n in range(3)
    ]
    document = {"note": {"cases": [awkward]}, "cases": cases, "revision": "r", "machine": "m"}
    daemon.post("runs", json.dumps(document, indent=1), status=201)
    (stored,) = daemon.get("results?commit=r")["documents"]
    assert [case["model"] for case in stored["cases"]] == [case["model"] for case in cases]
    cases[2]["total"]["t"] = ["x"]
    assert daemon.post("runs", document, status=400)["error"].startswith("cases[2].total.t[0]")
    text = json.dumps(document)
    for end in range(0, len(text), 7):
        daemon.post("runs", text[:end], status=400)


@pytest.mark.skipif("sanitize" in BUILD.name, reason="ASan holds freed memory back")
def test_the_memory_of_a_large_request_is_given_back(daemon):
    before = megabytes(daemon, "RssAnon")
    daemon.post("runs", generated.document(2000, 0), status=201)
    wait_for(lambda: megabytes(daemon, "RssAnon") < before + 5, seconds=20)

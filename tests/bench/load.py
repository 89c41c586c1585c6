#!/usr/bin/env python3
"""What the API does under load, and what the sandbox adds to a case. Starts its own daemon."""

import json
import resource
import selectors
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from figures import cpu_seconds
from support.daemon import Daemon, give_secrets
from support.project import Project

QUERY = b"GET /api/v1/regressions HTTP/1.0\r\nHost: localhost\r\n\r\n"


def burst(port, clients):
    """Seconds until each of the clients, which all ask at once, has its whole answer."""
    times = []
    with selectors.DefaultSelector() as selector:
        for _ in range(clients):
            started = time.perf_counter()
            client = socket.create_connection(("127.0.0.1", port))
            client.sendall(QUERY)
            selector.register(client, selectors.EVENT_READ, (started, bytearray()))
        while selector.get_map():
            for key, _ in selector.select():
                started, answer = key.data
                answer += (part := key.fileobj.recv(1 << 16))
                if not part:
                    assert b" 200 OK" in answer[:20], answer
                    times.append(time.perf_counter() - started)
                    selector.unregister(key.fileobj).fileobj.close()
    return times


def peak_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def report_api(project):
    with Daemon(project) as daemon:
        idle = [socket.create_connection(("127.0.0.1", daemon.port)) for _ in range(1000)]
        for clients, rounds in [(1, 1000), (100, 20)]:
            times = [one for _ in range(rounds) for one in burst(daemon.port, clients)]
            cuts = statistics.quantiles(times, n=100)
            print(f"{clients} at once, {len(idle)} idle: median {cuts[49] * 1000:.1f} ms,", end="")
            print(f" p99 {cuts[98] * 1000:.1f} ms")
    passes = {f"pass{n}": {"instructions": [n * 1000, n * 1001, n * 1002]} for n in range(100)}
    cases = [
        {"pipeline": "p", "model": f"m{n}", "counters": "papi", "passes": passes}
        for n in range(3000)
    ]
    body = json.dumps({"revision": "r", "machine": "m", "cases": cases})
    with Daemon(project) as daemon:
        before = peak_bytes(daemon)
        daemon.post("runs", body, status=201)
        share = (peak_bytes(daemon) - before) / len(body)
        print(f"A document of {len(body) / 1e6:.0f} MB is stored in {share:.1f} times its size")


def report_sandbox(project, cases=50):
    for number in range(1, cases):
        (project.folder / f"models/{number}.ir").touch()
    project.pipeline |= {"command": "true {model}", "attribution": "none", "counters": "time"}
    project.pipeline["passes"] = []
    times = {"on": [], "off": []}
    for sandbox in ["on", "off"] * 9:
        project.configure(sandbox=sandbox)
        times[sandbox].append(cpu_seconds(project.call, "measure") / cases * 1000)
    on, off = map(statistics.median, times.values())
    print(f"The sandbox adds {on - off:.1f} ms of CPU time to a case of {off:.1f} ms")


_, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4096), most_files))
with tempfile.TemporaryDirectory() as folder:
    toy = Project(folder)
    give_secrets(toy)
    toy.call("run")
    toy.change("cse", 300)
    toy.call("run", status=1)
    report_api(toy)
    report_sandbox(toy)

"""Every command that opens the store, every route and every page, on stores of three sizes."""

import json
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from figures import Figure, cpu_seconds, duration
from stores import Store, generated_store
from support import ROOT
from support.services import Listener

SIZES = [(30, 3), (365, 20), (365, 200)]  # revisions, and cases of 100 series
ROUNDS = 3  # the cheapest counts
CONFIG = """\
schedules: [{{name: nightly, cron: "0 0 29 2 *"}}]
on_push: true
alerts: [{{type: webhook, url: "{url}"}}]
"""
CASE = "pipeline=pipeline-0&model=models/model-01.ir"
COMMANDS = [
    "status",
    "regressions",
    "regressions --commit {head}",
    "regressions --range {base}..{head} --state all",
    "show {head}",
    "show {head} --json",
    "history",
    "history --json",
    "history --model models/model-01.ir --pass FoldCallsPass",
    "report",
    "report --days 36500 --format html",
    "report {base} {head} --format html",
    "export",
    "export --json",
    "import {next}",
    "backup --force copy.db",
    "accept {finding} reason",
    "reopen {finding}",
    "alerts retry",
    "baseline list",
    "trigger nightly",
    "cancel {job}",
]
# These also build and measure, and only their first time does the whole work.
MEASURING_COMMANDS = [
    "run HEAD~1",
    "run",
    "compare HEAD~2 HEAD",
    "baseline pin start HEAD~1",
    "baseline unpin start",
    "coverage",
    "profile HEAD --pipeline pipeline-0 --model models/model-01.ir",
]
REQUESTS = [
    "GET /healthz",
    "GET /metrics",
    "GET /api/v1/openapi.json",
    "GET /api/v1/status",
    "GET /api/v1/regressions?state=all",
    "GET /api/v1/regressions?range={base}..{head}",
    "GET /api/v1/findings/{finding}",
    "POST /api/v1/findings/{finding}/accept",
    "POST /api/v1/findings/{finding}/reopen",
    "GET /api/v1/runs",
    "POST /api/v1/runs",
    "GET /api/v1/results?commit={head}",
    "GET /api/v1/comparison?base={base}&head={head}",
    "GET /api/v1/history",
    f"GET /api/v1/history?{CASE}",
    "GET /api/v1/jobs",
    "GET /api/v1/jobs/{job}",
    "GET /",
    "GET /activity",
    "GET /findings?state=all",
    "GET /findings/{finding}",
    "GET /commit?rev={head}",
    "GET /compare?base={base}&head={head}",
    "GET /history?pipeline=pipeline-0",
    f"GET /history?{CASE}",
    "GET /costs",
    "GET /coverage",
    "GET /search?text=s",
    "GET /log?rev={head}",
    "GET /assets/style.css",
]
# Last and once, since the daemon starts on the jobs.
QUEUEING_REQUESTS = ["POST /api/v1/jobs", "POST /api/v1/jobs/{job}/cancel", "POST /api/v1/hooks"]
BODIES = {"accept": {"reason": "Worth it"}, "jobs": {"head": "HEAD~3"}}
PUSH = {"ref": "refs/heads/main"}
LATEST = {
    "finding": "SELECT max(finding) FROM v_findings WHERE state IN ('open', 'accepted')",
    "job": "SELECT max(id) FROM jobs",
}


def check_routes():
    timed = {request.partition("?")[0] for request in REQUESTS + QUEUEING_REQUESTS}
    timed = {request.replace("{finding}", "{id}").replace("{job}", "{id}") for request in timed}
    described = json.loads((ROOT / "daemon/http/openapi.json").read_text())["paths"]
    routes = {f"{method.upper()} {path}" for path in described for method in described[path]}
    assert routes <= timed, f"not timed: {routes - timed}"


class Names(dict):
    """What the words in braces stand for. Some change as the work goes on."""

    def __init__(self, store):
        on_branch = "SELECT revision FROM v_revisions WHERE depth >= 0 ORDER BY depth"
        commits = [row[0] for row in store.sql(on_branch)]
        super().__init__(base=commits[0], head=commits[-1])
        self.store = store

    def __missing__(self, name):
        if name == "next":
            return self.store.next_file()
        return self.store.sql(LATEST[name])[0][0]


def time_request(server, request, names):
    method, path = request.format_map(names).split()
    name = path.rpartition("/")[2]
    body = None
    if method == "POST" and name == "runs":
        body = names["next"].read_bytes()
    elif method == "POST":
        body = json.dumps(BODIES.get(name, PUSH))
    return server.cpu_seconds(path, body)


def time_all(store):
    names = Names(store)
    times = defaultdict(list)
    for command in COMMANDS * ROUNDS + MEASURING_COMMANDS:
        times[command].append(cpu_seconds(store.call, *command.format_map(names).split()))
    with store.serve() as server:
        for request in REQUESTS * ROUNDS + QUEUEING_REQUESTS:
            times[request].append(time_request(server, request, names))
    return {work: min(taken) for work, taken in times.items()}


def time_copy(original):
    with tempfile.TemporaryDirectory() as scratch, Listener() as listener:
        store = Store(shutil.copytree(original.folder, Path(scratch, "copy")), original.cases)
        config = store.folder / "passwatch.yaml"
        watching = config.read_text().replace("[cat,", '[cat, "{build}/README",')
        config.write_text(watching + CONFIG.format(url=listener.url))
        return time_all(store)


def queries(folder):
    """CPU time of each on a year of nightly runs of 2,000 series; of 20,000; on a month of 300."""
    check_routes()
    small, usual, large = (time_copy(generated_store(folder, *size)) for size in SIZES)
    for work, taken in usual.items():
        beside = f"ten times the series: {duration(large[work])}; small: {duration(small[work])}"
        yield Figure(f"`{work}`", duration(taken), beside)


ROWS = {"queries": queries}

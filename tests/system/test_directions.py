"""Imports know which way is better."""

import json

import pytest
from support.daemon import Daemon, give_secrets
from test_imports import case, document


def write_history(project, metric, names=("halved", "doubled")):
    """Without a `metric`, the file has no column for it."""
    cell = f"{metric}," if metric else ""
    rows = [
        f"{at},{name},{cell}{1000 * (factor if at > 20 else 1) + at * 7 % 5}"
        for at in range(1, 41)
        for name, factor in zip(names, (0.5, 2), strict=True)
    ]
    heading = "revision,model,metric,value" if metric else "index,series,value"
    (project.folder / "history.csv").write_text("\n".join([heading, *rows]))


HIGHER = [
    "ops/s",
    "MB / sec",
    "items_per_second",
    "TokensPerSecond",
    "Throughput",
    "GFLOPS",
    "score",
    "MB/s_mean",
    "db.qps",
    "throughput_decode",
    "Rate (ops/s)",
    "bench/s/throughput",
]
LOWER = ["ns/op", "s/iter", "bytes/sample", "faults/s", "score_time", "ms", "max_rss"]
LOWER += ["errors_per_second", "cycles per op"]
UNKNOWN = ["points", "tsvc/s000", "spec/h264ref", "src/min.c", "score.c", "bench/min_heap"]
UNKNOWN += ["ipc/pipe", "score-board", "throughput.onnx", "algo/min/large", "latency_score"]


@pytest.mark.parametrize("metric", [*HIGHER, *LOWER, *UNKNOWN])
def test_the_unit_tells_which_change_is_the_worse(project, metric):
    write_history(project, metric)
    done = project.call("detect", "history.csv", "--json")
    assert json.loads(done.stdout)[0]["series"].startswith(
        "halved" if metric in HIGHER else "doubled"
    )
    assert ("Assumed that lower is better" in done.stderr) == (metric in UNKNOWN)
    assert "Assumed that higher" not in done.stderr


@pytest.mark.parametrize(
    ("name", "way"),
    [
        ("score.c", "lower"),
        ("bench/min_heap", "lower"),
        ("algo/min", "higher"),
        ("a ops/s", "higher"),
    ],
)
def test_what_is_taken_from_the_name_of_a_series_is_said(project, name, way):
    write_history(project, "", (name, "b ops/s (higher is better)"))
    done = project.call("detect", "history.csv", "--json")
    project.call("import", "history.csv")
    worse = {finding["model"] for finding in project.findings("regressions", status=None)}
    assert (name in worse) == (way == "higher")
    assert f'Assumed that {way} is better for "{name}".' in done.stderr


@pytest.mark.parametrize(
    ("metric", "names", "option", "worse"),
    [
        ("ops/s", ("a", "b"), [], "a"),
        ("", ("a throughput", "b throughput"), [], "a throughput"),
        ("points", ("a", "b"), [], "b"),
        ("points", ("a", "b"), ["--higher-is-better=poi*"], "a"),
        ("golf_score", ("a", "b"), ["--lower-is-better=golf_score"], "b"),
    ],
)
def test_an_import_opens_a_finding_for_the_worse_one(project, metric, names, option, worse):
    write_history(project, metric, names)
    said = project.call("import", "history.csv", *option).stderr
    assert ('better for "points"' in said) == (metric == "points" and not option)
    assert [finding["model"] for finding in project.findings("regressions", status=None)] == [worse]


def test_the_api_says_what_it_assumed(project):
    give_secrets(project)
    with Daemon(project) as daemon:
        unclear = case() | {"total": {"points": [1]}}
        answer = daemon.post("runs", document("r0", unclear), status=201)
    assert answer["assumed"].startswith('Assumed that lower is better for "points"')

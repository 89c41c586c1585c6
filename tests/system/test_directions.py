"""Imports know which way is better."""

import json

import pytest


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
]
LOWER = ["ns/op", "s/iter", "bytes/sample", "faults/s", "score_time", "ms", "max_rss"]
LOWER += ["tsvc/s000", "spec/h264ref", "src/min.c"]


@pytest.mark.parametrize("metric", [*HIGHER, *LOWER, "points"])
def test_the_unit_tells_which_change_is_the_worse(project, metric):
    write_history(project, metric)
    done = project.call("detect", "history.csv", "--json")
    assert json.loads(done.stdout)[0]["series"].startswith(
        "halved" if metric in HIGHER else "doubled"
    )
    assert ("Assumed that lower is better" in done.stderr) == (metric == "points")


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

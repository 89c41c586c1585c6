"""Imported figures that were wrong, that `detect` has previewed, or that only the machine moved."""

import json
import random

import pytest
from support.documents import document


def load(project, documents, *words):
    (project.folder / "in.json").write_text(json.dumps(documents))
    project.call("import", "in.json", *words)


def states(project):
    return project.sql("SELECT kind, bad, state FROM v_findings ORDER BY bad, kind")


@pytest.mark.parametrize("together", [True, False])
def test_runs_that_are_imported_again_with_right_figures_close_the_finding(project, together):
    load(project, [document(f"r{i:02}", [2e6 if i >= 20 else 1e6]) for i in range(28)])
    assert states(project) == [("slowdown", "r20", "open")]
    right = [document(f"r{i:02}", [1e6 + 1]) for i in range(20, 28)]
    for batch in [right] if together else [[run] for run in right]:
        load(project, batch)
    assert project.findings("regressions") == []
    assert project.sql("SELECT state FROM v_findings WHERE finding = 1") == [("withdrawn",)]


def test_a_pass_that_rises_from_zero_without_a_total_has_no_share(project):
    rows = "".join(f"m,cse,{i},{1000 if i >= 20 else 0}\n" for i in range(40))
    (project.folder / "history.csv").write_text("series,pass,index,value\n" + rows)
    project.call("import", "history.csv")
    assert ": cse from 0 " in project.call("regressions").stdout


SHAPES = {
    "step": lambda i: 1.05 if i >= 90 else 1,
    "step that is given back": lambda i: 1.05 if 60 <= i < 120 else 1,
    "small steps": lambda i: 1.003 ** (i // 20),
    "ramp": lambda i: 1.0004 ** max(i - 40, 0),
    "ramp and step": lambda i: 1.0004**i * (1.2 if i >= 130 else 1),
}


@pytest.mark.parametrize("noise", [0, 0.0005])
@pytest.mark.parametrize("shape", SHAPES)
def test_detect_and_import_agree(project, shape, noise):
    dice = random.Random(1)
    values = [round(1e9 * SHAPES[shape](i) * dice.gauss(1, noise)) for i in range(200)]
    rows = "".join(f"m,{i},{value}\n" for i, value in enumerate(values))
    (project.folder / "history.csv").write_text("series,index,value\n" + rows)
    previewed = sorted(project.json("detect", "history.csv"), key=lambda one: one["index"])
    project.call("import", "history.csv")
    stored = project.sql(
        "SELECT bad, before, after FROM v_findings JOIN v_finding_series USING (finding)"
        " ORDER BY CAST(bad AS INTEGER)"
    )
    assert stored
    assert [(str(one["index"]), one["before"], one["after"]) for one in previewed] == [
        (revision, pytest.approx(before), pytest.approx(after))
        for revision, before, after in stored
    ]


def import_lit(project, revision, seconds, program):
    metrics = {"exec_time": seconds, "hash": program}
    report = {
        "__version__": [19, 1, 0],
        "tests": [{"name": "t", "code": "PASS", "metrics": metrics}],
    }
    load(project, report, "--revision", revision)


def import_lnt(project, revision, seconds, program):
    report = {
        "format_version": "2",
        "machine": {"name": "lab"},
        "run": {"llvm_project_revision": revision},
        "tests": [{"name": "t", "execution_time": seconds, "hash": program}],
    }
    load(project, report)


@pytest.mark.parametrize("send", [import_lit, import_lnt])
@pytest.mark.parametrize(
    ("later_program", "found"),
    [("c0ffee01", ("machine_change", "110", "noted")), ("decaf002", ("slowdown", "110", "open"))],
)
def test_run_time_that_rises_under_one_hash_is_the_machines(project, send, later_program, found):
    for number in range(100, 110):
        send(project, str(number), 1.0, "c0ffee01")
    for number in range(110, 120):
        send(project, str(number), 1.5, later_program)
    assert states(project) == [found]

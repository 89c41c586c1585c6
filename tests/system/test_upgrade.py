"""What the first release stored opens whole, and means the same."""

import sqlite3
from contextlib import closing

from support import ROOT

VIEWS = {
    "v_samples": "run, revision, pipeline, model, pass, metric, repeat, value",
    "v_findings": "finding, kind, state, good, bad, reason",
}


def test_released_store_stays_red_and_turns_green_on_the_fix(project, listener):
    commits = {
        "first": project.first,
        "accepted": project.change("fold", 300, subject="Accepted"),
        "open": project.change("cse", 300, subject="Open"),
    }
    rows = (ROOT / "tests/support/store_format_1.sql").read_text()
    for name, commit in commits.items():
        rows = rows.replace(f"<{name}>", commit)
    project.state.mkdir()
    with closing(sqlite3.connect(project.state / "passwatch.db")) as old:
        schema = (ROOT / "schema/migrations/001.sql").read_text()
        old.executescript(f"{schema}\n{rows}\nPRAGMA user_version = 1;")

    def contents():
        return [sorted(project.sql(f"SELECT {c} FROM {v}"), key=repr) for v, c in VIEWS.items()]

    before = contents()
    assert [f["id"] for f in project.findings("regressions")] == [2]
    assert contents() == before
    assert all(before)
    assert "wall_time" not in project.call("history").stdout

    project.commit("Later")
    assert [(f["id"], f["commit"]) for f in project.findings("run", status=1)] == [
        (2, commits["open"])
    ]
    fix = project.change("cse", -300)
    project.call("run")
    assert project.sql(
        "SELECT finding, state, fixed_at, reason FROM v_findings WHERE finding <= 2"
    ) == [
        (1, "accepted", None, "Better code"),
        (2, "fixed", fix, None),
    ]
    assert listener.events() == ["fixed"]

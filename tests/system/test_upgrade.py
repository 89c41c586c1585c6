"""What the first release stored opens whole, and means the same."""

import json
import sqlite3
from contextlib import closing

from support import ROOT

VIEWS = {
    "v_samples": "run, revision, pipeline, model, pass, metric, repeat, value",
    "v_results": "run, revision, machine, pipeline, model, status, message, stored",
    "v_findings": "finding, kind, state, good, bad, reason",
}


def write_released_store(project, rows):
    project.state.mkdir()
    with closing(sqlite3.connect(project.state / "passwatch.db")) as old:
        schema = (ROOT / "schema/migrations/001.sql").read_text()
        old.executescript(f"{schema}\n{rows}\nPRAGMA user_version = 1;")


def test_released_store_stays_red_and_turns_green_on_the_fix(project, listener):
    commits = {
        "first": project.first,
        "accepted": project.change("fold", 300, subject="Accepted"),
        "open": project.change("cse", 300, subject="Open"),
    }
    rows = (ROOT / "tests/support/store_format_1.sql").read_text()
    for name, commit in commits.items():
        rows = rows.replace(f"<{name}>", commit)
    write_released_store(project, rows)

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
    headings = [line for line in project.call("history").stdout.splitlines() if "total" in line]
    assert len(set(headings)) == len(headings) == 2


def test_released_import_keeps_its_failure_and_its_machine(project):
    write_released_store(
        project,
        """
        INSERT INTO machines VALUES (1, 'lab ');
        INSERT INTO revisions (hash) VALUES ('r1');
        INSERT INTO cases VALUES (1, 'p', 'a', '');
        INSERT INTO tracks VALUES (1, 1, 1, 'time');
        INSERT INTO toolchains VALUES (1, '');
        INSERT INTO runs VALUES (1, 1, 1, 'digest', 1);
        INSERT INTO results VALUES (1, 1, 1, 'crashed', 'SIGSEGV', 'cse', 0, '[]');
        INSERT INTO findings (kind, state, origin, bad_id, proven, unfinished, message)
        VALUES ('crash', 'open', 'import', 1, 0, 0, 'SIGSEGV');
        INSERT INTO finding_series (finding_id, position, pipeline, model, pass, metric, leads)
        VALUES (1, 0, 'p', 'a', 'cse', '', 1);
        """,
    )
    case = {"pipeline": "p", "model": "a", "counters": "time", "total": {"cpu_time": [1]}}
    later = {"revision": "r2", "machine": "lab ", "cases": [case]}
    (project.folder / "later.json").write_text(json.dumps(later))
    assert project.json("import", "later.json")["compared"] == 1
    assert project.sql("SELECT machine, status, failed_pass FROM v_results ORDER BY run") == [
        ("lab", "crashed", "cse"),
        ("lab", "ok", None),
    ]
    assert project.sql("SELECT state, fixed_at FROM v_findings") == [("fixed", "r2")]


def test_store_from_a_newer_version_is_refused_untouched(project):
    project.call("regressions")
    project.sql("PRAGMA user_version = 999")
    before = (project.state / "passwatch.db").read_bytes()
    for command in ("run", "regressions", "serve"):
        assert "newer passwatch" in project.call(command, status=2).stderr
    assert (project.state / "passwatch.db").read_bytes() == before

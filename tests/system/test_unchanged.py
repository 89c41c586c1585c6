"""What has not changed is not measured again."""

import pytest

COUNTED = 'FILE *log = fopen("compiles", "a"); fputs("x", log); fclose(log);'


@pytest.fixture
def compiles(project):
    """How often the compiler has run since the last call, after a first measured revision."""
    log = project.let_write("compiles")

    def count():
        ran = len(log.read_text())
        log.write_text("")
        return ran

    project.change("cse", code=COUNTED)
    project.call("run")
    assert count() == 2  # natively, and under the counter
    return count


def write_notes(project):
    (project.repository / "NOTES").write_text(project.git("rev-parse", "HEAD"))
    return project.commit("Write notes")


def test_the_same_artifacts_take_the_earlier_figures(project, compiles):
    (before,) = project.json("show", "HEAD")
    for _ in range(2):
        notes = write_notes(project)
        assert "has the artifacts of" in project.call("run").stderr
        assert project.json("regressions", "--commit", notes)["status"] == "measured"
        assert project.json("show", notes) == [before | {"revision": notes}]
    assert compiles() == 0

    culprit = project.change("cse", 300)
    (finding,) = project.findings("run", status=1)
    assert (finding["commit"], finding["pass"]) == (culprit, "cse")


def test_a_new_model_definition_or_toolchain_is_measured(project, compiles):
    (project.folder / "models/b.ir").write_text("500\n")
    write_notes(project)
    project.call("run")
    assert compiles() == 2

    project.pipeline["env"] = {"NEW": "1"}
    project.configure()
    write_notes(project)
    project.call("run")
    assert compiles() == 4

    project.environment["LDFLAGS"] = "-Wl,-O1"
    write_notes(project)
    project.call("run")
    assert compiles() == 4


def test_a_lost_right_to_execute_is_a_change(project, compiles):
    makefile = project.repository / "Makefile"
    makefile.write_text(makefile.read_text() + "\nall:\n\tchmod -x bin/toy\n")
    project.commit("Lose the right")
    assert "Permission denied" in str(project.call("run", status=3))

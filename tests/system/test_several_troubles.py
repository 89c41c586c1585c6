"""One trouble hides no other, and one cause is one finding, whatever else goes on."""

import os
import shutil

import pytest

RULES = "RULE ZEROS $(line_count '^0$') > 990\nRULE NO_TWO $(line_count '^2$') = 0\n"
FAILS_ZEROS = "for (int i = 0; i < 20; i++) *p->nodes[i] = 1;"
FAILS_NO_TWO = "*p->nodes[30] = 2;"
CRASHES_ON_B = "if (p->count == 1100) abort();"


@pytest.fixture
def ruled(project):
    (project.folder / "models/a.rule").write_text(RULES)
    project.call("run")
    return project


@pytest.fixture
def two_models(project):
    (project.folder / "models/b.ir").write_text("1100\n")
    project.call("run")
    return project


def test_case_that_crashed_around_a_culprit_joins_its_finding(two_models, listener):
    project = two_models
    project.change("fold", code=CRASHES_ON_B)
    culprit = project.change("cse", 300)
    project.change("fold", code="")
    (finding,) = project.findings("run", status=1)
    assert (finding["commit"], finding["model"]) == (culprit, "models/a.ir")
    assert "models/b.ir" in {row["model"] for row in finding["series"]}
    project.change("cse", -300)
    assert project.culprits(status=0) == []
    assert listener.events() == ["opened", "fixed"]


def test_cost_that_outlives_the_culprit_gets_its_own_finding(two_models, listener):
    project = two_models
    project.change("fold", code=CRASHES_ON_B)
    culprit = project.change("cse", 600)
    project.change("cse", code="if (p->count == 1100) toy_burn(90000);")
    mended = project.change("fold", code="")
    assert project.culprits() == [culprit]
    project.change("cse", -600)
    (finding,) = project.findings("run", status=1)
    assert (finding["model"], finding["range"]["to"]) == ("models/b.ir", mended)
    assert listener.events() == ["opened", "fixed", "opened"]


def test_accepting_one_failed_check_accepts_no_other(ruled):
    project = ruled
    project.git("switch", "--quiet", "--create", "work")
    project.change("fold", code=FAILS_ZEROS)
    (finding,) = project.findings("compare", "main", "work", status=1)
    project.call("accept", finding["id"], "Meant")
    project.change("cse", helper="tidied")
    project.call("compare", "main", "work")
    project.change("dce", code=FAILS_NO_TWO)
    assert "NO_TWO" in project.call("compare", "main", "work", status=1).stdout


def test_gate_is_red_for_a_crash_fix_that_fails_a_check(ruled):
    project = ruled
    project.change("fold", code="abort();")
    (crash,) = project.findings("run", status=1)
    project.git("switch", "--quiet", "--create", "work")
    project.change("fold", code=FAILS_ZEROS)
    (finding,) = project.findings("compare", "main", "work", "--finding", crash["id"], status=1)
    assert finding["kind"] == "failed_check"


def test_fix_that_trips_a_check_counts_once_the_check_holds(ruled):
    project = ruled
    slow = project.change("cse", 300)
    project.call("run", status=1)
    wrong = project.change("cse", -300, code=FAILS_NO_TWO)
    assert project.culprits() == [wrong, slow]
    project.change("cse", code="")
    assert project.culprits(status=0) == []


def test_mending_a_wrong_gain_under_new_terms_is_no_slowdown(ruled):
    project = ruled
    project.change("cse", -500, code=FAILS_NO_TWO)
    project.call("run", status=1)
    (project.folder / "models/a.ir").write_text("1500\n")
    project.change("cse", 500, code="")
    assert project.culprits(status=0) == []


def test_one_commit_fixes_two_slowdowns_of_different_cases(two_models):
    project = two_models
    project.change("fold", code="if (p->count == 1000) toy_burn(toy_extra[9] + 300000);")
    project.change("cse", code="if (p->count == 1100) toy_burn(300000);")
    assert len(project.culprits()) == 2
    project.edit("cse", code="")
    project.change("dce", on_start="toy_extra[9] = -300000;")
    assert project.culprits(status=0) == []


def test_drift_that_grows_in_some_cases_stays_one_finding(project, listener):
    project.config["pipelines"].append(project.pipeline | {"name": "weekly"})
    project.configure()
    project.call("run")
    for words in (["run"], ["run", "--pipeline", "mine"]):
        for _ in range(11):
            project.change("fold", 8)
        (drift,) = project.findings(*words, status=1)
        assert drift["kind"] == "drift"
    assert listener.events() == ["opened"]


def test_drift_in_output_size_lasts_through_new_terms(project, listener):
    (project.folder / "models/a.ir").write_text("10000\n")
    project.call("run")
    for step in range(1, 9):
        project.change("cse", code=f"for (int i = 0; i < {step * 270}; i++) *p->nodes[i] = 10;")
    (drift,) = project.findings("run", status=1)
    assert (drift["kind"], drift["metric"]) == ("drift", "output_size")
    project.configure(machine="another")
    for helper in ("first", "second"):
        project.change("fold", helper=helper)
        assert [f["id"] for f in project.findings("run", status=1)] == [drift["id"]]
    assert listener.events() == ["opened"]


def test_earlier_revision_that_times_out_once_is_compared_in_the_next_job(two_models):
    project = two_models
    stall = project.folder / "stall"
    project.change("fold", code=f'if (p->count == 1200 && !access("{stall}", F_OK)) sleep(60);')
    project.call("run")
    project.edit("fold", code="")
    culprit = project.change("cse", code="if (p->count == 1200) toy_burn(300000);")
    (project.folder / "models/b.ir").write_text("1200\n")
    project.pipeline["timeout"] = "2s"
    project.configure()
    stall.touch()
    assert "earlier revision" in project.call("run", status=3).stderr
    stall.unlink()
    assert project.culprits() == [culprit]


def test_small_slowdown_of_a_crashed_case_is_not_buried_with_another(two_models):
    project = two_models
    project.change("fold", code=CRASHES_ON_B)
    project.change("cse", code="if (p->count == 1000) toy_burn(300000);")
    project.change("dce", on_start="toy_extra[8] = 22000;")
    project.change("cse", code="toy_burn(p->count == 1000 ? 300000 : toy_extra[8]);")
    project.change("fold", code="")
    assert len(project.culprits()) == 1
    project.change("cse", code="toy_burn(p->count == 1000 ? 0 : toy_extra[8]);")
    (finding,) = project.findings("run", status=1)
    assert (finding["model"], finding["commit"]) == ("models/b.ir", None)


def test_run_off_the_branch_traces_a_failure_past_a_gain(ruled):
    project = ruled
    project.git("switch", "--quiet", "--create", "work")
    wrong = project.change("fold", code=FAILS_NO_TWO)
    project.commit("Between")
    project.change("cse", -300)
    for _ in range(7):
        head = project.commit("Later")
    assert [f["commit"] for f in project.findings("run", head, status=1)] == [wrong]


def test_worker_that_is_stopped_while_git_answers_loses_no_slowdown(project):
    project.call("run")
    culprit = project.change("cse", 300)
    stops, git = project.folder / "stops", project.folder / "tools/git"
    stops.touch()
    git.parent.mkdir()
    git.write_text(f"""#!/bin/sh
        case "$*" in *" -1 {project.first} --")
            [ "$(wc -l <{stops})" -ge 2 ] || {{ echo >>{stops}; kill $PPID; exec sleep 60; }}
        esac
        exec {shutil.which("git")} "$@"
        """)
    git.chmod(0o755)
    project.environment["PATH"] = f"{git.parent}:{os.environ['PATH']}"
    for _ in range(2):
        project.call("run", status=None)
    assert stops.read_text() == "\n\n"
    assert project.culprits() == [culprit]

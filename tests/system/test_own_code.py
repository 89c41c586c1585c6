"""What is measured is the revision's own code, doing the whole job."""


def found(project):
    return {(f["kind"], f["commit"]) for f in project.findings("run", status=1)}


def test_header_that_the_makefile_does_not_know_is_built_in(project):
    header = project.repository / "weight.h"
    header.write_text("toy_burn(1);\n")
    project.change("cse", code='\n#include "weight.h"\n')
    project.call("run")
    header.write_text("toy_burn(500000);\n")
    culprit = project.commit("Weigh more")
    assert found(project) == {("slowdown", culprit)}


def test_artifact_that_is_a_link_into_the_checkout_is_followed(project):
    project.config["build"] |= {
        "command": "make; mv lib real; ln -s real lib",
        "artifacts": ["bin", "lib"],
    }
    project.configure()
    project.call("run")
    culprit = project.change("cse", 300)
    assert found(project) == {("slowdown", culprit)}


def test_empty_output_is_a_failure_and_fixes_no_slowdown(project):
    project.call("run")
    slow = project.change("cse", 300)
    project.call("run", status=1)
    empty = project.change("fold", code="passwatch_pass_end(); exit(0);")
    assert found(project) == {("slowdown", slow), ("failed_check", empty)}


def test_time_that_no_instruction_shows_is_a_slowdown(project):
    project.call("run")
    culprit = project.change("cse", code="usleep(400000);")
    (finding,) = project.findings("run", status=1)
    assert (finding["commit"], finding["metric"]) == (culprit, "wall_time")


def test_small_pass_that_doubles_is_a_note(project):
    project.edit("cse", -900)
    project.change("fold", 100_000)
    project.call("run")
    culprit = project.change("cse", 150)
    (note,) = project.json("run")["notes"]
    assert (note["kind"], note["commit"], note["pass"]) == ("small_slowdown", culprit, "cse")
    told = project.call("regressions", "--kind", "small_slowdown", "--state", "noted").stdout
    assert len(told.splitlines()) == 2 and "Small slowdown at" in told


def test_the_first_lines_of_a_finding_say_what_to_do(project):
    project.call("run")
    project.change("fold", 1000)
    first = project.call("run", status=1).stdout.splitlines()[:5]
    (step,) = [line for line in first if line.startswith("  Next: look at ")]
    assert '"passwatch repro 1"' in step and '"passwatch accept 1 REASON"' in step
    project.call("accept", "1", "It is worth it")
    assert "Next:" not in project.call("regressions", "--state", "accepted").stdout


def test_crash_that_comes_and_goes_is_traced_to_its_commit(project):
    count = project.let_write("count")
    project.call("run")
    project.change("fold", helper="before")
    every_third = f"""FILE *f = fopen("{count}", "a"); long runs = ftell(f); fputc(0, f); fclose(f);
        if (runs % 3 == 0) abort();"""
    culprit = project.change("cse", code=every_third)
    project.change("fold", helper="after")
    assert found(project) == {("crash", culprit)}


def test_accepted_check_leaves_costs_and_crashes_watched(project):
    (project.folder / "models/a.rule").write_text("RULE ZEROS $(line_count '^0$') = 1000\n")
    project.pipeline["thresholds"] = {"output_size": "off"}
    project.configure()
    project.call("run")
    wrong = project.change("fold", code="*p->nodes[0] = 1;")
    slow = project.change("cse", 300)
    assert found(project) == {("failed_check", wrong), ("slowdown", slow)}
    for finding in project.findings("regressions"):
        project.call("accept", finding["id"], "Known")
    crash = project.change("dce", code="abort();")
    assert found(project) == {("crash", crash)}


def test_compiler_that_never_writes_is_run_once_a_night(project):
    project.change("dce", code="passwatch_pass_end(); exit(0);")
    for helper in ("first", "second"):
        project.change("fold", helper=helper)
        assert "Trying" not in project.call("run").stderr


def test_accepted_rule_named_output_hides_no_output_that_goes_missing(project):
    (project.folder / "models/a.rule").write_text("RULE output $(line_count '^1$') = 0\n")
    project.call("run")
    project.change("fold", code="*p->nodes[0] = 1;")
    (broken,) = project.findings("run", status=1)
    project.call("accept", broken["id"], "Known")
    empty = project.change("cse", code="passwatch_pass_end(); exit(0);")
    assert found(project) == {("failed_check", empty)}

"""What is a finding, and what is not."""

import random

import pytest


def causes(findings):
    return {(f["kind"], f["commit"], f["pass"]) for f in findings}


def test_harmless_revisions_are_measured_and_give_no_finding(project, listener):
    dice = random.Random(1)
    project.call("run")
    totals, artifacts = set(), set()
    for _ in range(10):
        commit = project.neutral(dice)
        answer = project.json("run")
        assert (answer["status"], answer["findings"]) == ("measured", [])
        (document,) = project.json("show", commit)
        totals.add(document["cases"][0]["total"]["instructions"][0])
        artifacts.add((project.state / "build/lib/libpasses.so").read_bytes())
    assert len(totals) > 3
    assert len(artifacts) > 7
    assert listener.requests == []


@pytest.mark.parametrize("attribution", ["probe", "staged"])
def test_slowdown_in_a_shared_library_names_commit_and_pass(project, listener, attribution):
    project.pipeline["attribution"] = attribution
    project.configure()
    project.call("run")
    dice = random.Random(2)
    before = [project.neutral(dice) for _ in range(3)]
    culprit = project.change("cse", 300)
    project.neutral(dice)

    (finding,) = project.findings("run", status=1)
    assert causes([finding]) == {("slowdown", culprit, "cse")}
    assert (finding["pipeline"], finding["model"]) == ("mine", "models/a.ir")
    assert finding["after"] - finding["before"] == pytest.approx(300_000, rel=0.02)
    assert finding["interval"][0] <= finding["change"] <= finding["interval"][1]
    executables = {p.read_bytes() for p in project.state.glob("trees/*-*/bin/toy")}
    assert len(executables) == 1

    builds = project.builds()
    assert project.findings("run", status=1) == [finding]
    assert project.builds() == builds
    assert listener.events() == ["opened"]
    assert listener.accepted[0].json["findings"] == [finding]

    project.git("tag", "-a", "-m", "tagged", "v2", culprit)
    for name in (culprit, culprit[:7], "v2", "HEAD~1"):
        assert project.findings("regressions", "--commit", name) == [finding]
    assert project.findings("regressions", "--commit", before[-1]) == []


def test_status_tells_measured_covered_and_unmeasured_apart(project):
    project.call("run")
    skipped = project.commit("Skipped")
    measured = project.commit("Measured")
    project.call("run")
    later = project.commit("Later")
    for commit, status in [(skipped, "covered"), (measured, "measured"), (later, "unmeasured")]:
        assert project.json("regressions", "--commit", commit)["status"] == status
    assert "not the same as clean" in project.call("regressions", "--commit", later).stdout
    for name in ("nonsense", "--output=x", ""):
        assert "revision" in project.call("regressions", f"--commit={name}", status=2).stderr


def test_one_cause_is_one_finding_however_many_series_moved(project, listener):
    (project.folder / "models/b.ir").write_text("2000\n")
    project.config["pipelines"].append(project.pipeline | {"name": "other", "passes": ["cse"]})
    project.configure()
    project.call("run")
    project.change("cse", 300)
    (finding,) = project.findings("run", status=1)
    rows = {(s["pipeline"], s["model"]) for s in [finding, *finding["series"]]}
    assert len(rows) == 4
    assert finding["pipeline"] == "other"
    assert listener.events() == ["opened"]


def test_moved_work_and_a_renamed_pass_are_shown_but_not_alerted(project, listener):
    project.call("run")
    project.edit("fold", -500)
    moved = project.change("cse", 500)
    answer = project.json("run")
    assert causes(answer["notes"]) == {("moved", moved, "cse")}
    project.change("dce", label="DeadCode")
    (note,) = project.json("run")["notes"]
    assert (note["kind"], note["pass"], note["former_pass"]) == ("moved", "DeadCode", "dce")
    assert listener.requests == []


def test_slowdown_hidden_by_another_commits_speed_up_is_found(project):
    project.call("run")
    faster = project.change("fold", -500)
    project.commit("Between")
    slower = project.change("cse", 500)
    answer = project.json("run", status=1)
    assert causes(answer["findings"]) == {("slowdown", slower, "cse")}
    (improvement,) = project.findings("regressions", "--kind", "improvement", "--commit", faster)
    assert improvement["pass"] == "fold"


@pytest.mark.parametrize(
    ("metric", "code"),
    [
        (
            "peak_memory",
            "for (volatile char *m = malloc(1<<26), *e = m + (1<<26); m < e; m += 4096) *m = 1;",
        ),
        ("output_size", "*p->nodes[0] = 1; for (int i = 0; i < 100; i++) *p->nodes[i] = 1L << 50;"),
    ],
)
def test_memory_and_output_size_are_judged(project, metric, code):
    project.pipeline["thresholds"] = {"instructions": "off"}
    project.configure()
    project.call("run")
    culprit = project.change("cse", code=code)
    (finding,) = project.findings("run", status=1)
    assert finding["commit"] == culprit
    assert metric in {row["metric"] for row in [finding, *finding["series"]]}


def test_times_are_judged_where_nothing_is_counted(project):
    project.pipeline["counters"] = "time"
    project.configure()
    project.call("run")
    project.neutral(random.Random(3))
    culprit = project.change("cse", code="usleep(250000);")
    (finding,) = project.findings("run", status=1)
    assert (finding["commit"], finding["pass"], finding["metric"]) == (culprit, "cse", "wall_time")


def test_threshold_of_a_pipeline_is_obeyed(project):
    project.pipeline["thresholds"] = {"instructions": "20%"}
    project.configure()
    project.call("run")
    project.change("cse", 300)
    assert project.findings("run") == []


def test_series_that_flips_between_two_levels_is_unstable(project, listener):
    flips = project.let_write("flips")
    flips.write_bytes(bytes(random.Random(4).choices([0, 1], k=1000)))
    # Each process takes the next coin from the file's end.
    project.change(
        "cse",
        code=f"""FILE *f = fopen("{flips}", "r+"); fseek(f, -1, SEEK_END); long at = ftell(f);
        toy_burn(fgetc(f) * 500000L); if (ftruncate(fileno(f), at)) abort();""",
    )
    project.call("run")
    dice = random.Random(5)
    for _ in range(20):
        project.neutral(dice, "fold")
        if notes := project.json("run")["notes"]:
            break
    assert [note["kind"] for note in notes] == ["unstable"]
    assert listener.requests == []


@pytest.mark.parametrize("what", ["model", "pipeline"])
def test_changed_definition_alone_is_no_finding(project, what):
    project.call("run")
    if what == "model":
        (project.folder / "models/a.ir").write_text("3000\n")
    else:
        project.pipeline["passes"].append("cse")
        project.configure()
    project.neutral(random.Random(6))
    assert project.findings("run") == []
    culprit = project.change("dce", 300)
    assert causes(project.findings("run", status=1)) == {("slowdown", culprit, "dce")}


def test_toolchain_change_that_passwatch_cannot_see_blames_no_commit(project):
    flags = project.folder / "flags"
    flags.write_text("-DEXTRA=0")
    project.change("cse", code="toy_burn(EXTRA);")
    project.config["build"]["command"] = 'make -B CFLAGS="$(cat ../../flags) -fPIC -I."'
    project.configure()
    project.call("run")
    flags.write_text("-DEXTRA=500000")
    dice = random.Random(7)
    for _ in range(2):
        project.neutral(dice)
        answer = project.json("run")
        assert (answer["findings"], answer["notes"]) == ([], [])
    culprit = project.change("dce", 300)
    assert causes(project.findings("run", status=1)) == {("slowdown", culprit, "dce")}


def test_new_machine_measures_the_baseline_again_and_misses_nothing(project):
    project.call("run")
    project.configure(machine="another")
    culprit = project.change("cse", 300)
    assert causes(project.findings("run", status=1)) == {("slowdown", culprit, "cse")}
    assert len(project.json("show", project.first)) == 2


def test_identical_artifacts_cannot_regress(project):
    load = project.let_write("machine/") / "load"
    project.change("cse", code=f'if (access("{load}", F_OK) == 0) toy_burn(900000);')
    project.call("run")
    load.touch()
    project.commit("Only the docs")
    assert project.findings("run") == []


def test_slower_machine_is_not_a_slower_commit(project):
    load = project.let_write("machine/") / "load"
    project.change("cse", code=f'if (access("{load}", F_OK) == 0) toy_burn(900000);')
    project.call("run")
    load.touch()
    project.neutral(random.Random(8), "fold")
    assert project.findings("run") == []


def test_small_steps_add_up_to_one_drift(project, listener):
    project.call("run")
    commits = []
    for step in range(12):
        commits.append(project.change("cse", 11) if step == 2 else project.change("fold", 6))
        answer = project.json("run", status=None)
    (drift,) = answer["findings"]
    assert (drift["kind"], drift["commit"], drift["range"]["from"]) == (
        "drift",
        None,
        project.first,
    )
    assert drift["series"][0]["pass"] == "fold"
    assert drift["contributors"][0]["commit"] == commits[2]
    assert listener.events() == ["opened"]

    project.call("accept", drift["id"], "The price of progress")
    project.change("fold", 7)
    assert project.findings("run") == []


def test_pin_chooses_where_drift_starts(project):
    project.call("run")
    for _ in range(5):
        project.change("fold", 8)
    project.git("tag", "v1.4")
    assert "v1.4" in project.call("baseline", "pin", "v1.4").stdout
    for _ in range(5):
        project.change("fold", 8)
    assert project.findings("run") == []
    project.call("baseline", "unpin", "v1.4")
    assert [f["kind"] for f in project.findings("run", status=1)] == ["drift"]

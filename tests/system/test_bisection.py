"""Finding the commit, and what becomes of a finding afterwards."""

import random

from support.project import Project


def pad(project, count, name="fold"):
    dice = random.Random(project.git("rev-list", "--count", "HEAD"))
    return [project.neutral(dice, name) for _ in range(count)]


def test_commits_that_touch_the_slow_pass_are_tried_first(project):
    project.call("run")
    pad(project, 20)
    culprit = project.change("cse", 300)
    pad(project, 11)
    (finding,) = project.findings("run", status=1)
    assert finding["commit"] == culprit
    assert len(project.builds()) == 2 + 2


def test_sources_in_the_config_guide_bisection(project):
    project.change("cse", label="Merge values", subject="Name the pass")
    project.change("dce", code='/* "Merge values" */')
    project.pipeline["sources"] = {"Merge values": ["passes/cse.c"]}
    project.configure()
    project.call("run")
    pad(project, 9, "dce")
    culprit = project.change("cse", 300)
    pad(project, 6, "dce")
    assert project.findings("run", status=1)[0]["commit"] == culprit
    assert len(project.builds()) == 2 + 2


def test_several_culprits_in_one_range(project, listener):
    project.call("run")
    culprits = set()
    for name in ("cse", "dce", "cse"):
        pad(project, 2)
        culprits.add((project.change(name, 200), name))
    assert {(f["commit"], f["pass"]) for f in project.findings("run", status=1)} == culprits
    assert listener.events() == ["opened"] * 3


def test_merge_is_followed_by_its_first_parent(project):
    project.call("run")
    project.git("checkout", "-qb", "topic")
    inside = project.change("cse", 300)
    project.git("checkout", "-q", "main")
    pad(project, 2)
    project.git("merge", "-q", "--no-ff", "-m", "Merge topic", "topic")
    merge = project.git("rev-parse", "HEAD")
    pad(project, 1)
    (finding,) = project.findings("run", status=1)
    assert finding["commit"] == merge
    assert project.findings("regressions", "--commit", inside) == [finding]


def test_broken_commits_are_stepped_around(project):
    project.call("run")
    project.change("cse", code="does not compile")
    project.change("cse", code="")
    culprit = project.change("cse", 300)
    project.change("cse", code="abort();")
    project.change("cse", code="")
    assert [f["commit"] for f in project.findings("run", status=1)] == [culprit]


def test_culprit_among_broken_commits_is_a_range(project):
    project.call("run")
    (good,) = pad(project, 1)
    hidden = project.change("cse", 300, code="does not compile")
    bad = project.change("cse", code="")
    pad(project, 1)
    (finding,) = project.findings("run", status=1)
    assert (finding["commit"], finding["range"]) == (None, {"from": good, "to": bad})
    assert project.findings("regressions", "--commit", hidden) == [finding]


def test_budget_alerts_a_range_and_updates_it_later(project, listener):
    project.configure(bisect_budget="1ms")
    project.call("run")
    pad(project, 5, "cse")
    culprit = project.change("cse", 300)
    pad(project, 10, "cse")
    (first,) = project.findings("run", status=1)
    assert (first["commit"], first["bisecting"]) == (None, True)
    for _ in range(5):
        (last,) = project.findings("run", status=1)
    assert (last["id"], last["commit"], last["bisecting"]) == (first["id"], culprit, False)
    assert listener.events() == ["opened", "updated"]


def test_range_that_holds_no_single_cause_is_withdrawn(project, listener):
    project.configure(bisect_budget="1ms")
    project.call("run")
    for _ in range(8):
        project.change("cse", 5)
    assert project.findings("run", status=1)
    for _ in range(4):
        findings = project.findings("run", status=None)
    assert findings == []
    assert sorted(listener.events()) == ["opened", "opened", "withdrawn", "withdrawn"]


def test_crash_is_bisected_and_its_fix_is_named(project, listener):
    (project.folder / "models/b.ir").write_text("10\n")
    project.call("run")
    pad(project, 2)
    crash = 'if (p->count > 10) { fputs("bad node\\n", stderr); abort(); }'
    culprit = project.change("cse", code=crash)
    pad(project, 2)
    (finding,) = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"], finding["pass"]) == ("crash", culprit, "cse")
    assert (finding["model"], finding["series"]) == ("models/a.ir", [])
    assert "bad node" in finding["message"]

    slower = project.change("dce", code="if (p->count > 10) toy_burn(300000);")
    assert project.findings("run", status=1) == [finding]
    fix = project.change("cse", code="")
    pad(project, 2)
    (hidden,) = project.findings("run", status=1)
    assert hidden["pass"] == "dce"
    assert project.findings("regressions", "--commit", slower) == [hidden]
    (fixed,) = project.findings("regressions", "--state", "fixed")
    assert (fixed["id"], fixed["fixed_by"]) == (finding["id"], fix)
    assert sorted(listener.events()) == ["fixed", "opened", "opened"]


def test_broken_build_is_bisected_and_its_fix_is_named(project, listener):
    project.call("run")
    pad(project, 2)
    culprit = project.change("cse", code="does not compile")
    pad(project, 2)
    (finding,) = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"]) == ("broken_build", culprit)
    assert "cse.c" in finding["message"]
    pad(project, 1)
    assert project.findings("run", status=1) == [finding]
    fix = project.change("cse", code="")
    pad(project, 1)
    assert project.json("run")["notes"][0]["fixed_by"] == fix
    assert listener.events() == ["opened", "fixed"]


def test_build_that_fails_for_every_revision_blames_no_commit(project):
    project.config["build"]["command"] = "test ! -e ../../outage; make"
    project.configure()
    project.call("run")
    pad(project, 3)
    (project.folder / "outage").touch()
    assert "no commit is to blame" in project.call("run", status=3).stderr
    (project.folder / "outage").unlink()
    assert project.findings("run") == []


def test_baseline_that_never_builds_again_does_not_stall_the_branch(project):
    project.config["build"]["command"] = "test -e mended || test ! -e ../../outage; make"
    project.configure()
    project.call("run")
    (project.folder / "outage").touch()
    (project.repository / "mended").touch()
    project.change("cse", 300)
    since = project.change("fold", 300)
    assert "built before" in project.call("run", status=3).stderr
    answer = project.json("run", status=1)
    assert "cannot be built" in answer["uncompared"][0]["reason"]
    assert [f["commit"] for f in answer["findings"]] == [since]
    culprit = project.change("dce", 600)
    assert [f["commit"] for f in project.findings("run", status=1)] == [culprit, since]


def test_crash_at_every_revision_blames_no_commit(project):
    outage = project.let_write("services/") / "outage"
    project.change("cse", code=f'if (access("{outage}", F_OK) == 0) abort();')
    project.call("run")
    pad(project, 3)
    outage.touch()
    assert "it ran before" in project.call("run", status=3).stderr
    outage.unlink()
    assert project.findings("run") == []


def test_accepted_finding_is_the_new_level(project, listener):
    project.call("run")
    project.change("cse", 300)
    (finding,) = project.findings("run", status=1)
    assert "say why" in project.call("accept", finding["id"], status=2).stderr
    project.call("accept", finding["id"], "Better code is worth it")
    pad(project, 1)
    assert project.findings("run") == []
    (accepted,) = project.findings("regressions", "--state", "accepted")
    assert accepted["reason"] == "Better code is worth it"
    project.call("reopen", finding["id"])
    project.call("run", status=1)


def test_revert_fixes_its_own_slowdown_and_no_other(project, listener):
    project.call("run")
    project.change("cse", 300, subject="First")
    second = project.change("cse", 300, subject="Second")
    project.call("run", status=1)
    project.change("fold", -400, subject="A speed-up elsewhere")
    assert len(project.findings("run", status=1)) == 2
    pad(project, 2)
    revert = project.change("cse", -300, subject='Revert "First"')
    pad(project, 2)
    assert [f["commit"] for f in project.findings("run", status=1)] == [second]
    (fixed,) = project.findings("regressions", "--state", "fixed")
    assert (fixed["subject"], fixed["fixed_by"]) == ("First", revert)

    project.change("cse", -150)
    project.call("run", status=1)
    project.change("cse", -150)
    project.call("run")
    assert listener.events() == ["opened", "opened", "fixed", "fixed"]


def test_filters(project):
    project.call("run")
    first = project.change("cse", 300)
    second = project.change("dce", 300)
    project.call("run", status=1)

    def commits(*words):
        return {f["commit"] for f in project.findings("regressions", *words)}

    assert commits() == {first, second}
    assert commits("--pass", "dce") == {second}
    assert commits("--range", f"{project.first}..{first}") == {first}
    assert commits("--pipeline", "other") == commits("--state", "fixed") == set()
    assert "did you mean open" in project.call("regressions", "--state", "opne", status=2).stderr


def test_force_push_moves_a_finding_or_withdraws_it(project, listener):
    project.call("run")
    old = project.change("cse", 300, subject="Slow")
    (finding,) = project.findings("run", status=1)
    project.git("reset", "-q", "--hard", project.first)
    pad(project, 1)
    rebased = project.change("cse", subject="Slow")
    (moved,) = project.findings("run", status=1)
    assert (moved["id"], moved["commit"]) == (finding["id"], rebased)

    project.git("reset", "-q", "--hard", "HEAD~1")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    assert project.findings("run") == []
    assert project.json("show", old[:8])
    assert listener.events() == ["opened", "withdrawn"]


def test_past_history_is_filled_in_and_old_news_is_not_alerted(project, listener):
    pad(project, 1)
    mended = project.change("cse", 300)
    pad(project, 2)
    project.change("cse", -300)
    lasting = project.change("dce", 300)
    pad(project, 2)
    (finding,) = project.findings("run", f"{project.first}..main", "--every", "3", status=1)
    assert finding["commit"] == lasting
    assert project.findings("regressions", "--commit", mended)[0]["state"] == "fixed"
    assert listener.events() == ["opened"]
    (series,) = project.json("history", "--pass", "dce")["series"]
    assert series["points"][0]["revision"] == project.first
    assert series["points"][-1]["value"] > 1.2 * series["points"][0]["value"]


def test_older_revision_is_judged_against_its_descendant(project):
    culprit = project.change("cse", 300)
    project.call("run")
    project.call("run", project.first)
    assert [f["commit"] for f in project.findings("regressions")] == [culprit]


def test_slowdown_that_judged_history_has_undone_is_not_alerted(project, listener):
    project.call("run")
    slower = project.change("cse", 300)
    fix = project.change("cse", -300)
    project.call("run")
    project.call("run", slower)
    assert project.findings("regressions", "--commit", slower)[0]["fixed_by"] == fix
    assert listener.requests == []


def test_submodule_is_built_at_the_recorded_commit(tmp_path):
    project = Project(tmp_path)
    library = tmp_path / "library"
    library.mkdir()
    project.git("init", "-q", folder=library)
    for cost in (0, 300000):
        (library / "cost.h").write_text(f"toy_burn({cost});\n")
        project.git("add", ".", folder=library)
        project.git("commit", "-qm", "Set the cost", folder=library)
    project.git("submodule", "-q", "add", "../library", "library")
    project.git("checkout", "-q", "HEAD~1", folder=project.repository / "library")
    project.change("cse", code='\n#include "library/cost.h"\n')
    project.config["build"]["incremental"] = False
    project.configure()
    project.call("run")
    project.git("checkout", "-q", "-", folder=project.repository / "library")
    bump = project.commit("Update the library")
    assert [f["commit"] for f in project.findings("run", status=1)] == [bump]
    assert project.git("status", "--porcelain") == ""


def test_cache_keeps_only_so_many_revisions(project):
    project.config["build"]["keep"] = 2
    project.configure()
    project.call("run")
    pad(project, 3, "cse")
    culprit = project.change("cse", 300)
    pad(project, 3, "cse")
    assert [f["commit"] for f in project.findings("run", status=1)] == [culprit]
    assert len(list(project.state.glob("trees/*-*"))) <= 2


def test_an_output_that_came_without_hooks_once_is_not_checked_again(project):
    """Not even when another came in between, as in a bisection."""
    source = """#include <stdio.h>
        const char *night = "%d";
        void emit(void) { putchar('%s'); }
        int main(int count, char **words) { fputc(0, fopen(words[1], "a")); emit(); }"""
    starts = project.folder / "starts"
    pipeline = {"name": "p", "command": ["{build}/cc", str(starts), "{model}"], "models": "models"}
    build = {"command": "cc cc.c -o cc", "artifacts": ["cc"]}
    off = dict.fromkeys(["instructions", "cpu_time", "wall_time", "peak_memory"], "off")
    pipeline |= {"functions": ["emit"], "counters": "exact", "thresholds": off}
    project.configure(build=build, pipelines=[pipeline], sandbox="off")
    counts = []
    for night, output in enumerate("aba"):
        (project.repository / "cc.c").write_text(source % (night, output))
        project.commit(f"Write {output}")
        starts.write_text("")
        project.call("run")
        counts.append(starts.stat().st_size)
    assert counts[0] == 3
    assert counts[2] == counts[1] - 1

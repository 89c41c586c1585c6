"""A change of model, pipeline, toolchain or history hides no slowdown and loses no finding."""

import shutil

import pytest


def edit_model(project):
    (project.folder / "models/a.ir").write_text("1500\n")


def rename_model(project):
    (project.folder / "models/a.ir").rename(project.folder / "models/b.ir")


def rename_pipeline(project):
    project.pipeline["name"] = "renamed"


def edit_and_rename_pipeline(project):
    project.pipeline |= {"name": "renamed", "passes": ["cse", "dce"]}


def upgrade_toolchain(project):
    project.config["build"]["command"] += " CFLAGS='-O2 -fPIC -I.'"


@pytest.mark.parametrize(
    "upset",
    [edit_model, rename_model, rename_pipeline, edit_and_rename_pipeline, upgrade_toolchain],
)
def test_new_terms_keep_the_old_finding_and_find_the_new(project, listener, upset):
    project.call("run")
    first = project.change("cse", 300)
    project.call("run", status=1)
    upset(project)
    project.configure()
    second = project.change("dce", 600)
    assert project.culprits() == [second, first]
    project.change("cse", -300)
    assert project.culprits() == [second]
    assert listener.events() == ["opened", "opened", "fixed"]


def test_figures_of_both_toolchains_are_kept(project):
    project.call("run")
    samples = "SELECT run, value FROM v_samples WHERE revision = ?"
    before = set(project.sql(samples, project.first))
    upgrade_toolchain(project)
    project.configure()
    project.commit("Later")
    project.call("run")
    assert before < set(project.sql(samples, project.first))
    assert "new toolchain" in project.call("history").stdout


def test_revert_fixes_a_finding_that_has_lost_a_model(project):
    (project.folder / "models/b.ir").write_text("2000\n")
    project.call("run")
    project.change("cse", 300)
    project.call("run", status=1)
    (project.folder / "models/b.ir").unlink()
    revert = project.change("cse", -300)
    project.call("run")
    assert [f["fixed_by"] for f in project.findings("regressions", "--state=fixed")] == [revert]


def test_model_that_the_parent_cannot_compile_is_named_in_every_output(project):
    project.change("fold", code="if (p->count == 7) exit(1);")
    project.call("run")
    (project.folder / "models/new.ir").write_text("7\n")
    project.change("fold", code="")
    text = project.call("run", "--markdown=v.md", "--junit=v.xml").stdout
    answer = project.json("run")
    assert (answer["compared"], answer["uncompared"][0]["model"]) == (1, "models/new.ir")
    for output in (text, *((project.folder / name).read_text() for name in ("v.md", "v.xml"))):
        assert "cannot compile it" in output


def test_shallow_clone_each_night_is_never_green_over_a_slowdown(project):
    def clone():
        shutil.rmtree(project.folder / "shallow", ignore_errors=True)
        project.git("clone", "--quiet", "--depth=1", project.repository.as_uri(), "../shallow")

    project.configure(repository="shallow")
    clone()
    project.call("run")
    project.commit("Between")
    slow = project.change("cse", 300)
    clone()
    (finding,) = project.findings("run", status=1)
    assert finding["range"] == {"from": project.first, "to": slow}


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_acceptance_follows_a_change_onto_the_branch(project, listener, how):
    project.call("run")
    project.git("switch", "--quiet", "--create", "work")
    head = project.change("cse", 300)
    project.git("switch", "--quiet", "main")
    project.change("fold", helper="tidied")
    (finding,) = project.findings("compare", "main", "work", status=1)
    project.call("accept", finding["id"], "Better code")
    ways = {"merge": ["merge"], "squash": ["merge", "--squash"], "rebase": ["cherry-pick"]}
    project.git(*ways[how], "--no-commit", head)
    landed = project.commit("Land it")
    project.call("run")
    assert project.culprits("regressions", "--state=accepted", status=0) == [landed]
    assert listener.requests == []


def test_merge_the_other_way_round_loses_no_slowdown(project, listener):
    project.call("run")
    slow = project.change("cse", 300)
    project.call("run", status=1)
    project.git("switch", "--quiet", "--create", "desk", project.first)
    project.change("fold", helper="tidied")
    project.git("merge", "--quiet", "--no-edit", "main")
    project.git("switch", "--quiet", "-C", "main")
    assert project.culprits() == [slow]
    assert listener.events() == ["opened"]


def test_gate_sees_a_slowdown_that_a_gain_beside_it_hides(project):
    project.change("fold", -600)
    project.change("cse", 300)
    (finding,) = project.findings("compare", project.first, "main", status=1)
    assert finding["pass"] == "cse"


def test_slowdown_that_is_reverted_and_comes_again_blames_the_second(project):
    project.call("run")
    project.change("cse", 300, subject="Try it")
    project.call("run", status=1)
    project.change("cse", -300, subject='Revert "Try it"')
    again = project.change("cse", 300, subject="Try it again")
    assert project.culprits() == [again]


def test_run_of_an_earlier_commit_fixes_nothing(project):
    project.call("run")
    first = project.change("cse", 100)
    between = project.change("fold", helper="tidied")
    project.change("cse", 400)
    project.call("accept", project.findings("run", status=1)[0]["id"], "Worth it")
    assert project.culprits("run", between) == [first]

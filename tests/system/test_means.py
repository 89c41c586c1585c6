"""A pipeline's geometric mean: changes that are too small in each case, and count in all."""

import random

import pytest
from support.project import Project
from support.services import Slack

BROAD = 12  # instructions for each node: about 0.3% of every case


@pytest.fixture
def corpus(tmp_path):
    project = Project(tmp_path, swept=0)
    for number in range(11):
        (project.folder / f"models/m{number}.ir").write_text(f"{1100 + 100 * number}\n")
    project.call("run")
    return project


def mean_of(answer):
    (mean,) = (mean for mean in answer["means"] if mean["metric"] == "instructions")
    return mean


def test_a_broad_small_slowdown_from_its_gate_to_its_fix(corpus):
    dice = random.Random(1)
    corpus.neutral(dice)
    culprit = corpus.change("cse", BROAD)
    corpus.neutral(dice, "fold")
    answer = corpus.json("run", status=1)
    (finding,) = answer["findings"]
    assert (finding["commit"], finding["pass"]) == (culprit, "cse")
    assert finding["functions"]
    mean = mean_of(answer)
    assert 0.002 < mean["interval"][0] <= mean["change"] <= mean["interval"][1] < 0.004
    assert (mean["cases"], mean["better"], mean["worse"]) == (12, 0, 12)
    assert "in mine on (mean)" in corpus.call("regressions").stdout

    (corpus.folder / "models/new.ir").write_text("900\n")
    corpus.neutral(dice, "dce")
    assert [one["id"] for one in corpus.findings("run", status=1)] == [finding["id"]]

    corpus.git("checkout", "--quiet", "-b", "pull")
    corpus.change("cse", -BROAD)
    assert corpus.json("compare", "main", "pull", "--finding", finding["id"])["fix"]["fixed"]
    corpus.git("checkout", "--quiet", "main")
    corpus.git("merge", "--quiet", "pull")
    assert "13 better and 0 worse" in corpus.call("run").stdout


def test_an_alert_names_the_mean_and_not_its_example(corpus):
    with Slack() as slack:
        corpus.configure(alerts=[slack.target()])
        corpus.change("cse", BROAD)
        corpus.call("run", status=1)
        assert "in mine on (mean)" in slack.accepted[0].json["text"]


def test_an_accepted_mean_lands_quietly(corpus):
    corpus.git("checkout", "--quiet", "-b", "pull")
    corpus.change("cse", BROAD)
    (finding,) = corpus.findings("compare", "main", "pull", status=1)
    corpus.call("accept", finding["id"], "Wanted")
    corpus.git("checkout", "--quiet", "main")
    corpus.git("merge", "--quiet", "--no-ff", "--no-edit", "pull")
    assert 0.002 < mean_of(corpus.json("run"))["change"] < 0.004


def test_the_mean_has_a_threshold_of_its_own(corpus):
    corpus.pipeline["thresholds"] = {"mean": "off"}
    corpus.configure()
    corpus.change("cse", BROAD)
    assert corpus.findings("run") == []


@pytest.mark.parametrize("flags", ["-g", ""])
def test_commits_that_change_a_function_which_gained_are_built_first(tmp_path, flags):
    project = Project(tmp_path, passes=("fold", "cse", "utility"))
    project.pipeline["passes"] = ["fold", "cse"]
    project.config["build"]["command"] += f" CFLAGS='-O1 -fPIC -I. {flags}'"
    project.configure()
    project.change("cse", code="void burn_utility(Program *); burn_utility(p);")
    project.call("run")
    for number in range(16):
        if number == 10:
            culprit = project.change("utility", 100)
        else:
            renamed = {"helper": f"helper{number}"} if number % 2 == 0 else {}
            project.change(("cse", "utility")[number % 2], description=f"pass {number}", **renamed)
    built = len(project.builds())
    assert project.culprits() == [culprit]
    assert len(project.builds()) - built == 3  # the tip, the culprit and its parent

"""A gate judges what merging the head would do to the base."""

import pytest


@pytest.fixture
def forked(project):
    """dce has a loop that runs as often as fold asks for, which is never."""
    project.change("dce", code="toy_burn(toy_extra[8] * toy_extra[9]);")
    project.git("branch", "topic")
    return project


def on_topic(project, name, more=0, **fields):
    passes = dict(project.passes)
    project.git("checkout", "-q", "topic")
    head = project.change(name, more, **fields)
    project.git("checkout", "-q", "main")
    project.passes = passes
    return head


def causes(answer):
    return [(one["kind"], one["pass"], one["commit"]) for one in answer["findings"]]


def test_head_that_is_slow_only_together_with_the_base_is_red(forked):
    head = on_topic(forked, "cse", on_start="toy_extra[8] = 1000;")
    assert forked.findings("compare", "main", "topic") == []
    forked.change("fold", on_start="toy_extra[9] = 300;")
    answer = forked.json("compare", "main", "topic", status=1)
    assert causes(answer) == [("slowdown", "dce", head)]
    assert answer["basis"] is None
    assert forked.findings("compare", "--no-merge", "main", "topic") == []


def test_gain_of_the_base_is_no_slowdown_of_the_head_unless_they_are_not_merged(forked):
    on_topic(forked, "cse", description="harmless")
    forked.change("fold", -300)
    answer = forked.json("compare", "main", "topic")
    assert (answer["compared"], answer["findings"], answer["notes"]) == (1, [], [])
    (finding,) = forked.findings("compare", "--no-merge", "main", "topic", status=1)
    assert finding["pass"] == "fold"
    assert finding["after"] - finding["before"] == pytest.approx(300_000, rel=0.02)


def test_head_that_conflicts_is_compared_with_the_merge_base(forked):
    fork = forked.git("rev-parse", "HEAD")
    head = on_topic(forked, "cse", 300)
    forked.change("cse", 600)
    answer = forked.json("compare", "main", "topic", status=1)
    assert causes(answer) == [("slowdown", "cse", head)]
    (finding,) = answer["findings"]
    assert finding["after"] - finding["before"] == pytest.approx(300_000, rel=0.02)
    assert "conflicts" in answer["basis"]
    assert f"merge base {fork[:10]}" in answer["basis"]
    assert "conflicts" in forked.call("compare", "main", "topic", status=1).stdout


def test_a_revision_against_itself_says_so(project):
    assert "same as the base" in project.json("compare", "main", "HEAD")["basis"]


def test_older_release_brings_nothing_to_a_merge_but_can_be_compared(project):
    project.change("cse", -300)
    assert "--no-merge" in project.json("compare", "main", project.first)["basis"]
    (finding,) = project.findings("compare", "--no-merge", "main", project.first, status=1)
    assert finding["pass"] == "cse"

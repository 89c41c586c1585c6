"""What a verdict says besides its regressions: how closely it looked, and which outputs changed."""

import pytest

SKIPS_WORK = "if (p->count == 1000) *p->nodes[0] = 1;"


def kinds(notes):
    return [(note["kind"], note["commit"]) for note in notes]


def test_resolution_of_a_steady_case_is_its_threshold(project):
    project.call("run")
    project.change("cse", description="harmless")
    answer = project.json("run")
    assert (answer["resolution"], answer["noise"]) == (pytest.approx(0.004), None)
    project.pipeline["thresholds"] = {"instructions": "3%"}
    project.configure()
    project.change("cse", description="harmless too")
    assert project.json("run")["resolution"] == pytest.approx(0.03)


def test_resolution_is_that_of_the_noisiest_case(project):
    runs = project.let_write("runs/")
    (project.folder / "models/b.ir").write_text("1200\n")
    project.pipeline["max_repeats"] = 6
    project.configure()
    project.change(
        "cse",
        code=f"""if (p->count == 1200) {{
            FILE *f = fopen("{runs}/count", "a"); fputc(0, f);
            toy_burn(ftell(f) * ftell(f) % 23 * 30000); fclose(f); }}""",
    )
    project.call("run")
    project.change("fold", description="harmless")
    answer = project.json("run")
    assert answer["findings"] == []
    assert 0.02 < answer["resolution"] < 1
    assert "models/b.ir" in answer["noise"]
    assert "cse" in answer["noise"]


@pytest.mark.parametrize("command", [["run"], ["compare", "HEAD~", "HEAD"]])
def test_changed_outputs_are_listed_though_the_cost_stays(project, command):
    (project.folder / "models/b.ir").write_text("1200\n")
    project.call("run")
    project.change("cse", description="harmless")
    assert project.json(*command)["outputs_changed"] == []
    project.change("cse", code=SKIPS_WORK)
    answer = project.json(*command)
    assert (answer["findings"], answer["notes"]) == ([], [])
    assert [(one["pipeline"], one["model"]) for one in answer["outputs_changed"]] == [
        ("mine", "models/a.ir")
    ]


def test_gain_with_another_output_and_its_undoing_are_notes(project, listener):
    project.call("run")
    gain = project.change("cse", -300, code=SKIPS_WORK)
    assert kinds(project.json("run")["notes"]) == [("changed_output", gain)]
    back = project.change("cse", 300, code="")
    answer = project.json("run")
    assert (answer["findings"], kinds(answer["notes"])) == ([], [("restored", back)])
    assert listener.requests == []


def test_output_that_comes_back_dearer_is_a_slowdown_by_the_difference(project):
    project.call("run")
    project.change("cse", -300, code=SKIPS_WORK)
    project.call("run")
    back = project.change("cse", 400, code="")
    (finding,) = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"]) == ("slowdown", back)
    assert finding["after"] - finding["before"] == pytest.approx(100_000, rel=0.05)


def test_undoing_a_gain_that_kept_the_output_is_a_slowdown(project):
    project.call("run")
    gain = project.change("cse", -300)
    assert kinds(project.json("run")["notes"]) == [("improvement", gain)]
    back = project.change("cse", 300)
    assert project.culprits() == [back]

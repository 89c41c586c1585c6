"""Families of models, and passes that turn quadratic."""

import random

import pytest

SIZES = (100, 200, 400, 800)
SQUARE = "toy_burn(p->count * p->count);"


def add_family(project, pattern, sizes=SIZES):
    for size in sizes:
        path = project.folder / pattern.replace("{size}", str(size))
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"{size}\n")


def watch(project, *patterns, **keys):
    project.pipeline.update(models=patterns, **keys)
    project.configure()


def measure(project, *words, status=0):
    project.make()
    return project.call("measure", "--build", "compiler", *words, status=status)


def test_a_pass_that_turns_quadratic_is_found_under_the_threshold_and_fixed(project, listener):
    add_family(project, "models/n-{size}.ir", (25, 50, 100, 200))
    watch(project, "models/n-{size}.ir")
    project.edit("fold", 60_000)
    project.edit("dce", code="toy_burn(20000);")
    project.change("cse", -980, swept=0)
    project.call("run")
    project.neutral(random.Random(1))
    project.change("dce", code="")
    answer = project.json("run")
    assert (answer["findings"], answer["notes"]) == ([], [])

    culprit = project.change("cse", code=SQUARE)
    project.neutral(random.Random(2))
    (finding,) = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"], finding["pass"]) == ("slowdown", culprit, "cse")
    assert (finding["model"], finding["metric"]) == ("models/n-{size}.ir", "growth")
    assert finding["before"] == pytest.approx(1, abs=0.03)
    assert finding["after"] == pytest.approx(1.83, abs=0.03)
    assert {row["metric"] for row in finding["series"]} == {"growth"}
    assert "cse went from n^1.00 to n^1.8" in project.call("regressions").stdout
    project.call("repro", finding["id"], "shown")
    assert (project.folder / "shown/model.ir").read_text() == "200\n"

    fix = project.change("cse", code="")
    project.call("run")
    (fixed,) = project.findings("regressions", "--state", "fixed")
    assert (fixed["id"], fixed["fixed_by"]) == (finding["id"], fix)
    assert listener.events() == ["opened", "fixed"]


@pytest.mark.parametrize("attribution", ["probe", "staged"])
def test_measure_shows_each_exponent(project, attribution):
    add_family(project, "models/n-{size}.ir")
    watch(project, "models/n-{size}.ir", attribution=attribution, passes=["cse", "fold"])
    project.edit("cse", -1000, code=SQUARE)
    lines = measure(project).stdout.splitlines()
    exponents = {
        line.split()[-1]: line.split()[-2] for line in lines if line.endswith(("cse", "fold"))
    }
    assert float(exponents["cse"].removeprefix("n^")) == pytest.approx(2, abs=0.1)
    assert float(exponents["fold"].removeprefix("n^")) == pytest.approx(1, abs=0.1)


def test_a_pattern_gives_a_family_for_each_name(project):
    families = ["models/a2-{size}-f32.ir", "models/b-{size}-f32.ir", "models/in{size}/8.ir"]
    for family in families:
        add_family(project, family, (8, 16, 32, "064"))
    (project.folder / "models/b-8-copy-f32.ir").write_text("8\n")
    watch(project, "models/*-{size}-f32.ir", "models/a.ir", "*/in{size}/*.ir", counters="time")
    measure(project)
    cases = project.json("measure", "--build", "compiler")["cases"]
    assert [case["model"] for case in cases] == [*families[:2], "models/a.ir", families[2]]
    assert [case["total"]["output_size"] for case in cases] == [[131], [131], [2005], [131]]


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ((), "matches no model file"),
        ((1, 2, 4), "has 3 sizes; it needs 4 or more"),
        ((100, 110, 200, 400), "n-100.ir and models/n-110.ir are too close"),
    ],
)
def test_a_family_that_cannot_show_growth_is_refused(project, sizes, cause):
    add_family(project, "models/n-{size}.ir", sizes)
    watch(project, "models/n-{size}.ir")
    assert cause in measure(project, status=2).stderr


def test_a_check_that_fails_on_one_member_alone_is_a_finding(project):
    add_family(project, "models/n-{size}.ir")
    for size in SIZES:
        (project.folder / f"models/n-{size}.rule").write_text("RULE SANE $(line_count ^666) = 0")
    watch(project, "models/n-{size}.ir", counters="time")
    project.call("run")
    culprit = project.change("dce", code="if (p->count == 400) *p->nodes[0] = 666;")
    (finding,) = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"]) == ("failed_check", culprit)
    assert finding["message"].endswith("expected = 0 (on models/n-400.ir)")


def test_a_failure_names_the_member(project):
    add_family(project, "models/n-{size}.ir")
    watch(project, "models/n-{size}.ir", counters="time")
    project.call("run")
    project.change("cse", code="if (p->count == 200) abort();")
    (finding,) = project.findings("run", status=1)
    assert (finding["kind"], finding["pass"]) == ("crash", "cse")
    assert finding["message"].endswith("(on models/n-200.ir)")
    project.call("repro", finding["id"], "shown")
    assert (project.folder / "shown/model.ir").read_text() == "200\n"

    project.edit("cse", code="")
    (project.folder / "models/n-100.rule").write_text("RULE SMALL $(file_size) '<' 10\n")
    assert "(on models/n-100.ir)" in measure(project, status=1).stdout

"""How imported and posted result documents are judged."""

import csv
import itertools
import json
import math
import random
import re
import subprocess
from xml.etree import ElementTree

import pytest
from support import PROGRAM, generated
from support.daemon import Daemon, give_secrets

CRASH = {"status": "crashed", "message": "died of SIGSEGV", "failed_pass": "cse"}
WRONG = {"checks": [{"name": "equality", "ok": False, "message": "differs at 3"}]}
UNCHECKED = {"checks": [{"name": "equality", "ok": False, "message": "not checked: <dice>"}]}


def case(model="a", total=1000, **more):
    return {
        "pipeline": "p",
        "model": model,
        "counters": "exact",
        "total": {"instructions": [total]},
    } | more


def document(revision, *cases, machine="m"):
    return {"revision": revision, "machine": machine, "cases": list(cases)}


def store(project, *documents):
    (project.folder / "in.json").write_text(json.dumps(documents))
    project.call("import", "in.json")


def standing(project):
    return project.sql("SELECT kind, good, bad, state, fixed_at FROM v_findings ORDER BY bad, kind")


@pytest.mark.parametrize(
    ("failure", "kind", "message"),
    [
        (CRASH, "crash", "died of SIGSEGV"),
        ({"status": "timed_out"}, "crash", "timed_out"),
        (WRONG, "failed_check", "equality: differs at 3"),
    ],
)
def test_posted_failure_is_alerted_once_and_closed(project, listener, failure, kind, message):
    give_secrets(project)
    with Daemon(project) as daemon:
        for i, more in enumerate([{}, failure, {"status": "unmeasured"}, failure]):
            daemon.post("runs", document(f"r{i}", case("a", **more), case("b", **more)), status=201)
        (finding,) = daemon.get("regressions?commit=r1")["findings"]
        assert (finding["kind"], finding["message"]) == (kind, message)
        assert finding["pass"] == failure.get("failed_pass")
        daemon.post("runs", document("r4", case("a"), case("b", **failure)), status=201)
        assert standing(project) == [(kind, "r0", "r1", "open", None)]
        daemon.post("runs", document("r5", case("a"), case("b")), status=201)
        assert standing(project) == [(kind, "r0", "r1", "fixed", "r5")]
        daemon.settle()
    assert listener.events() == ["opened", "fixed"]


def test_crash_between_two_empty_outputs_is_no_output_that_went_missing(project):
    empty = case() | {"total": {"output_size": [0]}}
    for i, result in enumerate([empty, case(**CRASH), empty]):
        store(project, document(f"r{i}", result))
    assert standing(project) == [("crash", "r0", "r1", "fixed", "r2")]


def test_first_result_may_fail_and_another_machine_does_not_clear_it(project):
    store(project, document("r0", case(**CRASH)))
    store(project, document("r0", case(), machine="other"), document("r1", case(), machine="other"))
    assert standing(project) == [("crash", None, "r0", "open", None)]
    assert "SIGSEGV" in project.call("regressions").stdout


def test_last_result_at_a_revision_counts(project):
    store(project, document("r0", case()), document("r1", case(**CRASH)))
    store(project, document("r1", case()))
    assert standing(project) == [("crash", "r0", "r1", "withdrawn", None)]
    store(project, document("r1", case(total=7, **CRASH)))
    assert standing(project) == [("crash", "r0", "r1", "open", None)]


def test_results_in_any_order_leave_the_lasting_failure_open(project):
    results = {"r1": case(**CRASH), "r2": case(), "r3": case(**CRASH)}
    for order in itertools.permutations(results):
        (project.state / "passwatch.db").unlink(missing_ok=True)
        store(project, *(document(f"r{i}", case("other")) for i in range(4)))
        for revision in order:
            store(project, document(revision, results[revision]))
        assert [row[2] for row in standing(project) if row[3] == "open"] == ["r3"], order


def test_failures_of_the_past_are_recorded_but_not_alerted(project, listener):
    failures = [{}, CRASH, {}, WRONG, WRONG, {}]
    store(project, *(document(f"r{i}", case(**more)) for i, more in enumerate(failures)))
    assert standing(project) == [
        ("crash", "r0", "r1", "fixed", "r2"),
        ("failed_check", "r2", "r3", "fixed", "r5"),
    ]
    assert project.sql("SELECT count(*) FROM alerts") == [(0,)]


def test_what_a_crashed_compiler_counted_is_no_improvement(project):
    store(
        project,
        *(document(f"r{i}", case(total=9, **CRASH) if i > 9 else case()) for i in range(30)),
    )
    assert [row[0] for row in standing(project)] == ["crash"]


def test_ramp_gives_findings_that_stay_as_it_grows(project):
    runs = [document(f"r{i}", case(total=round(1e6 * 1.0005**i))) for i in range(560)]
    store(project, *runs[:440])
    early = standing(project)
    for start in range(440, 560, 20):
        store(project, *runs[start : start + 20])
    assert len(early) >= 9
    assert set(early) < set(standing(project))
    assert {state for _, _, _, state, _ in standing(project)} == {"open"}


def stairs(steps, stay=15):
    return [1.003 ** (i // stay) for i in range((steps + 1) * stay)]


def store_levels(project, levels, places=None, noise=0):
    def run(i):
        return document(
            f"r{i}", case(total=round(1e9 * levels[i] * random.Random(i).gauss(1, noise)))
        )

    store(project, *map(run, places or range(len(levels))))


def regressions(project):
    return sorted(row for row in standing(project) if row[0] != "improvement")


@pytest.mark.parametrize("way_back", [[], stairs(6)[::-1]], ids=["at once", "in small steps"])
def test_small_steps_add_up_to_an_alert_and_close(project, listener, way_back):
    levels = stairs(6) + way_back + [1] * 20
    give_secrets(project)
    store_levels(project, levels, range(100))
    assert standing(project) == []
    with Daemon(project) as daemon:
        for i in range(100, 105):
            store_levels(project, levels, [i])
        assert standing(project) == [("drift", "r0", "r102", "open", None)]
        (finding,) = project.findings("regressions")
        assert finding["change"] == pytest.approx(1.003**6 - 1)
        assert daemon.request("GET", f"/findings/{finding['id']}")[0] == 200
        daemon.settle()
        store_levels(project, levels, range(105, len(levels)))
        daemon.settle()
    assert [row[3] for row in regressions(project)] == ["fixed"]
    assert listener.events() == ["opened", "fixed"]


@pytest.mark.parametrize(
    ("levels", "count"),
    [
        (stairs(30), 5),
        ([1.0001**i for i in range(700)], 4),
        ([1.00002**i for i in range(900)], 1),
    ],
    ids=["stairs", "ramp", "ramp longer than a search"],
)
def test_drift_is_the_same_in_any_order_of_import(project, levels, count):
    store_levels(project, levels)
    at_once = standing(project)
    assert [(row[0], row[3]) for row in at_once] == [("drift", "open")] * count
    places = range(len(levels))
    (project.state / "passwatch.db").unlink()
    for start in places[::50]:
        store_levels(project, levels, places[start : start + 50])
    assert standing(project) == at_once
    (project.state / "passwatch.db").unlink()
    for start in 2, 0, 1:
        store_levels(project, levels, places[start::3])
    assert [row for row in standing(project) if row[3] != "withdrawn"] == at_once


@pytest.mark.parametrize(
    "levels",
    [
        [1.0001**i for i in range(400)] + [1] * 30,
        [1] * 40 + stairs(4)[::-1] + [1] * 30,
    ],
    ids=["ramp and step", "step and stairs"],
)
def test_regression_closes_however_the_level_comes_back(project, levels):
    store_levels(project, levels)
    assert {row[3] for row in regressions(project)} == {"fixed"}


@pytest.mark.parametrize(
    ("levels", "noise"),
    [
        ([1] * 500, 0.03),
        (stairs(4) * 5, 0),
        ([1 + 0.012 * math.sin(i / 30) for i in range(500)], 0.0001),
        (stairs(10)[::-1] + stairs(10), 0),
        ([1.05 if i % 50 > 30 else 1 for i in range(500)][20:], 0.0005),
    ],
    ids=["noise", "saw-tooth", "wave", "dip", "flips"],
)
def test_what_comes_back_is_no_drift(project, levels, noise):
    store_levels(project, levels, noise=noise)
    assert "drift" not in [row[0] for row in standing(project)]


def test_steps_of_passes_are_not_counted_again_as_drift(project):
    def run(i):
        noise = random.Random(i).gauss(1, 0.0005)
        costs = {f"p{k}": round(noise * (1.2e6 if i >= 40 + 4 * k else 1e6)) for k in range(8)}
        passes = {name: {"instructions": [cost]} for name, cost in costs.items()}
        return document(f"r{i}", case(total=sum(costs.values()), passes=passes))

    store(project, *map(run, range(220)))
    assert [row[0] for row in regressions(project)] == ["slowdown"] * 8


def test_runs_one_by_one_give_one_finding_for_one_cause(project):
    dice = random.Random(1)

    def run(i):
        cse = 300_000 if i >= 430 else 100_000
        passes = {"cse": {"instructions": [cse]}, "dce": {"instructions": [900_000]}}
        if i > 420:
            passes["late"] = {"instructions": [5]}
        seconds = (1.2 if i >= 433 else 1) * dice.gauss(1, 0.01)
        total = {"instructions": [cse + 900_000], "wall_time": [seconds]}
        return document(f"r{i}", case(passes=passes) | {"total": total})

    store(project, *map(run, range(415)))
    for i in range(415, 450):
        store(project, run(i))
    assert standing(project) == [("slowdown", "r429", "r430", "open", None)]
    (finding,) = project.findings("regressions")
    assert (finding["pass"], finding["change"]) == ("cse", 2)
    assert "wall_time" in [row["metric"] for row in finding["series"]]


@pytest.mark.parametrize("stay", [3, 5, 11, 14])
def test_slowdown_that_is_soon_reverted_closes(project, stay):
    store(project, *(document(f"r{i}", case()) for i in range(20)))
    for i in range(20, 26 + stay):
        store(project, document(f"r{i}", case(total=1200 if i < 20 + stay else 1000)))
    assert standing(project) == [
        ("slowdown", "r19", "r20", "fixed", f"r{20 + stay}"),
        ("improvement", f"r{19 + stay}", f"r{20 + stay}", "noted", None),
    ]


def test_comparison_pages_hold_every_series_once_worst_first(project):
    dice = random.Random(2)
    changes = {f"m{i}": dice.uniform(0.5, 1.5) for i in range(60)}

    def timed(model, seconds):
        return case(model, counters="imported") | {"total": {"cpu_time": [seconds]}}

    # Each revision comes in two runs, and the later one replaces a case.
    store(project, document("old", *(timed(model, 1) for model in changes if model != "m1")))
    store(project, document("old", timed("m1", 1)))
    store(project, document("new", *(timed(m, 99 if m == "m0" else changes[m]) for m in changes)))
    store(project, document("new", timed("m0", changes["m0"])))
    with Daemon(project) as daemon:
        pages = [
            daemon.get(f"comparison?base=old&head=new&limit=7&offset={i}") for i in range(0, 63, 7)
        ]
    seen = [row["model"] for page in pages for row in page["series"]]
    assert seen == sorted(changes, key=lambda model: -abs(changes[model] - 1))


def test_imported_commits_are_described_and_a_range_holds_those_between(project):
    between, bad = project.commit("Not measured"), project.commit("Break it")
    unknown = "1" * 40
    store(project, document(unknown, case("other")))
    assert project.sql("SELECT revision, subject FROM v_revisions") == [(unknown, None)]
    store(project, document(project.first, case()))
    described = "SELECT subject, author FROM v_revisions WHERE committed > '2000'"
    assert project.sql(described) == [("Start", "Toy")]
    store(project, document(bad, case(**CRASH)))
    assert [one["kind"] for one in project.findings("regressions", "--commit", between)] == [
        "crash"
    ]
    assert project.findings("regressions", "--commit", project.first) == []


def test_check_that_was_not_made_is_no_failure_and_hides_none(project):
    store(project, document("r0", case("other")), document("r1", case(**UNCHECKED)))
    store(project, document("r0", case()))
    assert standing(project) == []
    store(project, document("r2", case(**CRASH)))
    store(project, document("r3", case(**UNCHECKED)))
    assert standing(project) == [("crash", "r1", "r2", "fixed", "r3")]


def test_check_that_was_not_made_is_shown_as_such(project):
    head = project.commit("Roll dice")
    store(project, document(project.first, case()), document(head, case(**UNCHECKED)))
    report = project.call("report", project.first, head).stdout
    assert "### Not checked\n\n- `p` on `a`: `equality: <dice>`\n" in report
    with Daemon(project) as daemon:
        _, page = daemon.request("GET", "/commit")
    assert "Not checked" in page
    assert "&lt;dice&gt;" in page
    assert "Failures" not in page + report

    project.call("run", "--junit=out.xml")
    tests = ElementTree.parse(project.folder / "out.xml").findall(".//testcase[skipped]")
    skipped = {test.get("name"): test[0].get("message") for test in tests}
    assert skipped["a: equality"] == "not checked: <dice>"


@pytest.mark.parametrize(("later", "state"), [(100, "fixed"), (85, "open")])
def test_score_is_fixed_only_when_it_is_back(project, later, state):
    scores = [100] * 20 + [80] * 20 + [later] * 20
    rows = "".join(f"a,{i},score,{score}\n" for i, score in enumerate(scores))
    (project.folder / "in.csv").write_text("series,index,metric,value\n" + rows)
    project.call("import", "in.csv")
    assert standing(project)[0][:4] == ("slowdown", "19", "20", state)


def test_csv_export_leaves_out_what_a_crashed_compiler_counted(project):
    store(project, document("r0", case("a"), case("b", total=9, **CRASH)))
    rows = csv.DictReader(project.call("export").stdout.splitlines())
    assert [row["model"] for row in rows] == ["a"]


def test_check_that_could_not_be_made_is_no_fix(project):
    results = [case(), case(**WRONG), case(**UNCHECKED)]
    store(project, *(document(f"r{i}", one) for i, one in enumerate(results)))
    assert standing(project) == [("failed_check", "r0", "r1", "open", None)]
    store(project, document("r3", case()))
    assert standing(project) == [("failed_check", "r0", "r1", "fixed", "r3")]


def test_time_that_joined_a_count_can_be_accepted_after_the_count_moved(tmp_path):
    generated.generate(tmp_path, revisions=29, cases=3)

    def call(*words):
        return json.loads(subprocess.check_output([PROGRAM, *words, "--json"], cwd=tmp_path))

    for position in 29, 30:
        (tmp_path / "in.json").write_bytes(generated.document(3, position))
        call("import", "in.json")
    states = {
        call("accept", str(f["id"]), "Fine")["state"] for f in call("regressions")["findings"]
    }
    assert states == {"accepted"}


def test_stray_spaces_start_no_history_of_their_own(project):
    store(project, document("r1", case()), document(" r2\n", case(), machine="m "))
    give_secrets(project)
    with Daemon(project) as daemon:
        posted = daemon.post("runs", document("r3 ", case(), machine="\tm"), status=201)
    assert posted["compared"] == 1
    store(project, document("r4", case(), machine=" "))
    assert project.sql("SELECT revision, machine FROM v_results ORDER BY run") == [
        ("r1", "m"),
        ("r2", "m"),
        ("r3", "m"),
        ("r4", "imported"),
    ]


def test_pages_follow_the_order_of_revisions_not_of_imports(project):
    for name in "v1.10", "v1.8", "v1.9":
        store(project, document(name, case()))
    with Daemon(project) as daemon:
        page = daemon.request("GET", "/commit")[1]
    assert set(re.findall(r"rev=(v[\d.]+)", page)) - {"v1.10"} == {"v1.9"}

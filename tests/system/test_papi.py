"""Hardware counters that misbehave, shown by the stand-in for a PMU."""

import json

import pytest
from support import BUILD


@pytest.fixture(autouse=True)
def pmu(passwatch, tmp_path, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(BUILD / "tests/libpmu-stand-in.so"))
    (tmp_path / "a.txt").touch()
    pipeline = {"name": "p", "models": "a.txt", "command": "cat {model}", "counters": "papi"}
    passwatch.configure(pipeline)


def doctor_on_papi(passwatch, status):
    checks = json.loads(passwatch("doctor", "--json", status=status).stdout)["checks"]
    return next(check for check in checks if check["name"] == "counters: papi")


def test_a_group_that_is_never_scheduled_is_split(passwatch, monkeypatch):
    monkeypatch.setenv("PMU_WATCHDOG", "1")
    (case,) = passwatch.measure()
    for metric in ("instructions", "cycles", "branch_misses"):
        (count,) = case["total"][metric]
        assert count > 0


@pytest.mark.parametrize("percent", [0, 98, 102])
def test_a_counter_that_miscounts_the_known_loop_is_not_believed(passwatch, monkeypatch, percent):
    monkeypatch.setenv("PMU_PERCENT", str(percent))
    message = doctor_on_papi(passwatch, status=3)["message"]
    assert "count wrongly" in message
    assert f"counted as {40_000 * percent}" in message
    (case,) = passwatch.measure(status=3)
    assert "instructions" not in case["total"]


def test_an_unknown_processor_is_named_with_the_release_that_knows_it(passwatch, monkeypatch):
    monkeypatch.setenv("LIBPFM_FORCE_PMU", "perf_raw")
    message = doctor_on_papi(passwatch, status=3)["message"]
    assert "does not know this processor" in message
    assert "take PAPI 7.2" in message


@pytest.mark.parametrize("stalls", ["once", "always"])
@pytest.mark.parametrize("run", ["totals", "rows"])
def test_a_run_that_lost_time_on_the_counters_is_no_measurement(project, run, stalls):
    folder = project.let_write("pmu/")
    project.environment["PMU_STALL"] = str(folder / "stall")
    code = f"""if (!getenv("PASSWATCH_TALLY") == {int(run == "totals")} &&
        ({int(stalls == "always")} || access("pmu/has_stalled", F_OK)))
        fopen("pmu/stall", "w"), fopen("pmu/has_stalled", "w");"""
    # Long enough that it does not show which of the two clocks started first.
    project.edit("cse", 1_000_000, code=code)
    project.make()
    project.pipeline["counters"] = "papi"
    project.configure()
    (case,) = project.json("measure", "--build=compiler", status=None)["cases"]
    assert (folder / "has_stalled").exists()
    if stalls == "once":
        assert [len(case["passes"][name]["instructions"]) for name in project.passes] == [1] * 3
    else:
        assert (case["status"], "instructions" in case["total"]) == ("unmeasured", False)
        assert "stood still for 50.0%" in case["message"]


REFUSED = '__asm__ volatile("mov %0, %%gs" : : "r"(0));'


def test_auto_falls_back_to_papi_and_only_where_it_has_to(project):
    def counters_of_tip():
        project.call("run", status=None)
        return project.sql("SELECT counters FROM v_results ORDER BY run DESC LIMIT 1")[0][0]

    project.pipeline |= {"counters": "papi", "thresholds": {"instructions": "10000%"}}
    project.configure()
    assert counters_of_tip() == "papi"
    project.pipeline["counters"] = "auto"
    project.configure()
    project.change("dce", description="next")
    assert counters_of_tip() == "exact"
    project.change("cse", code=REFUSED)
    assert counters_of_tip() == "papi"
    project.make()
    (case,) = project.json("measure", "--build=compiler")["cases"]
    assert case["message"].startswith("counted with PAPI, because")
    assert len(case["passes"]["cse"]["instructions"]) == 1


def test_doctor_says_what_auto_does(passwatch):
    pipeline = {"name": "p", "models": "a.txt", "command": "cat {model}"}
    passwatch.configure(pipeline | {"thresholds": {"cycles": "5%"}})
    checks = json.loads(passwatch("doctor", "--json").stdout)["checks"]
    assert next(check["message"] for check in checks if check["name"] == "counters: auto") == (
        "is exact here, with PAPI's cycles and misses; papi for what the translator refuses; "
        'papi for "p", which has a threshold for an event'
    )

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

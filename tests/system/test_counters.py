"""What the counters say of workloads whose cost is known."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD, PROGRAM, ROOT, wait_for
from support.project import TOY

KNOWN = 20_000_000


@pytest.fixture
def measure(tmp_path, passwatch):
    def run(*words, status=0, writable=(), **pipeline):
        (tmp_path / "model.txt").write_text("1000\n")
        defaults = {"name": "p", "models": "*.txt", "counters": "exact"}
        passwatch.configure(defaults | pipeline, build={"writable": writable})
        return passwatch.measure(*words, status=status)

    return run


def compile_known(folder, *compiler):
    flags = ["-O1", "-pthread", f"-I{ROOT / 'probes'}", "-o", folder / "known"]
    subprocess.run([*(compiler or ["cc"]), TOY / "known.c", *flags], check=True)


def script(text):
    return ["sh", "-c", text, "{model}", "{output}"]


# The scene, the shares of the pass "known", and the shares of the total.
SCENES = [("alone", 1, 1), ("threads", 4, 4), ("nested", 1, 2), ("fork", 1, 2), ("exec", 1, 2)]


@pytest.mark.parametrize(("scene", "own", "whole"), SCENES)
def test_exact_count_of_a_known_pass(tmp_path, measure, scene, own, whole):
    compile_known(tmp_path)
    (case,) = measure(command=["./known", scene, "{model}"], attribution="probe")
    assert case["passes"]["known"]["instructions"] == [pytest.approx(own * KNOWN, rel=1e-4)]
    assert case["total"]["instructions"] == [pytest.approx(whole * KNOWN, abs=500_000)]
    rows = sum(row["instructions"][0] for row in case["passes"].values())
    assert rows == case["total"]["instructions"][0]


def test_busy_thread_gets_its_own_row(tmp_path, measure):
    compile_known(tmp_path)
    (case,) = measure(command=["./known", "busy", "{model}"], attribution="probe")
    assert case["passes"]["known"]["instructions"] == [pytest.approx(KNOWN, rel=1e-4)]
    assert case["passes"]["(other threads)"]["instructions"][0] > KNOWN / 10


@pytest.mark.parametrize("compiler", [["clang-19", "-g"], ["c++", "-xc", "-no-pie", "-fno-pie"]])
def test_other_builds_of_a_compiler(tmp_path, measure, compiler):
    compile_known(tmp_path, *compiler)
    subprocess.run([tmp_path / "known"], check=True)
    (case,) = measure(command=["./known", "{model}"], attribution="probe")
    assert case["passes"]["known"]["instructions"] == [pytest.approx(KNOWN, rel=1e-4)]


@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_repeats_vary_the_heap_and_each_is_reproducible(tmp_path, measure, linking):
    source = '#include <stdlib.h>\n#include <stdint.h>\n#include "toy.h"\n'
    source += "int main(void) { toy_burn((uintptr_t)malloc(8) % 4096 * 1000); }"
    command = ["cc", "-O1", linking, f"-I{TOY}", "-xc", "-", "-o", tmp_path / "heap"]
    subprocess.run(command, input=source, text=True, check=True)
    first, second = [
        measure("--repeats=4", command=["./heap", "{model}"])[0]["total"]["instructions"]
        for _ in range(2)
    ]
    assert first == second
    assert max(first) - min(first) > 200_000


def test_compiler_that_never_calls_the_probe_is_unmeasured(measure):
    (case,) = measure(command=["cat", "{model}"], attribution="probe", status=3)
    assert "saw no pass" in case["message"]
    assert "instructions" not in case["total"]


def test_native_run_gives_times_memory_and_size(measure):
    hog = "import sys, time; x = b'x' * (100 << 20); time.sleep(.2); sys.stdout.write('y' * 123)"
    (case,) = measure(command=["/usr/bin/python3", "-c", hog, "{model}"], counters="time")
    total = {metric: values[0] for metric, values in case["total"].items()}
    memory = {"peak_memory", "allocated_memory", "page_faults"}
    assert total.keys() == {"wall_time", "cpu_time", "output_size", *memory}
    assert total["wall_time"] >= total["cpu_time"] + 0.19
    assert 100 << 20 < total["peak_memory"] < 150 << 20
    assert total["output_size"] == 123


@pytest.mark.parametrize(
    ("text", "size"), [("true", 0), ("mkdir -p $1/a; echo 12 > $1/b; echo 3 > $1/a/c", 5)]
)
def test_size_of_a_missing_output_and_of_a_folder(measure, text, size):
    (case,) = measure(command=script(text), counters="time")
    assert case["total"]["output_size"] == [size]


def is_running(marker):
    return subprocess.run(["pgrep", "-f", marker], stdout=subprocess.DEVNULL).returncode == 0


@pytest.mark.parametrize(
    ("status", "ending"),
    [
        ("crashed", "kill -SEGV $$"),
        ("failed", "exit 7"),
        ("timed_out", "sleep 600"),
        ("flooded", "yes last words >&2"),
        ("flooded", 'exec yes >"$1"'),
    ],
)
def test_failing_compiler_is_stopped_with_its_children(tmp_path, measure, status, ending):
    marker = f"sleep 600.{os.getpid()}"
    (tmp_path / "bad.txt").touch()
    text = f"case $0 in *bad.txt) setsid {marker} & echo last words >&2; {ending};; esac"
    timeout = "4s" if status == "timed_out" else "5m"
    bad, good = measure(command=script(text), timeout=timeout, max_output="1M", status=1)
    assert (bad["status"], good["status"]) == (status, "ok")
    assert "last words" in bad["message"]
    assert len(bad["message"]) < 5000
    assert not is_running(f"^{marker}")


def test_interrupted_measure_leaves_no_process(passwatch, tmp_path):
    marker = f"sleep 601.{os.getpid()}"
    pipeline = {"name": "p", "models": "*.yaml", "command": script(f"setsid {marker} & wait")}
    passwatch.configure(pipeline)
    with subprocess.Popen([PROGRAM, "measure"], cwd=tmp_path) as process:
        wait_for(lambda: is_running(f"^{marker}"))
        process.kill()
    wait_for(lambda: not is_running(f"^{marker}"), 10)


def test_a_compiler_that_empties_the_counts_file_is_told_so(measure):
    (case,) = measure(
        command=script('test -z "$PASSWATCH_COUNTED" || : >$TMPDIR/../counts'), status=3
    )
    assert "the compiler overwrote" in case["message"]


@pytest.mark.parametrize("text", ['test -z "$PASSWATCH_COUNTED"', "echo a$PASSWATCH_COUNTED > $1"])
def test_difference_under_every_counter_is_no_measurement(measure, text):
    (case,) = measure(command=script(text), status=3)
    assert "instructions" not in case["total"]
    assert case["status"] == "unmeasured"
    assert "only under the exact counter" in case["message"]
    assert "only under the valgrind counter" in case["message"]


@pytest.mark.parametrize(
    ("text", "counters", "cause"),
    [
        ("./processes set_gs > $1", "valgrind", "uses the gs register"),
        ("! grep -q passwatch-exact$ /proc/self/maps", "valgrind", "only under the exact counter"),
        ("grep -c passwatch-exact$ /proc/self/maps > $1; true", "valgrind", "a different output"),
        ("date +%N > $1", "exact", ""),
        ('test -n "$PASSWATCH_COUNTED" || echo a > $1', "exact", ""),
    ],
)
def test_what_the_translator_would_miscount_falls_back(tmp_path, measure, text, counters, cause):
    source = ROOT / "tests/support/translator/processes.c"
    subprocess.run(["cc", "-w", "-D_GNU_SOURCE", source, "-o", tmp_path / "processes"], check=True)
    (case,) = measure(command=script(text))
    assert (case["status"], case["counters"]) == ("ok", counters)
    assert cause in case.get("message", "")
    assert len(case["total"]["instructions"]) == len(case["total"]["cpu_time"]) == 1


def test_fallback_counts_passes_and_threads(tmp_path, measure):
    compile_known(tmp_path)
    command = script("! grep -q passwatch-exact$ /proc/self/maps && ./known threads")
    (case,) = measure(command=command, attribution="probe")
    assert case["counters"] == "valgrind"
    assert case["passes"]["known"]["instructions"] == [pytest.approx(4 * KNOWN, rel=1e-4)]


def test_our_own_instructions_are_in_no_row_and_no_total(tmp_path, measure):
    source = """#include "passwatch_probe.h"
        int main(int count, char **words) {
            for (int i = 0; i < 100000 * count; i++) {
                passwatch_pass_begin_n("a pass with a name that takes long to look up", 45);
                passwatch_pass_end();
            }
        }"""
    command = ["cc", "-O2", f"-I{ROOT / 'probes'}", "-xc", "-", "-o", tmp_path / "marks"]
    subprocess.run(command, input=source, text=True, check=True)
    fewer, more = [
        measure(command=["./marks", "{model}", *extra], attribution="probe")[0]["total"]
        for extra in ([], ["more"])
    ]
    # What is left is the program's own loop, and its two calls.
    assert 5 < (more["instructions"][0] - fewer["instructions"][0]) / 100_000 < 16


def test_staged_failure_names_its_pass_and_start_up_has_its_own_row(project):
    project.pipeline["attribution"] = "staged"
    project.configure()
    project.make()
    (case,) = project.json("measure", "--build=compiler")["cases"]
    rows = {name: row["instructions"][0] for name, row in case["passes"].items()}
    assert rows["cse"] == pytest.approx(1_000_000, rel=0.03)
    assert sum(rows.values()) == pytest.approx(case["total"]["instructions"][0], rel=0.01)
    assert not any(path.is_file() for path in project.state.rglob("*"))

    project.edit("cse", code="abort();")
    project.make()
    (case,) = project.json("measure", "--build=compiler", status=1)["cases"]
    assert (case["status"], case["failed_pass"]) == ("crashed", "cse")


def test_a_stage_writes_its_output_under_a_counter_too(measure):
    thrifty = script('read size < $0 && { test -n "$PASSWATCH_COUNTED" || echo $size > $1; }')
    (case,) = measure(command=[*thrifty, "{pass}"], passes=["a", "b"], attribution="staged")
    assert {"a", "b"} < case["passes"].keys()


def test_paths_and_environment_are_the_same_at_every_revision(project):
    log = 'test $PYTHONHASHSEED != 1 || { echo "$0 $1 $BUILD"; pwd; env | sort; } | md5sum >> seen'
    project.pipeline |= {"command": script(log), "attribution": "none", "counters": "time"}
    project.pipeline["env"] = {"BUILD": "{build}"}
    project.let_write("seen")
    for length in (1, 500):
        project.environment["NOISE"] = "x" * length
        project.change("cse", 1)
        project.call("run")
    seen = (project.folder / "seen").read_text().splitlines()
    assert len(seen) > len(set(seen)) == 1


def counters_that_work(passwatch):
    checks = json.loads(passwatch("doctor", "--json").stdout)["checks"]
    return {check["name"].split()[1]: check for check in checks}


@pytest.fixture
def has_pmu(passwatch, monkeypatch):
    """Makes PAPI work, through the stand-in if it does not by itself."""
    if counters_that_work(passwatch)["papi"]["ok"]:
        return True
    monkeypatch.setenv("LD_PRELOAD", str(BUILD / "tests/libpmu-stand-in.so"))
    return False


@pytest.mark.parametrize(("scene", "own", "whole"), SCENES)
def test_papi_counts_threads_children_and_passes(tmp_path, measure, has_pmu, scene, own, whole):
    compile_known(tmp_path)
    command = ["./known", scene, "{model}"]
    (case,) = measure("--repeats=3", command=command, attribution="probe", counters="papi")
    assert case["counters"] == "papi"
    known = min(case["passes"]["known"]["instructions"])
    if has_pmu:
        assert known == pytest.approx(own * KNOWN, rel=0.01)
    # The stand-in's figures are times, so only their proportions can be held to anything.
    assert min(case["total"]["instructions"]) > 0.6 * known * whole / own > 500_000


def test_auto_counts_exactly_and_adds_cycles_to_the_native_run(measure, has_pmu):
    (case,) = measure(command=["cat", "{model}"], counters="auto")
    assert case["counters"] == "exact"
    assert case["total"]["cycles"][0] > 0
    (case,) = measure(command=["cat", "{model}"], counters="auto", thresholds={"cycles": "5%"})
    assert case["counters"] == "papi"


def test_without_xsave_the_translator_is_not_used(passwatch, measure, monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-XSAVE")
    checks = counters_that_work(passwatch)
    assert "XSAVE" in checks["exact"]["message"]
    assert (checks["exact"]["ok"], checks["valgrind"]["ok"]) == (False, True)
    (case,) = measure(command=["cat", "{model}"], counters="auto")
    assert checks["auto"]["message"] == f"is {case['counters']} here" != "is exact here"


def test_papi_splits_events_that_do_not_fit_together(tmp_path, measure, has_pmu):
    compile_known(tmp_path)
    (case,) = measure(
        command=script("echo >> traces/runs; exec ./known"),
        writable=["traces"],
        attribution="probe",
        counters="papi",
        events=["PAPI_BR_INS", "PAPI_BR_TKN"],
    )
    events = {"instructions", "cycles", "PAPI_BR_INS", "PAPI_BR_TKN"}
    assert events <= case["total"].keys() & case["passes"]["known"].keys()
    assert all(case["passes"]["known"][event][0] > 500_000 for event in events)
    if not has_pmu:
        # One native run, then the events in two groups, each for the total and for the passes.
        assert (tmp_path / "traces/runs").read_text().count("\n") == 1 + 2 * 2


def test_counting_stages_keeps_the_pass_that_a_check_named(measure, has_pmu):
    command = script('case $2 in "") exit 1;; *b) echo wrong > $1;; *) cat $0 > $1;; esac')
    keys = {"passes": ["a", "b"], "attribution": "staged", "runner": ["cat", "{model}"]}
    (case,) = measure(command=[*command, "{passes}"], counters="papi", status=1, **keys)
    assert case["failed_pass"] == "b"


def test_unknown_papi_event_is_named_and_nothing_is_made_up(measure, has_pmu):
    (case,) = measure(command=["cat", "{model}"], counters="papi", events=["NO_SUCH"], status=3)
    assert "NO_SUCH" in case["message"]
    assert "instructions" not in case["total"]


def test_doctor_explains_a_missing_pmu_and_auto_falls_back(passwatch, measure):
    checks = counters_that_work(passwatch)
    assert checks["exact"]["ok"]
    if list(Path("/sys/bus/event_source/devices").glob("*/events/inst*")):
        pytest.skip("this machine has a PMU")
    assert re.search("virtual PMU|perf_event_paranoid", checks["papi"]["message"])
    assert measure(command=["cat", "{model}"], counters="auto")[0]["counters"] == "exact"
    (case,) = measure(command=["cat", "{model}"], counters="papi", status=3)
    assert (case["message"], case["total"]) == (checks["papi"]["message"], {})


CATCHES = """\
import sys, passwatch_probe as probe
with probe.compiling():
    with probe.measured("outer"):
        try:
            with probe.measured("tries"), probe.measured("gives up"):
                raise ValueError
        except ValueError:
            pass
    sum(range(10**6))
    with probe.measured("last"):
        assert sys.argv[1] == "ends well"
"""


def test_python_passes_end_with_an_exception_that_is_caught(measure):
    def run(ending, status):
        command = ["/usr/bin/python3", "-S", "-c", CATCHES, ending, "{model}"]
        environment = {"PYTHONPATH": "{helpers}/python"}
        return measure(command=command, attribution="probe", env=environment, status=status)[0]

    costs = {name: row["instructions"][0] for name, row in run("ends well", 0)["passes"].items()}
    del costs["(imports)"]
    assert costs.pop("(driver)") > 10**7 > sum(costs.values())
    assert run("fails", 1)["failed_pass"] == "last"

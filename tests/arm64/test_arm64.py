"""PAPI and hooks on arm64, with Linux's own driver on an emulated PMU. run.sh prepares for this."""

import pytest
from guest import Guest

HOOKED = {"pass_outer": 4e6, "pass_inner": 4e6, "pass_tail": 3e6, "pass_jumps": 6e6}
HOOKED |= {"pass_loop": 2e6, "pass_exits": 5e6}
FUNCTION = "define i32 @f(i32 %a, i32 %b) {\n %c = mul i32 %a, %b\n ret i32 %c\n}\n"
HISTORY = r"""git init -q -b main compiler; cd compiler; cp /mnt/libexec/passwatch_probe.h .
for step in 1 2 3 4; do
    echo "#include \"passwatch_probe.h\"
    const int step = $step;
    int main() { passwatch_pass_begin(\"cse\");
        for (volatile long i = 0; i < (step < 3 ? 300000 : 306000); i++);
        passwatch_pass_end(); }" >main.c
    git add .; git -c user.name=a -c user.email=a@example.org commit -qm "Step $step"
done
cd ..; passwatch run main~3 >&2; passwatch run --json
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("guest"))
    for scene in ("family", "short", "closes"):
        guest.measure(scene, scene, attribution="probe")
    for counters in ("papi", "time", "exact"):
        guest.measure(f"hooked_{counters}", "hooked", functions=["pass_*"], counters=counters)
    guest.measure("lacking", "plain", counters="papi", events=["L1D_CACHE_REFILL"])
    guest.measure("unknown", "plain", counters="papi", events=["PAPI_L2_TCM"])
    guest.measure("arm32", "", command=["program32", "{model}"], counters="time")
    guest.job.append("mkfifo /dev/shm/monitor; known monitor <>/dev/shm/monitor &")
    guest.measure("displaced", "displaced")
    guest.measure("rows_displaced", "rows_displaced", attribution="probe")

    guest.write("llc/a.ll", FUNCTION)
    llc = {"name": "p", "compiler": "llc", "tool": "llc-14", "models": ["a.ll"], "equality": "off"}
    guest.ask("llc", "passwatch measure --json", {"pipelines": [llc]})
    toy = {"name": "p", "command": ["{build}/toy", "{model}"], "attribution": "probe"}
    build = {"command": "cc -O1 main.c -o toy", "artifacts": ["toy"]}
    guest.write("history/make", HISTORY)
    config = {"repository": "compiler", "build": build, "pipelines": [toy | {"models": ["model"]}]}
    guest.ask("history", "sh make", config)
    return guest.boot()


def case_of(answer):
    (case,) = answer["cases"]
    return case


def rows_of(answer, metric="instructions"):
    case = case_of(answer)
    assert case["status"] == "ok", case["message"]
    return {name: row[metric][0] for name, row in case["passes"].items() if metric in row}


def assert_lengths(rows, lengths):
    assert {name: rows[name] for name in lengths} == pytest.approx(lengths, rel=0.001)


def test_auto_is_papi_and_counts_threads_and_children(seen):
    assert case_of(seen["family"])["counters"] == "papi"
    assert_lengths(rows_of(seen["family"]), {"first": 20e6, "thread": 3e6, "child": 5e6})
    assert 28e6 < case_of(seen["family"])["total"]["instructions"][0] < 31e6


def test_reading_the_counters_is_in_no_row(seen):
    assert rows_of(seen["short"])["short"] / 10_000 == pytest.approx(200, abs=40)


@pytest.mark.parametrize("counters", ["papi", "exact"])
def test_hooked_functions_have_their_lengths(seen, counters):
    rows = rows_of(seen[f"hooked_{counters}"])
    assert_lengths(rows, HOOKED)
    assert 5e6 < rows["pass_throws"] < 5.2e6  # with the unwinder's work
    assert {"pass_adrp", "pass_adr", "pass_cbz", "pass_tbz", "pass_b"} < rows.keys()
    assert "pass_long" not in rows
    assert "a loop that cannot be moved" in case_of(seen[f"hooked_{counters}"])["message"]
    assert rows["pass_short"] / 1000 == pytest.approx(200, abs=150)


def test_hooked_functions_are_timed(seen):
    rows = rows_of(seen["hooked_time"], "cpu_time")
    assert rows["pass_jumps"] / rows["pass_tail"] == pytest.approx(2, rel=0.1)


def test_llc_has_its_rows(seen):
    rows = rows_of(seen["llc"])
    assert {"AArch64 Instruction Selection", "Greedy Register Allocator"} < rows.keys()


def test_a_run_finds_the_commit_and_the_pass(seen):
    (finding,) = seen["history"]["findings"]
    assert (finding["subject"], finding["pass"]) == ("Step 3", "cse")
    assert finding["change"] == pytest.approx(0.02, rel=0.01)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("displaced", "stood still"),
        ("rows_displaced", "stood still"),
        ("closes", "descriptors"),
        ("unknown", "PAPI_L2_TCM"),
    ],
)
def test_what_was_not_counted_is_no_measurement(seen, name, cause):
    case = case_of(seen[name])
    assert (case["status"], "instructions" in case["total"]) == ("unmeasured", False)
    assert cause in case["message"]


def test_an_event_that_the_pmu_lacks_is_left_out(seen):
    case = case_of(seen["lacking"])
    assert "L1D_CACHE_REFILL" not in case["total"]
    assert "L1D_CACHE_REFILL stayed at zero" in case["message"]


def test_a_32_bit_program_runs_in_the_sandbox(seen):
    assert case_of(seen["arm32"])["status"] == "ok"


def test_a_hybrid_counts_on_one_kind_of_core_or_not_at_all(tmp_path):
    guest = Guest(tmp_path)
    guest.measure("free", "family", attribution="probe", counters="papi")
    for scene in ("moves", "rows_strays"):
        guest.measure(scene, scene, attribution="probe", counters="papi")
    for core in (0, 1):
        guest.measure(
            f"on{core}", "plain", f"taskset -c {core}", attribution="probe", counters="papi"
        )
    seen = guest.boot("cortex-a57", hybrid=True)
    assert_lengths(rows_of(seen["free"]), {"first": 20e6, "thread": 3e6, "child": 5e6})
    for scene in ("moves", "rows_strays"):
        assert "stood still" in case_of(seen[scene])["message"]
    counted, refused = sorted(
        (case_of(seen[f"on{core}"]) for core in (0, 1)), key=lambda case: case["status"]
    )
    assert counted["status"] == "ok"
    assert "no kind of core that passwatch is allowed to use" in refused["message"]


def test_an_unknown_core_gets_advice_that_helps(tmp_path):
    guest = Guest(tmp_path)
    guest.measure("bare", "plain", counters="papi")
    guest.measure("named", "plain", "LIBPFM_FORCE_PMU=arm_n1", counters="papi", attribution="probe")
    seen = guest.boot("neoverse-n1,midr=0x410fd840")
    assert "LIBPFM_FORCE_PMU=arm_n1" in case_of(seen["bare"])["message"]
    assert_lengths(rows_of(seen["named"]), {"first": 20e6})

"""`attribution: functions`, on small compilers whose passes cost known amounts."""

import json

import pytest
from support import BUILD
from support.small_compilers import MILLION, millions

CONTROL = r"""
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
struct Large { long words[100]; };
struct Cleaner { ~Cleaner() { BURN(1); } };
static jmp_buf escape;
PASS void inner() { BURN(2); }
PASS void outer() { BURN(3); inner(); BURN(1); }
PASS int odd(int n);
PASS int even(int n) { int r = n ? odd(n - 1) : 1; asm volatile(""); return r; }
PASS int odd(int n) { int r = n ? even(n - 1) : 0; asm volatile(""); return r; }
PASS void recursive(int n) { BURN(1); if (n) recursive(n - 1); asm volatile(""); }
PASS void throwing() { Cleaner cleaner; BURN(4); throw 7; }
PASS void tail() { BURN(1); throwing(); }
PASS void jumping() { BURN(2); longjmp(escape, 1); }
PASS void threaded() { BURN(3); }
PASS void forking() { if (fork()) wait(nullptr); else { inner(); _exit(0); } }
PASS Large many(int a, int b, int c, int d, int e, int f, int g, double x, Large l) {
    l.words[0] = a + b + c + d + e + f + g + x + l.words[99];
    return l;
}
PASS void ending() { BURN(6); exit(0); }
int main(int argc, char **) {
    outer();
    recursive(4);
    int caught = 0;
    try { tail(); } catch (int number) { caught = number; }
    BURN(20);
    if (!setjmp(escape)) jumping();
    std::thread first(threaded), second(threaded);
    first.join(), second.join();
    forking();
    for (int i = 0; i < 2; i++) {
        void *library = dlopen("late.so", RTLD_NOW);
        ((void (*)())dlsym(library, "late"))();
        dlclose(library);
    }
    Large large = {};
    large.words[99] = 100 * argc;
    if (many(argc, 2, 3, 4, 5, 6, 7, argc / 2.0, large).words[0] != 230 || caught != 7 ||
        !even(2500 * argc))
        return 1;
    ending();
}
"""
COSTS = {"outer": 4, "inner": 4, "recursive": 5, "tail": 1, "throwing": 5, "jumping": 2}
COSTS |= {"threaded": 6, "late": 4, "ending": 6}
CLASSES = r"""
#include <string>
namespace opt { struct Pass { virtual ~Pass(); virtual std::string run(int) = 0; }; }
namespace opt { struct Walk : Pass { std::string run(int) override; }; }
"""
FRAMEWORK = r"""
opt::Pass::~Pass() {}
std::string opt::Walk::run(int n) { BURN(n); return "walked"; }
"""
PASSES = r"""
struct Other { virtual ~Other() {} long padding; };
struct Runner { PASS virtual std::string run(int) { BURN(9); return ""; } };
namespace {
struct Fold : opt::Pass { PASS std::string run(int) override { BURN(1); return ""; } };
}
namespace opt {
struct Inline : Walk {};
struct Sink : Walk {};
struct Both : Other, Pass { PASS std::string run(int) override { BURN(4); return ""; } };
}
int main() {
    opt::Pass *volatile passes[] = {new Fold, new opt::Inline, new opt::Sink, new opt::Both};
    for (int i = 0; i < 4; i++) passes[i]->run(i + 1);
    Fold().run(0);
    (new Runner)->run(0);
}
"""
# Each returns its argument plus one, and has something awkward in its first five bytes.
STARTS = {
    "relative": "mov one(%rip), %eax; add %edi, %eax; ret",
    "relative_then_number": "cmpl $1, one(%rip); sete %al; movzbl %al, %eax; add %edi, %eax; ret",
    "branching": "test %edi, %edi; jnz 1f; ud2; 1: lea 1(%rdi), %eax; ret",
    "calling": "push %rax; call plain; pop %rdx; ret",
    "calling_by_address": "push %rax; call *address(%rip); pop %rdx; ret",
    "looping": "xor %eax, %eax; 1: inc %eax; dec %edi; jns 1b; ret",
    "looping_to_start": "0: inc %edi; test $1, %edi; jnz 0b; mov %edi, %eax; ret",
    "padded": "lea 1(%rdi), %eax; ret",
    "jumping": "jmp plain",
}


@pytest.mark.parametrize("flags", [["g++"], ["clang++-19", "-no-pie", "-static-libgcc"]])
def test_rows_hold_through_exceptions_recursion_threads_and_late_libraries(
    build, measure, monkeypatch, flags
):
    build("cc", CONTROL, *flags[1:], compiler=flags[0])
    build("late.so", 'extern "C" void late() { BURN(2); }', "-shared", "-fPIC")
    functions = [*COSTS, "even", "odd", "many", "forking"]
    case = measure(functions)
    found = millions(case)
    assert {name: found[name] for name in COSTS} == COSTS
    assert sum(row["instructions"][0] for row in case["passes"].values()) == pytest.approx(
        case["total"]["instructions"][0]
    )
    assert case["parents"].items() >= {"throwing": "tail", "odd": "even"}.items()
    assert not case["parents"].keys() & {"outer", "even", "threaded", "late", "ending"}
    timed = measure(functions, counters="time")["passes"]
    assert all(timed[name]["cpu_time"][0] > 0 for name in COSTS)
    monkeypatch.setenv("LD_PRELOAD", str(BUILD / "tests/libpmu-stand-in.so"))
    counted = measure(functions, counters="papi")["passes"]
    assert all(counted[name]["instructions"][0] > 0 for name in COSTS)


@pytest.mark.parametrize("flags", [["g++"], ["g++", "-no-pie"], ["clang++-19"]])
def test_overrides_are_named_after_the_class_of_the_object(build, measure, flags):
    build("libopt.so", CLASSES + FRAMEWORK, "-shared", "-fPIC", "-s")
    build("cc", CLASSES + PASSES, "-L.", "-lopt", *flags[1:], compiler=flags[0])
    case = measure([{"overrides": "opt::Pass::run"}])
    assert millions(case) == {"Fold": 2, "opt::Inline": 2, "opt::Sink": 3, "opt::Both": 4}


def test_patterns_rows_and_messages_choose_functions(build, measure):
    source = """#include <cstdio>
        namespace opt { template <class T> PASS T fold(T x) { BURN(1); return x; }
                        PASS void sink() { BURN(2); } }
        PASS void quiet() { BURN(3); puts("a message"); }
        int main(int n, char **) { opt::sink(); quiet(); return opt::fold(n) - opt::fold(2L); }"""
    build("cc", source)
    case = measure(["opt::f*", {"function": "opt::sink()", "row": "sinking"}])
    assert millions(case) == {"opt::fold<int>": 1, "opt::fold<long>": 1, "sinking": 2}
    build("cc", source, "-s")
    assert millions(measure([{"mentions": "a message", "row": "quiet"}])) == {"quiet": 3}


def test_any_start_of_a_function_takes_a_hook(build, measure):
    starts = STARTS | {"plain": "lea 1(%rdi), %eax; nop; nop; ret"}
    text = ".data; one: .long 1; address: .quad plain; .text;" + "".join(
        f".p2align 4; .type {name}, @function; {name}: {code}; .size {name}, . - {name};"
        for name, code in starts.items()
    )
    declarations = "".join(f'extern "C" int {name}(int);' for name in starts)
    calls = " || ".join(f"{name}(9) != 10" for name in starts)
    build("cc", f'asm("{text} .p2align 4"); {declarations} int main() {{ return {calls}; }}')
    for counters in "time", "exact":
        case = measure(list(starts), counters=counters)
        assert case["passes"].keys() == {*starts, "(outside passes)"}
        assert not case.get("message")


@pytest.mark.parametrize(("protection", "each"), [("none", 10), ("full", 11)])
def test_hooks_add_nothing_to_an_exact_count(build, measure, protection, each):
    source = """PASS void small() { asm volatile(".rept 10; nop; .endr"); }
        int main() { for (int i = 0; i < 100000; i++) small(); }"""
    build("cc", source, f"-fcf-protection={protection}")
    case = measure(["small"])
    assert case["passes"]["small"]["instructions"] == [each * 100000]  # the first is the caller's
    (once,) = measure(["main"])["total"]["instructions"]
    assert case["total"]["instructions"][0] == pytest.approx(once, abs=1000)


def test_a_parent_holds_most_of_a_pass_with_all_that_it_runs(build, measure):
    source = """PASS void work() { BURN(20); }
        PASS void manager(bool works) { BURN(1); if (works) work(); asm volatile(""); }
        PASS void verify() { BURN(1); }
        PASS void idle() { manager(false); manager(false); verify(); BURN(1); }
        PASS void busy() { manager(true); verify(); BURN(1); }
        PASS void last() { verify(); BURN(1); }
        int main() { idle(); busy(); last(); }"""
    build("cc", source, "-O1")
    parents = measure(["work", "manager", "verify", "idle", "busy", "last", "main"])["parents"]
    assert [parents[name] for name in ("work", "manager", "verify")] == ["manager", "busy", "main"]


def test_a_function_without_room_for_a_hook_is_watched_or_named(build, measure):
    text = ".type f, @function; f: nop; 1: .skip 300, 0x90; dec %edi; jnz 1b; ret; .size f, . - f"
    build("cc", f'asm(".text; {text}"); extern "C" void f(int); int main() {{ f(3); }}')
    assert measure(["f"])["passes"]["f"]["instructions"] == [1 + 3 * 302 + 1]
    timed = measure(["f", "main"], counters="time")
    assert "f has no row, since it starts with a loop" in timed["message"]
    assert "main" in timed["passes"]


def test_a_name_that_matches_nothing_is_an_error_with_advice(build, measure):
    source = """namespace opt { PASS void run_cse() { BURN(1); } }
        __attribute__((always_inline)) void inlined() { BURN(1); }
        int main() { opt::run_cse(); inlined(); }"""
    build("cc", source, "-w")
    for name in "run_cse", "opt::run_sce", "OPT::Run_CSE", "passes::run_cse":
        assert "did you mean opt::run_cse?" in measure([name], status=3)["message"]
    message = measure(["opt::run_cse", "vectorise", "schedule"], status=3)["message"]
    assert "no function vectorise, schedule" in message
    assert "-fno-inline" in message
    assert "nothing overrides" in measure([{"overrides": "Pass::run"}], status=3)["message"]
    case = measure(["opt::run_cse", "inlined", {"function": "vectorise", "optional": True}])
    assert case["message"] == "inlined was never called, or is inlined where it is"
    build("cc", source, "-w", "-static")
    assert "linked dynamically" in measure(["opt::run_cse"], status=3, counters="time")["message"]


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"attribution": "functions"}, "needs `functions`"),
        ({"attribution": "none", "functions": ["f"]}, "needs `attribution: functions`"),
        ({"functions": [{"row": "f"}]}, "expected one of"),
        ({"functions": [{"overrides": "run"}]}, "as in Pass::run"),
        ({"functions": [{"function": "f", "argument": 7}]}, "from 1 to 6"),
    ],
)
def test_mistakes_in_the_config_are_named(passwatch, configure, keys, text):
    configure(**keys)
    assert text in passwatch("measure", status=2).stderr


@pytest.mark.parametrize(
    ("body", "status"),
    [("abort()", "crashed"), ("for (;;) pause()", "timed out"), ("throw 1", "failed")],
)
def test_a_failure_names_the_function_that_it_was_in(build, measure, body, status):
    source = f"""#include <cstdlib>
        #include <unistd.h>
        PASS void good() {{ BURN(1); }}
        PASS void bad() {{ good(); {body}; }}
        int main() {{ try {{ bad(); }} catch (int) {{ return 1; }} }}"""
    build("cc", source)
    case = measure(["good", "bad", "main"], status=1, timeout=3 if "pause" in body else 60)
    assert (case["status"].replace("_", " "), case["failed_pass"]) == (status, "bad")


def test_a_crash_that_only_hooks_cause_is_not_the_compilers(build, measure):
    build("cc", "PASS void f(long) { BURN(1); } int main() { f(0); }", "-O0")
    assert "only with hooks" in measure([{"function": "f", "name_member": 8}], status=3)["message"]


def test_a_slower_function_is_a_finding(project):
    project.pipeline |= {"attribution": "functions", "functions": ["toy_sweep"]}
    project.configure()
    project.call("run")
    culprit = project.change("cse", swept=1000)
    (finding,) = project.findings("run", status=1)
    assert (finding["commit"], finding["pass"]) == (culprit, "toy_sweep")


def test_a_profile_shows_a_hooked_function_as_itself(build, configure, passwatch):
    source = """PASS void helper() { BURN(1); }
        PASS void fold() { BURN(3); helper(); BURN(1); }
        int main() { fold(); fold(); }"""
    build("cc", source, "-g")
    configure(functions=["fold"])
    functions = json.loads(passwatch("profile", "--pass=fold", "--json").stdout)["functions"]
    found = [(one["name"], round(one["after"] / MILLION), one["calls_after"]) for one in functions]
    assert found[:2] == [("fold", 8, 2), ("helper", 2, 2)]


def test_a_python_compiler_leaves_out_its_imports(tmp_path, passwatch, configure):
    (tmp_path / "slow.py").write_text("sum(range(10**7))")
    (tmp_path / "cc.py").write_text(
        "import passwatch_probe\nsum(range(10**7))\n"
        "with passwatch_probe.compiling(), passwatch_probe.measured('fold'):\n    import slow"
    )
    keys = {"attribution": "probe", "env": {"PYTHONPATH": "{helpers}/python"}, "counters": "time"}
    configure(command=["/usr/bin/python3", "cc.py", "{model}"], **keys)
    (case,) = passwatch.measure()
    assert list(case["passes"]) == ["(driver)", "fold", "(imports)"]
    assert case["total"]["cpu_time"][0] < 0.02

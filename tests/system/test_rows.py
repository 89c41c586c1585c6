"""A row is right, or the result says that it is not: however a pass ends, and however the compiler
was written and built."""

import json
import subprocess

import pytest
from support.small_compilers import BURN, MILLION, millions

HEADERS = "".join(
    f"#include <{name}>\n"
    for name in ["csetjmp", "csignal", "cstdio", "cstdlib", "string_view", "thread", "sys/mman.h"]
) + "".join(f"#include <{name}.h>\n" for name in ["sys/syscall", "sys/wait", "ucontext", "unistd"])


@pytest.fixture
def shell(tmp_path):
    def run(command, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        subprocess.run(command, shell=True, cwd=tmp_path, check=True)

    return run


@pytest.mark.parametrize(
    "ending",
    [
        "_exit(0)",
        "quick_exit(0)",
        "syscall(SYS_exit_group, 0)",
        'execl("/bin/true", "true", nullptr)',
        "raise(SIGKILL)",
    ],
)
def test_a_pass_that_ends_its_process_has_its_cost(build, measure, ending):
    source = f"""PASS void emit() {{ BURN(20); {ending}; }}
        int main() {{ if (fork()) wait(nullptr); else emit(); }}"""
    build("cc", HEADERS + source)
    case = measure(["emit"])
    assert (millions(case), case.get("message")) == ({"emit": 20}, None)
    timed = measure(["emit"], counters="time")
    assert timed["passes"]["emit"]["cpu_time"][0] > 0.001 or "not exact" in timed["message"]


def test_a_pass_that_another_thread_ends_has_its_cost(build, measure):
    source = """int ends[2];
        PASS void serve() { BURN(20); write(ends[1], "", 1); pause(); }
        int main() { char c; pipe(ends); std::thread(serve).detach(); read(ends[0], &c, 1); }"""
    build("cc", HEADERS + source, "-w")
    case = measure(["serve"])
    assert millions(case) == {"serve": 20}
    assert case["passes"]["(other threads)"]["instructions"][0] < MILLION


@pytest.mark.parametrize(
    ("mark", "jump", "flag"),
    [
        ("setjmp(back)", "longjmp", "-O2"),
        ("sigsetjmp(back, 1)", "siglongjmp", "-O2"),
        ("setjmp(back)", "longjmp", "-D_FORTIFY_SOURCE=2"),
    ],
)
def test_what_follows_a_jump_out_of_a_pass_is_the_callers(build, measure, mark, jump, flag):
    source = f"""jmp_buf back;
        PASS void fold() {{ BURN(2); {jump}(back, 1); }}
        PASS void outer() {{ if (!{mark}) fold(); BURN(10); }}
        int main() {{ outer(); BURN(5); }}"""
    build("cc", HEADERS + source, flag)
    case = measure(["fold", "outer"])
    assert (millions(case), case.get("message")) == ({"fold": 2, "outer": 10}, None)


def test_a_jump_that_cannot_be_seen_is_told(build, measure):
    source = """void *back[5];
        PASS void fold() { BURN(2); __builtin_longjmp(back, 1); }
        int main() { if (!__builtin_setjmp(back)) fold(); BURN(10); }"""
    build("cc", source)
    assert "the row fold is not exact" in measure(["fold"])["message"]


def test_coroutines_keep_their_own_passes(build, measure):
    source = """ucontext_t first, second; char stack[1 << 16];
        PASS void lex() { BURN(5); swapcontext(&second, &first); BURN(7); }
        PASS void parse() { BURN(2); swapcontext(&first, &second); BURN(3); }
        int main() {
            getcontext(&second);
            second.uc_stack = {stack, 0, sizeof stack}; second.uc_link = &first;
            makecontext(&second, lex, 0);
            parse(); BURN(20); swapcontext(&first, &second); BURN(20);
        }"""
    build("cc", HEADERS + source)
    case = measure(["lex", "parse"])
    assert (millions(case), case.get("message")) == ({"lex": 12, "parse": 5}, None)


@pytest.mark.parametrize("counters", ["exact", "time"])
def test_a_hook_keeps_every_register(build, measure, counters):
    names = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", *(f"r{n}" for n in range(8, 16))]
    fill = "".join(f"mov ${n}, %%{name};" for n, name in enumerate(names))
    add = "".join(f"lea 1(%{name}), %{name};" for name in names)
    check = "".join(f"cmp ${n + 1}, %%{name}; jne 1f;" for n, name in enumerate(names))
    source = f"""asm(".type f, @function; f: {add} ret; .size f, . - f");
        int main() {{
            asm volatile("sub $128, %%rsp; {fill} vpcmpeqb %%ymm1, %%ymm1, %%ymm1; stc; call f;"
                "jnc 1f; {check} vptest %%ymm1, %%ymm1; vpcmpeqb %%ymm2, %%ymm2, %%ymm2;"
                "vptest %%ymm2, %%ymm1; jc 2f; 1: ud2; 2: add $128, %%rsp"
                ::: {", ".join(f'"{name}"' for name in names)});
        }}"""
    build("cc", source)
    assert "f" in measure(["f"], counters=counters)["passes"]


@pytest.mark.parametrize("counters", ["exact", "time"])
def test_an_output_that_hooks_change_is_no_measurement(build, measure, counters):
    source = """PASS void *f() { BURN(1); return __builtin_return_address(0); }
        int main() { printf("%d", labs((char *)f() - (char *)main) < 4096); }"""
    build("cc", HEADERS + source, "-fno-ipa-pure-const")
    case = measure(["f"], status=3, counters=counters)
    assert "only with hooks on its `functions`, the compiler writes" in case["message"]


def test_an_output_that_varies_by_itself_is_measured(build, measure):
    """It follows the layout, and hooks shift it."""
    source = """PASS void *f() { BURN(1); return __builtin_return_address(0); }
        int main() {
            bool is_bare = labs((char *)f() - (char *)main) < 4096;
            printf("%d", atoi(getenv("PYTHONHASHSEED")) / 3 + is_bare);
        }"""
    build("cc", HEADERS + source, "-fno-ipa-pure-const")
    assert "f" in measure(["f"])["passes"]


@pytest.mark.parametrize("variables", ["", '"LD_PRELOAD=libm.so.6",'])
def test_a_child_with_an_environment_of_its_own_has_rows(build, measure, variables):
    source = f"""PASS void emit() {{ BURN(20); }}
        int main(int count, char **words) {{
            const char *own[] = {{{variables} nullptr}};
            if (count == 2 && !fork()) execle(words[0], words[0], nullptr, own);
            wait(nullptr); emit();
        }}"""
    build("cc", HEADERS + source)
    assert millions(measure(["emit"])) == {"emit": 40}


def test_times_and_memory_cover_a_child_that_nobody_waits_for(build, measure):
    source = """int main() {
            int ends[2]; char done; pipe(ends);
            if (fork()) { read(ends[0], &done, 1); _exit(0); }
            mmap(0, 100 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
            while (clock() < CLOCKS_PER_SEC / 10) continue;
            write(ends[1], "", 1); pause();
        }"""
    build("cc", HEADERS + source, "-w")
    total = measure(["main"])["total"]
    assert total["peak_memory"][0] > 100 << 20
    assert total["cpu_time"][0] >= 0.1


@pytest.mark.parametrize("place", ['getenv("TMPDIR")', 'getenv("XDG_CACHE_HOME")', "words[2]"])
def test_every_repeat_starts_cold(build, configure, passwatch, place):
    source = f"""int main(int, char **words) {{
            char path[999]; sprintf(path, "%s%sunit", {place}, {place} == words[2] ? "." : "/");
            if (access(path, R_OK)) {{ BURN(20); fclose(fopen(path, "w")); }}
        }}"""
    build("cc", HEADERS + source, "-w")
    configure(command="./cc {model} {output}")
    (case,) = passwatch.measure("--repeats=3")
    assert [round(count / MILLION) for count in case["total"]["instructions"]] == [20] * 3


def test_a_name_may_be_a_string_view(build, measure):
    source = """struct Pass { virtual std::string_view name() const { return "common"; } };
        PASS void run(Pass *pass) { BURN(3); puts(pass->name().data()); }
        int main() { run(new Pass); }"""
    build("cc", HEADERS + source, "-O0")
    assert millions(measure([{"function": "run", "name_methods": [0]}])) == {"common": 3}


INLINED = r"""
#define INLINED static inline __attribute__((always_inline))
PASS void helper() { BURN(1); }
PASS void thrower() { throw 1; }
namespace opt { INLINED void cse() { BURN(3); helper(); } }
INLINED void fold() { BURN(2); opt::cse(); BURN(4); }
INLINED void check() { BURN(7); thrower(); }
INLINED void emit() { BURN(8); helper(); }
PASS void compile(int depth) {
    fold(); BURN(10);
    if (depth) compile(depth - 1);
    try { check(); } catch (int) { BURN(10); }
    emit();
}
int main(int count, char **) { compile(count - 1); BURN(10); opt::cse(); }
"""
INLINED_COSTS = {"fold": 12, "opt::cse": 12, "check": 14, "emit": 18}


@pytest.mark.parametrize(
    "command",
    [
        "g++ -O2 -g cc.cpp -o cc",
        "g++ -Os -gdwarf-4 -no-pie -flto cc.cpp -o cc",
        "clang++-19 -O2 -g -gsplit-dwarf -c cc.cpp && clang++-19 cc.o -o cc",
        "g++ -O2 -g cc.cpp -o cc && objcopy --compress-debug-sections=zstd cc",
    ],
)
def test_inlined_passes_have_rows(shell, measure, command):
    shell(command, cc_cpp=BURN + INLINED)
    case = measure(list(INLINED_COSTS))
    assert (millions(case), case.get("message")) == (INLINED_COSTS, None)
    assert case["parents"] == {"opt::cse": "fold"}
    assert millions(measure([*INLINED_COSTS, "compile"])) == INLINED_COSTS | {"compile": 40}


def test_an_inlined_pass_has_a_profile_and_is_named_under_other_counters(build, measure, passwatch):
    build("cc", INLINED, "-g")
    assert "emit has no row where it is inlined" in measure(["emit"], counters="time")["message"]
    measure(["fold"])
    functions = json.loads(passwatch("profile", "--pass=fold", "--json").stdout)["functions"]
    found = [(one["name"], round(one["after"] / MILLION)) for one in functions]
    assert found[:3] == [("fold", 12), ("opt::cse", 6), ("helper", 2)]


def test_a_short_jump_to_the_work_has_its_row(build, measure):
    source = """static PASS void work() { BURN(20); }
        PASS void first() { work(); } PASS void second() { BURN(5); } PASS void empty() { asm(""); }
        int main() { first(); second(); empty(); BURN(3); }"""
    build("cc", source, "-Os")
    assert millions(measure(["first", "second", "empty"])) == {"first": 20, "second": 5, "empty": 0}


def test_folded_functions_are_told(build, measure):
    source = (
        "PASS void fold() { BURN(2); } PASS void sink() { BURN(2); } int main() { fold(); sink(); }"
    )
    build(
        "cc",
        source,
        "-ffunction-sections",
        "-B/usr/lib/llvm-19/bin",
        "-fuse-ld=lld",
        "-Wl,--icf=all",
    )
    assert "the row fold also holds sink" in measure(["fold", "sink"])["message"]


def test_static_functions_that_lto_renamed_have_hooks(shell, measure):
    part = "static PASS void simplify(void) { BURN(%d); } void %s(void) { simplify(); }"
    files = {
        "a_c": BURN + part % (2, "a"),
        "b_c": BURN + part % (3, "b") + "void a(void); int main() { a(); b(); }",
    }
    shell("clang-19 -O2 -flto -fuse-ld=lld-19 a.c b.c -o cc", **files)
    assert millions(measure(["simplify"])) == {"simplify": 5}


@pytest.mark.parametrize(
    "command",
    [
        "gcc -O2 -g -gsplit-dwarf -c cc.c && gcc cc.o -o cc",
        "gcc -O2 -gdwarf-4 -gsplit-dwarf -c cc.c && gcc cc.o -o cc",
        "clang-19 -O2 -g -gsplit-dwarf -c cc.c && clang-19 cc.o -o cc",
        "gcc -O2 -g cc.c -o cc"
        " && objcopy --only-keep-debug --compress-debug-sections=zstd cc cc.debug"
        " && objcopy --strip-debug --add-gnu-debuglink=cc.debug cc",
    ],
)
def test_split_and_compressed_debug_information_gives_lines(shell, configure, passwatch, command):
    source = BURN + "static void fold(void) {\n BURN(5);\n}\nint main() {\n fold();\n BURN(2);\n}"
    shell(command, cc_c=source)
    configure()
    functions = json.loads(passwatch("profile", "--json").stdout)["functions"]
    found = [(one["name"], one["file"].rpartition("/")[2], one["line"]) for one in functions[:2]]
    assert found == [("fold", "cc.c", 6), ("main", "cc.c", 10)]


OCAML = """
let[@inline never] rec build n list = if n = 0 then list else build (n - 1) (n :: list)
let[@inline never] parse n size = List.length (build n []) + size
let[@inline never] timed work n size = work n size + 0 * Sys.opaque_identity size
let[@inline never] fold n size = List.length (List.rev_map succ (build (timed (+) n 0) [])) + size
let () = let size = parse 300000 2 in print_int (timed fold 900000 size + parse 300000 0)
"""
GO = """package main
import "C"
//go:noinline
func depth(n int) int { if n == 0 { return 0 }; return depth(n-1) + 1 }
//go:noinline
func parse(n, size int) int { return depth(n) + size }
//go:noinline
func fold(n, size int) int { for i := 0; i < 100*n; i++ { size = size*31 + i }; return size }
func main() { println(fold(100000, parse(10000, 2))) }
"""


def test_ocaml_collects_its_garbage_inside_a_pass(shell, measure):
    shell("ocamlopt cc.ml -o cc", cc_ml=OCAML)
    case = measure(["Cc.parse", "Cc.fold"])
    rows = millions(case)
    assert (case["counters"], case.get("message")) == ("exact", None)
    assert rows["Cc.fold"] > rows["Cc.parse"] > 10
    assert case["passes"]["(outside passes)"]["instructions"][0] < 2 * MILLION
    assert "only the exact counter" in measure(["Cc.parse"], counters="time")["message"]


def test_go_moves_its_stack_inside_a_pass(shell, measure):
    shell("go build -o cc cc.go", cc_go=GO)
    env = {"GOGC": "off", "GODEBUG": "asyncpreemptoff=1"}
    case = measure(["main.parse", "main.fold"], env=env)
    assert case["counters"] == "exact"
    assert "GOGC" not in case.get("message", "")
    assert "GOGC" in measure(["main.fold"])["message"]
    assert 50 < millions(case)["main.fold"] < 150  # ten million rounds
    assert 0.1 * MILLION < case["passes"]["main.parse"]["instructions"][0] < 20 * MILLION


@pytest.mark.parametrize("sanitizer", ["address", "undefined", "leak", "thread"])
def test_a_compiler_with_a_sanitizer_is_measured(build, measure, sanitizer):
    build("cc", "PASS void fold() { BURN(3); } int main() { fold(); }", f"-fsanitize={sanitizer}")
    assert millions(measure(["fold"])) == {"fold": 3}


def test_the_alignment_check_may_be_on(build, measure):
    """The JVM sets it as it starts, in code that it has written."""
    source = """extern char start[], end[];
        asm("start: pushfq; pushfq; xorq $0x40000, (%rsp); popfq; test %rax, %rax; jne 1f; nop;"
            "1: .rept 4; mov $1, %eax; .endr; popfq; ret; end:");
        int main() {
            char *copy = (char *)mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            __builtin_memcpy(copy, start, end - start);
            ((void (*)())start)(); ((void (*)())copy)();
        }"""
    build("cc", HEADERS + source)
    assert measure(["main"])["counters"] == "exact"


def test_llvms_new_pass_manager_has_rows_without_the_plugin(tmp_path, passwatch):
    (tmp_path / "a.c").write_text(
        "int f(int *a, int n) { int s = 0; while (n--) s += a[n]; return s; }"
    )
    common = {"models": "a.c", "counters": "exact"}
    command = "clang-19 -O2 -c {model} -o {output}"
    passwatch.configure(
        {"name": "hooks", "compiler": "embedded-llvm", "command": command} | common,
        {"name": "plugin", "compiler": "clang", "tool": "clang-19", "passes": ["-O2"]} | common,
    )
    hooks, plugin = passwatch.measure()
    assert not hooks.get("message")
    assert "SimplifyCFGPass" in hooks["passes"]  # whose table is not exported
    for name in "InstCombinePass", "LoopVectorizePass", "Greedy Register Allocator":
        cost = plugin["passes"][name]["instructions"][0]
        assert hooks["passes"][name]["instructions"][0] == pytest.approx(cost, rel=0.1)


def test_gcc_has_rows_when_its_packager_moved_it_or_left_out_its_headers(shell, passwatch):
    wrapper = """#!/bin/sh
        case $1 in -print-file-name=plugin) echo {} ;; *) exec gcc "$@" ;; esac"""
    shell(
        'cp -rL "$(gcc -print-file-name=plugin)" moved'
        " && sed -i s,=/usr,=/opt, moved/include/configargs.h"
        ' && sed -i "s,{},$PWD/moved," moved.sh && chmod +x *.sh',
        moved_sh=wrapper,
        bare_sh=wrapper,
        a_c="int f(int n) { return n * 3; }",
    )
    common = {"compiler": "gcc", "models": "a.c", "counters": "time"}
    passwatch.configure(
        *({"name": name, "tool": f"./{name}.sh"} | common for name in ("moved", "bare"))
    )
    moved, bare = passwatch.measure()
    assert ("rtl-combine" in moved["passes"], moved.get("message")) == (True, None)
    assert "combine" in bare["passes"]
    assert "through hooks" in bare["message"]


def test_a_row_may_be_named_after_its_star(build, measure):
    source = "namespace opt::cse { PASS void run() { BURN(2); } } int main() { opt::cse::run(); }"
    build("cc", source)
    assert millions(measure([{"function": "opt::*::run", "row": "ir/{*}"}])) == {"ir/cse": 2}


@pytest.mark.parametrize(
    ("compiler", "model"), [("rustc", "a.rs"), ("jax", "a.py"), ("torch", "a.py")]
)
def test_a_preset_says_when_its_tool_is_another_program(
    build, tmp_path, passwatch, compiler, model
):
    build("cc", "int main() {}")
    (tmp_path / model).touch()
    passwatch.configure({"name": "p", "compiler": compiler, "tool": "./cc", "models": model})
    (case,) = passwatch.measure(status=3)
    assert "function" in case["message"]

"""The translator runs programs as the processor does, and counts what a debugger would."""

import functools
import os
import platform
import signal
import subprocess
from pathlib import Path

import pytest
from support import BUILD, ROOT
from support.translated import read_profile, translated

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it is for x86-64")

SOURCES = ROOT / "tests/support/translator"
SHARE = 20_000_000
START_FILES = ["__gmon_start__", "__libc_start_main"]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def run(name, *flags):
        program = tmp_path_factory.mktemp("built") / Path(name).stem
        common = ["-O2", "-w", "-D_GNU_SOURCE", "-pthread", f"-I{ROOT}"]
        subprocess.run(["cc", *common, SOURCES / name, *flags, "-o", program], check=True)
        return program

    return run


def assert_faithful(folder, *command, status=0):
    native = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    done = translated(*command, cwd=folder)
    assert (native.returncode, done.returncode, done.refusal) == (status, status, "")
    assert done.stdout == native.stdout
    return done


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("awkward.S", "-static"),
        ("awkward.S", "-static -Wl,-Ttext-segment=0x100000000"),
        ("ordinary.c", "-static -O0"),
        ("ordinary.c", "-static -O2"),
        ("ordinary.c", "-static -fcf-protection -Os"),
    ],
)
def test_count_equals_single_stepping(build, name, flags):
    flags = [*flags.split(), "-nostdlib", "-fno-stack-protector"]
    program = build(name, *flags)
    done = translated(program)
    assert done.returncode == 0
    assert done.total == int(subprocess.check_output([build("single_step.c"), program]))


def test_decoder_agrees_with_zydis(build):
    decoder = [ROOT / f"probes/exact/decoder_{half}.c" for half in ("table", "zydis")]
    libraries = [f"/usr/lib/x86_64-linux-gnu/{name}" for name in ("libLLVM-19.so", "libc.so.6")]
    said = subprocess.check_output([build("check_decoder.c", *decoder, "-lZydis"), *libraries])
    instructions, known = map(int, said.split())
    assert known > 0.95 * instructions > 5_000_000


def test_translator_calls_the_c_library_only_before_the_program_starts():
    command = ["nm", "--dynamic", "--undefined-only", "-j", BUILD / "libexec/passwatch-exact"]
    names = {name.split("@")[0] for name in subprocess.check_output(command, text=True).split()}
    at_start = "basename fprintf fputs fwrite getenv prctl realpath snprintf strchr strerror strsep"
    allowed = {*at_start.split(), "strncmp", "strtol", "strtoull"}
    others = {name.removeprefix("__isoc23_") for name in names} - allowed
    assert others == {"ZydisDecoderInit", "ZydisDecoderDecodeInstruction", *START_FILES}


@pytest.mark.parametrize(
    ("scene", "status"),
    [
        *[(scene, 0) for scene in ("faults", "mend", "storm", "restart", "cancel")],
        ("overflow", -signal.SIGSEGV),
        ("masks", -signal.SIGUSR1),
    ],
)
def test_signals(tmp_path, build, scene, status):
    assert assert_faithful(tmp_path, build("signals.c"), scene, status=status).stdout


def test_llvm_handles_its_own_crash(tmp_path):
    (tmp_path / "a.c").write_text("#pragma clang __debug crash\n")
    done = translated("clang-19", "-c", "-fno-crash-diagnostics", "a.c", cwd=tmp_path, text=True)
    assert (done.returncode, done.refusal) == (128 + signal.SIGILL, "")
    assert "PrintStackTrace" in done.stderr
    assert "Preprocessor" in done.stderr


@pytest.mark.parametrize("linking", ["-pie", "-static"])
@pytest.mark.parametrize(("scene", "main", "others"), [("threads", 0, 6), ("children", 6, 0)])
def test_threads_and_children_count_once(tmp_path, build, linking, scene, main, others):
    done = assert_faithful(tmp_path, build("processes.c", linking), scene)
    assert done.on_main == pytest.approx(main * SHARE, abs=SHARE / 10)
    assert done.on_others == pytest.approx(others * SHARE, abs=SHARE / 100)


@pytest.mark.parametrize("scene", ["scripts", "identity", "show", "processor"])
def test_program_sees_itself_and_the_real_processor(tmp_path, build, scene):
    assert assert_faithful(tmp_path, build("processes.c", "-pie"), scene).stdout


def test_command_is_found_as_natively(tmp_path):
    (tmp_path / "bare").write_text('echo "$0 $1"')
    (tmp_path / "bare").chmod(0o700)
    environment = {"PATH": f"/nowhere:{tmp_path}"}
    assert translated("bare", "one", env=environment, text=True).stdout == f"{tmp_path}/bare one\n"
    assert b"cannot start lost: No such file" in translated("lost", env=environment).stderr


def test_what_would_vary_the_count_is_hidden(build):
    assert translated(build("processes.c", "-pie"), "hidden").stdout == b"0 0 0 1 1\n"


def test_larger_copy_costs_more(build):
    program = build("processes.c", "-pie")
    small, large = (translated(program, "copy", size).total for size in ("100000", "900000"))
    assert large - small == 800_000


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ("set_gs", "gs register"),
        ("read_gs", "gs register"),
        ("gs_in_child", "gs register"),
        ("shadow_stack", "shadow stack"),
        ("old_call", "instruction"),
    ],
)
def test_refusal_names_its_cause(build, scene, cause):
    assert cause in translated(build("processes.c", "-pie"), scene).refusal


@pytest.mark.parametrize(
    "scene", ["protect", "overwrite", "two_views", "far", "race", "coroutines", "skip_frames"]
)
def test_code_and_stacks_that_change(tmp_path, build, scene):
    assert assert_faithful(tmp_path, build("code.c"), scene).stdout


def write_library(path, value):
    command = ["cc", "-shared", "-xc", "-", "-o", path]
    subprocess.run(command, input=f"long value() {{ return {value}; }}".encode(), check=True)


def test_another_library_in_the_same_place(tmp_path, build):
    for value in "12":
        write_library(tmp_path / f"{value}.so", value)
    done = assert_faithful(tmp_path, build("code.c"), "reload", "./1.so", "./2.so", "./1.so")
    assert done.stdout == b"1\n2\n1\n"


def save_cache(folder, *command):
    (folder / "saved").mkdir()
    translated(*command, cwd=folder, saved=folder / "saved")
    (written,) = folder.glob("saved/new-*")
    return written.rename(written.with_name(written.name.removeprefix("new-")))


def assert_same_from_saved_cache(folder, *command):
    fresh = translated(*command, cwd=folder)
    again = translated(*command, cwd=folder, saved=folder / "saved")
    assert (again.returncode, again.stdout, again.total) == (0, fresh.stdout, fresh.total)
    return again


@pytest.mark.parametrize("first", ["overwrite", "coroutines"])
@pytest.mark.parametrize("scene", ["protect", "overwrite", "two_views", "far", "skip_frames"])
def test_saved_cache_changes_no_count(tmp_path, build, first, scene):
    save_cache(tmp_path, build("code.c"), first)
    assert_same_from_saved_cache(tmp_path, build("code.c"), scene)


@pytest.mark.parametrize("name", ["1.so", "2.so"])
def test_saved_cache_of_a_library_that_is_another_now(tmp_path, build, name):
    write_library(tmp_path / "1.so", 1)
    save_cache(tmp_path, build("code.c"), "reload", "./1.so")
    write_library(tmp_path / name, 2)
    done = assert_same_from_saved_cache(tmp_path, build("code.c"), "reload", f"./{name}")
    assert done.stdout == b"2\n"


@pytest.mark.parametrize("part", [0, 0.001, 0.9])
def test_saved_cache_that_is_cut_short(tmp_path, build, part):
    saved = save_cache(tmp_path, build("code.c"), "far")
    os.truncate(saved, int(part * saved.stat().st_size))
    assert_same_from_saved_cache(tmp_path, build("code.c"), "far")


def test_saved_cache_is_taken_over(tmp_path):
    """Only a process that has the first one's translations too outgrows its cache."""
    saved = save_cache(tmp_path, "sed", "--help")
    translated("sed", "-E", "s/(r.)+t/x/", "/etc/passwd", cwd=tmp_path, saved=saved.parent)
    (grown,) = saved.parent.glob("new-*")
    (tmp_path / "alone").mkdir()
    alone = save_cache(tmp_path / "alone", "sed", "-E", "s/(r.)+t/x/", "/etc/passwd")
    assert grown.stat().st_size > alone.stat().st_size


def test_exceptions_in_a_jit(tmp_path):
    source = """extern "C" int printf(const char *, ...);
        struct Guard { int depth; ~Guard() { printf("%d ", depth); } };
        void sink(int depth) { Guard guard{depth}; if (!depth) throw 7; sink(depth - 1); }
        int main() { for (int i = 0; i < 3; i++) try { sink(i); } catch (int) { printf("!"); } }"""
    command = ["clang++-19", "-xc++", "-", "-emit-llvm", "-c", "-o", tmp_path / "a.bc"]
    subprocess.run(command, input=source, text=True, check=True)
    assert assert_faithful(tmp_path, "lli-19", "a.bc").stdout == b"0 !0 1 !0 1 2 !"


def test_same_addresses_and_count_twice():
    source = """from ctypes import *
print({object(), object()}, id(bytes(8 << 20)))
print(cast(CDLL("libLLVM-19.so").LLVMGetVersion, c_void_p))"""
    command = ["/usr/bin/python3", "-c", source]
    first, second = (translated(*command, env={"PYTHONHASHSEED": "1"}) for _ in range(2))
    assert (first.total, first.stdout) == (second.total, second.stdout)


def test_whole_profile_adds_up_to_the_count(tmp_path, build):
    program = build("profiled.c", "-no-pie")
    done = translated(program, profile=tmp_path)
    profile = read_profile(tmp_path, program)
    assert profile.instructions.total() == profile.stacks.total() == done.total
    assert done.total == pytest.approx(translated(program).total, abs=1000)
    assert profile.calls["leaf"] == 7


def test_profile_of_one_pass(tmp_path, build):
    program = build("profiled.c", "-no-pie")
    (tmp_path / "profile").mkdir()
    (tmp_path / "tally").touch()
    os.truncate(tmp_path / "tally", 64 << 20)
    environment = {
        "LD_PRELOAD": BUILD / "libexec/passwatch-exact.so",
        "PASSWATCH_TALLY": tmp_path / "tally",
        "PASSWATCH_EVENTS": "instructions",
    }
    translated(program, profile=tmp_path / "profile", chosen="chosen", env=environment)
    profile = read_profile(tmp_path / "profile", program)
    assert (profile.calls["leaf"], profile.calls["recursive"]) == (3, 15)
    assert profile.instructions["leaf"] == pytest.approx(300_000, abs=20)
    assert profile.instructions["passwatch-exact.so"] == profile.instructions["main"] == 0
    large = [stack for stack, own in profile.stacks.items() if own > 90_000]
    tails = {stack[stack.index("pass") :] for stack in large}
    assert tails == {("pass", "by_tail_call", "leaf"), ("pass", "recursive")}

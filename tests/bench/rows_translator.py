"""The rows of speed.py on the translator: its cost, its counts and its faithfulness."""

import json
import os
import re
import resource
import shlex
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy
from figures import Figure, duration
from rows_counting import CACHEGRIND, stb_source, timed, write_model
from support import BUILD, PROGRAM
from support.onnx_models import node, save, value
from support.translated import translated

PYTHON = "/usr/bin/python3"
TVM_PYTHON = Path(os.environ.get("PASSWATCH_OUTSIDE", BUILD / "outside"), "python/bin/python")
REPEATS = 5
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LC_ALL": "C.UTF-8",
    "PYTHONHASHSEED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TVM_NUM_THREADS": "1",
}
# Valgrind shows another processor and preloads a library. This makes both runs do the same work.
HIDDEN = ",".join(f"-{name}" for name in ["AVX512F", "AVX512VL", "AVX512BW", "ERMS", "FSRM"])
SAME_PROCESSOR = ENVIRONMENT | {"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={HIDDEN}"}
AS_VALGRIND = SAME_PROCESSOR | {"LD_PRELOAD": BUILD / "libexec/vgpreload_core-amd64-linux.so"}
CONTAINERS = """#include <algorithm>
#include <deque>
#include <functional>
#include <random>
#include <set>
#include <sstream>
#include <unordered_map>
template <class T> std::string shuffled(std::deque<T> items) {
    std::shuffle(items.begin(), items.end(), std::mt19937{});
    std::stable_sort(items.begin(), items.end(), std::greater<>{});
    std::unordered_map<T, std::set<T>> groups;
    std::ostringstream text;
    for (auto &item : items) text << groups[item].insert(item).second;
    return text.str();
}
std::string both() { return shuffled<int>({1, 2}) + shuffled<std::string>({"a", "b"}); }
"""
MLIR_PASSES = ["sroa", "mem2reg", "canonicalize", "cse", "loop-invariant-code-motion"]


@dataclass
class Work:
    name: str
    command: str  # the compile without passwatch, which writes `out`
    pipeline: dict


def write_network(path):
    random = numpy.random.default_rng(1)
    nodes, weights = [], {}
    for layer in range(8):
        weights[f"w{layer}"] = numpy.float32(random.normal(size=(8 + layer, 7 + layer, 3, 3)))
        nodes.append(node("Conv", [f"x{layer}", f"w{layer}"], [f"c{layer}"]))
        nodes.append(node(["Relu", "Sigmoid"][layer % 2], [f"c{layer}"], [f"x{layer + 1}"]))
    save(path, nodes, [value("x0", [1, 7, 32, 32])], [value("x8", [1, 15, 16, 16])], **weights)


def write_inputs(folder, *libraries):
    write_model(folder, "plain", *libraries)
    timed(folder, "opt-19", "-O2", "plain.bc", "-o", "optimised.bc")
    timed(folder, "mlir-translate-19", "--import-llvm", "plain.bc", "-o", "plain.mlir")
    Path(folder, "plain.c").write_text(stb_source(*libraries))
    Path(folder, "containers.cpp").write_text(CONTAINERS)
    write_network(Path(folder, "network.onnx"))


def preset(compiler, tool, model, **keys):
    return {"compiler": compiler, "tool": str(tool), "models": model, **keys}


OPT = preset("llvm", "opt-19", "plain.bc")
COMPILES = [
    Work("opt -O2", "opt-19 -passes=default<O2> plain.bc -o out", OPT),
    Work("llc", "llc-19 -O2 optimised.bc -o out", preset("llc", "llc-19", "optimised.bc")),
    Work("cc1", "gcc -O2 -frandom-seed=0 -c plain.c -o out", preset("gcc", "gcc", "plain.c")),
    Work(
        "mlir-opt",
        f"mlir-opt-19 --mlir-disable-threading --{' --'.join(MLIR_PASSES)} plain.mlir -o out",
        preset("mlir", "mlir-opt-19", "plain.mlir", passes=MLIR_PASSES),
    ),
    Work(
        "clang++ -O2",
        "clang++-19 -O2 -c containers.cpp -o out",
        preset("llvm", "clang++-19", "containers.cpp", passes=["-O2"]),
    ),
    Work(
        "TVM",
        f"{TVM_PYTHON} {BUILD}/libexec/python/drive_tvm.py network.onnx out -- zero build",
        preset("tvm", TVM_PYTHON, "network.onnx", equality="off"),
    ),
]
NUMPY = [PYTHON, "-c", "import numpy", "{model}"]
SHORT_RUNS = [
    Work(
        "opt -passes=verify", "opt-19 -passes=verify plain.bc -o out", OPT | {"passes": ["verify"]}
    ),
    Work("Importing NumPy", shlex.join(NUMPY), {"command": NUMPY, "models": "plain.c"}),
]


def seconds_of(folder, work, *before):
    return timed(folder, *before, *shlex.split(work.command), env=ENVIRONMENT)[1]


def counted_seconds(folder, work):
    """CPU seconds of `measure` less its native runs, for each counted run. And the rows."""
    pipeline = work.pipeline | {"name": "p", "counters": "exact"}
    Path(folder, "passwatch.yaml").write_text(json.dumps({"pipelines": [pipeline]}))
    timed(folder, PROGRAM, "measure")  # builds the plugin, if this is its first use
    done, cpu = timed(folder, PROGRAM, "measure", "--json", f"--repeats={REPEATS}")
    (case,) = json.loads(done.stdout)["cases"]
    assert (case["status"], case["counters"]) == ("ok", "exact"), case
    return (cpu - sum(case["total"]["cpu_time"])) / REPEATS, len(case["passes"])


def cost(folder, work, limit):
    before = [seconds_of(folder, work) for _ in range(3)]
    ours, rows = counted_seconds(folder, work)
    native = statistics.median(before + [seconds_of(folder, work) for _ in range(2)])
    theirs = seconds_of(folder, work, *CACHEGRIND, "--trace-children=yes")
    name = f"{work.name}, {rows} rows, {duration(native)} natively"
    beside = f"cachegrind: {theirs / native:.1f}x"
    ratio = ours / native
    return ratio, Figure(name, f"{ratio:.2f}x native", beside, f"{limit}x", ratio <= limit)


def peak_megabytes(folder, run):
    """Of the largest process that `run` starts."""
    child = os.fork()
    if child == 0:
        run()
        Path(folder, "peak").write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN)[2]))
        os._exit(0)
    os.waitpid(child, 0)
    return int(Path(folder, "peak").read_text()) / 1024


def exact(_):
    """A counted run with a row for each pass, beside the native run and cachegrind."""
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(folder, "truetype", "vorbis", "sprintf")
        ratios = []
        for work in COMPILES:
            ratio, figure = cost(folder, work, 2)
            ratios.append(ratio)
            yield figure
        mean = statistics.geometric_mean(ratios)
        yield Figure("Their geometric mean", f"{mean:.2f}x native", "", "1.6x", mean <= 1.6)
        yield from (cost(folder, work, 2.5)[1] for work in SHORT_RUNS)
        (clang,) = (work.command.split() for work in COMPILES if "clang" in work.name)
        native = peak_megabytes(folder, lambda: timed(folder, *clang))
        ours = peak_megabytes(folder, lambda: translated(*clang, cwd=folder))
        beside = f"native: {native:.0f} MB"
        yield Figure("Memory of clang++", f"{ours:.0f} MB", beside, "+150", ours <= native + 150)


def counts(_):
    """Each compiler's total beside callgrind's, and its output beside the native one."""
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(folder, "image_write")  # small, since callgrind takes 50 times as long
        output = Path(folder, "out")
        for work in COMPILES:
            command = shlex.split(work.command)
            seconds_of(folder, work)
            native = output.read_bytes()
            output.unlink()
            first, second = (translated(*command, cwd=folder, env=AS_VALGRIND) for _ in range(2))
            is_same = output.read_bytes() == native and not first.refusal
            yield Figure(f"{work.name}: output", ["another", "the same"][is_same], met=is_same)
            yield Figure(f"{work.name}: a second count", f"{second.total - first.total:+,}")
            # They count alike, and callgrind needs many minutes for TVM.
            peer = "cachegrind" if work.name == "TVM" else "callgrind"
            valgrind = ["valgrind", f"--tool={peer}", "--cache-sim=no", "--trace-children=yes"]
            said = timed(folder, *valgrind, *command, env=SAME_PROCESSOR)[0].stderr
            theirs = sum(int(n.replace(",", "")) for n in re.findall(r"I\s+refs:\s+([\d,]+)", said))
            gap = first.total / theirs - 1
            beside = f"{peer}: {theirs:,} ({gap:+.3%})"
            yield Figure(
                f"{work.name}: total", f"{first.total:,}", beside, "0.5%", abs(gap) < 0.005
            )


def counted_rows(folder, work, *models):
    """The instructions of the last model, which is counted last."""
    pipeline = work.pipeline | {"name": "p", "counters": "exact", "models": models}
    Path(folder, "passwatch.yaml").write_text(json.dumps({"pipelines": [pipeline], "cores": 1}))
    cases = json.loads(timed(folder, PROGRAM, "measure", "--json", "--repeats=1")[0].stdout)
    (case,) = (case for case in cases["cases"] if case["model"] == models[-1])
    rows = case["passes"] | {"": case["total"]}
    return {name: row["instructions"][0] for name, row in rows.items() if "instructions" in row}


def reuse(_):
    """Each compiler's counts after another model has left its translations, and without."""
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(folder, "image_write")
        Path(folder, "larger").mkdir()
        write_inputs(Path(folder, "larger"), "truetype")
        for work in COMPILES:
            model = work.pipeline["models"]
            alone, again = (counted_rows(folder, work, model) for _ in range(2))
            after = counted_rows(folder, work, f"larger/{model}", model)
            gap, noise = (sum(abs(alone[r] - one[r]) for r in alone) for one in (after, again))
            beside = f"a second count without: {noise:,}"
            name = f"{work.name}: {len(alone)} counts of {alone['']:,} in all differ by"
            yield Figure(name, f"{gap:,}", beside, "0", gap == 0 if noise == 0 else None)


MODULES = """threading signal subprocess ctypes mmap faulthandler
abc array ast atexit base64 binascii binop bisect bool builtin bytes calendar call class cmath
code codecs codeop collections compare complex contextlib copy coroutines csv dataclasses
decorators defaultdict deque descr dict dictviews difflib dis enum enumerate errno exceptions
fcntl float fnmatch fork1 format fractions frame fstring funcattrs functools gc generators
genexps getopt glob grammar hash heapq hmac html index int isinstance iter keyword list long
marshal math memoryview numeric_tower opcodes operator ordered_dict pow pprint property queue
raise random range re resource richcmp scope select set shlex slice sort string struct super
syntax textwrap thread threading_local threadsignals time traceback tuple types typing unary
unpack wait3 wait4 weakset with yield_from zlib"""


def outcomes(said):
    """Each test with how it ended."""
    return re.findall(rb"^(\w+ \(\S+\))(?:\n.*)? \.\.\. (ok|FAIL|ERROR|skipped|exp)", said, re.M)


def faithful(_):
    """Modules of Python's own tests, from libpython3.11-testsuite, natively and translated."""
    differing, tests = [], 0
    with tempfile.TemporaryDirectory() as folder:
        for name in MODULES.split():
            command = [PYTHON, "-m", "test", "--verbose", f"test_{name}"]
            options = {"cwd": folder, "env": ENVIRONMENT, "stdin": subprocess.DEVNULL}
            native = subprocess.run(command, capture_output=True, check=False, **options)
            ours = translated(*command, **options)
            expected = outcomes(native.stdout)
            assert expected, native.stdout + native.stderr
            tests += len(expected)
            if (ours.returncode, outcomes(ours.stdout)) != (native.returncode, expected):
                differing.append(name)
            elif ours.refusal:
                differing.append(f"{name} ({ours.refusal})")
    work = f"Modules that differ, of {len(MODULES.split())} with {tests:,} tests"
    yield Figure(work, ", ".join(differing) or "none", target="none", met=not differing)


ROWS = {row.__name__: row for row in (exact, counts, reuse, faithful)}

#!/usr/bin/env python3
"""How much of a compile has a pass, and what the hooks cost. Needs `tests/run.sh` before it."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from figures import children_cpu_seconds

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import PROGRAM  # noqa: E402
from support.models import write_llvm  # noqa: E402

ROUNDS = 3
REPEATS = 3
IMAGES = "#define STB_IMAGE_IMPLEMENTATION\n#include <stb/stb_image.h>\n"
TEMPLATES = """#include <regex>
#include <variant>
bool matches(const std::variant<std::string, std::regex> &pattern, const std::string &text) {
    return std::visit([&](auto &p) { return std::regex_search(text, std::regex(p)); }, pattern);
}"""
NESTED = "builtin.module(llvm.func(sroa,mem2reg,canonicalize,cse,sccp),symbol-dce)"
# Those whose cost is measured have the option by which the compiler times its own passes.
PIPELINES = {
    "clang++ -O2": ("clang", "clang++-19", ["-O2"], "regex.cpp", None),
    "clang -O2": ("clang", "clang-19", ["-O2"], "images.c", "-ftime-report"),
    "llc": ("llc", "llc-19", ["-O2"], "images.bc", "-time-passes"),
    "mlir-opt": ("mlir", "mlir-opt-19", [NESTED], "images.mlir", "--mlir-timing"),
    "g++ -O2": ("gcc", "g++", ["-O2"], "regex.cpp", None),
}


def write_models(folder):
    (folder / "regex.cpp").write_text(TEMPLATES)
    (folder / "images.c").write_text(IMAGES)
    write_llvm(folder / "images.bc", IMAGES, optimised=True)
    write_llvm(folder / "images.ll", "#define STBI_NO_SIMD\n" + IMAGES)
    command = ["mlir-translate-19", "--import-llvm", "images.ll", "-o", "images.mlir"]
    subprocess.run(command, cwd=folder, check=True, stderr=subprocess.DEVNULL)


def measure(folder, pipeline, repeats=1):
    """The case, and the CPU time of all that `measure` did but the native runs."""
    (folder / "passwatch.yaml").write_text(json.dumps({"pipelines": [pipeline]}))
    before = children_cpu_seconds()
    command = [PROGRAM, "measure", "--json", f"--repeats={repeats}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    (case,) = json.loads(done.stdout)["cases"]
    return case, children_cpu_seconds() - before - sum(case["total"]["cpu_time"])


def print_shares(folder, pipeline):
    case, _ = measure(folder, pipeline | {"counters": "exact"})
    (total,) = case["total"]["instructions"]
    rows = {name: row["instructions"][0] / total for name, row in case["passes"].items()}
    around = sum(share for name, share in rows.items() if name[0] == "(")
    print(f"  {total:,} instructions in {len(rows)} rows, which add up to {sum(rows.values()):.2%}")
    print(f"  outside passes {rows['(outside passes)']:.1%}; all rows in parentheses {around:.1%}")


def print_costs(folder, pipeline, timing):
    bare = pipeline | {"attribution": "none"}
    counted, timed, reported = [], [], []
    for _ in range(ROUNDS):
        hooked, plain = (
            measure(folder, keys | {"counters": "exact"}, REPEATS)[1] for keys in (pipeline, bare)
        )
        counted.append(hooked / plain)
        hooked, plain, own = (
            measure(folder, keys | {"counters": "time"})[0]["total"]["cpu_time"][0]
            for keys in (pipeline, bare, bare | {"args": [timing]})
        )
        timed.append(hooked / plain)
        reported.append(own / plain)
    counted, timed, reported = (statistics.median(each) - 1 for each in (counted, timed, reported))
    print(f"  a counted run {counted:+.1%}; a timed run {timed:+.1%}, and {timing} {reported:+.1%}")


with tempfile.TemporaryDirectory() as scratch:
    write_models(Path(scratch))
    for name in sys.argv[1:] or PIPELINES:
        compiler, tool, passes, model, timing = PIPELINES[name]
        keys = {"name": name, "compiler": compiler, "tool": tool, "passes": passes, "models": model}
        print(f"{name} on {model}", flush=True)
        print_shares(Path(scratch), keys)
        if timing:
            print_costs(Path(scratch), keys, timing)

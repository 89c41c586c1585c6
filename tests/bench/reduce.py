#!/usr/bin/env python3
"""How far `reduce` shrinks real findings, and whether each is still the same finding.

The reduced model is judged by a comparison of its own. It needs clang-N and llvm-N-dev for 16 and
22, and cvise from Debian, a clone of QBE as for causes.py, and the ONNX tools of
`tests/run.sh --all`.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from causes import QBE_PASSES, call, commit, qbe_function
from support import BUILD, PROGRAM, ROOT
from support.models import interpreter

# In a response file, mlir-opt misreads the options of a pass.
WITH_FLAGS = """echo "#!/bin/sh\nexec mlir-opt-19 $(cat pin) \\"\\$@\\"" >tool; chmod +x tool"""
OUTSIDE = Path(os.environ.get("PASSWATCH_OUTSIDE", BUILD / "outside"))


def stb(folder, library, *words):
    source = ["-xc", f"/usr/include/stb/stb_{library}.h", f"-DSTB_{library.upper()}_IMPLEMENTATION"]
    return call(folder, "clang-19", *source, *words)


def stb_source(folder, *libraries):
    """Preprocessed, as one file."""
    head = "".join(
        f"#define STB_{name.upper()}_IMPLEMENTATION\n#include <stb/stb_{name}.h>\n"
        for name in libraries
    )
    (folder / "head.c").write_text(head)
    text = call(folder, "clang-19", "-E", "-P", "-DNDEBUG", "-DSTBI_NO_SIMD", "head.c")
    return "".join(
        line for line in text.splitlines(True) if "typedef" not in line or "_Float" not in line
    )


def pinned(folder, before, after, pipeline, command=None):
    """A repository of one file, `pin`, from which `command` makes `tool`."""
    call(folder, "git", "init", "--quiet", "--initial-branch=main", "compiler")
    for text in (before, after):
        commit(folder / "compiler", "pin", f"{text}\n")
    build = {"command": command, "artifacts": ["tool"]} if command else {"artifacts": ["pin"]}
    return build, pipeline if command else pipeline | {"args": ["@{build}/pin"]}


def demo(folder, _):
    stb(folder, "image", "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-omodel.bc")
    repository = shutil.copytree(ROOT / "deploy/demo/plugin", folder / "compiler")
    call(repository, "git", "init", "--quiet", "--initial-branch=main")
    text = (repository / "InlineSmall.cpp").read_text()
    for size in (20, 100):
        commit(repository, "InlineSmall.cpp", text.replace("Callee = 20", f"Callee = {size}"))
    config = yaml.safe_load((ROOT / "deploy/demo/passwatch.yaml").read_text())
    return config["build"], config["pipelines"][0]


def opt_flag(folder, _):
    stb(
        folder,
        "image_write",
        "-O2",
        "-Xclang",
        "-disable-llvm-passes",
        "-emit-llvm",
        "-c",
        "-omodel.bc",
    )
    return pinned(folder, "", "-force-vector-interleave=16", {"compiler": "llvm", "tool": "opt-19"})


def llc_flag(folder, _):
    stb(folder, "image_write", "-O2", "-emit-llvm", "-S", "-omodel.ll")
    return pinned(folder, "", "-verify-coalescing", {"compiler": "llc", "tool": "llc-19"})


def clang_releases(folder, before, after, level, source):
    ordinary = stb_source(folder, "image", "image_write", "truetype")
    (folder / "model.c").write_text(ordinary + source + "\n")
    pipeline = {"compiler": "clang", "tool": "{build}/tool", "passes": [level], "args": ["-w"]}
    return pinned(folder, before, after, pipeline, 'ln -s "$(command -v "clang-$(cat pin)")" tool')


def switches(folder, _):
    """llvm/llvm-project#78578"""
    lines = ["long choose(const unsigned char *keys, const long *table) {"]
    for at in range(6):
        lines += [f"long v{at};", f"switch (keys[{at}]) {{"]
        lines += [f"case {i}: v{at} = table[{i}] * {i + at + 2}; break;" for i in range(128)]
        lines += ["default: __builtin_unreachable();", "}"]
    lines += ["return v0 ^ v1 ^ v2 ^ v3 ^ v4 ^ v5;", "}"]
    return clang_releases(folder, 19, 16, "-O1", "\n".join(lines))


def gotos(folder, _):
    """llvm/llvm-project#114990"""
    return clang_releases(folder, 19, 22, "-O2", interpreter(450))


def gcc_flag(folder, _):
    (folder / "model.c").write_text(stb_source(folder, "image_write"))
    pipeline = {"compiler": "gcc", "passes": ["-O2"]}
    return pinned(folder, "", "-fschedule-insns", pipeline)


def mlir_function(name, dice):
    lines = [f"func.func @{name}(%m: memref<64xi32>, %v0: i32) {{"]
    lines += [f"affine.for %i = 0 to {dice.choice([3, 5, 7, 64])} {{"]
    count = dice.randrange(5, 30)
    for at in range(1, count):
        operands = f"%v{dice.randrange(at)}, %v{at - 1}"
        lines.append(f"%v{at} = arith.{dice.choice(['addi', 'muli', 'xori'])} {operands} : i32")
    return "\n".join(
        [*lines, f"affine.store %v{count - 1}, %m[%i] : memref<64xi32>", "}", "return", "}\n"]
    )


def mlir_flag(folder, before, after):
    dice = random.Random(1)
    functions = "".join(mlir_function(f"f{i}", dice) for i in range(150))
    (folder / "model.mlir").write_text(f"module {{\n{functions}}}\n")
    return pinned(folder, before, after, {"compiler": "mlir", "tool": "{build}/tool"}, WITH_FLAGS)


def mlir_unroll(folder, _):
    return mlir_flag(folder, *(f"--affine-loop-unroll=unroll-factor={n}" for n in (2, 16)))


def mlir_canonicalize(folder, _):
    return mlir_flag(folder, "--lower-affine", "--lower-affine --int-range-optimizations")


def onnx_releases(folder, _):
    old, new = (
        next(OUTSIDE.glob(f"{name}/lib/*/site-packages"))
        for name in ("onnxruntime-1.20.1", "python")
    )
    shutil.copy(new / "onnx/backend/test/data/light/light_shufflenet.onnx", folder / "model.onnx")
    pipeline = {"compiler": "onnxruntime", "tool": str(OUTSIDE / "python/bin/python")}
    pipeline |= {"env": {"PYTHONPATH": "{build}/tool"}, "equality": "off"}
    return pinned(folder, new, old, pipeline, 'ln -s "$(cat pin)" tool')


def qbe_plant(folder, arguments, file, old, new):
    call(folder, "git", "clone", "--quiet", arguments.qbe, "compiler")
    repository = folder / "compiler"
    call(repository, "git", "checkout", "--quiet", "-B", "main", "4420727")
    commit(repository, file, (repository / file).read_text().replace(old, new + old))
    dice = random.Random(1)
    (folder / "model.ssa").write_text("".join(qbe_function(f"f{i}", dice) for i in range(25)))
    build = {"command": 'make CC="ccache cc" CFLAGS="-std=c99 -O1 -g"', "artifacts": ["obj/qbe"]}
    return build, {"command": "{build}/obj/qbe {model} -o {output}", "functions": QBE_PASSES}


def qbe_uses(folder, arguments):
    return qbe_plant(folder, arguments, "mem.c", "\t\tk = -1;\n", "\t\tfilluse(fn);\n")


FINDINGS = [demo, opt_flag, llc_flag, switches, gotos, gcc_flag]
FINDINGS += [mlir_unroll, mlir_canonicalize, onnx_releases, qbe_uses]


def finding_on(folder, model):
    config = json.loads((folder / "passwatch.yaml").read_text())
    config["pipelines"][0]["models"] = [model.name]
    (folder / "passwatch.yaml").write_text(json.dumps(config))
    words = [PROGRAM, "compare", "HEAD~1", "HEAD", "--json"]
    done = subprocess.run(words, cwd=folder, check=False, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    findings = json.loads(done.stdout)["findings"]
    return next((each for each in findings if each["metric"] == "instructions"), None)


def names_of(finding):
    if not finding:
        return "no finding"
    functions = [function["name"][:50] for function in finding["functions"][:3]]
    return f"{finding['pass']} {finding['share']:+.1%} on {finding['unit']}, in {functions}"


def judge(original, again):
    if not again or (again["pass"], again["unit"]) != (original["pass"], original["unit"]):
        return "ANOTHER FINDING"
    first, now = ([each["name"] for each in one["functions"][:3]] for one in (original, again))
    if first[:1] == now[:1]:
        return "the same"
    return (
        "the same, with its function not first"
        if set(first[:1]) <= set(now)
        else "ANOTHER FUNCTION"
    )


def reduce_until(words, small, size):
    small.unlink(missing_ok=True)
    with subprocess.Popen(
        [PROGRAM, *words, "--json"], cwd=small.parent, stdout=subprocess.PIPE
    ) as process:
        while process.poll() is None and not (small.exists() and small.stat().st_size < size):
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        return process.communicate()[0]


def try_finding(folder, set_up, arguments):
    if not (folder / "passwatch.yaml").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        build, pipeline = set_up(folder, arguments)
        config = {"repository": "compiler", "build": build, "pipelines": [pipeline | {"name": "p"}]}
        (folder / "passwatch.yaml").write_text(json.dumps(config))
    (model,) = folder.glob("model.*")
    original = finding_on(folder, model)
    print(f"{folder.name}: {names_of(original)}", flush=True)
    if not original or arguments.time_limit == "0":
        return
    shutil.rmtree(folder / ".passwatch/reduced", ignore_errors=True)
    small = model.with_stem("small")
    words = ["reduce", str(original["id"]), "-o", small, "--time-limit", arguments.time_limit]
    started = os.times()
    answer = reduce_until(words, small, arguments.enough / 100 * model.stat().st_size)
    *_, user, system, wall = (now - then for now, then in zip(os.times(), started, strict=True))
    reduction = json.loads(answer)
    sizes = reduction["original_size"], reduction["size"]
    print(f"  {sizes[0]} to {sizes[1]} bytes, {sizes[1] / sizes[0]:.1%},", end=" ")
    print(f"in {wall:.0f} s, {user + system:.0f} s of CPU, load {os.getloadavg()[0]:.1f};", end=" ")
    print(f"{reduction['end']}; growth: {reduction['growth']}", flush=True)
    # With a store that knows no finding of the whole model.
    store = folder / ".passwatch/passwatch.db"
    aside = store.replace(folder / "whole.db")
    again = finding_on(folder, small)
    aside.replace(store)
    print(f"  {judge(original, again)}: {names_of(again)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these findings")
    parser.add_argument("--qbe", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("--time-limit", default="115s", help="for each; 0 only finds them")
    parser.add_argument("--enough", type=float, default=0, help="stops under this percentage")
    parser.add_argument("--folder", type=Path, help="keeps the builds for a next time")
    arguments = parser.parse_args()
    known = {set_up.__name__: set_up for set_up in FINDINGS}
    with tempfile.TemporaryDirectory() as root:
        for name in arguments.names or known:
            try_finding((arguments.folder or Path(root)).resolve() / name, known[name], arguments)


if __name__ == "__main__":
    main()

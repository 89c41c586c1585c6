#!/usr/bin/env python3
"""Whether findings name the pass that decided, for the planted changes of causes.yaml.

QBE is a clone of Quentin Carbonneaux's compiler back end, at its commit 4420727 of Michael Forney's
mirror. It is watched as it is, by the names of its functions, so it tells no sizes.
"""

import argparse
import collections
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import PROGRAM

PLANTS = yaml.safe_load(Path(__file__).with_name("causes.yaml").read_text())
QBE_PASSES = ["parse", "memopt", "ssa", "ssacheck", "fillalias", "loadopt", "copy", "fold"]
QBE_PASSES += ["amd64_sysv_abi", "amd64_isel", "fillcost", "spill", "rega", "simpljmp"]
QBE_PASSES += ["amd64_emitfn"]
IDENTITY = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]


def call(folder, *words):
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def qbe_function(name, dice):
    """As a C front end writes it: each variable has a slot, in a chain of loops and branches."""
    lines = [f"export function w ${name}(l %p, w %n) {{", "@start"]
    variables = [f"%v{i}" for i in range(14)]
    lines += [f"{v} =l alloc4 4\nstorew %n, {v}" for v in variables]
    names = (f"%t{i}" for i in range(10**6))

    def emit(text, kind="w"):
        lines.append(f"{(result := next(names))} ={kind} {text}")
        return result

    def operand():
        kind = dice.random()
        if kind < 0.25:
            return emit(f"loadw {emit(f'add %p, {4 * dice.randrange(6)}', 'l')}")
        if kind < 0.5:
            return emit(f"mul {emit(f'add {dice.randrange(99)}, 3')}, {dice.randrange(99)}")
        return emit(f"loadw {dice.choice(variables)}")

    def statements():
        for _ in range(dice.randrange(1, 5)):
            value = emit(f"{dice.choice(['add', 'xor', 'mul'])} {operand()}, {operand()}")
            lines.append(f"storew {value}, {dice.choice(variables)}")

    for block in range(dice.randrange(8, 24)):
        lines.append(f"@head{block}")
        statements()
        lines += [f"jnz {emit(f'loadw {dice.choice(variables)}')}, @then{block}, @end{block}"]
        lines.append(f"@then{block}")
        statements()
        lines += [f"jmp @{dice.choice(['head', 'end'])}{block}", f"@end{block}"]
    total = "%n"
    for variable in variables:
        other = emit(f"loadw {variable}")
        total = emit(f"add {total}, {other}")
    calls = [f"call ${name}_{i}()" for i in range(30)]
    return "\n".join([*lines, *calls, f"ret {total}", "}", ""])


def set_up(folder, tool, arguments):
    if tool == "qbe":
        call(folder, "git", "clone", "--quiet", arguments.qbe, "compiler")
        call(folder / "compiler", "git", "checkout", "--quiet", "-B", "main")
        dice = random.Random(arguments.seed)
        (folder / "model.ssa").write_text("".join(qbe_function(f"f{i}", dice) for i in range(25)))
        build = {
            "command": 'make CC="ccache cc" CFLAGS="-std=c99 -O1 -g"',
            "artifacts": ["obj/qbe"],
        }
        pipeline = {"command": "{build}/obj/qbe {model} -o {output}", "functions": QBE_PASSES}
        pipeline |= {"models": ["model.ssa"]}
    else:
        call(folder, "git", "init", "--quiet", "--initial-branch=main", "compiler")
        stage = ["-Xclang", "-disable-llvm-passes"] * (tool == "opt")
        source = ["-xc", f"/usr/include/stb/stb_{arguments.library}.h"]
        source += [f"-DSTB_{arguments.library.upper()}_IMPLEMENTATION"]
        call(folder, "clang-19", "-O2", *stage, *source, "-emit-llvm", "-c", "-o", "model.bc")
        build = {"artifacts": ["flags"]}
        pipeline = {"compiler": "llvm" if tool == "opt" else "llc", "tool": f"{tool}-19"}
        pipeline |= {"args": ["@{build}/flags"], "models": ["model.bc"]}
    config = {"repository": "compiler", "build": build, "pipelines": [pipeline | {"name": tool}]}
    (folder / "passwatch.yaml").write_text(json.dumps(config))


def commit(repository, path, text):
    (repository / path).write_text(text)
    call(repository, "git", "add", "--all")
    call(repository, "git", *IDENTITY, "commit", "--quiet", "--allow-empty", "--message=Change")


def findings_of(folder, plant):
    repository = folder / "compiler"
    if plant["tool"] == "qbe":
        text = (repository / plant["file"]).read_text()
        assert text.count(plant["old"]) == 1, plant
        commit(repository, plant["file"], text.replace(plant["old"], plant["new"]))
    else:
        commit(repository, "flags", plant.get("before", "") + "\n")
        commit(repository, "flags", plant.get("after", "") + "\n")
    words = [PROGRAM, "compare", "HEAD~1", "HEAD", "--json"]
    done = subprocess.run(words, cwd=folder, check=False, capture_output=True, text=True)
    if plant["tool"] == "qbe":
        call(repository, "git", "reset", "--quiet", "--hard", "HEAD~1")
    assert done.returncode in (0, 1), done.stderr
    findings = json.loads(done.stdout)["findings"]
    return [each for each in findings if each["metric"] == "instructions"]


def judge(plant, findings):
    if not findings:
        return "no slowdown", ""
    lead, cause = findings[0]["pass"] or "the total", findings[0]["cause"]
    if not cause:
        return "no cause", f"leads with {lead}"
    outcome = "right" if cause["pass"] == plant["cause"] else "wrong"
    seen = f"leads with {lead}; {cause['pass']}: {cause['because']}"
    return f"{outcome}, {'sure' if cause['sure'] else 'probable'}", seen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("qbe", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("numbers", nargs="*", type=int, help="only these plants")
    parser.add_argument("--library", default="image_write", help="of stb, as LLVM's model")
    parser.add_argument("--seed", type=int, default=1, help="of QBE's model")
    arguments = parser.parse_args()
    plants = [plant for kind in PLANTS.values() for plant in kind]
    outcomes = collections.Counter()
    with tempfile.TemporaryDirectory() as root:
        for number in arguments.numbers or range(1, len(plants) + 1):
            plant = plants[number - 1]
            folder = Path(root) / plant["tool"]
            if not folder.exists():
                folder.mkdir()
                set_up(folder, plant["tool"], arguments)
            outcome, seen = judge(plant, findings_of(folder, plant))
            outcomes[outcome] += 1
            print(f"{number:2} {plant['tool']} {plant['cause']}: {outcome}; {seen}", flush=True)
    print(dict(outcomes))


if __name__ == "__main__":
    main()

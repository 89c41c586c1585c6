#!/usr/bin/env python3
"""`coverage --functions` beside gcov, and what `gen --missing` adds to it.

function_coverage.py gcov SOURCES MODELS WORD...
    SOURCES is a pattern for a compiler's C or C++ files, and MODELS one for its inputs. The words
    are its arguments, with {model} and {output}.
function_coverage.py missing PRESET PYTHON MODEL...
"""

import glob
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import PROGRAM


def take(work, pipeline, *words):
    (work / "passwatch.yaml").write_text(json.dumps({"pipelines": [{"name": "p"} | pipeline]}))
    start = time.perf_counter()
    text = subprocess.check_output([PROGRAM, "coverage", "--functions", "--json", *words], cwd=work)
    print(f"  took {time.perf_counter() - start:.1f} s")
    return json.loads(text)[0]


def summary(functions):
    run, every, fewest = functions["run"], functions["all"], len(functions["smallest"])
    return f"  {run} of {every} functions ran, and {every - run} never; {fewest} models do"


def build(folder, sources, *flags):
    folder.mkdir()
    driver = "gcc" if sources[0].endswith(".c") else "g++"
    subprocess.run(
        [driver, "-w", *flags, *sources, "-o", "compiler", "-lm"], cwd=folder, check=True
    )
    return folder / "compiler"


def ask_gcov(folder, sources, models, words):
    """Whether each function ran, by its file and line. Drops the models that do not compile."""
    compiler = build(folder, sources, "-O0", "--coverage")

    def compiles(model):
        command = [word.format(model=model, output=folder / "output") for word in words]
        return (
            subprocess.run([compiler, *command], check=False, capture_output=True).returncode == 0
        )

    models[:] = filter(compiles, models)
    for counts in folder.glob("*.gcda"):
        counts.unlink()
    assert all(map(compiles, models))
    text = subprocess.check_output(
        ["gcov", "--json-format", "--stdout", *folder.glob("*.gcno")], cwd=folder
    )
    ran = {}
    for file in (file for line in text.splitlines() for file in json.loads(line)["files"]):
        for function in file["functions"] if not file["file"].startswith("/usr/") else []:
            place = (os.path.normpath(file["file"]), function["start_line"])
            ran[place] = ran.get(place, False) or function["execution_count"] > 0
    return ran


def compare_with_gcov(work, source_pattern, model_pattern, *words):
    sources, models = (
        sorted(map(os.path.abspath, glob.glob(each))) for each in (source_pattern, model_pattern)
    )
    theirs = ask_gcov(work / "gcov", sources, models, words)
    print(f"gcov: {sum(theirs.values())} of {len(theirs)} functions ran on {len(models)} models")
    for flags in ("-O2 -fno-inline", "-O2"):
        tree = build(work / flags.replace(" ", ""), sources, "-g", *flags.split()).parent
        pipeline = {"command": ["{build}/compiler", *words], "models": models}
        functions = take(work, pipeline, "--build", tree)["functions"]
        never = {
            (file["file"], one["line"]) for file in functions["files"] for one in file["never"]
        }
        differing = sorted(place for place, ran in theirs.items() if ran == (place in never))
        print(f"{flags}: {len(theirs) - len(differing)} of {len(theirs)} agree; not {differing}")
        print(summary(functions))


def fill_gaps(work, preset, python, *models):
    pipeline = {"compiler": preset, "tool": python, "models": list(map(os.path.abspath, models))}
    for stage in "before", "after":
        coverage = take(work, pipeline)
        functions = coverage["functions"]
        operators = len(coverage["operators"]["present"])
        print(f"{stage}: {coverage['models']} models with {operators} operators")
        print(summary(functions))
        if stage == "before":
            command = [PROGRAM, "gen", "--missing", "--runner=none"]
            subprocess.run(command, cwd=work, check=True, stdout=subprocess.DEVNULL)
            pipeline["models"].append("generated/onnx/*")


with tempfile.TemporaryDirectory() as scratch:
    {"gcov": compare_with_gcov, "missing": fill_gaps}[sys.argv[1]](Path(scratch), *sys.argv[2:])

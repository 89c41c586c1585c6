#!/usr/bin/env python3
"""Whether profiles name the right function, and what they cost.

    profiles.py planted [--seed N]  thirty slowdowns, in commits that also rename a function
    profiles.py callgrind FOLDER    the findings of the project in FOLDER against callgrind
    profiles.py cost FOLDER         what profiling them takes, in native compiles, and stores
    profiles.py explaining FOLDER   what it takes to explain the last commit of that project

For callgrind and cost, build the compiler with -g, and give the pipelines a plain `command`.
"""

import argparse
import collections
import json
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from figures import cpu_seconds

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import PROGRAM
from support.tiny_project import TinyProject

PLANTS = yaml.safe_load(Path(__file__).with_name("plants.yaml").read_text())
RENAMED = ["hash_name", "hash_node", "verify_node", "table_intern", "depth_of", "nodes_equal"]
COMPILERS = ["CC=gcc CXX=g++", "CC=clang-19 CXX=clang++-19"]


def planted(arguments):
    dice = random.Random(arguments.seed)
    ranks = []
    with tempfile.TemporaryDirectory() as root:
        projects = [
            TinyProject(tempfile.mkdtemp(dir=root), f"make {compilers}") for compilers in COMPILERS
        ]
        for kind, plants in PLANTS.items():
            for plant in plants:
                project = dice.choice(projects)
                project.git("reset", "--quiet", "--hard", project.first)
                kept = plant.get("before", "")
                project.replace(kept or plant["old"], plant["code"] + "\n" * bool(kept) + kept)
                renamed = dice.choice(RENAMED)
                project.rename(renamed, f"new_{renamed}")
                functions, right = project.functions(plant["pass"]), plant["function"]
                found = [each["name"].removeprefix("new_") for each in functions]
                ranks.append(found.index(right) + 1 if right in found else 99)
                print(f"{ranks[-1]:2}  {kind}: {right}; the first were {found[:3]}", flush=True)
    first, top = sum(rank == 1 for rank in ranks), sum(rank <= 3 for rank in ranks)
    print(f"Of {len(ranks)}, the right function is first in {first}, and in the top three in {top}")


def passwatch(folder, *words):
    done = subprocess.run([PROGRAM, *map(str, words)], cwd=folder, check=True, capture_output=True)
    return done.stdout


def profiled_findings(folder):
    answer = json.loads(passwatch(folder, "regressions", "--state=all", "--json"))
    return [each for each in answer["findings"] if each["profile"]]


def command_at(folder, finding, revision):
    """Leaves the revision's build in place, by profiling it."""
    case = finding["profile"]
    passwatch(folder, "profile", "--finding", finding["id"], revision)
    config = yaml.safe_load((folder / "passwatch.yaml").read_text())
    (pipeline,) = [each for each in config["pipelines"] if each["name"] == case["pipeline"]]
    places = {"build": folder / ".passwatch/build", "model": case["model"], "output": "/dev/null"}
    return [word.format(**places) for word in pipeline["command"]]


def callgrind_costs(folder, command):
    """Each function's own instructions, with those of its calls into other files."""
    with tempfile.NamedTemporaryFile("r") as out:
        tool = ["valgrind", "--tool=callgrind", "--compress-strings=no", "--compress-pos=no"]
        options = ["--separate-recs=1", f"--callgrind-out-file={out.name}"]
        subprocess.run([*tool, *options, *command], cwd=folder, check=True, capture_output=True)
        own, called = collections.Counter(), collections.Counter()
        state = {}
        for line in out:
            if match := re.match(r"(ob|cob|fn|calls)=(.*)", line):
                state[match[1]] = match[2]
            elif line[0].isdigit():
                is_call, into = state.pop("calls", None), state.pop("cob", state["ob"])
                if ".passwatch/build" in state["ob"] and (not is_call or into != state["ob"]):
                    (called if is_call else own)[state["fn"].split(".")[0]] += int(line.split()[1])
    del called["(below main)"]  # which calls the whole program through the C library
    return own, called


def callgrind(arguments):
    for finding in profiled_findings(arguments.folder):
        sides = [
            callgrind_costs(arguments.folder, command_at(arguments.folder, finding, revision))
            for revision in finding["range"].values()
        ]
        (own_before, called_before), (own, called) = sides
        gains = (own + called) - (own_before + called_before)
        print(f"Finding {finding['id']}, {finding['range']['to'][:10]} {finding['subject']}")
        print(f"  callgrind's first three: {[name for name, _ in gains.most_common(3)]}")
        for function in finding["functions"][:3]:
            name, ours = function["name"], function["after"] - function["before"]
            print(
                f"  {name}: +{ours:,.0f}; callgrind +{gains[name]:,}, "
                f"of which its own {own[name] - own_before[name]:+,}"
            )


def native_seconds(folder, finding):
    case = finding["profile"]
    shown = passwatch(folder, "show", finding["range"]["to"], "--json", "--model", case["model"])
    (result,) = [c for c in json.loads(shown)[0]["cases"] if c["pipeline"] == case["pipeline"]]
    return statistics.median(result["total"]["cpu_time"])


def explaining(arguments):
    """A comparison that is repeated measures nothing, and explains only what has no profile."""
    folder = arguments.folder
    database = sqlite3.connect(folder / ".passwatch/passwatch.db", isolation_level=None)

    def compare():
        words = [PROGRAM, "compare", "HEAD~1", "HEAD", "--json"]
        return subprocess.run(words, cwd=folder, check=False, capture_output=True).stdout

    def explain():
        database.execute("DELETE FROM profiles WHERE finding_id = ?", [finding["id"]])
        return cpu_seconds(compare)

    def profile(case):
        words = ["profile", "HEAD~1", "HEAD", "--model", case["model"]]
        words += ["--run"] if case["metric"] != "instructions" else ["--pass", case["pass"] or ""]
        return cpu_seconds(passwatch, folder, *words)

    finding = json.loads(compare())["findings"][0]
    native = native_seconds(folder, finding)
    whole = (explain() - cpu_seconds(compare)) / native
    profiles = [profile(each["profile"]) / native for each in (finding["victim"], finding) if each]
    print(
        f"In native compiles of {native:.2f} s: its profiles take "
        f"{[round(each, 1) for each in profiles]}, and the rest {whole - sum(profiles):.1f}"
    )


def cost(arguments):
    folder = arguments.folder
    database = sqlite3.connect(folder / ".passwatch/passwatch.db")
    for finding in profiled_findings(folder):
        native = native_seconds(folder, finding)
        words = ["profile", "--finding", finding["id"]]
        seconds = statistics.median(cpu_seconds(passwatch, folder, *words) for _ in range(3))
        size = "SELECT length(CAST(functions || frames AS BLOB)) FROM profiles WHERE finding_id = ?"
        (stored,) = database.execute(size, [finding["id"]]).fetchone()
        print(
            f"Finding {finding['id']}: {seconds:.2f} CPU s, {seconds / native:.1f} native compiles "
            f"of {native:.2f} s; {stored / 1000:.0f} KB stored"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {part.__name__: part for part in (planted, callgrind, cost, explaining)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", nargs="?", type=lambda text: Path(text).resolve())
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()

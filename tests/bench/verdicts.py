#!/usr/bin/env python3
"""How often verdicts are right, with default settings, on histories with planted faults.

    verdicts.py [--seed N] [neutral] [slowdowns] [bisection] [drift]

The compiler is the toy of tests/support, with 64 pass files. Every pass sends all 1,000 nodes
through a hash table that is keyed by pointer.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.project import Project

NAMES = [f"pass{number:02}" for number in range(64)]


def start(folder):
    """The project, and what a pass has to burn on each node to add 1% to the total."""
    project = Project(folder, NAMES, burn=150, swept=1000)
    del project.pipeline["counters"]
    project.config["build"]["incremental"] = True  # spares compiling 64 files for each commit
    project.configure()
    project.call("run")
    total = project.json("show", "HEAD")[0]["cases"][0]["total"]["instructions"][0]
    return project, total / 1000 / 100


def neutral(project, _, dice):
    artifacts, totals, findings, notes = set(), [], set(), set()
    busy = None
    try:
        for number in range(200):
            if number == 100:
                busy = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            project.neutral(dice)
            answer = project.json("run", status=None)
            assert answer["status"] == "measured"
            findings |= {finding["id"] for finding in answer["findings"]}
            notes |= {note["id"] for note in answer["notes"]}
            tree = next(
                project.state.glob(f"trees/{answer['revision']}-*"), project.state / "build"
            )
            artifacts.add(hash((tree / "lib/libpasses.so").read_bytes()))
            totals += project.json("show", "HEAD")[0]["cases"][0]["total"]["instructions"]
    finally:
        if busy:
            busy.kill()
    spread = (max(totals) - min(totals)) / min(totals)
    return (
        f"200 neutral commits, 100 beside a busy core: {len(findings)} findings, "
        f"{len(notes)} notes; {len(artifacts)} different libraries, totals spread over {spread:.2%}"
    )


def slowdowns(project, percent, dice):
    lines = []
    for sizes in (
        [dice.uniform(0.5, 1) for _ in range(40)],
        [1.1, 1.5, 2, 3, 5, 10, 30, 100],
    ):
        right = extra = 0
        for size in sizes:
            name = dice.choice(NAMES)
            more = int(size * percent) + 1
            project.neutral(dice)
            culprit = project.change(name, more)
            project.neutral(dice)
            findings = project.findings("run", status=None)
            found = [f for f in findings if (f["commit"], f["pass"]) == (culprit, name)]
            right += len(found)
            extra += len(findings) - len(found)
            for finding in findings:
                project.call("accept", finding["id"], "Planted")
            percent += more / 100
        span = f"{min(sizes):.2f}% to {max(sizes):.2f}%"
        lines.append(
            f"{span}: {right} of {len(sizes)} with commit and pass, {extra} other findings"
        )
    return "\n".join(lines)


def bisection(project, percent, dice):
    lines = []
    for touches, trials in ((True, 12), (False, 8)):
        counts = []
        for _ in range(trials):
            files = dice.sample(NAMES * 4, 256)
            at = dice.randrange(256)
            for position, name in enumerate(files):
                if position != at:
                    project.neutral(dice, name)
                elif touches:
                    slow = name
                    culprit = project.change(name, int(2 * percent))
                else:
                    slow = dice.choice([other for other in NAMES if other != name])
                    culprit = slow_from_afar(project, name, slow, int(2 * percent))
            before = len(project.builds())
            (finding,) = project.findings("run", status=1)
            assert (finding["commit"], finding["pass"]) == (culprit, slow)
            project.call("accept", finding["id"], "Planted")
            counts.append(len(project.builds()) - before - 1)
        lines.append(
            f"256 commits, culprit {'in' if touches else 'outside'} the pass's file: "
            f"{statistics.mean(counts):.2f} more builds on average, {max(counts)} at most {counts}"
        )
    return "\n".join(lines)


def slow_from_afar(project, name, slow, more):
    """Slows one pass from another's file, without naming it."""
    distant = f"toy_extra[{NAMES.index(slow)}] += {more * 1000};"
    return project.change(name, on_start=project.passes[name].on_start + distant)


def drift(project, percent, dice):
    lines = []
    for every in (1, 30):
        for number in range(1, 31):
            project.change(dice.choice(NAMES), round(0.1 * percent))
            if number % every == 0:
                findings = project.findings("run", status=None)
        seen = [f"{finding['kind']} {finding['change']:+.2%}" for finding in findings]
        lines.append(f"30 commits of +0.1%, run after every {every}: {seen}")
        for finding in findings:
            project.call("accept", finding["id"], "Planted")
    return "\n".join(lines)


def main():
    parts = {part.__name__: part for part in (neutral, slowdowns, bisection, drift)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("parts", nargs="*", default=parts)
    arguments = parser.parse_args()
    for name in arguments.parts:
        began = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            print(parts[name](*start(folder), random.Random(arguments.seed)))
        print(f"({name}: {time.monotonic() - began:.0f} s)", flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""How often verdicts are right, with default settings, on histories with planted faults.

    verdicts.py [--seed N] [neutral] [slowdowns] [bisection] [drift] [means]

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
    plants = (
        ("in the pass's file", slow_itself, 12),
        ("in a function of another file, which the pass calls", slow_a_callee, 12),
        ("in no function that gains", slow_from_afar, 8),
    )
    for where, plant, trials in plants:
        counts = []
        for _ in range(trials):
            files = dice.sample(NAMES * 4, 256)
            at = dice.randrange(256)
            slow = dice.choice([other for other in NAMES if other != files[at]])
            commit_culprit = plant(project, files[at], slow, int(2 * percent))
            for position, name in enumerate(files):
                if position != at:
                    project.neutral(dice, name)
                else:
                    expected = commit_culprit()
            before = len(project.builds())
            (finding,) = project.findings("run", status=1)
            assert (finding["commit"], finding["pass"]) == expected
            project.call("accept", finding["id"], "Planted")
            counts.append(len(project.builds()) - before - 1)
        lines.append(
            f"256 commits, culprit {where}: "
            f"{statistics.mean(counts):.2f} more builds on average, {max(counts)} at most {counts}"
        )
    return "\n".join(lines)


def slow_itself(project, name, _, more):
    return lambda: (project.change(name, more), name)


def slow_a_callee(project, name, slow, more):
    """Only the slow pass calls the function, which stands at the end of another's file."""
    callee = f"callee{len(project.builds())}"
    old = project.passes[name].on_start

    def define(cost):
        return project.change(
            name, on_start=f"{old}}}\nvoid {callee}(void) {{\n    toy_burn({cost});"
        )

    define(1000)
    project.change(slow, code=f"{project.passes[slow].code} void {callee}(void); {callee}();")
    project.call("run")
    return lambda: (define(1000 * more), slow)


def slow_from_afar(project, name, slow, more):
    """Slows one pass from another's file, without naming it."""
    distant = f"toy_extra[{NAMES.index(slow)}] += {more * 1000};"
    return lambda: (project.change(name, on_start=distant + project.passes[name].on_start), slow)


def means(project, _, dice):
    """Thirty models, whose layouts move their counts each in its own way."""
    for number in range(29):
        (project.folder / f"models/m{number}.ir").write_text(f"{dice.randrange(300, 1000)}\n")
    project.call("run")
    findings, changes = {}, []
    for _ in range(200):
        project.neutral(dice)
        answer = project.json("run", status=None)
        for finding in answer["findings"] + answer["notes"]:
            findings[finding["id"]] = f"{finding['kind']} on {finding['model']}"
        changes += [m["change"] for m in answer["means"] if m["metric"] == "instructions"]
    lines = [
        f"200 neutral commits: the findings and notes {list(findings.values())}; "
        f"the mean moved by {max(map(abs, changes)):.3%} at most"
    ]
    right, extra, sizes = 0, 0, []
    for _ in range(20):
        name = dice.choice(NAMES)
        project.neutral(dice)
        culprit = project.change(name, round(0.0025 * cost_of_a_node(project)))
        project.neutral(dice)
        answer = project.json("run", status=None)
        sizes += [m["change"] for m in answer["means"] if m["metric"] == "instructions"]
        for finding in answer["findings"]:
            is_right = (finding["commit"], finding["pass"]) == (culprit, name)
            right, extra = right + is_right, extra + (not is_right)
            project.call("accept", finding["id"], "Planted")
    lines.append(
        f"0.25% on every model ({min(sizes):.2%} to {max(sizes):.2%} as measured): "
        f"{right} of 20 with commit and pass, {extra} other findings"
    )
    return "\n".join(lines)


def cost_of_a_node(project):
    cases = project.json("show", "HEAD~1")[0]["cases"]
    return statistics.geometric_mean(
        case["total"]["instructions"][0] / int((project.folder / case["model"]).read_text())
        for case in cases
    )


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
    parts = {part.__name__: part for part in (neutral, slowdowns, bisection, drift, means)}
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

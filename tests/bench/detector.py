#!/usr/bin/env python3
"""Plants steps in noise, then scores and times `passwatch detect` and Apache Otava on one file."""

import argparse
import csv
import json
import math
import random
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from figures import children_cpu_seconds

STEP_SIZES = (3, 5, 10, 25)  # in robust sigmas of the noise
GAP = 20  # between two steps, and from the ends
NEAR = 3  # a report this close to a step has found it
RUNS = 3  # of each tool in turn, because a machine's speed drifts; the median counts

# Otava's command wants a config file and a column for each series, so its library reads the file.
OTAVA = """
import collections, csv, json, sys
from otava.series import Metric, Series
history = collections.defaultdict(list)
for row in csv.DictReader(open(sys.argv[1])):
    history[row["series"]].append(float(row["value"]))
found = []
for name, values in history.items():
    series = Series(name, None, list(range(len(values))), {"v": Metric()}, {"v": values}, {})
    found += [{"series": name, "index": int(c.index)} for c in series.analyze().change_points["v"]]
print(json.dumps(found))
"""

# Gives so many deviations from a level, on a logarithmic scale.
Noise = Callable[[random.Random, int], list[float]]


def normal(rng: random.Random, count: int) -> list[float]:
    return [rng.gauss(0, 0.01) for _ in range(count)]


def heavy_tailed(rng: random.Random, count: int) -> list[float]:
    return [x / math.sqrt(rng.expovariate(1)) for x in normal(rng, count)]


def correlated(rng: random.Random, count: int) -> list[float]:
    noise = normal(rng, count)
    for i in range(1, count):
        noise[i] += 0.5 * noise[i - 1]
    return noise


def bursty(rng: random.Random, count: int) -> list[float]:
    noise = normal(rng, count)
    for start in rng.sample(range(count), count // 60):
        height = rng.uniform(0.05, 0.5)
        for i in range(start, min(start + rng.randint(1, 6), count)):
            noise[i] += height
    return noise


def recorded(path: Path) -> Noise:
    """Stretches of a real history, less a running median that takes out its own steps."""
    history = defaultdict(list)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            history[row["series"]].append(math.log(float(row["value"])))
    noises = [
        [x - statistics.median(logs[max(i - GAP, 0) : i + GAP + 1]) for i, x in enumerate(logs)]
        for logs in history.values()
    ]

    def draw(rng: random.Random, count: int) -> list[float]:
        noise = rng.choice(noises)
        start = rng.randrange(len(noise))
        return [noise[(start + i) % len(noise)] for i in range(count)]

    return draw


def write_history(path: Path, noise: Noise, rng: random.Random, count: int) -> dict[str, list[int]]:
    """Returns the places of the steps in each series."""
    planted = {}
    with path.open("w") as file:
        file.write("series,index,value\n")
        for name in map("series-{}".format, range(count)):
            deviations = noise(rng, rng.randint(5 * GAP, 25 * GAP))
            sigma = max(1.4826 * statistics.median(map(abs, deviations)), 1e-6)
            planted[name] = rng.sample(range(GAP, len(deviations) - GAP, GAP), rng.randint(0, 2))
            level = rng.uniform(-5, 20)
            for index, deviation in enumerate(deviations):
                if index in planted[name]:
                    level += rng.choice((-1, 1)) * rng.choice(STEP_SIZES) * sigma
                file.write(f"{name},{index},{math.exp(level + deviation):.12g}\n")
    return planted


def compare(commands: dict[str, list[str]], planted: dict[str, list[int]]) -> None:
    times = defaultdict(list)
    outputs = {}
    for _ in range(RUNS):
        for tool, command in commands.items():
            started = children_cpu_seconds()
            outputs[tool] = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
            times[tool].append(children_cpu_seconds() - started)
    seconds = {tool: statistics.median(times[tool]) for tool in commands}
    for tool in commands:
        missed, false = count_errors(outputs[tool], planted)
        print(f"  {tool:10}{missed:5} missed{false:5} false{seconds[tool]:8.3f} s")
    if "Otava" in seconds:
        print(f"  passwatch is {seconds['Otava'] / seconds['passwatch']:.0f} times as fast")


def count_errors(output: bytes, planted: dict[str, list[int]]) -> tuple[int, int]:
    reports = json.loads(output)
    found = {
        (report["series"], step)
        for report in reports
        for step in planted[report["series"]]
        if abs(report["index"] - step) <= NEAR
    }
    return sum(map(len, planted.values())) - len(found), len(reports) - len(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("noise", nargs="*", type=Path, help="series,index,value files, in order")
    parser.add_argument("--passwatch", default="build/passwatch")
    parser.add_argument("--otava", metavar="PYTHON", help="a Python that has apache-otava")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--series", type=int, default=300)
    args = parser.parse_args()
    noises: dict[str, Noise] = {path.stem: recorded(path) for path in args.noise} or {
        noise.__name__: noise for noise in (normal, heavy_tailed, correlated, bursty)
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "history.csv")
        for name, noise in noises.items():
            planted = write_history(path, noise, random.Random(args.seed), args.series)
            print(f"{name}: {sum(map(len, planted.values()))} steps in {args.series} series")
            commands = {"passwatch": [args.passwatch, "detect", "--json", str(path)]}
            if args.otava:
                commands["Otava"] = [args.otava, "-c", OTAVA, str(path)]
            compare(commands, planted)


if __name__ == "__main__":
    main()

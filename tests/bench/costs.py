#!/usr/bin/env python3
"""Whether findings about memory and time name the pass and the function, and neutral commits none.

The plants are those of costs.yaml, and QBE is as in causes.py. Another process keeps a core busy.
"""

import argparse
import collections
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from causes import PROGRAM, QBE_PASSES, call, commit, qbe_function

PLANTS = yaml.safe_load(Path(__file__).with_name("costs.yaml").read_text())
MAKE = 'make CC="ccache cc" CFLAGS="-std=c99 -w -O1 -g"'
TOOLS = """#define _GNU_SOURCE
#include "all.h"
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#define BIG (64 << 20)
#define touch(at, size) \\
  ({ volatile char *p = (at); for (long k = 0; k < (size); k += 4096) p[k] = 0; })
#define map(size) mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
static void *volatile keep;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t held;
static char *table(void) { static char *t; if (!t) touch(t = map(BIG), BIG); return t; }
static void *bump(void *count) {
  for (int i = 0; i < N; i++) __sync_fetch_and_add((long *)count, 1);
  return 0;
}
static void in_two_threads(void *(*work)(void *), void *a, void *b) {
  pthread_t t; pthread_attr_t apart; cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores); CPU_CLR(sched_getcpu(), &cores);
  pthread_attr_init(&apart); pthread_attr_setaffinity_np(&apart, sizeof cores, &cores);
  pthread_create(&t, &apart, work, a); work(b); pthread_join(t, 0);
}
static void *hold(void *time) {
  pthread_mutex_lock(&lock); pthread_barrier_wait(&held); usleep((long)time);
  pthread_mutex_unlock(&lock); return 0;
}
static void hold_elsewhere(long time) {
  pthread_t t; pthread_barrier_init(&held, 0, 2); pthread_create(&t, 0, hold, (void *)time);
  pthread_detach(t); pthread_barrier_wait(&held);
}
"""


class Project:
    def __init__(self, folder, arguments):
        self.folder, self.repository = folder, folder / "compiler"
        self.dice = random.Random(arguments.seed)
        folder.mkdir()
        call(folder, "git", "clone", "--quiet", arguments.qbe, "compiler")
        call(self.repository, "git", "checkout", "--quiet", "-B", "main")
        for number in range(arguments.models):
            functions = (qbe_function(f"f{i}", self.dice) for i in range(100))
            (folder / f"model{number}.ssa").write_text("".join(functions))
        pipeline = {"name": "qbe", "command": "{build}/obj/qbe {model} -o {output}"}
        pipeline |= {"functions": QBE_PASSES, "models": ["model*.ssa"]}
        build = {"command": MAKE, "artifacts": ["obj/qbe"]}
        config = {"repository": "compiler", "build": build, "pipelines": [pipeline]}
        (folder / "passwatch.yaml").write_text(json.dumps(config))

    def edit(self, path, old, new):
        text = (self.repository / path).read_text()
        assert old in text, (path, old)
        commit(self.repository, path, text.replace(old, new, 1))
        return call(self.repository, "git", "rev-parse", "HEAD").strip()

    def move_code(self):
        path = self.dice.choice(["util.c", "parse.c", "cfg.c", "ssa.c", "load.c", "live.c"])
        padding = (
            f'__asm__(".pushsection .text; .skip {self.dice.randrange(1, 200)}; .popsection");'
        )
        self.edit(path, '#include "all.h"\n', f'#include "all.h"\n{padding}\n')

    def add_call(self, plant):
        name = "planted" if plant["function"] == "bump" else plant["function"]
        body = plant["code"].replace("; ", ";\n  ")
        (self.repository / "plant.c").write_text(
            f"#define ON 0\n#define N 1\n{TOOLS}void {name}(void) {{\n  {body}\n}}\n"
        )
        self.edit("Makefile", "main.c ", "main.c plant.c ")
        for path in [*self.repository.glob("*.c"), *self.repository.glob("amd64/*.c")]:
            start = re.search(rf"^{plant['pass']}\(Fn .*\n{{\n", path.read_text(), re.MULTILINE)
            if start:
                self.edit(path, start[0], f"{start[0]}\tvoid {name}(void); {name}();\n")

    def seconds(self, is_on, amount):
        """The fastest of some runs, without passwatch."""
        path = self.repository / "plant.c"
        text = path.read_text()
        path.write_text(text.replace("ON 0\n#define N 1\n", f"ON {is_on}\n#define N {amount}\n"))
        call(self.repository, "sh", "-c", f"rm -f obj/plant.o; {MAKE}")
        path.write_text(text)
        times = []
        for _ in range(7):
            start = time.perf_counter()
            call(self.folder, "compiler/obj/qbe", "model0.ssa", "-o", "/dev/null")
            times.append(time.perf_counter() - start)
        return min(times)

    def choose_amount(self):
        """Yields by how much the plant then slows the compile."""
        wanted, amount = self.dice.uniform(0.3, 0.6), 4
        for _ in range(9):
            rise = self.seconds(1, amount) / self.seconds(0, amount) - 1
            if 0.27 <= rise <= 0.65 or amount > 10**6:
                break
            amount = max(round(amount * (wanted / rise if rise > 0.1 else 8)), 1)
        self.edit("plant.c", "N 1\n", f"N {amount}\n")
        return rise

    def run(self):
        words = [PROGRAM, "run", "--json"]
        done = subprocess.run(words, cwd=self.folder, check=False, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr + done.stdout
        print(done.stderr, file=sys.stderr)
        return json.loads(done.stdout), done.stderr


def try_plant(project, kind, plant):
    if "code" in plant:
        project.add_call(plant)
    rise = f"{project.choose_amount():+.0%} by the clock; " if kind == "time" else ""
    project.run()
    place = project.dice.randrange(4)
    for number in range(4):
        if number != place:
            project.move_code()
        elif "code" in plant:
            culprit = project.edit("plant.c", "ON 0", "ON 1")
        else:
            culprit = project.edit(plant["file"], plant["old"], plant["new"])
    findings = project.run()[0]["findings"]
    if len(findings) != 1:
        return [], f"{rise}{len(findings)} findings"
    finding = findings[0]
    function = (finding["functions"] or [{}])[0].get("name")
    nature = (finding["profile"] or {}).get("nature")
    seen = {"pass": finding["pass"], "function": function, "nature": nature}
    right = [key for key in seen if seen[key] == plant[key] and finding["commit"] == culprit]
    moved = {
        row["metric"]: row["change"] for row in [finding, *finding["series"]] if not row["pass"]
    }
    totals = ", ".join(f"{metric} {change:+.1%}" for metric, change in moved.items())
    return right, f"{rise}{finding['metric']} {seen}; {totals}"


def try_neutral(project, nights):
    outcomes = collections.Counter()
    project.run()
    for night in range(nights):
        project.move_code()
        answer, progress = project.run()
        outcomes["findings"] += len(answer["findings"])
        outcomes["notes"] += len(answer["notes"])
        rounds = re.findall(r"(\d+) repeats of (\d+) case", progress)
        outcomes["nights with repeats"] += bool(rounds)
        outcomes["repeats, at most"] += sum(
            2 * (int(runs) - int(earlier)) * int(cases)
            for (runs, cases), (earlier, _) in zip(rounds, [(0, 0), *rounds], strict=False)
        )
        print(night + 1, dict(outcomes), flush=True)


def compare_with_dhat(project):
    call(project.repository, "sh", "-c", MAKE)
    words = ["valgrind", "--tool=dhat", "--dhat-out-file=dhat.json", "compiler/obj/qbe"]
    call(project.folder, *words, "model0.ssa", "-o", "out.s")
    theirs = sum(at["tb"] for at in json.loads((project.folder / "dhat.json").read_text())["pps"])
    document = json.loads(call(project.folder, PROGRAM, "measure", "--build=compiler", "--json"))
    ours = document["cases"][0]["total"]["allocated_memory"][0]
    print(f"allocated: {ours} bytes, by DHAT {theirs} ({ours / theirs - 1:+.3%})")


def try_plants(root, arguments):
    plants = PLANTS[arguments.what]
    outcomes = collections.Counter()
    for number in arguments.numbers or range(1, len(plants) + 1):
        plant, project = plants[number - 1], Project(root / str(number), arguments)
        project.dice.seed(f"{arguments.seed} {number}")
        right, seen = try_plant(project, arguments.what, plant)
        outcomes.update(right)
        print(f"{number:2} {plant['kind']}: {len(right)} of 3; {seen}", flush=True)
    print("Right, and at the right commit:", dict(outcomes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("qbe", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("what", choices=["memory", "time", "neutral", "dhat"])
    parser.add_argument("numbers", nargs="*", type=int, help="these plants, or so many nights")
    parser.add_argument("--models", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    spin = ["nice", "-n", "19", sys.executable, "-c", "while True: pass"]
    with tempfile.TemporaryDirectory() as root, subprocess.Popen(spin) as busy:
        try:
            if arguments.what in PLANTS:
                try_plants(Path(root), arguments)
            elif arguments.what == "neutral":
                try_neutral(Project(Path(root) / "p", arguments), (arguments.numbers or [200])[0])
            else:
                compare_with_dhat(Project(Path(root) / "p", arguments))
        finally:
            busy.kill()


if __name__ == "__main__":
    main()

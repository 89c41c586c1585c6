"""Everything that is done with a real finding, on corpora of three sizes."""

import json
import tempfile
from pathlib import Path

from figures import Figure, cpu_seconds, duration
from stores import Server
from support.daemon import Daemon
from support.project import Project

SIZES = [2, 20, 200]  # models, and tens of files in a build
PASSES = [f"pass{number}" for number in range(64)]
# In this order, and once, since the first time does the whole work.
COMMANDS = [
    "doctor --build compiler",
    "run HEAD~1",
    "run",
    "regressions",
    "regressions --json",
    "show HEAD",
    "report HEAD~1 HEAD --format html",
    "compare HEAD~1 HEAD --no-merge",
    "profile --finding 1",
    "profile --finding 1 --metric cpu_time",
    "profile --finding 1 --metric allocated_memory",
    "profile HEAD",
    "reduce 1 -o small.ir",
    "repro 1",
    "adopt 1",
    "freeze build/compile_commands.json frozen",
]
PAGES = ["/", "/findings/1", "/reduced?finding=1", "/costs", "/api/v1/findings/1"]


def write_build(folder, count):
    folder.mkdir()
    entries = []
    for number in range(count):
        (folder / f"{number}.h").write_text("#include <stdio.h>\n")
        (folder / f"{number}.c").write_text(f'#include "{number}.h"\nint n = {number};\n')
        command = f"gcc -O2 -c {number}.c"
        entries.append({"directory": str(folder), "file": f"{number}.c", "command": command})
    (folder / "compile_commands.json").write_text(json.dumps(entries))


def time_all(models):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project = Project(folder, PASSES, burn=100)
        for number in range(1, models):
            (folder / f"models/{number}.ir").write_text(f"{1000 + number}\n")
        project.config["build"]["incremental"] = True
        project.configure()
        project.change("pass7", 2000)
        project.make()
        write_build(folder / "build", 10 * models)
        times = {}
        for command in COMMANDS:
            status = int(command == "run" or command.startswith("compare"))
            times[command] = cpu_seconds(project.call, *command.split(), status=status)
        with Daemon(project) as daemon:
            server = Server(daemon.process.pid, daemon.port)
            return times | {f"GET {page}": server.cpu_seconds(page) for page in PAGES}


def finding(_):
    """CPU time of what follows a slowdown in all of 20 models; of 200; of 2."""
    small, usual, large = map(time_all, SIZES)
    for work, taken in usual.items():
        beside = f"ten times the models: {duration(large[work])}; small: {duration(small[work])}"
        yield Figure(f"`{work}`", duration(taken), beside)


ROWS = {"finding": finding}

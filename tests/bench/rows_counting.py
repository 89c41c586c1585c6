"""The rows of speed.py on counting, with the stb libraries through opt."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from figures import children_cpu_seconds, cpu_seconds, faster, within
from support import BUILD, PROGRAM
from support.project import Project

SMALL = ["ds", "dxt", "hexwave", "perlin", "rect_pack", "sprintf"]
LIBRARIES = sorted([*SMALL, "image", "image_write", "truetype", "vorbis"])
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=no"]
LLVM = {"name": "O2", "compiler": "llvm", "tool": "opt-19", "models": "*.bc"}


def timed(folder, *command, **options):
    """What the command printed, and the CPU seconds of it and its children."""
    before = children_cpu_seconds()
    done = subprocess.run(
        command, cwd=folder, check=True, capture_output=True, text=True, **options
    )
    return done, children_cpu_seconds() - before


def stb_source(*libraries):
    return "#include <string.h>\n" + "".join(
        f"#define STB_{one.upper()}_IMPLEMENTATION\n#include <stb/stb_{one}.h>\n"
        for one in libraries
    )


def write_model(folder, name, *libraries):
    source = stb_source(*libraries or [name])
    clang = "clang-19 -w -O2 -Xclang -disable-llvm-passes -emit-llvm -c -xc - -o"
    timed(folder, *clang.split(), f"{name}.bc", input=source)


def opt(name, level="O2"):
    return ["opt-19", f"-passes=default<{level}>", f"{name}.bc", "-o", "out"]


def nightly(_):
    """A clean run of 20 LLVM cases, beside cachegrind on each, in CPU time."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        levels = ["O1", "O2"]
        for name in LIBRARIES:
            write_model(folder, name)
        common = LLVM | {"args": ["-load={build}/lib/libpasses.so"], "counters": "exact"}
        pipelines = [common | {"name": one, "passes": [f"default<{one}>"]} for one in levels]
        build = "mkdir -p lib; cc -shared -fPIC passes.c -o lib/libpasses.so"
        project.configure(build={"command": build, "artifacts": ["lib"]}, pipelines=pipelines)
        for night in "first", "second, which is longer":
            (project.repository / "passes.c").write_text(f'const char *night = "{night}";')
            project.commit(night)
            ours = cpu_seconds(project.call, "run")
        theirs = sum(
            timed(folder, *CACHEGRIND, *opt(name, level))[1]
            for name in LIBRARIES
            for level in levels
        )
    yield faster("A clean nightly run of 20 LLVM cases", ours, "cachegrind", theirs, 3)


def probe(_):
    """What the PAPI probe adds to a compile, beside what -time-passes adds."""
    with tempfile.TemporaryDirectory() as folder:
        write_model(folder, "image")
        plugin = Path(folder, "plugin.so")
        timed(folder, BUILD / "libexec/llvm/build.sh", "/usr/lib/llvm-19/bin/opt", plugin)
        tally = Path(folder, "tally")
        tally.write_bytes(bytes(8 << 20))
        checks = json.loads(timed(folder, PROGRAM, "doctor", "--json")[0].stdout)["checks"]
        has_pmu = checks[0]["ok"]
        stand_in = "" if has_pmu else BUILD / "tests/libpmu-stand-in.so"
        probing = os.environ | {
            "LD_PRELOAD": f"{BUILD}/libexec/passwatch-papi.so:{stand_in}",
            "PASSWATCH_TALLY": str(tally),
            "PASSWATCH_EVENTS": "PAPI_TOT_INS",
        }
        added = {"probe": [], "report": []}
        for _ in range(40):
            plain = timed(folder, *opt("image"))[1]
            probed = timed(folder, *opt("image"), f"-load-pass-plugin={plugin}", env=probing)[1]
            added["probe"].append(probed - plain)
            added["report"].append(timed(folder, *opt("image"), "-time-passes")[1] - plain)
        written = tally.read_bytes()
        assert written[:4] == bytes(4), "the probe could not read its counter"
        assert b"GVNPass" in written
    ours, theirs = map(statistics.median, added.values())
    event = "instructions" if has_pmu else "the software task clock"
    yield faster(f"What the PAPI probe adds, reading {event}", ours, "-time-passes", theirs, 2)


def overhead(_):
    """passwatch's own CPU time for each case, on a compiler that does nothing."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        count = 1000
        for number in range(count):
            Path(folder, f"models/{number}.txt").write_text(str(number))
        pipeline = {"name": "idle", "command": ["true", "{build}", "{model}"], "counters": "time"}
        pipeline["models"] = "models/*.txt"
        project.configure(build={"artifacts": ["passes"]}, pipelines=[pipeline])
        yield within(
            "Own cost for each case: `measure`",
            cpu_seconds(project.call, "measure", "--build=.") / count,
            0.01,
        )
        project.call("run")
        project.change("cse", 1)
        yield within(
            "The same: `run`, storing and judging", cpu_seconds(project.call, "run") / count, 0.01
        )


ROWS = {row.__name__: row for row in (nightly, probe, overhead)}

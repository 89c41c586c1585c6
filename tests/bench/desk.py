#!/usr/bin/env python3
"""How long `compare main` takes at the desk, in native compiles.

The compiler is opt-19 at O2 on stb_image. The working tree raises its inlining threshold.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.project import Project

BITCODE = """clang-19 -O2 -Xclang -disable-llvm-passes -emit-llvm -c -xc
    /usr/include/stb/stb_image.h -DSTB_IMAGE_IMPLEMENTATION -o models/image.bc"""


def native_seconds(project, threshold):
    words = ["opt-19", "-O2", f"-inline-threshold={threshold}", "models/image.bc", "-o", "out.bc"]
    times = []
    for _ in range(3):
        began = time.monotonic()
        subprocess.run(words, cwd=project.folder, check=True)
        times.append(time.monotonic() - began)
    return statistics.median(times)


def compare(project, threshold):
    """The exit status, the seconds from the first measurement to the profile, and the profile's."""
    (project.repository / "options").write_text(f"-inline-threshold={threshold}")
    moments = {"start": time.monotonic()}
    with project.start("compare", "main", stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as run:
        for line in run.stderr:
            moments.setdefault(line.split()[0], time.monotonic())
    end = time.monotonic()
    judged = moments.get("Profiling", end)
    return run.returncode, judged - moments.get("Measuring", moments["start"]), end - judged


def main():
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        subprocess.run(BITCODE.split(), cwd=folder, check=True)
        (project.repository / "options").write_text("-inline-threshold=225")
        project.commit("Choose the options")
        pipeline = {
            "name": "O2",
            "compiler": "llvm",
            "tool": "opt-19",
            "args": ["@{build}/options"],
        }
        pipeline |= {"passes": ["default<O2>"], "models": ["models/*.bc"], "counters": "exact"}
        project.configure(build={"command": "true", "artifacts": ["options"]}, pipelines=[pipeline])
        for what, threshold in [
            ("a slowdown, with nothing measured yet", 400),
            ("the same tree again", 400),
            ("a tree without changes", 225),
            ("a change that costs nothing", 226),
            ("a second slowdown", 500),
            ("a third slowdown", 600),
        ]:
            status, judging, profiling = compare(project, threshold)
            native = (native_seconds(project, 225) + native_seconds(project, threshold)) / 2
            print(
                f"{what}: exit {status} after {judging:.2f} s, or {judging / native:.1f} native "
                f"compiles; the profile takes {profiling / native:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()

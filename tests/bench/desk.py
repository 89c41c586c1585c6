#!/usr/bin/env python3
"""How long `compare main` takes at the desk, after the build and before the profile.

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
    for _ in range(5):
        began = time.monotonic()
        subprocess.run(words, cwd=project.folder, check=True)
        times.append(time.monotonic() - began)
    return statistics.median(times)


def compare(project, threshold):
    """The seconds from the first measurement, or else the start, to the profile or the end."""
    (project.repository / "options").write_text(f"-inline-threshold={threshold}")
    moments = {"start": time.monotonic()}
    with project.start("compare", "main", stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as run:
        for line in run.stderr:
            moments.setdefault(line.split()[0], time.monotonic())
    end = moments.get("Profiling", time.monotonic())
    return end - moments.get("Measuring", moments["start"]), run.returncode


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
        project.call("run")
        for what, threshold in [
            ("a tree without changes", 225),
            ("a change that costs nothing", 226),
            ("a first slowdown", 500),
            ("the same tree again", 500),
            ("another slowdown", 600),
        ]:
            seconds, status = compare(project, threshold)
            compiles = seconds / native_seconds(project, threshold)
            print(f"{what}: exit {status}, {seconds:.2f} s, {compiles:.1f} native compiles")


if __name__ == "__main__":
    main()

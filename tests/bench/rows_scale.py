"""The rows of speed.py on many models and on large repositories."""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from figures import Figure, children_cpu_seconds, cpu_seconds, duration, faster, within
from rows_counting import CACHEGRIND, timed, write_model
from support import PROGRAM
from support.project import Project

CORES = len(os.sched_getaffinity(0))
TOOLS = {"clang": "clang-19", "gcc": "gcc"}


def times_native(work, ours, native, limit):
    beside = f"native: {duration(native)}"
    return Figure(work, f"{ours / native:.2f}x", beside, f"{limit}x", ours <= limit * native)


def night(project, name):
    """The CPU seconds, wall seconds and largest process's bytes of a run on new artifacts."""
    (project.repository / "version").write_text(name)
    project.commit(name)
    start = time.monotonic()
    run = project.start("run", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(run.pid, 0)
    run.returncode = os.waitstatus_to_exitcode(status)
    assert run.returncode == 0, project.call("regressions").stdout
    return usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss * 1024


def freeze_sample(databases, folder, count):
    """Freezes that many C files: all of the smaller projects, and the rest from the largest."""
    projects = [
        [entry for entry in json.loads(path.read_text()) if entry["file"].endswith(".c")]
        for path in databases
    ]
    for number, entries in enumerate(sorted(projects, key=len)):
        sample = random.Random(0).sample(entries, min(len(entries), count))
        count -= len(sample)
        if not sample:
            return
        (folder / "sample.json").write_text(json.dumps(sample))
        frozen = folder / f"corpus/{number}"
        tools = [f"--tool={tool}" for tool in TOOLS.values()]
        timed(folder, PROGRAM, "freeze", "sample.json", frozen, *tools)
        for entry in json.loads((frozen / "compile_commands.json").read_text()):
            yield frozen / entry["directory"], entry["arguments"][1:]


def corpus(kept):
    """A clean night on 200 files of the projects in FOLDER/projects, through clang and GCC."""
    databases = list(kept.glob("projects/*/compile_commands.json"))
    assert len(databases) > 1, f"configure two C projects with CMake in {kept}/projects"
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        entries = list(freeze_sample(databases, Path(folder), 200))
        pipelines = [
            {"name": name, "compiler": name, "tool": tool, "args": ["-DWATCHED_BUILD={build}"]}
            for name, tool in TOOLS.items()
        ]
        project.configure(build={"artifacts": ["version"]}, pipelines=pipelines, corpus="corpus")
        night(project, "first")
        ours, wall, _ = night(project, "second")
        compiles = [
            (at, tool, *flags, "-o/dev/null") for at, flags in entries for tool in TOOLS.values()
        ]
        before = children_cpu_seconds()
        with ThreadPoolExecutor(CORES) as cores:
            list(cores.map(lambda words: timed(*words), compiles))
        native = children_cpu_seconds() - before
        few = compiles[::41]
        grinding = [*CACHEGRIND, "--trace-children=yes", "--cachegrind-out-file=/dev/null"]
        ground = sum(timed(at, *grinding, *words)[1] for at, *words in few)
        theirs = ground / sum(timed(*words)[1] for words in few) * native
    work = f"A clean night on {len(entries)} files of {len(databases)} projects, in two compilers"
    yield times_native(work, ours, native, 2.5)
    yield faster("The same", ours, f"cachegrind, from {len(few)} compiles", theirs, 2)
    busy = ours / wall / CORES
    yield Figure(f"Of {CORES} cores, it keeps busy", f"{busy:.0%}", "", "90%", busy >= 0.9)


def tenfold(_):
    """A clean night on 200 and on 2,000 models of the toy compiler, with 64 passes."""
    costs = []
    for count in 200, 2000:
        with tempfile.TemporaryDirectory() as folder:
            project = Project(folder, [f"pass{number}" for number in range(64)], burn=100)
            for number in range(1, count):
                Path(folder, f"models/{number}.ir").write_text(f"{1000 + number % 200}\n")
            project.config["build"]["artifacts"].append("version")
            project.configure()
            night(project, "first")
            seconds, _, memory = night(project, "second")
            costs.append((seconds / count, memory / count))
    (time_before, memory_before), (time_after, memory_after) = costs
    beside = f"at 200: {duration(time_before)}"
    work = "for each of 2,000 models"
    yield Figure(f"Time {work}", duration(time_after), beside, "no more", time_after <= time_before)
    beside = f"at 200: {memory_before / 1024:.0f} KiB"
    ours = f"{memory_after / 1024:.0f} KiB"
    yield Figure(f"Memory {work}", ours, beside, "no more", memory_after <= memory_before)


def compare_options(folder, pipeline, natively, *choices):
    """`compare` of two files of options: its finding, its CPU seconds and a native compile's."""
    project = Project(folder)
    write_model(folder, "image")
    timed(folder, "opt-19", "-O2", "image.bc", "-o", "optimised.bc")
    pipeline = pipeline | {"name": "O2", "args": ["@{build}/options"]}
    project.configure(build={"artifacts": ["options"]}, pipelines=[pipeline])
    project.call("measure", "--build=.", status=None)  # builds the plugin
    native = []
    for options in choices:
        (project.repository / "options").write_text(options)
        project.commit("Choose the options")
        words = [pipeline["tool"], *natively, "@compiler/options", pipeline["models"], "-o", "out"]
        native.append(statistics.median(timed(folder, *words)[1] for _ in range(3)))
    before = children_cpu_seconds()
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    assert finding["functions"]
    return finding, children_cpu_seconds() - before, statistics.mean(native)


def verdict(_):
    """`compare` of one case that got slower, with its profile."""
    llc = {"compiler": "llc", "tool": "llc-19", "models": "optimised.bc"}
    opt = {"compiler": "llvm", "tool": "opt-19", "models": "image.bc", "passes": ["default<O2>"]}
    for where, *sides in (
        ("one pass", llc, ["-O2", "-filetype=obj"], "", "-verify-misched"),
        ("most passes, with another output", opt, ["-O2"], "", "-inline-threshold=300"),
    ):
        with tempfile.TemporaryDirectory() as folder:
            finding, ours, native = compare_options(folder, *sides)
        work = f"`compare` with a slowdown of {finding['share']:.0%} in {where}"
        yield times_native(work, ours, native, 20)


def write_history(stream, commits, files):
    def change(number, text):
        path = f"d{number % 30}/d{number // 30 % 20}/d{number // 600 % 20}/f{number}.c"
        stream.write(f"M 644 inline {path}\ndata {len(text)}\n{text}\n")

    for commit in range(commits):
        stream.write(
            f"commit refs/heads/main\ncommitter A <a@example.org> {10**9 + commit} +0000\n"
        )
        stream.write("data 6\nChange\n")
        for number in [commit * 7919 % files] if commit else range(files):
            change(number, f"int value{number} = {commit};\n" * (1 if commit else 100))


def repository(kept):
    """A clean night's own cost in a repository of 550,000 commits and 150,000 files."""
    large = kept / "large.git"
    if not (large / "refs/heads/main").exists():
        timed(kept, "git", "init", "--bare", "--initial-branch=main", large)
        importing = ["git", "-c", "core.compression=1", "fast-import", "--quiet"]
        with subprocess.Popen(importing, cwd=large, stdin=subprocess.PIPE, text=True) as git:
            write_history(git.stdin, 550_000, 150_000)
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        project.git("clone", "--quiet", "--bare", large, "../large.git")
        clone = project.folder / "large.git"
        pipeline = {"name": "idle", "command": "cat {build}/version {model}", "models": "models"}
        build = {"command": "git rev-parse HEAD > version", "artifacts": ["version"]}
        project.configure(repository="large.git", build=build, pipelines=[pipeline])
        nights = []
        for back in 600, 400, 200, 0:
            tip = project.git("rev-parse", f"main~{back}", folder=large)
            project.git("update-ref", "refs/heads/main", tip, folder=clone)
            nights.append(cpu_seconds(project.call, "run"))
    yield Figure("The first night in a repository of 550,000 commits", duration(nights[0]))
    yield within("A later one, 200 commits on", statistics.median(nights[1:]), 5)


ROWS = {row.__name__: row for row in (corpus, tenfold, verdict, repository)}

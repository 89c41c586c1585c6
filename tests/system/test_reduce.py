"""`reduce` shrinks a finding's model, and never to that of another finding.

The reducers are the real ones. The compiler is tests/support/toy/wordy.c, except for LLVM and MLIR.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import urllib.request
from pathlib import Path

import numpy
import onnx
import pytest
from support import wait_for
from support.daemon import Daemon
from support.models import write_llvm
from support.onnx_models import node, save, value
from support.project import Project


def lines(count, *others):
    return "".join(f"{line}\n" for line in [*(f"add {i}" for i in range(count)), *others])


def watch(folder, model, text=None, traps=0, spared=0):
    """A project whose last commit brings the faults."""
    project = Project(folder, passes=())
    for new in (0, 1):
        (project.repository / "flags").write_text(
            f"-DNEW={new} -DTRAPS={traps} -DSPARED={spared}\n"
        )
        project.commit("Pair words")
    (folder / "models/a.ir").unlink()
    if text:
        (folder / "models" / model).write_text(text)
    project.pipeline |= {"command": "{build}/wordy {model} {output}", "models": ["models"]}
    del project.pipeline["passes"]
    project.configure(
        build={"command": "cc -O1 -g @flags wordy.c -o wordy", "artifacts": ["wordy"]}
    )
    return project


def find(project):
    return project.findings("compare", "HEAD~1", "HEAD", status=1)[0]


def stop_once(project, name, is_small):
    """Reduces the first finding until the model is small enough, and gives what is said of it."""
    words = ["reduce", "HEAD~1", "HEAD", "-o", name, "--json"]
    path = project.folder / name
    with project.start(*words, stdout=subprocess.PIPE) as process:
        try:
            wait_for(lambda: (path.exists() and is_small(path)) or process.poll() is not None, 300)
        finally:
            process.send_signal(signal.SIGINT)
        answer = process.communicate()[0]
    assert process.returncode == 0
    assert is_small(path), answer
    assert json.loads(answer)["size"] == path.stat().st_size
    return json.loads(answer)


@pytest.fixture(scope="module")
def other_programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    for program in Path("/usr/bin").iterdir():
        if program.name != "cvise":
            (folder / program.name).symlink_to(program)
    return folder


@pytest.fixture
def no_cvise(other_programs, monkeypatch):
    """It takes many seconds to find that it can do no more."""
    monkeypatch.setenv("PATH", str(other_programs))


@pytest.mark.usefixtures("no_cvise")
def test_from_a_finding_to_a_bug_report_and_the_corpus(tmp_path):
    text = "".join(f"mul {i:03}\n" for i in range(48)) + lines(1000)
    project = watch(tmp_path, "a.ir", text)
    finding = find(project)
    number = finding["id"]
    assert "passwatch reduce" in project.call("adopt", number, status=2).stderr
    assert "own model" in project.call("reduce", number, "-o", "models/a.ir", status=2).stderr
    assert "duration" in project.call("reduce", number, "--time-limit=soon", status=2).stderr

    done = project.call("reduce", number, "-o", "small.ir")
    small = (tmp_path / "small.ir").read_text()
    assert len(small) < len(text) / 20
    assert "linear before, quadratic after" in done.stdout
    assert "cvise is not installed; Debian has it in cvise" in done.stderr
    assert not list(Path(os.environ["TMPDIR"]).glob("passwatch-??????"))

    project.call("repro", number, "whole", "--whole")
    assert (tmp_path / "whole/model.ir").read_text() == text
    project.call("repro", number, "out")
    assert (tmp_path / "out/model.ir").read_text() == small
    report = (tmp_path / "out/report.md").read_text()
    for part in (finding["commit"][:10], "Pair words", "pair_up", "wordy.c:", "quadratic after"):
        assert part in report
    assert "passwatch" not in report
    assert f"checkout:\n\n ```\n {project.config['build']['command']}\n" in report
    page = subprocess.check_output(["cmark-gfm"], input=report, text=True)
    assert f"<code>{small}</code>" in page
    subprocess.run([tmp_path / "out/repro.sh"], check=True, capture_output=True)
    (command,) = re.findall(r"valgrind .*", report)
    before, after = (
        int(re.search(r"refs: +([\d,]+)", said)[1].replace(",", ""))
        for side in ("before", "after")
        for said in [subprocess.getoutput(f"cd {tmp_path}/out; BUILD={side}; {command}")]
    )
    assert after / before - 1 > 0.3 * finding["share"]

    added = project.json("adopt", number)["model"]
    (tmp_path / "models/a.ir").unlink()
    shutil.rmtree(project.state)
    again = find(project)
    assert (again["model"], again["pass"]) == (added, "pair")
    assert again["functions"][0]["name"] == "pair_up"
    assert again["share"] > 0.45 * finding["share"]


@pytest.mark.usefixtures("no_cvise")
def test_a_slowdown_slides_neither_to_start_up_nor_to_an_error_path(tmp_path):
    text = lines(400, "header", "begin", *(f"mul {i}" for i in range(20)), "end")
    project = watch(tmp_path, "a.ir", text, traps=1)
    assert project.json("reduce", find(project)["id"], "-o", "small.ir")["end"] == "finished"
    words = (tmp_path / "small.ir").read_text().split()
    assert {"header", "begin", "end"} <= set(words)
    assert "add" not in words
    assert 4 < words.count("mul") < 20


@pytest.mark.usefixtures("no_cvise")
def test_a_slowdown_does_not_drown_in_a_saving_at_start_up(tmp_path):
    text = "".join(f"mul {i}\n" for i in range(40)) + lines(4000)
    project = watch(tmp_path, "a.ir", text, spared=400000)
    project.call("reduce", find(project)["id"], "-o", "small.ir")
    assert (tmp_path / "small.ir").stat().st_size < len(text) / 100
    (tmp_path / "small.ir").replace(tmp_path / "models/a.ir")
    shutil.rmtree(project.state)
    again = find(project)
    assert (again["kind"], again["pass"]) == ("slowdown", "pair")


@pytest.mark.usefixtures("no_cvise")
@pytest.mark.parametrize(
    ("word", "kind", "metric"),
    [("boom", "crash", None), ("mute", "failed_check", None), ("huge", "slowdown", "peak_memory")],
)
def test_failures_and_memory_keep_their_cause(tmp_path, word, kind, metric):
    project = watch(tmp_path, "a.ir", lines(60, "header", word), traps=int(kind == "crash"))
    project.pipeline["thresholds"] = {"instructions": "off", "cpu_time": "off", "wall_time": "off"}
    project.configure()
    finding = find(project)
    assert (finding["kind"], finding["metric"]) == (kind, metric)
    reduction = project.json("reduce", finding["id"], "-o", "small.ir")
    assert (tmp_path / "small.ir").read_text() == "header\n" * (kind == "crash") + f"{word}\n"
    assert reduction["metric"] == metric


@pytest.mark.usefixtures("no_cvise")
def test_two_folders_need_no_repository(tmp_path):
    project = watch(tmp_path, "a.ir", lines(30, "boom"))
    for new, name in enumerate(("old", "new")):
        (tmp_path / name).mkdir()
        words = ["cc", f"-DNEW={new}", "-DTRAPS=0", "wordy.c", "-o", tmp_path / name / "wordy"]
        subprocess.run(words, cwd=project.repository, check=True)
    shutil.rmtree(project.repository)
    project.call("reduce", "./old", "./new", "-o", "small.ir")
    assert (tmp_path / "small.ir").read_text() == "boom\n"
    assert "no regression" in project.call("reduce", "./old", "./old", "-o", "x", status=2).stderr


@pytest.mark.usefixtures("no_cvise")
def test_both_sides_of_a_pull_request_are_built_under_its_guard(tmp_path):
    project = watch(tmp_path / "project", "a.ir", lines(30, "boom"))
    project.git("checkout", "-qb", "pull")
    project.git("branch", "-f", "main", "HEAD~1")
    number = find(project)["id"]
    # A hidden setting makes guarded builds differ from all that are kept.
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.bazelrc").write_text("build --remote_header=token=made-up\n")
    project.environment["HOME"] = str(tmp_path / "home")
    done = project.call("reduce", number, "-o", "small.ir")
    assert (project.folder / "small.ir").read_text() == "boom\n"
    assert done.stderr.count("Building") == 2


def test_the_idle_daemon_reduces_and_steps_aside(tmp_path):
    project = watch(tmp_path, "a.ir", lines(30, "boom and more"))
    project.call("run", "HEAD~1")
    project.call("run", status=1)
    project.configure(reduce_budget="1h")
    with Daemon(project) as daemon:
        wait_for(lambda: "Download" in daemon.request("GET", "/findings/1")[1])
        project.call("run", status=1)

        def download():
            with urllib.request.urlopen(f"{daemon.url}/reduced?finding=1") as reply:
                return reply.read()

        wait_for(lambda: download().split() == [b"boom"], 300)
        assert daemon.request("GET", "/reduced?finding=2")[0] == 404
    assert project.sql("SELECT count(*) FROM jobs WHERE kind = 'reduce'") == [(1,)]


def test_c_vise_takes_c_apart_and_a_stop_keeps_the_best(tmp_path):
    source = "typedef int word;\nword plain(word a) { return a + 1; }\n"
    source += "word boom(word unused) { return 7; }\n"
    project = watch(tmp_path, "a.c", source)
    reduction = stop_once(project, "small.c", lambda path: "unused" not in path.read_text())
    assert reduction["end"] == "stopped"
    assert "boom" in (tmp_path / "small.c").read_text()


def with_flags(folder, model, before, after, **pipeline):
    project = Project(folder, passes=())
    for flags in (before, after):
        (project.repository / "flags").write_text(f"{flags}\n")
        project.commit("Set flags")
    pipeline |= {"name": "real", "args": ["@{build}/flags"], "models": [model]}
    project.configure(build={"artifacts": ["flags"]}, pipelines=[pipeline])
    return project


@pytest.mark.usefixtures("no_cvise")
def test_an_entry_of_a_database_loses_its_headers_and_keeps_its_flags(tmp_path):
    source = tmp_path / "project"
    (source / "include").mkdir(parents=True)
    plain = "".join(f"int plain{i}(int a) {{ return a + {i}; }}\n" for i in range(4))
    loop = "void fill(int *p) { for (int i = 0; i < LENGTH; i++) p[i] = p[i / 2] * 3; }\n"
    (source / "include/all.h").write_text(plain + loop)
    (source / "a.c").write_text('#include "all.h"\n')
    entry = {"directory": str(source), "file": "a.c"}
    entry["command"] = "cc -O2 -Iinclude -DLENGTH=500 -c a.c"
    (source / "compile_commands.json").write_text(json.dumps([entry]))
    flags = [f"-mllvm -unroll-count={count}" for count in (1, 100)]
    project = with_flags(tmp_path, "project", *flags, compiler="clang", tool="clang-19")
    config = project.config
    config["pipelines"][0]["models"] += ["models"]
    (tmp_path / "models/b.c").write_text("int one(void) { return 1; }\n")
    project.configure()
    number = find(project)["id"]

    project.call("reduce", number, "-o", "small.c")
    small = (tmp_path / "small.c").read_text()
    assert "fill" in small and "include" not in small and "plain" not in small
    project.call("repro", number, "out")
    assert not list((tmp_path / "out").rglob("all.h"))

    added = project.json("adopt", number)["model"]
    shutil.rmtree(source)
    shutil.rmtree(project.state)
    config["pipelines"][0]["models"] = ["models"]
    project.configure()
    assert find(project)["model"] == added


def test_llvm_extract_starts_from_the_function_and_llvm_reduce_goes_on(tmp_path):
    source = "".join(f"int plain{i}(int a) {{ return a + {i}; }}\n" for i in range(20))
    source += "void fill(int *p) { p[99] = 1; for (int i = 0; i < 64; i++) p[i] = p[i / 2] * 3; }"
    write_llvm(tmp_path / "a.ll", source)
    keys = {"compiler": "llvm", "tool": "opt-19", "passes": ["function(sroa,loop-unroll)"]}
    project = with_flags(tmp_path, "a.ll", "-unroll-count=1", "-unroll-count=64", **keys)
    stop_once(project, "small.ll", lambda path: not re.search("plain|llvm.ident", path.read_text()))
    (tmp_path / "small.ll").replace(tmp_path / "a.ll")
    shutil.rmtree(project.state)
    assert find(project)["unit"] == "fill"


def test_mlir_reduce_erases_what_no_cut_of_lines_can(tmp_path):
    body = "affine.for %i = 0 to 9 { %b = arith.addi %a, %a : i32 } " * 20
    plain = f'cf.assert %a, "{"x" * 3000}"'
    text = f"func.func @plain(%a: i1) {{ {plain} return }} "
    text += f"func.func @looping(%a: i32) {{ {body} return }}"
    (tmp_path / "a.mlir").write_text(text + "\n")
    keys = {"compiler": "mlir", "tool": "mlir-opt-19", "passes": ["symbol-privatize"]}
    project = with_flags(tmp_path, "a.mlir", "", "--affine-loop-unroll", **keys)
    stop_once(project, "small.mlir", lambda path: "plain" not in path.read_text())
    assert "affine.for" in (tmp_path / "small.mlir").read_text()


@pytest.mark.outside
def test_onnx_is_cut_at_shapes_that_a_run_in_the_compilers_python_tells(tmp_path, outside):
    project = watch(tmp_path, "a.onnx")
    (tmp_path / "drive.py").write_text("import os, sys\nos.execv(sys.argv[1], sys.argv[1:])\n")
    driver = f"{outside}/python/bin/python {tmp_path}/drive.py"
    project.pipeline["command"] = f"{driver} {project.pipeline['command']}"
    project.configure()
    nodes = [node("Add", [f"v{i}", f"w{i}"], [f"v{i + 1}"]) for i in range(12)]
    nodes[5].name = "boom"
    weights = {f"w{i}": numpy.float32(range(16)) for i in range(12)}
    save(tmp_path / "models/a.onnx", nodes, [value("v0")], [value("v12")], **weights)
    assert project.json("reduce", "HEAD~1", "HEAD", "-o", "small.onnx")["remark"] is None
    small = onnx.load(tmp_path / "small.onnx")
    onnx.checker.check_model(small, full_check=True)
    graph = small.graph
    parts = (graph.node, graph.input, graph.initializer, graph.output)
    assert [[each.name for each in part] for part in parts] == [["boom"], ["v5"], ["w5"], ["v6"]]


def test_circle_is_cut_to_the_operator_that_matters(tmp_path):
    project = watch(tmp_path, "a.circle")
    project.pipeline["models"] = ["a.circle"]
    project.configure()
    words = ["Add", "--format=circle", "--chain=12", "--runner=none"]
    whole = tmp_path / project.call("gen", *words).stdout.strip() / "model.circle"
    (tmp_path / "a.circle").write_bytes(whole.read_bytes().replace(b"ADD_7", b"boom7"))
    project.call("reduce", "HEAD~1", "HEAD", "-o", "small.circle")
    (tmp_path / "one.rule").write_text("RULE ONE $(op_count ADD) '=' 1\n")
    project.call("check", "one.rule", "small.circle")
    assert b"boom7" in (tmp_path / "small.circle").read_bytes()

"""The speed of the produced code."""

import subprocess
import sys

import pytest
from support import ROOT
from support.daemon import Daemon
from support.models import PROGRAM_SOURCE, documented, write_convolution, write_llvm
from support.onnx_models import node, save, value

RUNNER = '#!/bin/sh\necho >> runs.log\n! grep -q 666 "$1"\n'


def test_executable_is_linked_and_counted(passwatch, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/a.c").write_text(PROGRAM_SOURCE)
    config = documented("counters.md#the-produced-codes-speed")
    longer = config["pipelines"][0] | {"name": "longer", "run": ["{program}", "1001000"]}
    config["pipelines"].append(longer)
    passwatch.configure(**config)
    short, long = [c["total"] for c in passwatch.measure()]
    assert 10**6 < long["run_instructions"][0] - short["run_instructions"][0] < 10**7
    assert short["run_peak_memory"][0] < short["peak_memory"][0]


@pytest.mark.parametrize("tool", ["gcc", "clang-19", "llc-19"])
def test_presets_link_a_cpp_model(passwatch, tmp_path, tool):
    model = tmp_path / "a.cc"
    model.write_text("int main() { try { throw new int(0); } catch (int *it) { return *it; } }")
    if tool == "llc-19":
        subprocess.run(["clang-19", "-c", "-emit-llvm", model], cwd=tmp_path, check=True)
    compiler, models = {"gcc": ("gcc", "*.cc"), "llc-19": ("llc", "*.bc")}.get(
        tool, ("llvm", "*.cc")
    )
    pipeline = {"name": "p", "compiler": compiler, "tool": tool, "models": models}
    pipeline |= {"run": "{program}", "attribution": "none", "counters": "time"}
    passwatch.configure(pipeline)
    (case,) = passwatch.measure()
    assert "run_cpu_time" in case["total"]


def test_missing_runtime_is_no_fault_of_the_output(passwatch, tmp_path):
    write_convolution(tmp_path / "a.onnx")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    pipeline = {"name": "p", "command": "cp {model} {output}", "models": "a.onnx", "run": True}
    pipeline |= {"runner": "onnxruntime", "runner_tool": "bare/bin/python", "counters": "time"}
    passwatch.configure(pipeline)
    (case,) = passwatch.measure(status=3)
    assert "No module named 'onnxruntime'" in case["message"]


def test_same_output_runs_again_on_other_inputs_and_with_other_words(project):
    save(project.folder / "models/a.onnx", [node("Relu", ["x"], ["y"])], [value("x", ["N"])])
    project.pipeline |= {"command": "cp {model} {output}", "models": "models/a.onnx", "run": True}
    project.pipeline |= {"attribution": "none", "counters": "time", "equality": "off", "passes": []}
    log = project.let_write("runs.log")
    runs = []
    for at, (word, size) in enumerate([("a", 1), ("a", 1), ("a", 2), ("b", 2)]):
        runner = ["sh", "-c", "echo >> runs.log", word, "{model}", "{data}"]
        project.pipeline |= {"runner": runner, "dimensions": {"N": size}}
        project.configure()
        project.change("dce", description=str(at))
        log.write_text("")
        project.call("run")
        runs.append(bool(log.read_text()))
    assert runs == [True, False, True, True]


@pytest.mark.parametrize("kept", ["loop-mssa(loop-deletion),", ""])
def test_dropped_pass_is_named_though_compiling_got_cheaper(project, kept):
    """With the last loop pass, LLVM also drops the passes that prepare loops for it."""

    def commit(passes, subject):
        (project.repository / "pipeline").write_text(f"-passes={passes}")
        return project.commit(subject)

    write_llvm(project.folder / "models/a.bc", PROGRAM_SOURCE)
    pipeline = {
        "name": "mine",
        "compiler": "llvm",
        "tool": "opt-19",
        "command": "{tool} -load-pass-plugin={plugin} @{build}/pipeline {model} -o {output}",
        "link": "clang-19 -O0 {output} -o {program}",
        "run": "{program}",
        "models": "models/*.bc",
    }
    project.configure(build={"artifacts": ["pipeline"]}, pipelines=[pipeline])
    base = commit(f"function(sroa,instcombine,{kept}loop-mssa(licm),simplifycfg)", "Choose passes")
    project.call("run")
    culprit = commit(f"function(sroa,instcombine,{kept}simplifycfg)", "Simplify the pipeline")
    (finding,) = [one for one in project.findings("run", status=1) if one["kind"] == "slowdown"]
    assert (finding["commit"], finding["metric"]) == (culprit, "run_instructions")
    assert finding["pass"] == finding["cause"]["pass"] == "LICMPass"
    assert finding["cause"]["sure"]
    before, after = (project.json("show", one)[0]["cases"][0]["total"] for one in (base, culprit))
    assert max(after["instructions"]) < min(before["instructions"])

    project.call("repro", finding["id"], "repro")
    shown = subprocess.check_output(project.folder / "repro/repro.sh", text=True)
    assert abs(float(shown.split("(")[1].rstrip("%)\n")) / 100 - finding["change"]) < 0.1


def test_same_output_runs_again_only_on_a_new_runner_and_a_failure_is_a_finding(project):
    log = project.let_write("runs.log")

    def runs():
        return len(log.read_text())

    runner = project.folder / "runner.sh"
    runner.write_text(RUNNER)
    runner.chmod(0o755)
    project.pipeline["run"] = [str(runner), "{output}"]
    project.configure()
    project.call("run")
    first = runs()
    assert first > 0
    project.change("cse", 300)
    (slower,) = project.findings("run", status=1)
    assert (slower["metric"], runs()) == ("instructions", first)
    assert "run_instructions" in project.json("show", "HEAD")[0]["cases"][0]["total"]
    project.call("accept", slower["id"], "Worth it")

    runner.write_text(RUNNER + "\n")
    project.change("dce", description="another")
    project.call("run")
    assert runs() >= 2 * first

    culprit = project.change("fold", code="*p->nodes[0] = 666;")
    (failure,) = project.findings("run", status=1)
    assert (failure["kind"], failure["commit"]) == ("failed_check", culprit)
    assert "the produced program exited with status 1" in failure["message"]


def test_a_failing_program_is_bisected_though_equality_cannot_be_checked(project):
    project.pipeline |= {"run": ["sh", "-c", "! grep -q 666 $0", "{output}"], "counters": "time"}
    project.pipeline["runner"] = "sh -c 'echo no runtime >&2; false' {model}"
    project.configure()
    project.call("run")
    culprit = project.change("fold", code="*p->nodes[0] = 666;")
    (failure,) = project.findings("run", status=1)
    assert (failure["kind"], failure["commit"]) == ("failed_check", culprit)
    project.change("fold", code="")
    project.call("run")
    assert project.findings("regressions") == []


def test_same_output_runs_again_if_it_refers_to_the_build(project):
    """As a program does that is linked against the revision's own runtime library."""
    runtime = project.repository / "runtime.sh"
    pipeline = {"name": "p", "command": ["echo", ". {build}/runtime.sh {model}"]}
    pipeline |= {"models": "models/*.ir"}
    pipeline |= {"run": ["sh", "{output}"], "attribution": "none", "counters": "time"}
    project.configure(build={"artifacts": ["runtime.sh"]}, pipelines=[pipeline])
    runtime.write_text("true")
    project.commit("Add a runtime")
    project.call("run")
    runtime.write_text("false")
    culprit = project.commit("Break the runtime")
    (failure,) = project.findings("run", status=1)
    assert (failure["kind"], failure["commit"]) == ("failed_check", culprit)


def test_the_marked_run_includes_what_is_marked_inside_it(passwatch, tmp_path):
    source = """#include "passwatch_probe.h"
        static void burn(long rounds) { __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)); }
        int main(void) {
            burn(9000000);
            passwatch_pass_begin("run"), burn(500000);
            passwatch_pass_begin("layer"), burn(1000000);
            passwatch_pass_begin("kernel"), burn(2000000);
            passwatch_pass_end(), passwatch_pass_end(), passwatch_pass_end();
        }"""
    (tmp_path / "a.c").write_text(source)
    subprocess.run(["cc", f"-I{ROOT}/probes", "a.c", "-o", "a"], cwd=tmp_path, check=True)
    pipeline = {"name": "p", "command": "cp {model} {output}", "models": "a.c", "run": "./a"}
    passwatch.configure(pipeline)
    (case,) = passwatch.measure()
    assert case["total"]["run_instructions"][0] == pytest.approx(7e6, rel=0.01)


def test_the_produced_program_gets_no_hooks(passwatch, tmp_path):
    source = """static void burn(long n) { __asm__ volatile("1: dec %0; jnz 1b" : "+r"(n)); }
        void run(void) { burn(500000); }
        int main(void) { run(), burn(1000000); }"""
    (tmp_path / "a.c").write_text(source)
    subprocess.run(["cc", "a.c", "-o", "a"], cwd=tmp_path, check=True)
    pipeline = {"name": "p", "command": "./a {model}", "models": "a.c", "functions": ["run"]}
    passwatch.configure(pipeline | {"run": "./a"})
    (case,) = passwatch.measure()
    assert case["passes"]["run"]["instructions"][0] < 2e6 < case["total"]["run_instructions"][0]


def test_pass_that_makes_worse_code_is_named_and_its_revert_is_the_fix(project):
    loop = "NR == 2 { for (i = 0; i < 1000 + $1; i++) sum += i }"
    project.pipeline["run"] = ["awk", loop, "{output}"]
    project.configure()
    project.change("fold", code="*p->nodes[1] = 1;")
    project.call("run")
    project.change("cse", code="*p->nodes[0] = 900;")
    (finding,) = project.findings("run", status=1)
    assert (finding["pass"], finding["metric"]) == ("cse", "run_instructions")
    assert finding["names_only"]
    headline, *table = project.call("regressions").stdout.splitlines()
    assert headline.endswith("run_instructions in mine on models/a.ir, traced to cse")
    assert len([line for line in table if "%" in line and "models/a.ir" in line]) == 1
    with Daemon(project) as daemon:
        _, page = daemon.request("GET", f"/findings/{finding['id']}")
    assert 'Traced to <span class="name strong">cse</span>' in page
    assert 'class="under"' not in page, "the total's change is listed again as the pass's"
    project.git("revert", "--no-edit", "HEAD")
    project.call("run")
    assert project.findings("regressions") == []


@pytest.mark.outside
def test_runner_counts_only_the_execution(passwatch, tmp_path, outside):
    write_convolution(tmp_path / "a.onnx")
    common = {"tool": f"{outside}/python/bin/python", "models": "a.onnx", "run": True}
    common |= {"equality": "off", "counters": "time"}
    pipelines = [common | {"name": one, "compiler": one} for one in ("onnxruntime", "tvm")]
    passwatch.configure(*pipelines)
    for case in passwatch.measure():
        assert 0 < case["total"]["run_cpu_time"][0] < 0.03, "it includes loading the runtime"

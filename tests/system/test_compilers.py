"""Each preset on its real compiler, with the config that the manual shows."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy
import pytest
from support import circle_writer
from support.daemon import Daemon, give_secrets
from support.models import (
    SUM,
    documented,
    interpreter,
    write_constant_chains,
    write_convolution,
    write_llvm,
)
from support.onnx_models import node, save, value

ISEL = "X86 DAG->DAG Instruction Selection"
MLIR = """func.func @f(%a: i32) -> i32 {
  %0 = arith.muli %a, %a : i32
  %1 = arith.muli %a, %a : i32
  %2 = arith.addi %0, %1 : i32
  return %2 : i32
}"""
TEMPLATES = """template <int n>
struct Sum { static int of(int x) { return x * n + Sum<n - 1>::of(x); } };
template <> struct Sum<0> { static int of(int x) { return x; } };
int sum(int x) { return Sum<400>::of(x); }"""
CIRCLE2CIRCLE = """
#include <filesystem>
#include <string>
#include <vector>
static void work(int n) { for (volatile int i = 0; i < n; i = i + 1); }
namespace logo {
struct Pass { virtual ~Pass() = default; virtual bool run(int *graph) = 0; };
struct RemoveDeadNodeWithQueryPass : Pass { bool run(int *) final { work(900000); return 0; } };
}
namespace luci {
struct ModulePass { virtual bool run(char *module) = 0; };
struct Pass : logo::Pass, ModulePass {
    bool run(int *) override { throw 1; }
    bool run(char *) override { throw 1; }
};
struct CircleShapeInferencePass : Pass { bool run(char *) override { work(90000); return 0; } };
struct FuseActivationFunctionPass : logo::Pass { bool run(int *) final { work(9000); return 0; } };
}
int main(int argc, char **argv) {
    luci::ModulePass *volatile first = new luci::CircleShapeInferencePass;
    first->run(nullptr);
    std::vector<logo::Pass *> phase = {new logo::RemoveDeadNodeWithQueryPass};
    for (int i = 1; i < argc - 2; i++)
        if (argv[i] == std::string("--fuse_activation_function"))
            phase.push_back(new luci::FuseActivationFunctionPass);
    for (logo::Pass *pass : phase)
        pass->run(nullptr);
    std::filesystem::copy(argv[argc - 2], argv[argc - 1]);
}
"""
CUSTOM_PASS = """
import tvm

@tvm.transform.module_pass(opt_level=1, name="Tidy")
def Tidy(module, context):
    import slow_to_import
    sum(range({work}))
    return module

@tvm.transform.module_pass(opt_level=4, name="Eager")
def Eager(module, context):
    return module
"""


@pytest.fixture
def models(tmp_path):
    (tmp_path / "models").mkdir(exist_ok=True)
    return tmp_path / "models"


@pytest.fixture
def measure(passwatch, tmp_path):
    """Measures one pipeline of a compiler's section, with `keys` over it."""

    def run(compiler, position=0, status=0, **keys):
        config = documented(f"compilers.md#{compiler}")
        config["pipelines"] = [config["pipelines"][position] | keys]
        passwatch.configure(**config)
        (case,) = passwatch.measure(status=status)
        return case

    return run


def cost(case, name, metric="instructions"):
    return case["passes"][name][metric][0]


def share(case, name):
    return cost(case, name) / case["total"]["instructions"][0]


def test_opt_gives_passes_and_analyses(measure, models):
    write_llvm(models / "sum.bc")
    case = measure("llvm")
    assert len(case["passes"]) > 100
    assert {"GVNPass", "DominatorTreeAnalysis", "PassManager<Function>"} < case["passes"].keys()
    assert case["parents"]["GVNPass"] == "PassManager<Function>"


def test_clang_gives_its_front_end_optimiser_and_code_generation(measure, models):
    (models / "sum.cpp").write_text(TEMPLATES)
    case = measure("llvm", 1)
    for name in "Sema::InstantiateFunctionDefinition", "CodeGen::CodeGenFunction::GenerateCode":
        assert share(case, f"clang::{name}") > 0.01
    assert min(cost(case, "InstCombinePass"), cost(case, ISEL)) > 10**4
    assert case["parents"]["Function Pass Manager"] == "clang::EmitBackendOutput"
    assert share(case, "(outside passes)") < 0.25


def test_clang_names_the_pass_of_a_crash_that_it_recovers_from(measure, models):
    (models / "a.c").write_text("int a;\n#pragma clang __debug parser_crash\nint b;")
    assert measure("llvm", 1, status=1)["failed_pass"] == "clang::Parser::ParseTopLevelDecl"


def test_a_wrapper_script_leads_to_the_real_tool(measure, models, tmp_path):
    write_llvm(models / "sum.bc")
    wrapper = tmp_path / "optimise"
    wrapper.write_text('#!/bin/sh\ndirname "$0" >/dev/null\nopt-19 "$@"\nstatus=$?; exit $status')
    wrapper.chmod(0o755)
    assert "GVNPass" in measure("llvm", tool=str(wrapper), counters="time")["passes"]


@pytest.mark.parametrize(
    ("condition", "status", "text"),
    [
        ('strstr(words[1], "plugin")', 3, "only with the probe plugin"),
        ('!chdir(getenv("TMPDIR")) && !mkdir("../once", 0700)', 1, "died of signal 6"),
    ],
    ids=["with the plugin", "now and then"],
)
def test_only_a_steady_crash_is_blamed_on_the_plugin(measure, models, condition, status, text):
    (models / "a.ll").touch()
    source = f"""__attribute__((constructor)) void start(int count, char **words) {{
        if (count > 3 && strstr(words[count - 3], "a.ll") && {condition}) abort(); }}"""
    headers = [f"-include{name}.h" for name in ("stdlib", "string", "unistd", "sys/stat")]
    library = models.parent / "crash.so"
    command = ["cc", "-shared", *headers, "-xc", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    assert text in measure("llvm", env={"LD_PRELOAD": str(library)}, status=status)["message"]


def test_llc_counts_the_passes_that_its_own_report_names(measure, models):
    write_llvm(models / "sum.ll")
    case = measure("llvm", 2)
    command = ["llc-19", "-O2", "-time-passes", models / "sum.ll", "-o", os.devnull]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    table = report.split("Pass execution timing report")[1].split("  Total\n")[0]
    names = set(re.findall(r"%\)  ([^\d ].*?)(?: #\d+)?$", table, re.M))
    assert len(names) > 100 and names < case["passes"].keys()
    assert share(case, ISEL) > 0.01
    assert case["parents"]["Loop Strength Reduction"] == "Loop Pass Manager"


def test_llc_names_the_pass_in_which_it_fails(measure, models):
    text = "declare void @llvm.aarch64.hint(i32)\ndefine void @f() {{ {} ret void }}"
    (models / "hint.ll").write_text(text.format("call void @llvm.aarch64.hint(i32 0)"))
    assert measure("llvm", 2, status=1)["failed_pass"] == ISEL


def test_a_timing_report_gives_times_beside_an_exact_total(measure, models):
    write_llvm(models / "sum.ll")
    flags = ["-time-passes", "-info-output-file={report}"]
    case = measure("llvm", 2, attribution="reported", args=flags)
    assert case["total"]["instructions"][0] > 10**6
    assert cost(case, ISEL, "cpu_time") > 0
    assert not [name for name in case["passes"] if "#" in name or name in ("Total", "Parse IR")]


def test_gcc_gives_its_passes_and_refuses_flags_without_effect(measure, models):
    (models / "sum.c").write_text(SUM)
    case = measure("gcc")
    assert all(cost(case, name) > 1000 for name in ("tree-pre", "ipa-inline", "rtl-combine"))
    assert min(cost(case, "c_parse_file"), cost(case, "gimplify_function_tree")) > 1000
    assert "skips -ftree-pre" in measure("gcc", passes=["-ftree-pre"], status=1)["message"]
    case = measure("gcc", passes=["-O2", "-fzee"], status=1)
    assert "ignores -fzee" in case["message"] and case["failed_pass"] == "-fzee"


def test_gcc_charges_a_pass_with_its_own_work(measure, models):
    """What comes between passes grows with the statements; these two passes hardly do."""
    body = "x = x * 3 + (x >> y) / (y | 1);" * 50
    functions = [f"int f{i}(int x, int y) {{ {body} return x + {i}; }}" for i in range(6)]
    (models / "long.c").write_text("\n".join(functions))
    case = measure("gcc", passes=["-O1"], args=["--param=ggc-min-heapsize=64"])
    lowering = cost(case, "tree-lower")
    assert max(cost(case, "tree-build_cgraph_edges"), cost(case, "ipa-simdclone")) < lowering
    assert cost(case, "ipa-fnsummary") > lowering
    assert cost(case, "(garbage collection)") > lowering


@pytest.mark.parametrize(
    "passes",
    [
        ["builtin.module(inline,func.func(canonicalize,cse))"],
        ["inline", "func.func(canonicalize{max-iterations=2}", "cse)"],
        ["pass-pipeline=builtin.module(inline)", "pass-pipeline=builtin.module(func.func(cse))"],
        ["canonicalize=max-iterations=2 top-down=true", "inline", "func.func(cse)"],
        ["inline", "canonicalize=max-iterations=2", "cse"],
    ],
)
def test_mlir_takes_pipelines_as_people_write_them(measure, models, passes):
    (models / "f.mlir").write_text(MLIR)
    (models / "f.rule").write_text("RULE MERGED $(line_count muli) '=' 1")
    case = measure("mlir", passes=passes, counters="time")
    assert {"inline", "canonicalize", "cse", "(verifier)", "(reading)"} < case["passes"].keys()


def test_mlir_keeps_the_nesting_and_names_an_unknown_pass(measure, models):
    (models / "f.mlir").write_text(MLIR)
    case = measure("mlir")
    assert case["parents"]["cse"] == "mlir::detail::OpToOpPassAdaptor"
    assert 1000 < cost(case, "cse") < 10**6
    assert "cze" in measure("mlir", passes=["cse", "cze"], status=1)["message"]


@pytest.mark.outside
def test_iree_gives_its_passes_and_those_of_code_generation(measure, models, outside):
    (models / "f.mlir").write_text(MLIR.replace("i32", "tensor<4xi32>"))
    rows = measure("mlir", 1, tool=f"{outside}/iree/bin/iree-compile", counters="time")["passes"]
    assert len(rows) > 250 and {"iree-hal-conversion", "(verifier)", ISEL} < rows.keys()


def write_circle(path):
    tensors = [circle_writer.tensor(name, [2]) for name in "ab"]
    path.write_bytes(circle_writer.model((tensors, [])))


def test_circle2circle_gives_its_classes_in_a_stand_in(measure, models, tmp_path):
    write_circle(models / "a.circle")
    tool = tmp_path / "circle2circle"
    command = ["g++", "-O1", "-xc++", "-", "-o", tool]
    subprocess.run(command, input=CIRCLE2CIRCLE, text=True, check=True)
    case = measure("circle", tool=str(tool), equality="off")
    assert (
        cost(case, "logo::RemoveDeadNodeWithQueryPass")
        > 9 * cost(case, "luci::CircleShapeInferencePass")
        > 81 * cost(case, "luci::FuseActivationFunctionPass")
    )
    subprocess.run(["strip", tool], check=True)
    case = measure("circle", tool=str(tool), equality="off", counters="time")
    assert "its attribution is staged" in case["message"]
    assert "remove_redundant_reshape" in case["passes"]


@pytest.mark.outside
def test_tico_runs_in_stages(measure, models, outside, monkeypatch):
    monkeypatch.setenv("PATH", f"{outside}/torch/bin:{os.environ['PATH']}")
    write_circle(models / "a.circle")
    assert list(measure("circle", 1, counters="time")["passes"])[1:] == ["cse", "dce"]


@pytest.mark.outside
@pytest.mark.usefixtures("python_tools")
def test_onnxruntime_gives_its_transformers(measure, models):
    write_convolution(models / "a.onnx")
    (models / "a.rule").write_text("RULE KEPT $(op_count BatchNormalization) '=' 1")
    case = measure("onnx")
    assert len(case["passes"]) > 30
    assert 10**4 < cost(case, "ConstantFolding") < case["total"]["instructions"][0] < 5 * 10**7
    whole = measure("onnx", passes=["extended"], status=1)
    assert cost(case, "(set-up)") < 1.1 * cost(whole, "(set-up)"), "checking names is counted"
    for name, message in ("Pad_fusion", 'mean "Pad_Fusion"'), ("MemcpyTransformer", "always runs"):
        assert message in measure("onnx", passes=["basic", f"-{name}"], status=1)["message"]


@pytest.mark.outside
@pytest.mark.parametrize("release", ["python", "onnxruntime-1.20.1"])
def test_onnxruntime_charges_a_transformer_with_its_own_work(measure, models, outside, release):
    """The two fusions find nothing to do, and only one comes right after the folding."""
    write_constant_chains(models / "a.onnx", 200)
    case = measure("onnx", tool=f"{outside}/{release}/bin/python", passes=["extended"])
    resolving = [name for name in case["passes"] if name.startswith("Resolve")]
    assert min(cost(case, f"({work})") for work in ("loading", "planning", "saving")) > 10**5
    assert resolving == ["Resolve after ConstantFolding"]
    idle = cost(case, "GemmActivationFusion")
    assert idle / 3 < cost(case, "MatMulAddFusion") < 5 * idle < cost(case, *resolving)
    assert cost(case, "ConstantFolding") > 20 * idle
    assert cost(case, "RemoveDuplicateCastTransformer") < cost(case, "CastFloat16Transformer") / 10


@pytest.mark.outside
def test_onnxruntime_names_the_transformer_that_fails(measure, models, outside):
    past_the_end = [node("Gather", ["data", "index"], ["y"])]
    weights = {"data": numpy.float32([1, 2]), "index": [7]}
    save(models / "a.onnx", past_the_end, [], [value("y", [1])], **weights)
    case = measure("onnx", tool=f"{outside}/onnxruntime-1.20.1/bin/python", status=1)
    assert case["failed_pass"] == "ConstantFolding"


@pytest.mark.outside
@pytest.mark.usefixtures("python_tools")
def test_onnxoptimizer_gives_each_pass(measure, models):
    write_convolution(models / "a.onnx")
    (models / "a.rule").write_text("RULE FUSED $(op_count BatchNormalization) '=' 0")
    rows = measure("onnx", 1, counters="time")["passes"]
    passes = documented("compilers.md#onnx")["pipelines"][1]["passes"]
    assert [row for row in rows if row != "(imports)"] == ["(driver)", *passes]
    case = measure("onnx", 1, passes=["eliminate_deadends"], status=1)
    assert 'mean "eliminate_deadend"' in case["message"]


@pytest.mark.outside
@pytest.mark.usefixtures("python_tools")
def test_tvm_gives_each_pass_and_skips_none_in_silence(measure, models, tmp_path):
    write_convolution(models / "a.onnx")
    case = measure("tvm", counters="time")
    assert {"LegalizeOps", "FuseOps", "FuseTIR"} < case["passes"].keys()
    (tmp_path / "mine.py").write_text(CUSTOM_PASS.format(work=0))
    (tmp_path / "slow_to_import.py").write_text("sum(range(5 * 10**7))")
    keys = {"passes": ["mine:Tidy"], "env": {"PYTHONPATH": str(tmp_path)}, "equality": "off"}
    assert cost(measure("tvm", counters="time", **keys), "Tidy", "cpu_time") < 0.02
    keys["passes"] = ["mine:Eager"]
    assert "--opt-level=4" in measure("tvm", status=1, **keys)["message"]


@pytest.mark.outside
@pytest.mark.usefixtures("python_tools")
def test_weekly_schedule_traces_a_slow_python_pass(project):
    def commit(work, subject):
        (project.repository / "mine.py").write_text(CUSTOM_PASS.format(work=work))
        return project.commit(subject)

    write_convolution(project.folder / "models/a.onnx")
    (project.repository / "slow_to_import.py").touch()
    pipeline = {
        "name": "lower",
        "compiler": "tvm",
        "passes": ["LegalizeOps", "mine:Tidy"],
        "env": {"PYTHONPATH": "{build}"},
        "counters": "time",
        "equality": "off",
        "thresholds": {"cpu_time": "100%", "wall_time": "off"},
        "models": ["models/*.onnx"],
    }
    weekly = {"name": "weekly", "cron": "0 4 * * sat"}
    project.configure(
        build={"artifacts": ["mine.py", "slow_to_import.py"]},
        pipelines=[pipeline],
        schedules=[weekly],
    )
    give_secrets(project)
    commit(10, "Add a pass")
    project.call("run")
    culprit = commit(5 * 10**7, "Look further")
    project.commit("Change nothing")
    with Daemon(project) as daemon:
        daemon.finish(project.json("trigger", "weekly")["job"], seconds=600)
        (finding,) = daemon.get("regressions")["findings"]
    assert (finding["commit"], finding["pass"]) == (culprit, "Tidy")


@pytest.mark.outside
def test_pinning_an_older_llc_names_phi_elimination(project):
    write_llvm(project.folder / "models/vm.ll", interpreter(200), "clang-14", optimised=True)
    project.configure(**documented("compilers.md#pinned-releases", 1))
    (project.repository / "llvm-version").write_text("19")
    project.commit("Pin LLVM 19")
    project.call("run")
    (project.repository / "llvm-version").write_text("14")
    culprit = project.commit("Pin LLVM 14")
    (finding,) = [one for one in project.findings("run", status=1) if one["kind"] == "slowdown"]
    assert finding["commit"] == culprit
    assert finding["pass"] == "Eliminate PHI nodes for register allocation"


@pytest.mark.outside
def test_rule_sees_the_jumps_that_llc_19_merges(measure, models):
    write_llvm(models / "vm.ll", interpreter(400), "clang-14", optimised=True)
    (models / "vm.rule").write_text(r"RULE JUMPS $(line_count 'jmpq?\s+\*') '>=' 400")
    for tool, status in ("llc-14", 0), ("llc-19", 1):
        (check,) = measure("llvm", 2, tool=tool, counters="time", status=status)["checks"]
        assert (check["name"], check["ok"]) == ("JUMPS", not status)


def test_doctor_explains_a_probe_that_does_not_fit(passwatch, models, tmp_path):
    """Each tool claims to be an opt, and lies beside the headers of LLVM 19."""
    write_llvm(models / "sum.bc")
    (tmp_path / "bin").mkdir()
    (tmp_path / "include").symlink_to("/usr/lib/llvm-19/include")
    (tmp_path / "bin/opt").write_text("#!/bin/sh\necho LLVM version 17.0.1")
    (tmp_path / "bin/opt").chmod(0o755)
    pipelines = [
        {"name": "other", "compiler": "llvm", "tool": str(tmp_path / "bin/opt")},
        {"name": "bare", "compiler": "tvm", "tool": sys.executable, "formats": ".bc"},
        {"name": "fine", "compiler": "llc", "tool": "llc-19"},
    ]
    config = {"corpus": ["models"], "pipelines": pipelines}
    passwatch.configure(**config)
    other, bare, fine = json.loads(passwatch("doctor", "--json", status=3).stdout)["checks"][-3:]
    assert "is version 17, but the headers" in other["message"]
    assert "No module named 'tvm'" in bare["message"]
    assert (other["ok"], bare["ok"], fine["ok"]) == (False, False, True)


@pytest.mark.outside
@pytest.mark.usefixtures("python_tools")
def test_weights_that_onnxruntime_leaves_behind_as_inputs_are_no_mismatch(measure, models, outside):
    (network,) = outside.glob("python/lib/*/site-packages/onnx/**/light_squeezenet.onnx")
    shutil.copy(network, models)
    (check,) = measure("onnx", counters="time")["checks"]
    assert (check["name"], check["ok"]) == ("equality", True)


@pytest.mark.outside
@pytest.mark.usefixtures("python_tools")
def test_rule_that_waits_for_constant_folding_is_not_idle(passwatch, tmp_path, outside):
    (network,) = outside.glob("python/lib/*/site-packages/onnx/**/light_shufflenet.onnx")
    pipeline = {"name": "runtime", "compiler": "onnxruntime", "models": str(network)}
    passwatch.configure(pipeline)
    (coverage,) = json.loads(passwatch("coverage", "--json").stdout)
    assert {"ConstantFolding", "ConvBNFusion"} < set(coverage["passes"]["changing"])
    assert "Pad_Fusion" in coverage["passes"]["idle"]

"""TVM from model to machine code, with Relax and with Relay."""

import json
import subprocess

import numpy
import pytest
from support import BUILD
from support.onnx_models import node, save

pytestmark = pytest.mark.outside
PYTHONS = {"tvm": "python", "relay": "relay"}

# Each of these is a change to TVM itself, which Python loads as sitecustomize.
RELU_AS_ABS = {
    "tvm": """
import tvm.relax
relu = tvm.ir.Op.get("relax.nn.relu")
relu.set_attr("FLegalize", lambda builder, call: builder.call_te(tvm.topi.abs, *call.args), 20)
""",
    "relay": """
import tvm.relay
strategy = tvm.ir.Op.get("abs").get_attr("FTVMStrategy")
tvm.ir.Op.get("nn.relu").set_attr("FTVMStrategy", strategy, 20)
""",
}
IMPORTS_RELU_AS_ABS = """
from tvm import relax
from tvm.relax.frontend.onnx import onnx_frontend
onnx_frontend.Relu._impl_v13 = classmethod(lambda _, builder, xs, *rest: relax.op.abs(xs[0]))
"""
EMPTIES_FUNCTIONS = """
import tvm
from tvm.tirx import transform
def empty(function, module, context):
    return function.with_body(tvm.tirx.Evaluate(0))
transform.UnrollLoop = lambda: transform.prim_func_pass(empty, 0, "tirx.UnrollLoop")
"""
RELAY_LIST = """#[version = "0.0.5"]
type Chain { Link(Tensor[(4), float32], Chain), End }
def @main(%%x: Tensor[(4), float32]) { (%%x, %s) }
"""


@pytest.fixture
def measure(passwatch, tmp_path, outside):
    save(tmp_path / "a.onnx", [node("Relu", ["x"], ["y"])])

    def run(compiler, change="", status=0, **keys):
        (tmp_path / "sitecustomize.py").write_text(change)
        tool = f"{outside}/{PYTHONS[compiler]}/bin/python"
        pipeline = {"name": "p", "compiler": compiler, "tool": tool, "models": "a.onnx"}
        pipeline |= {"counters": "time", "env": {"PYTHONPATH": str(tmp_path)}} | keys
        passwatch.configure(pipeline)
        (case,) = passwatch.measure(status=status)
        return case

    return run


@pytest.mark.parametrize(
    ("compiler", "rows"),
    [
        ("tvm", {"LegalizeOps", "VMShapeLower", "tirx.FlattenBuffer"}),
        ("relay", {"SimplifyExpr", "LowerTE", "tir.FlattenBuffer"}),
    ],
)
def test_rows_reach_from_the_model_to_machine_code(measure, compiler, rows):
    case = measure(compiler)
    costs = {name: row["cpu_time"][0] for name, row in case["passes"].items()}
    assert rows | {"build", "target.build.llvm", "export_library"} < costs.keys()
    del costs["(imports)"]
    assert sum(costs.values()) == pytest.approx(case["total"]["cpu_time"][0])
    assert [check["message"] for check in case["checks"]] == ["the same on 10 input sets"]


@pytest.mark.parametrize(
    ("compiler", "change", "passes", "culprit"),
    [
        ("tvm", RELU_AS_ABS["tvm"], ["LegalizeOps"], "LegalizeOps"),
        ("tvm", EMPTIES_FUNCTIONS, ["build"], "tirx.UnrollLoop"),
    ],
    ids=["Relax", "TIR"],
)
def test_a_wrong_lowering_is_named(measure, compiler, change, passes, culprit):
    case = measure(compiler, change, status=1, passes=passes)
    assert case["failed_pass"] == culprit
    assert case["checks"][0]["message"].startswith(f"{culprit} is the first pass at fault: on ")


def test_relay_before_its_first_step_does_without_a_wrong_lowering(passwatch, tmp_path, outside):
    save(tmp_path / "a.onnx", [node("Relu", ["x"], ["y"])])
    (tmp_path / "change").mkdir()
    (tmp_path / "change/sitecustomize.py").write_text(RELU_AS_ABS["relay"])
    python, driver = outside / "relay/bin/python", BUILD / "libexec/python/drive_tvm.py"
    command = [python, "-B", driver, "--dialect=Relay", "a.onnx", "b.json", "build"]
    for steps, status in ({}, 1), ({"PASSWATCH_STEPS": "0"}, 0):
        subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": "change"} | steps, check=True)
        passwatch("equal", "a.onnx", "b.json", f"--runner-tool={python}", status=status)


def test_a_wrong_importer_blames_no_pass(measure):
    case = measure("tvm", IMPORTS_RELU_AS_ABS, status=1)
    assert not case.get("failed_pass")
    assert case["checks"][0]["message"].startswith("tvm and onnxruntime disagree before any pass")


def test_without_onnxruntime_tvm_says_that_it_is_its_own_reference(measure):
    case = measure("tvm", "import sys; sys.modules['onnxruntime'] = None")
    assert "but tvm is its own reference, since the runner onnxr" in case["checks"][0]["message"]


def test_code_for_another_machine_is_measured_and_not_checked(measure):
    target = json.dumps({"kind": "llvm", "mtriple": "riscv64-linux-gnu"})
    case = measure("tvm", args=[f"--target={target}"])
    (check,) = case["checks"]
    assert "target.build.llvm" in case["passes"]
    assert check["blames_machine"]
    assert "cannot execute code for" in check["message"]


def test_algebraic_values_are_compared_by_constructor_and_field(passwatch, tmp_path, outside):
    def equal(before, after, status):
        for name, value in ("a", before), ("b", after):
            (tmp_path / f"{name}.relay").write_text(RELAY_LIST % value)
        python = f"--runner-tool={outside}/relay/bin/python"
        return passwatch("equal", "a.relay", "b.relay", python, status=status).stdout

    long = "Link(%x, " * 12 + "End" + ")" * 12
    assert "the same on 10 input sets" in equal(long, long, 0)
    said = equal("Link(%x, Link(%x, End))", "Link(%x, Link(abs(%x), End))", 1)
    assert "[2][1][" in said
    assert numpy.load(tmp_path / said.split()[-1] / "actual_1/2/1.npy").min() >= 0
    assert numpy.load(tmp_path / said.split()[-1] / "actual_1/2/2/0.npy") == 1, "End's position"

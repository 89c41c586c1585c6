"""`passwatch gen --from`: the pieces run alone, and give what they gave in the whole model."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support.onnx_models import value
from support.runtimes import run_in_runtimes

pytestmark = pytest.mark.outside
GIVEN = np.array([[-1.5, 0.5, 2]], np.float32)
WEIGHTS = np.arange(9, dtype=np.float32).reshape(3, 3) - 4


def save_network(folder):
    """Its weights lie in a file of their own, and its branches read the main graph."""

    def branch(operator):
        node = helper.make_node(operator, ["second", "two"], [operator])
        return helper.make_graph([node], operator, [], [value(operator, (1, 3))])

    node = helper.make_node
    nodes = [
        node("Constant", [], ["two"], value=numpy_helper.from_array(np.float32(2))),
        node("MatMul", ["x", "w"], ["first"]),
        node("LeakyRelu", ["first"], ["bent"], alpha=0.25),
        node("MatMul", ["bent", "w"], ["second"]),
        node("LeakyRelu", ["second"], ["bent_more"], alpha=0.5),
        node("ReduceSum", ["bent_more"], ["sum"], keepdims=0),
        node("Greater", ["sum", "two"], ["is_large"]),
        node("If", ["is_large"], ["y"], then_branch=branch("Add"), else_branch=branch("Mul")),
        node("SequenceConstruct", ["y"], ["listed"]),
    ]
    weights = [numpy_helper.from_array(WEIGHTS, "w")]
    graph = helper.make_graph(nodes, "g", [value("x", ("n", 3))], [value("y", (1, 3))], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)])
    (folder / "test_data_set_0").mkdir(parents=True)
    onnx.save_tensor(numpy_helper.from_array(GIVEN), str(folder / "test_data_set_0/input_0.pb"))
    onnx.save(
        model,
        str(folder / "model.onnx"),
        save_as_external_data=True,
        location="w.bin",
        size_threshold=8,
    )


def test_onnx(passwatch, outside, python_tools, tmp_path):
    save_network(tmp_path / "net")
    done = passwatch("gen", "--from=net")
    names = ["MatMul_1", "LeakyRelu_1", "LeakyRelu_2", "ReduceSum_1", "Greater_1", "If_1"]
    assert done.stdout.split() == [f"generated/onnx/net_{name}" for name in names]
    assert done.stderr == "Left out SequenceConstruct: it takes or gives what is no tensor\n"
    reports = run_in_runtimes(outside, tmp_path / "generated")
    assert [report.get("as_stored") for report in reports.values()] == [True] * len(names)
    product = (GIVEN @ WEIGHTS)[0]
    assert reports["onnx/net_LeakyRelu_1"]["values"] == list(np.maximum(product, product / 4))

    assert (
        passwatch("gen", "--from=net/model.onnx", "matmul").stdout.split()
        == done.stdout.split()[:1]
    )
    assert 'has no operator "Conv"' in passwatch("gen", "--from=net", "Conv", status=2).stderr
    (tmp_path / "net/w.bin").write_bytes(b"1234")
    assert "w.bin is cut short" in passwatch("gen", "--from=net", status=2).stderr


@pytest.mark.parametrize(
    ("words", "operators"),
    [
        (
            ["Conv", "--type=int8", "--format=tflite"],
            {"QUANTIZE", "CONV_2D", "DEQUANTIZE", "MUL", "ADD"},
        ),
        (["LSTM", "--format=tflite"], {"RESHAPE", "LSTM", "MUL", "ADD"}),
        (["Squeeze", "--format=circle"], {"SQUEEZE", "RESHAPE"}),
        (["WHILE", "--format=tflite"], {"MUL", "ADD"}),
    ],
    ids=lambda part: part[0] if isinstance(part, list) else "",
)
def test_flatbuffers(passwatch, outside, python_tools, tmp_path, words, operators):
    (whole,) = passwatch("gen", *words, "--chain=3", "--runner=none", "-o", "whole").stdout.split()
    done = passwatch("gen", "--from", whole, "--json")
    reports = run_in_runtimes(outside, tmp_path / "generated").values()
    assert len(reports) == len(json.loads(done.stdout)["models"])
    assert {name for report in reports for name in report["operators"]} == operators
    assert sum(report["operators"] == [max(operators)] for report in reports) <= 2
    assert all(report["as_stored"] for report in reports)
    assert ("Left out WHILE" in done.stderr) == ("WHILE" in words)

"""Runs every model under a folder of `passwatch gen` in its real runtime, in one process.

run_generated.py FOLDER LIBEXEC prints {"onnx/Abs": {...}}: what each model declares, and what it
gave or its "error". With stored outputs, "as_stored" says whether it gave those.
"""

import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from circle_schema import circle

ROOT, LIBEXEC = map(Path, sys.argv[1:])
sys.path.append(str(LIBEXEC / "python"))
# The runners are wanted for their `load` alone.
importlib.import_module("passwatch_runner").serve = lambda runtime, load: None
RUNNERS = {"onnx": "run_onnxruntime", "tflite": "run_litert", "circle": "run_onert"}
CRASHES_ONERT = "UNIDIRECTIONAL_SEQUENCE_LSTM"


def names_of(enumeration):
    return {code: name for name, code in vars(enumeration).items() if name.isupper()}


OPERATORS = names_of(circle.BuiltinOperator.BuiltinOperator)
TYPES = names_of(circle.TensorType.TensorType)


def read_tensors(path, role):
    files = sorted(path.parent.glob(f"test_data_set_0/{role}_*.pb"))
    return {t.name: onnx.numpy_helper.to_array(t) for t in map(onnx.load_tensor, files)}


def read_onnx(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    declared = [
        [
            onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name,
            [size.dim_value if size.HasField("dim_value") else -1 for size in tensor.shape.dim],
        ]
        for tensor in (output.type.tensor_type for output in model.graph.output)
    ]
    facts = {"operators": [node.op_type for node in model.graph.node], "declared": declared}
    return read_tensors(path, "input"), read_tensors(path, "output"), facts


def declared_shape(tensor):
    return (tensor.shape if tensor.shapeSignature is None else tensor.shapeSignature).tolist()


def read_hdf5(path, tensors):
    if not path.exists():
        return {}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([LIBEXEC / "passwatch-hdf5", "read", path, folder], check=True)
        return {
            tensor.name.decode(): np.load(f"{folder}/{number}.npy").astype(
                TYPES[tensor.type].lower()
            )
            for number, tensor in enumerate(tensors)
        }


def read_flatbuffer(path):
    model = circle.Model.ModelT.InitFromPackedBuf(path.read_bytes())
    graph = model.subgraphs[0]
    names = [
        OPERATORS[code.builtinCode or code.deprecatedBuiltinCode] for code in model.operatorCodes
    ]
    outputs = [graph.tensors[index] for index in graph.outputs]
    inputs = read_hdf5(
        path.parent / "metadata/tc/input.h5", [graph.tensors[i] for i in graph.inputs]
    )
    return (
        inputs,
        read_hdf5(path.parent / "metadata/tc/expected.h5", outputs),
        {
            "operators": [names[operator.opcodeIndex] for operator in graph.operators],
            "options": type(graph.operators[0].builtinOptions).__name__.removesuffix("OptionsT"),
            "declared": [
                [TYPES[tensor.type].lower(), declared_shape(tensor)] for tensor in outputs
            ],
        },
    )


def report(path):
    kind = path.suffix[1:]
    facts = {}
    try:
        inputs, stored, facts = (read_onnx if kind == "onnx" else read_flatbuffer)(path)
        if kind == "circle" and CRASHES_ONERT in facts["operators"]:
            return facts | {"error": "it crashes onert"}
        execute = importlib.import_module(RUNNERS[kind]).load(str(path))
        outputs = execute(list(inputs.values()), list(inputs))
    except Exception as problem:
        return facts | {"error": str(problem)}
    if stored:
        pairs = zip(outputs, stored.values(), strict=True)
        facts["as_stored"] = all(
            ours.shape == theirs.shape
            and np.allclose(ours, theirs, rtol=1e-5, atol=1e-6, equal_nan=True)
            for ours, theirs in pairs
        )
    return facts | {
        "gave": [[output.dtype.name, list(output.shape)] for output in outputs],
        "values": [float(value) for output in outputs for value in output.flat],
    }


MODELS = (path for path in ROOT.glob("*/*/model.*") if path.suffix != ".rule")
reports = {str(path.parent.relative_to(ROOT)): report(path) for path in MODELS}
json.dump(reports, sys.stdout)

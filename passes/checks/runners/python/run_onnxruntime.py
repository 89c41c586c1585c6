"""Executes an ONNX model with ONNX Runtime, without any of its optimisations."""

import ctypes
import math
import os
from collections.abc import Sequence
from typing import Any

import passwatch_probe
import passwatch_runner

FATAL_ONLY = 4
BFLOAT16 = 16

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def run_with_bfloat16(session: Any, feeds: dict[str, Any]) -> list[Any]:
    """ONNX Runtime converts no BFLOAT16 from or to NumPy."""
    import numpy
    from onnxruntime import OrtValue

    def to_value(array: Any) -> Any:
        if array.dtype.kind != "V":
            return OrtValue.ortvalue_from_numpy(array)
        return OrtValue.ortvalue_from_numpy_with_onnx_type(array.view("uint16"), BFLOAT16)

    def to_array(value: Any) -> Any:
        if "bfloat16" not in value.data_type():
            return value.numpy()
        raw = ctypes.string_at(value.data_ptr(), 2 * math.prod(value.shape()))
        return numpy.frombuffer(raw, "V2").reshape(value.shape())

    values = {name: to_value(array) for name, array in feeds.items()}
    return [to_array(value) for value in session.run_with_ort_values(None, values)]


def load(model: str) -> passwatch_runner.Execute:
    import onnxruntime

    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    wanted = [declared.name for declared in session.get_inputs()]
    signature = session.get_inputs() + session.get_outputs()
    has_bfloat16 = any(declared.type == "tensor(bfloat16)" for declared in signature)

    def execute(inputs: list[Any], names: list[str]) -> Sequence[Any]:
        # A pass may rename inputs, or drop an unused one. In a model of IR version 3 it may leave
        # a dropped weight behind as an input, which can do without a value if nothing reads it.
        are_renamed = len(wanted) == len(names) and set(wanted) != set(names)
        named = dict(zip(wanted if are_renamed else names, inputs, strict=True))
        feeds = {name: named.get(name) for name in wanted}
        with passwatch_probe.measured("run"):
            return run_with_bfloat16(session, feeds) if has_bfloat16 else session.run(None, feeds)

    return execute


passwatch_runner.serve("onnxruntime", load)

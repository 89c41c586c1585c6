"""Executes an ONNX model with ONNX Runtime, without any of its optimisations."""

import os
from collections.abc import Sequence
from typing import Any

import passwatch_probe
import passwatch_runner

FATAL_ONLY = 4


def load(model: str) -> passwatch_runner.Execute:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    wanted = [declared.name for declared in session.get_inputs()]

    def execute(inputs: list[Any], names: list[str]) -> Sequence[Any]:
        # A pass may rename inputs, or drop an unused one. In a model of IR version 3 it may leave
        # a dropped weight behind as an input, which can do without a value if nothing reads it.
        are_renamed = len(wanted) == len(names) and set(wanted) != set(names)
        named = dict(zip(wanted if are_renamed else names, inputs, strict=True))
        feeds = {name: named.get(name) for name in wanted}
        with passwatch_probe.measured("run"):
            outputs: list[Any] = session.run(None, feeds)
        return outputs

    return execute


passwatch_runner.serve(load)

"""Executes a TFLite model with LiteRT's own kernels, without delegates."""

from collections.abc import Sequence
from typing import Any

import passwatch_probe
import passwatch_runner


def load(model: str) -> passwatch_runner.Execute:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(
        model,
        num_threads=1,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )

    def execute(inputs: list[Any], names: list[str]) -> Sequence[Any]:
        indexes = [declared["index"] for declared in interpreter.get_input_details()]
        for index, tensor in zip(indexes, inputs, strict=True):
            interpreter.resize_tensor_input(index, tensor.shape, strict=True)
        interpreter.allocate_tensors()
        interpreter.reset_all_variables()
        for index, tensor in zip(indexes, inputs, strict=True):
            interpreter.set_tensor(index, tensor)
        with passwatch_probe.measured("run"):
            interpreter.invoke()
        return [interpreter.get_tensor(out["index"]) for out in interpreter.get_output_details()]

    return execute


passwatch_runner.serve("ai_edge_litert.interpreter", load)

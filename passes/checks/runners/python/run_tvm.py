"""Builds a Relax module for the CPU and executes it. It takes ONNX, or a module as JSON."""

from collections.abc import Sequence
from typing import Any

import passwatch_probe
import passwatch_runner


def read_module(model: str) -> Any:
    import tvm

    with open(model, "rb") as file:
        if file.read(1) == b"{":
            return tvm.ir.load_json("{" + file.read().decode())
    import onnx
    from tvm.relax.frontend.onnx import from_onnx

    return from_onnx(onnx.load(model))


def load(model: str) -> passwatch_runner.Execute:
    import numpy
    import tvm
    from tvm import relax

    module = relax.transform.DecomposeOpsForInference()(read_module(model))
    main = relax.VirtualMachine(relax.build(module, "llvm"), tvm.cpu())["main"]

    def to_numpy(value: Any) -> Any:
        if hasattr(value, "numpy"):
            return value.numpy()
        if isinstance(value, (int, float)) or type(value).__name__.startswith("Shape"):
            return numpy.array(value)
        return [to_numpy(item) for item in value]

    def execute(inputs: list[Any], names: list[str]) -> Sequence[Any]:
        arguments = [tvm.runtime.tensor(tensor) for tensor in inputs]
        with passwatch_probe.measured("run"):
            result = main(*arguments)
        outputs = to_numpy(result)
        return outputs if isinstance(outputs, list) else [outputs]

    return execute


passwatch_runner.serve(load)

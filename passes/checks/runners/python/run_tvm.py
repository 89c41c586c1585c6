"""Executes a Relax module, or an ONNX model by way of Relax."""

import passwatch_runner


def load(model: str) -> passwatch_runner.Execute:
    import tvm_relax
    import tvm_runner

    return tvm_runner.load(tvm_relax.Relax(), model)


passwatch_runner.serve("tvm_relax", load)

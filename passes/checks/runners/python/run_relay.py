"""Executes a Relay module, or an ONNX model by way of Relay."""

import passwatch_runner


def load(model: str) -> passwatch_runner.Execute:
    import tvm_relay
    import tvm_runner

    return tvm_runner.load(tvm_relay.Relay(), model)


passwatch_runner.serve("tvm_relay", load)

"""Executes a Circle or TFLite model with onert's CPU backend."""

from collections.abc import Sequence
from typing import Any

import passwatch_probe
import passwatch_runner


def load(model: str) -> passwatch_runner.Execute:
    from onert import infer
    from onert.native.libnnfw_api_pybind import prepare_config

    unused = [infer.session(model, "cpu")]

    def execute(inputs: list[Any], names: list[str]) -> Sequence[Any]:
        # A session keeps its first shapes and its variables, so each set gets a new one.
        session = (unused.pop() if unused else infer.session(model, "cpu")).session
        if session.input_size() != len(inputs):
            raise ValueError(f"the model takes {session.input_size()} inputs, not {len(inputs)}")
        for index, tensor in enumerate(inputs):
            declared = session.input_tensorinfo(index)
            if tuple(declared.dims) != tensor.shape:
                declared.dims = list(tensor.shape)
                session.set_input_tensorinfo(index, declared)
        session.set_prepare_config(prepare_config.ENABLE_INTERNAL_OUTPUT_ALLOC)
        session.prepare()
        for index, tensor in enumerate(inputs):
            session.set_input(index, tensor)
        with passwatch_probe.measured("run"):
            session.run()
        return [session.get_output(index).copy() for index in range(session.output_size())]

    return execute


passwatch_runner.serve("onert", load)

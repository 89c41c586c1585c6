"""Relax, the graph language of today's TVM."""

import importlib
from collections.abc import Callable
from typing import Any

import tvm
import tvm_dialect
import tvm_ffi
from tvm import relax


class Relax(tvm_dialect.Dialect):
    transform = relax.transform
    pipelines = relax.pipeline.PIPELINE_MAP
    lowering = "LegalizeOps"

    def parse(self, text: str) -> Any:
        return tvm.script.from_source(text)

    def from_onnx(self, model: Any) -> Any:
        return importlib.import_module("tvm.relax.frontend.onnx").from_onnx(model)

    def build(self, module: Any, target: Any) -> Any:
        # relax.build takes no local functions, and does not lift them.
        return relax.build(relax.transform.LambdaLift()(module), target).mod

    def lower_with(self, operator: str, compute: Callable[..., Any]) -> None:
        def legalize(builder: Any, call: Any) -> Any:
            return builder.call_te(compute, *call.args, primfunc_name_hint="formula")

        found = tvm.ir.Op.get(f"relax.{operator}")
        found.reset_attr("FLegalize")
        found.set_attr("FLegalize", legalize)

    def digest(self, module: Any) -> int:
        return int(tvm_ffi.structural_hash(module))

    def count_operators(self, module: Any) -> int:
        graphs = [each for each in module.functions.values() if isinstance(each, relax.Function)]
        blocks = [block for graph in graphs for block in getattr(graph.body, "blocks", [])]
        return sum(len(block.bindings) for block in blocks)

    def register(self, name: str, function: Callable[..., Any]) -> None:
        tvm_ffi.register_global_func(name, function, override=True)

    def start(self, library: Any) -> Callable[..., Any]:
        main: Callable[..., Any] = relax.VirtualMachine(library, tvm.cpu())["main"]
        return main

    def prepare(self, module: Any, target: Any) -> Callable[..., Any]:
        return self.start(self.build(relax.transform.DecomposeOpsForInference()(module), target))

    def tensor(self, array: Any) -> Any:
        return tvm.runtime.tensor(array)

    def parts(self, value: Any) -> Any:
        if value is None or isinstance(value, (int, float, str)):
            return value
        return tuple(value) if type(value).__name__.startswith("Shape") else list(value)

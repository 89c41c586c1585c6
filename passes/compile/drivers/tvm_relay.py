"""Relay, the graph language of TVM up to 0.19."""

import contextlib
import functools
import os
from collections.abc import Callable
from typing import Any

import tvm
import tvm_dialect
from tvm import relay

# The rest of a constructor's tag is a hash of its type's name.
POSITION_IN_TAG = 0xFFFFFF

# TVM would download tuning logs, and what it builds would depend on them.
os.environ.setdefault("TOPHUB_LOCATION", "NONE")


class Relay(tvm_dialect.Dialect):
    transform = relay.transform
    lowering = "LowerTE"

    def parse(self, text: str) -> Any:
        return relay.parse(text)

    def from_onnx(self, model: Any) -> Any:
        return relay.transform.InferType()(relay.frontend.from_onnx(model)[0])

    def build(self, module: Any, target: Any) -> Any:
        # The compiler adds to the module that it is given.
        copy = tvm.IRModule(module.functions, module.type_definitions)
        return relay.vm.compile(copy, target).mod

    def lower_with(self, operator: str, compute: Callable[..., Any]) -> None:
        def choose(*_: Any) -> Any:
            strategy = relay.op.OpStrategy()
            strategy.add_implementation(
                lambda attributes, operands, result: [compute(*operands)],
                relay.op.strategy.schedule_injective,
            )
            return strategy

        generic = tvm.target.get_native_generic_func(f"passwatch.{operator}")
        generic.set_default(choose, allow_override=True)
        found = tvm.ir.Op.get(operator)
        found.reset_attr("FTVMStrategy")
        found.set_attr("FTVMStrategy", generic)

    def digest(self, module: Any) -> int:
        return int(tvm.ir.structural_hash(module, map_free_vars=True))

    def count_operators(self, module: Any) -> int:
        nodes: list[Any] = []
        for function in module.functions.values():
            if isinstance(function, relay.Function):
                relay.analysis.post_order_visit(function, nodes.append)
        return sum(isinstance(node, relay.Call) for node in nodes)

    def register(self, name: str, function: Callable[..., Any]) -> None:
        tvm.register_func(name, function, override=True)

    def start(self, library: Any) -> Callable[..., Any]:
        return functools.partial(tvm.runtime.vm.VirtualMachine(library, tvm.cpu()).invoke, "main")

    def prepare(self, module: Any, target: Any) -> Callable[..., Any]:
        # The virtual machine has no references, and refuses what some passes leave.
        with contextlib.suppress(tvm.TVMError):
            return self.start(self.build(module, target))
        main: Callable[..., Any] = relay.create_executor("debug", module, target=target).evaluate()
        return main

    def tensor(self, array: Any) -> Any:
        return tvm.nd.array(array)

    def parts(self, value: Any) -> Any:
        """A tuple has the tag 0. Any other value starts with its constructor's position."""
        fields = list(getattr(value, "fields", value))
        return [value.tag & POSITION_IN_TAG, *fields] if value.tag else fields

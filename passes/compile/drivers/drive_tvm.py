"""Runs Relax passes on an ONNX model or a saved module, and saves the result."""

import argparse
import importlib
import os
import sys
from pathlib import Path
from typing import Any

import driver
import passwatch_probe
import tvm
import tvm_ffi
from tvm import relax


class Probe:
    def run_before_pass(self, module: Any, info: Any) -> None:
        passwatch_probe.begin(info.name)

    def run_after_pass(self, module: Any, info: Any) -> None:
        passwatch_probe.end()


class Steps:
    """A step is an innermost pass on the model. Some passes run others on modules of their own."""

    def __init__(self, module: Any) -> None:
        self.module = module
        self.count = 0
        self.open: list[int | None] = []  # the count when each began; None off the model

    def is_on_model(self, module: Any) -> bool:
        return bool(module.same_as(self.module)) and None not in self.open

    def should_run(self, module: Any, info: Any) -> bool:
        return self.count < driver.MOST_STEPS or not self.is_on_model(module)

    def run_before_pass(self, module: Any, info: Any) -> None:
        self.open.append(self.count if self.is_on_model(module) else None)

    def run_after_pass(self, module: Any, info: Any) -> None:
        began = self.open.pop()
        if began == self.count:
            self.count += 1
            before, after = map(tvm_ffi.structural_hash, (self.module, module))
            driver.trace(info.name, str(after).encode() if after != before else None)
        if began is not None:
            self.module = module


def find_pass(name: str, opt_level: int) -> Any:
    module_name, _, attribute = name.rpartition(":")
    module = importlib.import_module(module_name) if module_name else relax.transform
    pipelines = {} if module_name else relax.pipeline.PIPELINE_MAP
    found = pipelines.get(name) or getattr(module, attribute, None)
    if found is None:
        driver.refuse(attribute, [*pipelines, *dir(module)])
    found = found if isinstance(found, tvm.transform.Pass) else found()
    if not isinstance(found, tvm.transform.Pass):
        sys.exit(f"{name} is not a pass")
    if found.info.opt_level > opt_level:
        sys.exit(f"TVM would skip {name}; it needs --opt-level={found.info.opt_level} in `args`")
    return found


def load(path: Path, sizes: str) -> Any:
    if path.suffix.lower() == ".json":
        return tvm.ir.load_json(path.read_text(encoding="utf-8"))
    model = importlib.import_module("onnx").load(path)
    fixed = dict(size.rsplit("=", 1) for size in sizes.split(",") if size)
    for value in model.graph.input:
        for dimension in value.type.tensor_type.shape.dim:
            if dimension.dim_param in fixed:
                dimension.dim_value = int(fixed[dimension.dim_param])
    return importlib.import_module("tvm.relax.frontend.onnx").from_onnx(model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opt-level", type=int, default=3)
    parser.add_argument("--target", default="llvm")
    parser.add_argument("--dimensions", default="", metavar="NAME=SIZE,...")
    parser.add_argument("model", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("passes", nargs="*")
    options = parser.parse_args()
    passes = [find_pass(name, options.opt_level) for name in options.passes]
    with passwatch_probe.measured("(loading)"):
        module = load(options.model, options.dimensions)
    instruments = [tvm.instrument.pass_instrument(Probe)()]
    if driver.FOLLOWS_STEPS:
        instruments.append(tvm.instrument.pass_instrument(Steps)(module))
    context = tvm.transform.PassContext(opt_level=options.opt_level, instruments=instruments)
    with tvm.target.Target(options.target), context:
        module = tvm.transform.Sequential(passes)(module)
    if "PASSWATCH_COUNTED" not in os.environ:
        with passwatch_probe.measured("(saving)"):
            options.output.write_text(tvm.ir.save_json(module), encoding="utf-8")


with driver.compiling():
    main()

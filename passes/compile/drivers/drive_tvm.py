"""Runs TVM's passes on an ONNX model or a module, perhaps builds it, and saves the result."""

import argparse
import contextlib
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import driver
import passwatch_probe
import tvm
import tvm_dialect
import tvm_steps

BUILD = "build"


class Probe:
    def __init__(self, dialect: tvm_dialect.Dialect) -> None:
        self.dialect = dialect
        self.foldings = 0  # that are open. They run passes on modules of their own

    def tell_size(self, module: Any) -> None:
        if not self.foldings:
            passwatch_probe.size("operators", lambda: self.dialect.count_operators(module) or None)

    def run_before_pass(self, module: Any, info: Any) -> None:
        self.foldings += info.name == "FoldConstant"
        passwatch_probe.begin(info.name)

    def run_after_pass(self, module: Any, info: Any) -> None:
        self.foldings -= info.name == "FoldConstant"
        # Other passes end with this one, which would then answer for what they did.
        if info.name != "InferType":
            self.tell_size(module)
        passwatch_probe.end()


def mark_generator(dialect: tvm_dialect.Dialect, name: str) -> None:
    generate = tvm.get_global_func(name, allow_missing=True)

    def marked(*arguments: Any) -> Any:
        with passwatch_probe.measured(name):
            return generate(*arguments)

    if generate is not None:
        dialect.register(name, marked)


def find_pass(dialect: tvm_dialect.Dialect, name: str, opt_level: int) -> Any:
    if name == BUILD:
        sys.exit(f"{BUILD} has to be the last of the passes")
    module_name, _, attribute = name.rpartition(":")
    module = importlib.import_module(module_name) if module_name else dialect.transform
    pipelines = {} if module_name else dialect.pipelines
    found = pipelines.get(name) or getattr(module, attribute, None)
    if found is None:
        driver.refuse(attribute, [BUILD, *pipelines, *dir(module)])
    found = found if isinstance(found, tvm.transform.Pass) else found()
    if not isinstance(found, tvm.transform.Pass):
        sys.exit(f"{name} is not a pass")
    if found.info.opt_level > opt_level:
        sys.exit(f"TVM would skip {name}; it needs --opt-level={found.info.opt_level} in `args`")
    return found


def build(dialect: tvm_dialect.Dialect, module: Any, target: Any) -> dict[str, bytes]:
    with passwatch_probe.measured(BUILD):
        library = dialect.build(module, target)
        with passwatch_probe.measured("export_library"):
            return tvm_dialect.emit_objects(library)


def compile_model(
    dialect: tvm_dialect.Dialect, steps: Any, names: Sequence[str], options: argparse.Namespace
) -> None:
    builds = BUILD in names[-1:]
    passes = [find_pass(dialect, name, options.opt_level) for name in names[: len(names) - builds]]
    sizes = dict(size.rsplit("=", 1) for size in options.dimensions.split(",") if size)
    with passwatch_probe.measured("(loading)"):
        module = dialect.read(options.model, sizes)
        Probe(dialect).tell_size(module)
    target = tvm_dialect.parse_target(options.target)
    for kind in {"llvm", target.kind.name}:
        mark_generator(dialect, f"target.build.{kind}")
    instruments = [tvm.instrument.pass_instrument(Probe)(dialect)]
    instruments += [steps] * bool(driver.FOLLOWS_STEPS or driver.SKIPPED)
    objects: dict[str, bytes] = {}
    with target, tvm.transform.PassContext(opt_level=options.opt_level, instruments=instruments):
        module = tvm.transform.Sequential(passes)(module)
        steps.begin_building()
        if builds:
            objects = build(dialect, module, target)
        elif sys.maxsize > driver.MOST_STEPS and target.kind.name == "llvm":
            # The runner's own build would bring back the passes that were left out.
            with contextlib.suppress(Exception):
                steps.stop()
                objects = build(dialect, module, target)
    if not driver.IS_COUNTED:
        with passwatch_probe.measured("(saving)"):
            tvm_dialect.save(module, options.output, options.target, objects)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dialect", choices=["Relax", "Relay"], default="Relax")
    parser.add_argument("--opt-level", type=int, default=3)
    parser.add_argument("--target", default="llvm")
    parser.add_argument("--dimensions", default="", metavar="NAME=SIZE,...")
    parser.add_argument("model", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("passes", nargs="*")
    options = parser.parse_args()
    dialect = getattr(importlib.import_module(f"tvm_{options.dialect.lower()}"), options.dialect)()
    steps = tvm.instrument.pass_instrument(tvm_steps.Steps)(dialect)
    try:
        with passwatch_probe.compiling():
            compile_model(dialect, steps, options.passes, options)
    finally:
        steps.write_trace()


main()

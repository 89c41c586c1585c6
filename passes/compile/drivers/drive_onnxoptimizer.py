"""drive_onnxoptimizer.py MODEL OUTPUT PASS...: one call of onnxoptimizer for each pass."""

import sys
from pathlib import Path

import driver
import onnx
import passwatch_probe
from onnxoptimizer import onnx_opt_cpp2py_export as optimizer


def expand(name: str) -> list[str]:
    if name == "default":
        return list(optimizer.get_fuse_and_elimination_passes())
    if name not in optimizer.get_available_passes():
        driver.refuse(name, optimizer.get_available_passes())
    return [name]


def tell_size(model: bytes) -> None:
    passwatch_probe.size("operators", lambda: driver.count_operators(model))


def main(model_path: str, output_path: str, *names: str) -> None:
    passes = [each for name in names for each in expand(name) if each != driver.SKIPPED]
    model = optimizer.optimize(onnx.load(model_path).SerializeToString(), [])
    tell_size(model)
    for name in passes[: driver.MOST_STEPS]:
        # Each call parses and serialises the model, as a call without passes does.
        with passwatch_probe.measured(passwatch_probe.DISCOUNT + name):
            idle = optimizer.optimize(model, [])
        with passwatch_probe.measured(name):
            result = optimizer.optimize(model, [name])
            tell_size(result)
        driver.trace(name, result if result != idle else None)
        model = result
        del idle
    Path(output_path).write_bytes(model)


with passwatch_probe.compiling():
    main(*sys.argv[1:])

"""Executes a TVM module on the CPU: its machine code if it was built, or else a build of it."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy
import passwatch_probe
import passwatch_runner
import tvm
import tvm_dialect
from tvm.target import codegen

# Of a CPU's features, these are instructions. Most others only guide the scheduler.
EXTENSIONS = ("avx", "amx", "bmi", "fma", "sse", "xop", "sve", "sme", "dotprod", "i8mm")


def traits(target: Any) -> set[str]:
    triple = str(target.attrs.get("mtriple", codegen.llvm_get_system_triple()))
    asked = [str(name)[1:] for name in target.attrs.get("mattr", []) if str(name)[0] == "+"]
    features = map(str, [*codegen.llvm_get_cpu_features(target), *asked])
    return {triple.split("-")[0], *(name for name in features if name.startswith(EXTENSIONS))}


def runs_here(target: Any) -> bool:
    if target.kind.name != "llvm":
        return False
    here = tvm.target.Target({"kind": "llvm", "mcpu": str(codegen.llvm_get_system_cpu())})
    return traits(target) <= traits(here)


def link(objects: dict[str, bytes]) -> Any:
    if not shutil.which("cc"):
        raise passwatch_runner.NoRuntime("there is no cc to link the machine code")
    with tempfile.TemporaryDirectory() as folder:
        for name, code in objects.items():
            Path(folder, Path(name).name).write_bytes(code)
        command = ["cc", "-shared", "-o", "model.so", *map(str, Path(folder).iterdir()), "-lm"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ValueError(done.stderr)
        return tvm.runtime.load_module(f"{folder}/model.so")


def load(dialect: tvm_dialect.Dialect, model: str) -> passwatch_runner.Execute:
    module = dialect.read(Path(model), {})
    target, objects = tvm_dialect.product_of(module)
    if not objects:
        main = dialect.prepare(module, target if runs_here(target) else tvm.target.Target("llvm"))
    elif runs_here(target):
        main = dialect.start(link(objects))
    else:
        raise passwatch_runner.NoRuntime(f"it cannot execute code for {target} here")

    def to_numpy(value: Any) -> Any:
        if hasattr(value, "numpy"):
            return value.numpy()
        parts = value if isinstance(value, int) else dialect.parts(value)
        if isinstance(parts, list):
            return [to_numpy(part) for part in parts]
        return None if parts is None else numpy.array(parts)

    def execute(inputs: list[Any], names: list[str]) -> Sequence[Any]:
        typed = (array.view("bfloat16") if array.dtype.kind == "V" else array for array in inputs)
        arguments = [dialect.tensor(array) for array in typed]
        with passwatch_probe.measured("run"):
            result = main(*arguments)
        outputs = to_numpy(result)
        return outputs if isinstance(outputs, list) else [outputs]

    return execute

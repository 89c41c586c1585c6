"""What the runners share: `run_NAME.py MODEL FOLDER...` executes MODEL once for each folder.

A folder holds input_N.npy and names.json. It gets output_N.npy, and then `done`, which holds the
cause of a failure. A sequence is a folder of N.npy, and an empty optional is an empty file.
BFLOAT16 has NumPy's type V2.
"""

import importlib
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

CANNOT_LOAD = 2
NO_RUNTIME = 3
LONGEST_CAUSE = 600
# TVM puts one before the cause.
BACKTRACE = re.compile(r"^Traceback .*\n(?: .*\n)*", re.MULTILINE)

# Takes the inputs and their names, and gives the outputs.
Execute = Callable[[list[Any], list[str]], Sequence[Any]]

# Before NumPy and the runtime start their thread pools.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TVM_NUM_THREADS", "NUM_THREADS"):
    os.environ.setdefault(variable, "1")
# Importing TVM makes this folder, by default in the home folder, which the sandbox forbids.
os.environ.setdefault("TEST_DATA_ROOT_PATH", os.environ.get("TMPDIR", "/tmp"))


class NoRuntime(Exception):
    """This machine lacks something that executing the model needs."""


def read(prefix: str) -> list[Any]:
    import numpy

    data: list[Any] = []
    while True:
        stem = f"{prefix}{len(data)}"
        if os.path.exists(stem + ".npy"):
            data.append(numpy.load(stem + ".npy"))
        elif os.path.exists(stem):
            data.append(read(stem + "/") if os.path.isdir(stem) else None)
        else:
            return data


def write(prefix: str, data: Sequence[Any]) -> None:
    import numpy

    for number, datum in enumerate(data):
        stem = f"{prefix}{number}"
        if isinstance(datum, dict):
            datum = [numpy.array(list(datum)), numpy.array(list(datum.values()), numpy.float32)]
        if datum is None:
            open(stem, "w").close()
        elif isinstance(datum, (list, tuple)):
            os.makedirs(stem, exist_ok=True)
            write(stem + "/", datum)
        else:
            array = numpy.asarray(datum, order="C")
            numpy.save(stem, array.astype(str) if array.dtype.kind in "OS" else array)


def describe(problem: Exception) -> str:
    return (
        " ".join(BACKTRACE.sub("", str(problem)).split())[:LONGEST_CAUSE] or type(problem).__name__
    )


def give_up(status: int, cause: str) -> NoReturn:
    print(cause, file=sys.stderr)
    sys.exit(status)


def serve(runtime: str, load: Callable[[str], Execute]) -> None:
    """Imports `runtime` first, so that a broken one is told from a model that it refuses."""
    model, *folders = sys.argv[1:]
    try:
        importlib.import_module(runtime)
    except Exception as problem:
        give_up(NO_RUNTIME, f"{sys.executable}: {describe(problem)}")
    try:
        execute = load(model)
    except (ImportError, NoRuntime) as problem:
        give_up(NO_RUNTIME, f"{sys.executable}: {problem}")
    except Exception as problem:
        give_up(CANNOT_LOAD, describe(problem).replace(model, "the model"))
    has_failed = False
    for folder in folders:
        with open(f"{folder}/names.json", encoding="utf-8") as file:
            names = json.load(file)
        inputs = read(f"{folder}/input_")
        try:
            outputs, cause = execute(inputs, names), ""
        except Exception as problem:
            outputs, cause, has_failed = [], describe(problem), True
            print(cause)
        write(f"{folder}/output_", outputs)
        with open(f"{folder}/done", "w", encoding="utf-8") as file:
            file.write(cause)
    sys.exit(int(has_failed))

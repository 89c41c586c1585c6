"""run_modules.py relax|relay FOLDER LIBEXEC runs each module there on fixed inputs, in one process.

It prints {"closure": [values...]}, and saves each module beside its source as JSON and as TVM
prints it.
"""

import importlib
import json
import sys
from pathlib import Path

import numpy as np

language, folder, libexec = sys.argv[1:]
sys.path.append(f"{libexec}/python")
tvm = importlib.import_module("tvm")
runner = importlib.import_module("tvm_runner")
dialect = getattr(importlib.import_module(f"tvm_{language}"), language.title())()

X = np.array([1, -2, 3, 0.5], np.float32)
Y = np.array([2, 1, -1, 4], np.float32)
INPUTS = {
    "conditional": [X, Y, np.array(False)],
    "recursion": [X, np.array(2, np.int32)],
    "mutual_recursion": [X, np.array(1, np.int32)],
    "dynamic_shape": [X[None], Y],
    "symbolic_shape": [X[None], Y[:, None]],
    "match_cast": [X[None]],
}


def flatten(value):
    if isinstance(value, list):
        return [number for part in value for number in flatten(part)]
    return [float(number) for number in value.flat]


results = {}
for path in Path(folder).glob(f"*.{language}"):
    module = dialect.read(path, {})
    path.with_suffix(".json").write_text(tvm.ir.save_json(module))
    path.with_suffix(".printed").write_text(
        module.astext() if language == "relay" else module.script()
    )
    results[path.stem] = flatten(runner.load(dialect, str(path))(INPUTS.get(path.stem, [X, Y]), []))
json.dump(results, sys.stdout)

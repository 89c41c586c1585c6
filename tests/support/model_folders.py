"""Models with stored inputs and outputs: ONNX's test folders, and nnpackages."""

import json
from pathlib import Path

import h5py
import numpy
from onnx import numpy_helper

from support import circle_writer as circle
from support.onnx_models import node, save

NODE_MODELS = Path("/usr/share/libonnx-testdata/data/node")


def write_test_folder(folder, factor=1):
    save(folder / "model.onnx", [node("Relu", ["x"], ["y"])])
    given = numpy.arange(-8, 8, dtype="float32")
    (folder / "test_data_set_0").mkdir(exist_ok=True)
    for name, data in ("input", given), ("output", factor * numpy.maximum(given, 0)):
        packed = numpy_helper.from_array(data).SerializeToString()
        (folder / f"test_data_set_0/{name}_0.pb").write_bytes(packed)
    return folder


def write_nnpackage(folder, mark, offset=0):
    """x + x, with big-endian floats as ONE writes them."""
    name = "add.circle" if mark == b"CIR0" else "add.tflite"
    (folder / "metadata/tc").mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(circle.doubling(mark))
    (folder / "metadata/MANIFEST").write_text(json.dumps({"models": [name]}))
    given = numpy.arange(4).reshape(1, 4)
    for stem, data in ("input", given), ("expected", 2 * given + offset):
        with h5py.File(folder / f"metadata/tc/{stem}.h5", "w") as file:
            file["value/0"] = data.astype(">f4")
    return folder


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])

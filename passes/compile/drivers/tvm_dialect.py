"""What TVM's driver and its runner need of Relax and of Relay, and how a module is stored."""

import abc
import base64
import importlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tvm

# A saved module's attribute: JSON with its target, and its object files once it is built.
PRODUCT = "passwatch.product"


class Dialect(abc.ABC):
    transform: Any  # the Python module of its passes
    pipelines: Mapping[str, Callable[[], Any]] = {}
    lowering: str  # the pass that turns operators into loops

    @abc.abstractmethod
    def parse(self, text: str) -> Any: ...

    @abc.abstractmethod
    def from_onnx(self, model: Any) -> Any: ...

    @abc.abstractmethod
    def build(self, module: Any, target: Any) -> Any:
        """The runtime module that holds the machine code."""

    @abc.abstractmethod
    def lower_with(self, operator: str, compute: Callable[..., Any]) -> None:
        """From now on `compute` lowers that operator, from one tensor for each operand."""

    @abc.abstractmethod
    def digest(self, module: Any) -> int: ...

    @abc.abstractmethod
    def count_operators(self, module: Any) -> int:
        """In its graphs; 0 for a module of loops alone."""

    @abc.abstractmethod
    def register(self, name: str, function: Callable[..., Any]) -> None:
        """Replaces a global function."""

    @abc.abstractmethod
    def start(self, library: Any) -> Callable[..., Any]:
        """The main function of what `build` made."""

    @abc.abstractmethod
    def prepare(self, module: Any, target: Any) -> Callable[..., Any]:
        """The main function of a module that is not built yet."""

    @abc.abstractmethod
    def tensor(self, array: Any) -> Any: ...

    @abc.abstractmethod
    def parts(self, value: Any) -> Any:
        """A result that is no tensor, as a list of results or as numbers."""

    def read(self, path: Path, sizes: Mapping[str, str]) -> Any:
        """`sizes` are for an ONNX model's named dimensions."""
        if path.suffix.lower() in (".relax", ".relay"):
            return self.parse(path.read_text(encoding="utf-8-sig"))
        with path.open("rb") as file:
            if file.read(1) == b"{":
                return tvm.ir.load_json(path.read_text(encoding="utf-8"))
        model = importlib.import_module("onnx").load(str(path))
        for value in model.graph.input:
            for dimension in value.type.tensor_type.shape.dim:
                if dimension.dim_param in sizes:
                    dimension.dim_value = int(sizes[dimension.dim_param])
        return self.from_onnx(model)


def parse_target(text: str) -> Any:
    return tvm.target.Target(json.loads(text) if text.startswith("{") else text)


def emit_objects(library: Any) -> dict[str, bytes]:
    objects: dict[str, bytes] = {}

    def collect(_: str, files: list[str], **options: Any) -> None:
        objects.update((Path(file).name, Path(file).read_bytes()) for file in files)

    library.export_library("", fcompile=collect)
    return objects


def save(module: Any, path: Path, target: str, objects: Mapping[str, bytes]) -> None:
    texts = {name: base64.b64encode(code).decode() for name, code in objects.items()}
    product = json.dumps({"target": target, "objects": texts})
    path.write_text(tvm.ir.save_json(module.with_attr(PRODUCT, product)), encoding="utf-8")


def product_of(module: Any) -> tuple[Any, dict[str, bytes]]:
    """The target and the objects that `save` kept."""
    is_saved = module.attrs is not None and PRODUCT in module.attrs
    product = json.loads(str(module.attrs[PRODUCT])) if is_saved else {}
    objects = {name: base64.b64decode(text) for name, text in product.get("objects", {}).items()}
    return parse_target(product.get("target", "llvm")), objects

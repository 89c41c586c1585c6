"""TVM step by step. A step is a pass, counted when it begins, so it comes before those it runs.

Beyond the limit, the passes that every build needs still run. The one that lowers operators then
takes the formulas below in place of its own, so that it can be told from the importer and from the
code generator.
"""

import dataclasses
import functools
import operator
import re
from collections.abc import Callable
from typing import Any

import driver
import tvm_dialect
from tvm import te

NEEDED = re.compile(
    "Lower|Legalize|Dispatch|Manifest|Flatten(?!Atrous)|Bind|Buffer|Device|Filter|Annotate(?!TIROp)"
    "|^(sequential|_pipeline|ToNonDataflow|RemovePurityChecking|CallTIRRewrite|ComputePrimValue"
    "|AttachGlobalSymbol|NormalizeGlobalVar|ToANormalForm|LambdaLift|EtaExpand|LabelOps"
    "|SimplifyInference|InlineGlobals|RemoveUnusedFunctions|Qnn.*|RelayToTIRTargetHook|FuseOps)$"
    "|ConvertBlocksToOpaque|MakePackedAPI|ConvertSSA|VectorizeLoop|ExtractPrimFuncConstants"
)
FUNCTIONS = ["abs", "ceil", "cos", "erf", "exp", "floor", "log", "sin", "sqrt", "tanh"]
FORMULAS: dict[str, Callable[..., Any]] = {name: getattr(te, name) for name in FUNCTIONS} | {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": te.div,
    "negative": operator.neg,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "maximum": lambda x, y: te.if_then_else(x < y, y, x),
    "minimum": lambda x, y: te.if_then_else(y < x, y, x),
    "sigmoid": lambda x: 1 / (1 + te.exp(-x)),
    "nn.relu": lambda x: te.if_then_else(x < 0, x - x, x),
}


def is_one(size: Any) -> bool:
    return getattr(size, "value", None) == 1


def elementwise(formula: Callable[..., Any], *tensors: Any) -> Any:
    rank = max(len(tensor.shape) for tensor in tensors)
    shape: list[Any] = [1] * rank
    for tensor in tensors:
        for axis, size in enumerate(tensor.shape, rank - len(tensor.shape)):
            shape[axis] = shape[axis] if is_one(size) else size

    def element(tensor: Any, indexes: tuple[Any, ...]) -> Any:
        own = zip(tensor.shape, indexes[rank - len(tensor.shape) :], strict=True)
        return tensor(*(0 if is_one(size) else index for size, index in own))

    return te.compute(shape, lambda *at: formula(*(element(tensor, at) for tensor in tensors)))


@dataclasses.dataclass
class Step:
    name: str
    before: int
    inner: int | None = None  # the digest of what the passes inside it have made of its module
    result: bytes | None = None


class Steps:
    """A pass instrument."""

    def __init__(self, dialect: tvm_dialect.Dialect) -> None:
        self.dialect = dialect
        self.steps: list[Step] = []
        self.open: list[Step] = []
        self.limit = driver.MOST_STEPS
        self.is_building = False

    def begin_building(self) -> None:
        self.is_building = True

    def stop(self) -> None:
        self.limit = 0

    def should_run(self, module: Any, info: Any) -> bool:
        if len(self.steps) < self.limit and info.name != driver.SKIPPED:
            return True
        is_lowering = self.is_building or any(step.name == "FoldConstant" for step in self.open)
        if is_lowering and info.name == self.dialect.lowering:
            for name, formula in FORMULAS.items():
                self.dialect.lower_with(name, functools.partial(elementwise, formula))
        return info.name == "InferType" or (is_lowering and bool(NEEDED.search(info.name)))

    def digest(self, module: Any) -> int:
        return self.dialect.digest(module) if driver.TRACE else 0

    def run_before_pass(self, module: Any, info: Any) -> None:
        self.steps.append(Step(info.name, self.digest(module)))
        self.open.append(self.steps[-1])

    def run_after_pass(self, module: Any, info: Any) -> None:
        step, after = self.open.pop(), self.digest(module)
        if after != step.before:
            # A pass that only runs others must not be the first to differ between two traces.
            step.result = b"" if after == step.inner else str(after).encode()
        outer = self.open[-1] if self.open else None
        if outer and step.before in (outer.before, outer.inner):
            outer.inner = after

    def write_trace(self) -> None:
        for step in self.steps:
            driver.trace(step.name, step.result)

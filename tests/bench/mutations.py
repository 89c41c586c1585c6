"""Faults that a pass could leave in an ONNX model. Each mutation changes one node in place.

It returns what it did, or None where it does not apply, and raises Equivalent where the change
provably keeps the model's meaning.
"""

import numpy
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper

FAMILIES = [
    "Add Sub Mul Div Max Min Pow PRelu Sum Mean",
    "Relu Abs Neg Sigmoid Tanh Exp Log Sqrt Erf Sin Cos Floor Ceil Round Softplus Identity",
    "Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Reciprocal Sign Softsign HardSwish",
    "LeakyRelu Elu Celu ThresholdedRelu HardSigmoid Selu",
    "Less LessOrEqual Greater GreaterOrEqual Equal",
    "And Or Xor",
    "Softmax LogSoftmax Hardmax",
    "ArgMax ArgMin",
    "MaxPool AveragePool",
    "GlobalMaxPool GlobalAveragePool",
    "ReduceMax ReduceMin ReduceMean ReduceProd ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp",
]
RELATIVES = {name: family.split() for family in FAMILIES for name in family.split()}
COMMUTATIVE = {"Add", "Mul", "Max", "Min", "Sum", "Mean", "And", "Or", "Xor", "Equal"}
BROADCASTING = {*RELATIVES["Add"], *RELATIVES["Less"], *RELATIVES["And"], "Mod", "BitShift"}
NARROWER = {
    TensorProto.DOUBLE: TensorProto.FLOAT,
    TensorProto.FLOAT: TensorProto.FLOAT16,
    TensorProto.INT64: TensorProto.INT32,
    TensorProto.INT32: TensorProto.INT16,
    TensorProto.INT16: TensorProto.INT8,
    TensorProto.UINT64: TensorProto.UINT32,
    TensorProto.UINT32: TensorProto.UINT16,
    TensorProto.UINT16: TensorProto.UINT8,
}
# Their results are positions, sizes or signs, which the narrower type holds.
ALWAYS_SMALL = {"Shape", "Size", "ArgMax", "ArgMin", "NonZero", "NonMaxSuppression"}
ALWAYS_SMALL |= {"Sign", "Hardmax", "EyeLike"}
ADD_AN_AXIS = {"Unsqueeze", "OneHot", "Flatten"}
FACTORS = [0.5, 0.9, 0.99, 1.01, 1.1, 2]


class Equivalent(Exception):
    pass


class Site:
    """One node of a model whose types and shapes have been inferred."""

    def __init__(self, model, node, random, folder=""):
        self.model, self.graph, self.node, self.random = model, model.graph, node, random
        self.folder = folder
        values = [*self.graph.input, *self.graph.value_info, *self.graph.output]
        self.types = {value.name: value.type.tensor_type for value in values}
        self.weights = {tensor.name: tensor for tensor in self.graph.initializer}

    def pick(self, options):
        return self.random.choice(options) if options else None

    def shape(self, name):
        """0 stands for a dynamic dimension."""
        if name in self.weights:
            return list(self.weights[name].dims)
        return [size.dim_value for size in self.types[name].shape.dim] if name in self.types else []

    def constant(self, name):
        return numpy_helper.to_array(self.weights[name], self.folder)

    def comes_from_shapes(self):
        """Whether the node computes with sizes and constants alone."""
        data = {value.name for value in self.graph.input}
        for node in self.graph.node:
            if data & set(node.input) and node.op_type not in ("Shape", "Size"):
                data.update(node.output)
        return self.node.output[0] not in data

    def add_constant(self, array):
        name = f"mutant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(numpy.asarray(array), name))
        return name

    def insert(self, offset, *nodes):
        at = list(self.graph.node).index(self.node) + offset
        for node in reversed(nodes):
            self.graph.node.insert(at, node)

    def cast_result(self, *kinds):
        names = [f"mutant_cast_{i}" for i in range(len(kinds))] + [self.node.output[0]]
        self.node.output[0] = names[0]
        casts = (
            helper.make_node("Cast", [names[i]], [names[i + 1]], to=kind)
            for i, kind in enumerate(kinds)
        )
        self.insert(1, *casts)

    def default_of(self, attribute):
        version = next(entry.version for entry in self.model.opset_import if not entry.domain)
        declared = onnx.defs.get_schema(self.node.op_type, version).attributes[attribute.name]
        if declared.default_value.type:
            return helper.get_attribute_value(declared.default_value)
        filling = {"pads": 0, "output_padding": 0, "strides": 1, "dilations": 1}
        if attribute.name in filling:
            return [filling[attribute.name]] * len(attribute.ints)
        if attribute.name == "kernel_shape" and "Conv" in self.node.op_type:
            return list(attribute.ints)
        if attribute.name == "perm":
            return list(reversed(range(len(attribute.ints))))
        return None


def wrong_operator(site):
    old = site.node.op_type
    new = site.pick([name for name in RELATIVES.get(old, []) if name != old])
    if new is None:
        return None
    if {old, new} == {"Add", "Sum"} or (old in BROADCASTING and len(site.node.input) == 1):
        raise Equivalent
    site.node.op_type = new
    return f"as {new}"


def swapped_operands(site):
    operands = site.node.input
    if len(operands) < 2 or not all(operands[:2]):
        return None
    if site.node.op_type in COMMUTATIVE or operands[0] == operands[1]:
        raise Equivalent
    operands[0], operands[1] = operands[1], operands[0]
    return "swapped"


def dropped_attribute(site):
    attribute = site.pick(site.node.attribute)
    if attribute is None:
        return None
    given, default = helper.get_attribute_value(attribute), site.default_of(attribute)
    rank = len(site.shape(site.node.input[0])) if site.node.input else 0
    if attribute.name == "axis" and rank and default is not None:
        given, default = given % rank, default % rank
    if given == default or attribute.name == "seed":
        raise Equivalent
    site.node.attribute.remove(attribute)
    return f"without {attribute.name}"


def off_by_one(site):
    """An axis, or a padding that moves to the other side so that the shape stays."""
    node, step = site.node, site.pick([-1, 1])
    attribute = site.pick([one for one in node.attribute if one.name in ("axis", "axes", "pads")])
    is_axis = attribute.name != "pads" if attribute else node.op_type == "CumSum"
    if is_axis and len(site.shape(node.input[0])) == 1 and node.op_type not in ADD_AN_AXIS:
        raise Equivalent
    operand = site.types.get(node.input[0])
    if (
        node.op_type == "Unsqueeze"
        and operand
        and operand.HasField("shape")
        and not operand.shape.dim
    ):
        raise Equivalent
    if attribute and attribute.type == AttributeProto.INT:
        attribute.i += step
        return f"axis {step:+}"
    is_operand = node.op_type in ("Pad", "ReduceSum", "Squeeze", "Unsqueeze", "CumSum")
    if not attribute and not (is_operand and set(node.input[1:2]) & site.weights.keys()):
        return None
    numbers = numpy.array(attribute.ints if attribute else site.constant(node.input[1]))
    if not numbers.size:
        return None
    at = site.random.randrange(numbers.size)
    numbers.flat[at] += step
    if attribute.name == "pads" if attribute else node.op_type == "Pad":
        numbers[at - numbers.size // 2] -= step
    if attribute:
        attribute.ints[:] = numbers.tolist()
    else:
        node.input[1] = site.add_constant(numbers)
    return f"with {numbers.tolist()}"


def narrowed_type(site):
    result = site.types.get(site.node.output[0])
    if not result or result.elem_type not in NARROWER:
        return None
    name = TensorProto.DataType.Name(NARROWER[result.elem_type])
    is_remainder = site.node.op_type == "Mod" and site.node.input[1] in site.weights
    is_small = is_remainder or site.comes_from_shapes()
    if site.node.op_type in ALWAYS_SMALL or (is_small and "INT" in name):
        raise Equivalent
    site.cast_result(NARROWER[result.elem_type], result.elem_type)
    return f"through {name}"


def scaled_constant(site):
    node, factor = site.node, site.pick(FACTORS)
    floats = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)
    weights = [
        at
        for at, name in enumerate(node.input)
        if name in site.weights and site.weights[name].data_type in floats
    ]
    chosen = site.pick(weights + [one for one in node.attribute if one.type == one.FLOAT])
    if chosen is None:
        return None
    is_weight = isinstance(chosen, int)
    old = site.constant(node.input[chosen]) if is_weight else numpy.float32(chosen.f)
    reduction = next((one.s for one in node.attribute if one.name == "reduction"), b"mean")
    cancels_out = (
        node.op_type.endswith("Loss") and is_weight and chosen == 2 and reduction == b"mean"
    )
    if not old.any() or cancels_out or (node.op_type == "Dropout" and len(node.input) < 3):
        raise Equivalent
    if is_weight:
        node.input[chosen] = site.add_constant((old * factor).astype(old.dtype))
    else:
        chosen.f *= factor
    return f"{f'operand {chosen}' if is_weight else chosen.name} times {factor}"


def wrong_broadcast(site):
    """An operand's first slice along an axis stands for all of them."""
    node = site.node
    if node.op_type not in BROADCASTING or len(node.input) != 2:
        return None
    at = site.random.randrange(2)
    shape = site.shape(node.input[at])
    axis = site.pick([axis for axis, size in enumerate(shape) if size > 1])
    if axis is None:
        return None
    first = site.add_constant(numpy.zeros(shape[axis], "int64"))
    site.insert(0, helper.make_node("Gather", [node.input[at], first], ["mutant_first"], axis=axis))
    node.input[at] = "mutant_first"
    return f"operand {at} along axis {axis}"


def wrong_output_type(site):
    output = next((one for one in site.graph.output if one.name == site.node.output[0]), None)
    if not output or not output.type.HasField("tensor_type"):
        return None
    kind = site.pick([kind for kind in NARROWER if kind != output.type.tensor_type.elem_type])
    site.cast_result(kind)
    output.type.tensor_type.elem_type = kind
    return f"as {TensorProto.DataType.Name(kind)}"


MUTATIONS = [
    wrong_operator,
    swapped_operands,
    dropped_attribute,
    off_by_one,
    narrowed_type,
    scaled_constant,
    wrong_broadcast,
    wrong_output_type,
]

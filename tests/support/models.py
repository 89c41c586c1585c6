"""Small models, and the configs that the manual shows."""

import re
import subprocess

import numpy
import onnx
import onnx.parser
import yaml
from onnx import TensorProto, helper, numpy_helper

from support import ROOT

SUM = "int sum(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }"
PROGRAM_SOURCE = """
#include <stdlib.h>
__attribute__((noinline)) static unsigned work(unsigned a, unsigned b, int rounds) {
    unsigned sum = 0;
    for (int i = 0; i < rounds; i++)
        sum += (a * b ^ (a + b) * 7 ^ (a >> 3) * b) * 13 + i;
    return sum;
}
int main(int argc, char **argv) { return work(argc, 5, argc > 1 ? atoi(argv[1]) : 100000) == 1; }
"""


def documented(page, position=0):
    """A config from a page of the manual."""
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    return yaml.safe_load(blocks[position])


def write_llvm(path, source=SUM, clang="clang-19", optimised=False):
    flags = [] if optimised else ["-Xclang", "-disable-llvm-passes"]
    form = "-S" if path.suffix == ".ll" else "-c"
    command = [clang, "-O2", *flags, "-emit-llvm", form, "-xc", "-", "-o", path]
    subprocess.run(command, input=source, text=True, check=True)


def interpreter(handlers):
    """C source of an interpreter that dispatches by computed goto."""
    table = ", ".join(f"&&op{i}" for i in range(handlers))
    bodies = "\n".join(
        f"op{i}: a = a * {2 * i + 3} + b; b ^= a >> {i % 13 + 1}; *top++ = a + {i}; NEXT;"
        for i in range(1, handlers)
    )
    return f"""
#define NEXT goto *table[*code++]
long run(const unsigned short *code, long *top, long a, long b) {{
    static const void *table[] = {{{table}}};
    NEXT;
    {bodies}
    op0: return a + b;
}}"""


def write_constant_chains(path, length):
    """Two chains of `length` nodes: one of constants, which folds away, and one that stays."""
    links = " ".join(f"c{i + 1} = Neg(c{i}) x{i + 1} = Sin(x{i})" for i in range(length))
    graph = f"""<ir_version: 8, opset_import: ["": 13]>
        chains (float[2] x0) => (float[2] y) <float[2] c0 = {{1, 2}}>
        {{ {links} y = Add(c{length}, x{length}) }}"""
    onnx.save(onnx.parser.parse_model(graph), path)


def write_convolution(path):
    """Convolution, batch normalisation, identity and ReLU, which optimisers fuse."""
    random = numpy.random.default_rng(1)
    shapes = {"w": (4, 2, 3, 3), "scale": 4, "bias": 4, "mean": 4, "variance": 4}
    weights = [
        numpy_helper.from_array(random.uniform(0.5, 1, shape).astype("float32"), name)
        for name, shape in shapes.items()
    ]
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["a"]),
        helper.make_node("BatchNormalization", ["a", "scale", "bias", "mean", "variance"], ["b"]),
        helper.make_node("Identity", ["b"], ["c"]),
        helper.make_node("Relu", ["c"], ["y"]),
    ]
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 2, 8, 8])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 4, 6, 6])
    graph = helper.make_graph(nodes, "convolution", [x], [y], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)

"""Small models, and the configs that the manual shows."""

import re
import subprocess

import numpy
import yaml

from support import ROOT
from support.onnx_models import node, save, value

SUM = "int sum(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }"
PRINTS = '#include <stdio.h>\nint main(void) { printf("sum\\n%d\\n", TEXT); return STATUS; }'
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


def sections(page):
    """The text from each heading of a page on, by the anchor that links to it."""
    text = page.read_text()
    return {
        re.sub(r"[^\w -]", "", heading[1].lower()).replace(" ", "-"): text[heading.end() :]
        for heading in re.finditer(r"^#+ (.*)", text, re.M)
    }


def documented(link, position=0):
    """A config from the manual, counted from the heading that `link` leads to."""
    page, anchor = link.split("#")
    blocks = re.findall(r"```yaml\n(.*?)```", sections(ROOT / "docs" / page)[anchor], re.S)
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
    links = [
        node(operator, [f"{stem}{i}"], [f"{stem}{i + 1}"])
        for i in range(length)
        for operator, stem in (("Neg", "c"), ("Sin", "x"))
    ]
    join = node("Add", [f"c{length}", f"x{length}"], ["y"])
    save(path, [*links, join], [value("x0", [2])], [value("y", [2])], c0=numpy.float32([1, 2]))


def write_convolution(path):
    """Convolution, batch normalisation, identity and ReLU, which optimisers fuse."""
    random = numpy.random.default_rng(1)
    shapes = {"w": (4, 2, 3, 3), "scale": 4, "bias": 4, "mean": 4, "variance": 4}
    weights = {name: numpy.float32(random.uniform(0.5, 1, shape)) for name, shape in shapes.items()}
    nodes = [
        node("Conv", ["x", "w"], ["a"]),
        node("BatchNormalization", ["a", "scale", "bias", "mean", "variance"], ["b"]),
        node("Identity", ["b"], ["c"]),
        node("Relu", ["c"], ["y"]),
    ]
    save(path, nodes, [value("x", [1, 2, 8, 8])], [value("y", [1, 4, 6, 6])], **weights)


def program(text=7, status=0):
    """C source of a program that prints `text` and exits with `status`."""
    return PRINTS.replace("TEXT", str(text)).replace("STATUS", str(status))

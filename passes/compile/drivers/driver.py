"""What the drivers of Python compilers share. passes/compile/steps.h describes the trace."""

import hashlib
import os
import sys
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NoReturn

TRACE = os.environ.get("PASSWATCH_TRACE")
MOST_STEPS = int(os.environ.get("PASSWATCH_STEPS", sys.maxsize))
SKIPPED = os.environ.get("PASSWATCH_SKIP")
FOLLOWS_STEPS = bool(TRACE) or "PASSWATCH_STEPS" in os.environ
# A native run came first, and nothing reads this run's output.
IS_COUNTED = "PASSWATCH_COUNTED" in os.environ
# Importing Relay makes this folder, by default in the home folder, which the sandbox forbids.
os.environ.setdefault("TEST_DATA_ROOT_PATH", os.environ.get("TMPDIR", "/tmp"))


def trace(name: str, changed_to: bytes | None, size: str = "") -> None:
    if TRACE:
        digest = hashlib.sha256(changed_to).hexdigest() if changed_to is not None else ""
        with open(TRACE, "a", encoding="utf-8") as file:
            print(name, digest, size, sep="\t", file=file)


def fields(message: memoryview, wanted: int) -> Iterator[memoryview]:
    """The embedded messages with that field number, since a runtime may come without `onnx`."""
    at = 0

    def number() -> int:
        nonlocal at
        value = shift = 0
        while True:
            byte, at = message[at], at + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    while at < len(message):
        field, kind = divmod(number(), 8)
        length = {1: 8, 5: 4}.get(kind) or number() * (kind == 2)
        if field == wanted:
            yield message[at : at + length]
        at += length


def count_operators(onnx_model: bytes) -> int:
    graph_field, node_field = 7, 1
    graphs = fields(memoryview(onnx_model), graph_field)
    return sum(1 for graph in graphs for _ in fields(graph, node_field))


def refuse(name: str, known: Collection[str]) -> NoReturn:
    nearest = get_close_matches(name, known, 1)
    sys.exit(f'unknown pass "{name}"' + "".join(f'; did you mean "{near}"?' for near in nearest))

"""Marks a Python compiler's passes for passwatch. Without passwatch this does nothing.

    with passwatch_probe.compiling():
        graph = load(path)
        with passwatch_probe.measured("fold"):
            fold(graph)

SPDX-License-Identifier: MIT
"""

import contextlib
import ctypes
import gc
import importlib
from collections.abc import Iterator
from typing import Any

# What is measured as DISCOUNT + name is taken off the pass `name`.
DISCOUNT = "(less) "

# PyDLL keeps the interpreter's lock, which a pass would otherwise pay for taking back.
_program = ctypes.PyDLL(None)
_begin = getattr(_program, "passwatch_runtime_begin", lambda name, length: None)
_end = getattr(_program, "passwatch_runtime_end", lambda: None)


def begin(name: str) -> None:
    text = name.encode()
    _begin(text, ctypes.c_size_t(len(text)))


def end() -> None:
    """Ends the pass that this thread began last."""
    _end()


@contextlib.contextmanager
def measured(name: str) -> Iterator[None]:
    begin(name)
    yield
    end()  # not after an exception, so that passwatch sees which pass failed


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Marks what makes up the total, which then leaves out starting Python and all imports.

    The garbage collector is off meanwhile, since it would be charged to whichever pass it hit."""
    if not hasattr(_program, "passwatch_runtime_begin"):
        yield
        return
    machinery = vars(importlib.import_module("importlib._bootstrap"))
    find_and_load = machinery["_find_and_load"]

    def load(*arguments: Any) -> Any:
        begin("(imports)")
        try:
            return find_and_load(*arguments)
        finally:
            end()

    machinery["_find_and_load"] = load
    was_collecting = gc.isenabled()
    gc.disable()
    with measured("(driver)"):
        yield
    machinery["_find_and_load"] = find_and_load
    if was_collecting:
        gc.enable()

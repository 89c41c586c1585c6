"""Marks a Python compiler's passes for passwatch. Without passwatch this does nothing.

    with passwatch_probe.compiling():
        graph = load(path)
        with passwatch_probe.measured("fold"):
            fold(graph)

SPDX-License-Identifier: MIT
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import importlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

# What is measured as DISCOUNT + name is taken off the pass `name`.
DISCOUNT = "(less) "
_IMPORTS = b"(imports)"

# PyDLL keeps the interpreter's lock, which a pass would otherwise pay for taking back.
_program = ctypes.PyDLL(None)
_begin = getattr(_program, "passwatch_runtime_begin", lambda name, length: None)
_end = getattr(_program, "passwatch_runtime_end", lambda: None)


class _Course(ctypes.Structure):
    _fields_ = (
        ("unit", ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_size_t)),
        ("size", ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_size_t)),
        ("pause", ctypes.PYFUNCTYPE(None)),
        ("resume", ctypes.PYFUNCTYPE(None)),
    )


# Null unless a finding is explained.
_course: Any = None
if hasattr(_program, "passwatch_runtime_course"):
    _program.passwatch_runtime_course.restype = ctypes.POINTER(_Course)
    _course = _program.passwatch_runtime_course()


class _Thread(threading.local):
    # Passes that an exception left. They stay open, so that passwatch sees which one failed,
    # until the next boundary shows that the exception was caught.
    abandoned = 0


_this_thread = _Thread()


def _end_abandoned() -> None:
    while _this_thread.abandoned:
        _this_thread.abandoned -= 1
        _end()


def begin(name: str) -> None:
    _end_abandoned()
    text = name.encode()
    _begin(text, ctypes.c_size_t(len(text)))


def end() -> None:
    """Ends the pass that this thread began last."""
    _end_abandoned()
    _end()


def unit(name: str) -> None:
    """From here to the end of the open pass, the work is on this function of the input."""
    if _course:
        text = name.encode()
        _course.contents.unit(text, len(text))


def size(measure: str, count: Callable[[], int | None]) -> None:
    """How large the unit is at the end of a pass, or just after it. `count` is only called while a
    finding is explained, and its work is not counted. It gives None for no answer."""
    if _course:
        _course.contents.pause()
        try:
            if (counted := count()) is not None:
                _course.contents.size(measure.encode(), counted)
        finally:
            _course.contents.resume()


@contextlib.contextmanager
def measured(name: str) -> Iterator[None]:
    begin(name)
    try:
        yield
    except BaseException:
        _this_thread.abandoned += 1
        raise
    end()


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
        # Printing an exception may import, which must end no abandoned pass.
        _begin(_IMPORTS, ctypes.c_size_t(len(_IMPORTS)))
        try:
            return find_and_load(*arguments)
        finally:
            _end()

    machinery["_find_and_load"] = load
    was_collecting = gc.isenabled()
    gc.disable()
    with measured("(driver)"):
        yield
    machinery["_find_and_load"] = find_and_load
    if was_collecting:
        gc.enable()

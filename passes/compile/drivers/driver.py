"""What the drivers of Python compilers share. passes/compile/steps.h describes the trace."""

import contextlib
import gc
import hashlib
import importlib
import os
import sys
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any, NoReturn

import passwatch_probe

TRACE = os.environ.get("PASSWATCH_TRACE")
MOST_STEPS = int(os.environ.get("PASSWATCH_STEPS", sys.maxsize))
FOLLOWS_STEPS = bool(TRACE) or "PASSWATCH_STEPS" in os.environ


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Marks what makes up the total. A late import or a collection would be charged to whichever
    pass it happens in, so the first gets a row of its own and the second is turned off."""
    machinery = importlib.import_module("importlib._bootstrap")
    find_and_load = machinery._find_and_load

    def load(*arguments: Any) -> Any:
        passwatch_probe.begin("(imports)")
        try:
            return find_and_load(*arguments)
        finally:
            passwatch_probe.end()

    vars(machinery)["_find_and_load"] = load
    gc.disable()
    with passwatch_probe.measured("(driver)"):
        yield


def trace(name: str, changed_to: bytes | None) -> None:
    if TRACE:
        digest = hashlib.sha256(changed_to).hexdigest() if changed_to is not None else ""
        with open(TRACE, "a", encoding="utf-8") as file:
            print(name, digest, sep="\t", file=file)


def refuse(name: str, known: Collection[str]) -> NoReturn:
    nearest = get_close_matches(name, known, 1)
    sys.exit(f'unknown pass "{name}"' + "".join(f'; did you mean "{near}"?' for near in nearest))

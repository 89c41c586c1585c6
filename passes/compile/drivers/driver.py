"""What the drivers of Python compilers share. passes/compile/steps.h describes the trace."""

import hashlib
import os
import sys
from collections.abc import Collection
from difflib import get_close_matches
from typing import NoReturn

TRACE = os.environ.get("PASSWATCH_TRACE")
MOST_STEPS = int(os.environ.get("PASSWATCH_STEPS", sys.maxsize))
FOLLOWS_STEPS = bool(TRACE) or "PASSWATCH_STEPS" in os.environ
# A native run came first, and nothing reads this run's output.
IS_COUNTED = "PASSWATCH_COUNTED" in os.environ


def trace(name: str, changed_to: bytes | None) -> None:
    if TRACE:
        digest = hashlib.sha256(changed_to).hexdigest() if changed_to is not None else ""
        with open(TRACE, "a", encoding="utf-8") as file:
            print(name, digest, sep="\t", file=file)


def refuse(name: str, known: Collection[str]) -> NoReturn:
    nearest = get_close_matches(name, known, 1)
    sys.exit(f'unknown pass "{name}"' + "".join(f'; did you mean "{near}"?' for near in nearest))

"""What the rows of speed.py share."""

import resource
import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None  # None: there is no target


def seconds(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def children_cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cpu_seconds(action, *arguments, **options):
    """Of the processes that the action starts and waits for."""
    before = children_cpu_seconds()
    action(*arguments, **options)
    return children_cpu_seconds() - before


def median_seconds(repeats, action, *arguments, **options):
    return statistics.median(seconds(action, *arguments, **options) for _ in range(repeats))


def duration(value):
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.3g} ms"


def within(work, ours, limit):
    return Figure(work, duration(ours), "", f"under {duration(limit)}", ours < limit)


def faster(work, ours, peer, theirs, times=None):
    beside = f"{peer}: {duration(theirs)} ({theirs / ours:.1f}x)"
    if times is None:
        return Figure(work, duration(ours), beside)
    return Figure(work, duration(ours), beside, f"{times}x faster", theirs >= times * ours)

"""Fixtures for small compilers whose passes cost known amounts."""

import subprocess

import pytest

MILLION = 10**6
BURN = r"""
#define PASS __attribute__((noinline))
#define BURN(millions) do { long rounds = (millions) * 500000L; \
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds)); } while (0)
"""


@pytest.fixture
def build(tmp_path):
    def run(name, source, *flags, compiler="g++"):
        command = [compiler, "-O2", "-xc++", "-", "-xnone", "-o", name, "-Wl,-rpath,$ORIGIN"]
        subprocess.run([*command, *flags], input=BURN + source, text=True, cwd=tmp_path, check=True)

    return run


@pytest.fixture
def configure(passwatch, tmp_path):
    def write(**keys):
        (tmp_path / "a.ir").write_text("1")
        pipeline = {"name": "mine", "command": ["./cc", "{model}"], "models": "a.ir", "timeout": 30}
        passwatch.configure(pipeline | {"counters": "exact"} | keys)

    return write


@pytest.fixture
def measure(passwatch, configure):
    def run(functions, status=0, **keys):
        configure(functions=functions, **keys)
        (case,) = passwatch.measure(status=status)
        return case

    return run


def millions(case):
    rows = case["passes"].items()
    return {name: round(row["instructions"][0] / MILLION) for name, row in rows if name[0] != "("}

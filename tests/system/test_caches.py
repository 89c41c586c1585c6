"""Compiler caches are off while measuring."""

import shutil

import pytest
from support.models import SUM


def measure(passwatch, folder, launcher, status=0):
    (folder / "sum.c").write_text(SUM)
    pipeline = {"name": "cached", "models": "sum.c", "output": ".o", "counters": "exact"}
    pipeline |= {"command": [*launcher, "gcc", "-O1", "-c", "{model}", "-o", "{output}"]}
    pipeline |= {"env": {"CCACHE_DIR": "{output}.cache"}}
    passwatch.configure(pipeline)
    (case,) = passwatch.measure(status=status)
    return case


@pytest.mark.parametrize("cache", ["ccache", "sccache"])
def test_a_compile_through_a_cache_costs_what_it_does_without(passwatch, tmp_path, cache):
    (plain,), (cached,) = (
        measure(passwatch, tmp_path, launcher)["total"]["instructions"]
        for launcher in ([], [cache])
    )
    assert plain < cached < 1.2 * plain


def test_sccache_by_its_path_fails_instead_of_hiding_the_compile(passwatch, tmp_path):
    case = measure(passwatch, tmp_path, [shutil.which("sccache")], status=1)
    assert "uncached/sccache" in case["message"]

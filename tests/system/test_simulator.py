"""Seeded histories through the real jobs, against a model of the truth."""

import subprocess

import pytest
from support import BUILD

HISTORIES = 500
AT_ONCE = 125


@pytest.mark.parametrize("first", range(0, HISTORIES, AT_ONCE))
def test_histories_end_with_the_true_findings(first):
    words = [BUILD / "tests/simulate", str(first), str(AT_ONCE)]
    told = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    assert (told.stdout, told.returncode) == (f"{AT_ONCE} histories, 0 wrong\n", 0), told.stdout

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


# Each of these has shown a fault that the first seeds do not.
RARE = """
    596 1076 1312 1707 1796 1916 2464 3365 3764 6252 7576 8664 8777 11572 12336 21227 21943 51328
    51601 52320 62351 65004 65075 65916 108712 110946 112968 118982 120055 123560 128765 131374
    132264 139862 145213 151238 153508 156346 163185 169572 172916 174756 178772 179268 183692
    192636 193652 199232 203137 203912 212216 227962 234784 238200 242346 246618
"""


def test_rare_histories_end_with_the_true_findings():
    for seed in RARE.split():
        told = subprocess.run(
            [BUILD / "tests/simulate", seed], stdout=subprocess.PIPE, text=True, check=False
        )
        assert told.returncode == 0, told.stdout

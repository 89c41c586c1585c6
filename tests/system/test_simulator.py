"""Histories through the real jobs, against a model of the truth."""

import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD

KEPT = sorted((Path(__file__).parent.parent / "simulator/histories").glob("*.txt"))
HISTORIES = 300
MOST_WRONG = 6


def simulate(*words):
    words = [BUILD / "tests/simulate", *map(str, words)]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_few_drawn_histories_go_wrong():
    told = simulate(0, HISTORIES).stdout
    totals = re.match(rf"{HISTORIES} histories, (\d+) wrong, \d+ builds", told.splitlines()[-1])
    assert int(totals[1]) <= MOST_WRONG, told
    assert ": died: " not in told


@pytest.mark.parametrize("history", KEPT, ids=lambda path: path.stem)
def test_a_kept_history_goes_right(history):
    told = simulate(history)
    assert told.returncode == 0, told.stdout + told.stderr


def test_a_story_can_be_played_again(tmp_path):
    story = simulate(7).stdout
    (tmp_path / "story.txt").write_text(story)
    assert "\n    # run 000\n" in story
    assert simulate(tmp_path / "story.txt").stdout == story


def test_a_misspelt_step_is_refused(tmp_path):
    (tmp_path / "history.txt").write_text("world\nchange x1 f=2\n")
    told = simulate(tmp_path / "history.txt")
    assert told.returncode == 2
    assert "cannot play this line: change x1 f=2" in told.stderr

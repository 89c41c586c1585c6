"""The tutorial's commands, as they stand in it."""

import os
import re
import subprocess

from support import BUILD, ROOT


def test_tutorial_leads_from_nothing_to_a_fixed_finding(tmp_path):
    steps = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "Reader", f"GIT_{role}_EMAIL": "reader@example.org"}
    *_, first, slow, desk, gate = (
        subprocess.check_output(["sh", "-ec", step], cwd=tmp_path, env=environment, text=True)
        for step in steps
    )
    assert re.search(r"^ +[\d.]+ \w .*% +Reuse$", first, re.MULTILINE), first
    assert re.match(r'#1 Slowdown at \w+: Reuse \+.*\n +"Drop a needless step"', slow), slow
    assert re.search(r"Reuse::run +Reuse.cpp:1[12]\b", slow), slow
    assert slow.endswith("exit status 1\n")
    assert re.findall(r"Finding #1 is (not fixed|fixed)", desk) == ["not fixed", "fixed"]
    assert "fixed" in gate
    assert "1 case" in (tmp_path / "verdict.md").read_text()

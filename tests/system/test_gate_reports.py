"""What people read and run after a verdict: what was compared, how closely, and a gate's merge."""

import re
import subprocess
from xml.etree import ElementTree

import pytest
from support.daemon import BEARER, Daemon, give_secrets


def said(project, *words, status=0):
    """The verdict on a terminal, and as Markdown."""
    text = project.call(*words, "--markdown=verdict.md", status=status).stdout
    markdown = project.folder / "verdict.md"
    both = [text, markdown.read_text()]
    markdown.unlink()
    return both


@pytest.fixture
def tip(project):
    """Of main, which the branch topic slows down only once it is merged."""
    project.config["build"]["command"] = "make"
    project.configure()
    project.change("dce", code="toy_burn(toy_extra[8] * toy_extra[9]);")
    project.git("checkout", "-qb", "topic")
    project.change("cse", on_start="toy_extra[8] = 1000;")
    project.git("checkout", "-q", "main")
    return project.change("fold", on_start="toy_extra[9] = 300;")


def test_a_verdict_on_a_merge_says_so(project, tip):
    for text in said(project, "compare", "main", "topic", "--junit=j.xml", status=1):
        assert f"merged into {tip[:10]}" in text
        assert "A slowdown of 0.40% in a case's total would have shown." in text
        assert "unmeasured" not in text
    tests = ElementTree.parse(project.folder / "j.xml")
    assert tests.find(".//testcase[@name='models/a.ir']/failure") is not None
    answer = project.json("compare", "main", "topic", status=1)
    assert (answer["status"], answer["merged"]["base"]) == ("measured", tip)
    assert project.json("compare", "main~", "main")["merged"] is None


def test_a_merge_is_reproduced_and_profiled(project, tip):
    (finding,) = project.findings("compare", "main", "topic", status=1)
    project.call("repro", finding["id"], "out")
    shown = subprocess.check_output([project.folder / "out/repro.sh"], text=True)
    before, after = re.search(r"of dce: (\d+) before, (\d+) after", shown).groups()
    assert int(after) - int(before) == pytest.approx(300_000, rel=0.05)
    gained = project.json("profile", "--finding", finding["id"])["functions"][0]
    assert gained["after"] - gained["before"] == pytest.approx(300_000, rel=0.05)


def test_a_daemon_judges_the_merge_or_the_two_as_they_are(project, tip):
    give_secrets(project)
    with Daemon(project) as daemon:
        assert daemon.run(base="main", head="topic", merge=False)["exit_status"] == 0
        project.call("compare", "--no-merge", "main", "topic")
        job = daemon.run(base="main", head="topic")
        page = daemon.request("GET", f"/findings/{job['findings'][0]['id']}", None, BEARER)[1]
        assert f"base={tip}&amp;head={job['merged']['commit']}" in page
        assert "needs a `base`" in daemon.post("jobs", {"merge": False}, status=400)["error"]


def test_a_noisy_verdict_names_its_case(project):
    runs = project.let_write("runs/")
    project.pipeline["max_repeats"] = 6
    project.configure()
    project.change(
        "cse",
        code=f"""FILE *f = fopen("{runs}/count", "a"); fputc(0, f);
            toy_burn(ftell(f) * ftell(f) % 23 * 30000); fclose(f);""",
    )
    project.change("fold", description="harmless")
    for text in said(project, "compare", "HEAD~", "HEAD", status=None):
        assert float(re.search(r"Noise may hide a slowdown of under (\S+)%", text)[1]) > 2
        assert "models/a.ir is the noisiest case: cse varies most" in text


def test_a_timed_verdict_does_not_promise_its_threshold(project):
    project.pipeline |= {
        "counters": "time",
        "thresholds": {"cpu_time": "300%", "wall_time": "300%"},
    }
    project.configure()
    project.change("fold", description="harmless")
    answer = project.json("compare", "HEAD~", "HEAD")
    assert answer["resolution"] >= 3
    assert "counting instructions would steady it" in answer["noise"]

"""What people read and run after a verdict: what was compared, how closely, and a gate's merge."""

import re
import subprocess
from xml.etree import ElementTree

import pytest
from support.daemon import BEARER, Daemon, give_secrets
from support.services import FORGE_TOKEN, GitHub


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
    report = project.call("report", "main", "topic").stdout
    assert "Head, merged into the base" in report
    assert "1 worse" in report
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


def test_lines_of_a_merge_link_to_a_commit_that_the_forge_has(project, tip):
    project.config["build"]["command"] = "make CC='cc -g'"
    project.environment["FORGE_TOKEN"] = FORGE_TOKEN
    project.git("checkout", "-q", "topic")
    head = project.change("cse", 300)
    with GitHub() as forge:
        project.configure(alerts=[forge.target()])
        (finding,) = project.findings("compare", tip, head, status=1)
        for answer in (finding, project.json("profile", "--finding", finding["id"])):
            assert f"/{head}/" in answer["functions"][0]["link"]


def test_a_daemon_judges_the_merge_or_the_two_as_they_are(project, tip):
    give_secrets(project)
    with Daemon(project) as daemon:
        job = daemon.run(base="main", head="topic")
        page = daemon.request("GET", f"/findings/{job['findings'][0]['id']}", None, BEARER)[1]
        assert f"base={tip}&amp;head={job['merged']['commit']}" in page
        page = daemon.request("GET", "/commit?rev=topic", None, BEARER)[1]
        assert "merged into and compared with" in page
        assert "was not measured" not in page
        assert daemon.run(base="main", head="topic", merge=False)["exit_status"] == 0
        project.call("compare", "--no-merge", "main", "topic")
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


def test_a_case_that_is_too_short_to_time_says_so(project):
    project.pipeline["counters"] = "time"
    project.configure()
    project.change("fold", description="harmless")
    answer = project.json("compare", "HEAD~", "HEAD", status=None)
    assert answer["resolution"] > 0.05
    assert "counting instructions would steady it" in answer["noise"]


def test_the_dashboard_names_and_confirms_a_gain_that_changed_the_output(project):
    project.call("run")
    project.change("cse", -300, code="*p->nodes[0] = 1;")
    project.call("run")
    project.change("cse", 300, code="")
    project.call("run")
    with Daemon(project) as daemon:
        page = daemon.request("GET", "/")[1]
    assert "changed output #1" in page
    assert "restored #2" in page
    assert page.split("Latest revisions")[1].count("unconfirmed") == 1  # the legend's

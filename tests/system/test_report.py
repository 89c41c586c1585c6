"""`passwatch report`: a comparison or a summary, as HTML, Markdown or JSON."""

import html
import json
import re
import subprocess

import pytest
from support.documents import document, store
from support.project import Project

# One worker takes them all, so that there is one browser and one history.
pytestmark = pytest.mark.xdist_group("report")

PASS = "PassManager<Function>"
PIPELINE = "default<O2>"
SUBJECT = """<img src=x onerror="alert(1)"></script> Use 'map<T*>' &amp; {{root}} | **b** `c`"""


@pytest.fixture(scope="module")
def slowed(tmp_path_factory):
    """A project whose tip slowed PASS down. Its first commit has no results."""
    project = Project(tmp_path_factory.mktemp("slowed"))
    project.environment["TMPDIR"] = str(tmp_path_factory.mktemp("pw"))
    (project.folder / "models/b.ir").write_text("3000\n")
    project.pipeline["name"] = PIPELINE
    project.configure()
    project.change("cse", label=PASS)
    project.call("run")
    project.change("cse", 500, SUBJECT)
    project.call("run", status=1)
    return project


@pytest.mark.parametrize("operands", [(), ("HEAD~1", "HEAD")])
def test_a_report_is_one_file_and_its_text_stays_text(slowed, browser, tmp_path, operands):
    slowed.call("report", *operands, "-o", tmp_path / "report.HTML")
    browser.get((tmp_path / "report.HTML").as_uri())
    assert [text for text in (SUBJECT, PASS, PIPELINE) if text not in browser.text()] == []
    assert browser.text(".waterfall .name") == PASS
    assert browser.all("script, img, a[href]:not([href^='#']), [src], link[rel=stylesheet]") == []
    assert browser.one(".card").value_of_css_property("border-radius") == "10px"

    markdown = slowed.call("report", *operands).stdout
    renderer = ["cmark-gfm", "--unsafe", "--extension", "table"]
    shown = subprocess.check_output(renderer, input=markdown, text=True)
    tags = set(re.findall(r"<(\w+)", shown)) - {"h2", "h3", "p", "ul", "li", "code", "strong"}
    tags -= {"br"}
    assert tags == {"table", "thead", "tbody", "tr", "th", "td"}
    assert "|" not in shown
    assert f"<code>{PASS}</code>" in html.unescape(shown)
    assert "2 worse, 0 better" in shown


def test_a_summary_covers_its_days_and_links_to_a_reachable_daemon(project):
    revisions = ["r1", "r2", "r3"]
    for revision in revisions:
        store(project, revision, document("", [1e6]))
    project.sql("UPDATE runs SET created = created - 8 * 86400 WHERE id < 3")
    project.configure(api={"url": "https://ci.example.org/perf"})
    address = "https://ci.example.org/perf/compare?base={}&head={})"
    assert address.format(*revisions[1:]) in project.call("report").stdout
    assert address.format(*revisions[::2]) in project.call("report", "--days", 9).stdout


def test_a_report_refuses_what_it_cannot_show(slowed):
    for words, cause in [
        ([slowed.first, "HEAD~1"], "nothing is stored"),
        (["HEAD~1..HEAD", "--pipeline", "mien"], '"mien"'),
        (["HEAD~1..HEAD", "--metric", "joules"], '"joules"'),
        (["HEAD"], "BASE and HEAD"),
        (["--days", "0"], "from 1"),
        (["--format", "pdf"], "html or markdown"),
    ]:
        assert cause in slowed.call("report", *words, status=2).stderr


def test_times_from_separate_runs_confirm_nothing(project):
    for revision, seconds in (("r1", 1), ("r2", 2)):
        total = {"cpu_time": [seconds + each / 1000 for each in range(12)]}
        store(project, revision, document("", [1], counters="time", total=total, passes={}))
    counts = project.json("report", "r1", "r2")["figures"]["counts"]
    assert (counts["slower"], counts["unconfirmed"]) == (0, 1)


def test_a_trend_ignores_cases_that_come_or_are_left_out(project):
    store(project, "r1", document("", [1e6], "a"), document("", [1e6], "b"))
    store(project, "r2", document("", [1.63e6], "a"))
    store(project, "r3", *(document("", [cse], m) for m, cse in [("a", 1.63e6), ("b", 1e6)]))
    levels = [("a", 1.63e6), ("b", 1e6), ("c", 9e9)]
    store(project, "r4", *(document("", [cse], m) for m, cse in levels))
    summary = project.json("report")
    assert summary["trends"]["pipelines"][0]["change"] == pytest.approx(0.1)
    steps = [revision["steps"][0].get("change") for revision in summary["trends"]["recent"]]
    assert steps == [0, 0, pytest.approx(0.1), None]


def test_a_score_that_rises_is_a_gain_and_one_that_falls_a_loss(project):
    for at, score in enumerate([100] * 12 + [150] * 12 + [75] * 12):
        total = {"score": [score + at % 3 / 10]}
        store(project, f"r{at}", document("", [1], counters="lnt", total=total, passes={}))
    green, red = "\033[32m", "\033[31m"
    assert f"{green}+" in project.on_a_terminal("regressions", "--kind", "improvement")
    assert f"{red}-" in project.on_a_terminal("regressions")
    assert "1 better" in project.call("report", "r11", "r12").stdout
    assert 'class="change faster"' in project.call("report", "r11", "r12", "--format=html").stdout
    assert "1 worse" in project.call("report", "r23", "r24").stdout


@pytest.mark.parametrize(
    ("keys", "address"),
    [
        ({"alerts": [{"type": "github"}]}, "https://github.com/o/r"),
        ({"alerts": [{"type": "github", "url": "https://g.test/api/v3/"}]}, "https://g.test/o/r"),
        ({"alerts": [{"type": "gitea", "url": "http://u:pass-word@g.test"}]}, "http://g.test/o/r"),
        ({"repository": "git@gitlab.com:o/r.git"}, "https://gitlab.com/o/r"),
        ({"repository": "https://u:pass-word@github.com/o/r/"}, "https://github.com/o/r"),
        ({}, None),
    ],
)
def test_a_commit_links_to_its_forge(project, keys, address):
    store(project, project.first, document("", [1]))
    for target in keys.get("alerts", []):
        target |= {"project": "o/r", "token": {"env": "UNSET"}}
    project.configure(**keys)
    view = project.json("report", project.first, project.first)
    assert view["head"]["forge"] == (address and f"{address}/commit/{project.first}")
    assert view["head"]["subject"] == "Start"
    assert "pass-word" not in json.dumps(view)

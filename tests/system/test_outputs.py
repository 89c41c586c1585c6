"""Verdicts and histories, in each place that shows them."""

import html
import re
from xml.etree import ElementTree

from support.daemon import Daemon, give_secrets
from support.documents import document, store
from support.services import FORGE_TOKEN, GitHub

SUM = "1 case compared, 1 not"


def test_every_output_of_a_verdict_says_what_was_not_compared(project):
    (project.folder / "models/b.ir").write_text("7\n")
    base = project.change("cse", code="if (p->count == 7) abort();")
    project.git("checkout", "-qb", "topic")
    head = project.change("cse", code="")
    words = ["compare", base, head]
    answer = project.json(*words)
    (left_out,) = answer["uncompared"]
    assert (answer["compared"], left_out["model"]) == (1, "models/b.ir")

    printed = project.call(*words, "--markdown=out.md", "--junit=out.xml").stdout
    texts = [printed, (project.folder / "out.md").read_text()]
    (skipped,) = ElementTree.parse(project.folder / "out.xml").findall(".//testcase[skipped]")
    assert skipped.get("name") == "models/b.ir"

    with GitHub() as forge:
        give_secrets(project)
        project.environment["FORGE_TOKEN"] = FORGE_TOKEN
        project.configure(alerts=[forge.target()], on_pull_request=True)
        with Daemon(project) as daemon:
            forge.open_pull(3, head)
            job = daemon.run(pull=3, head=head)
            daemon.settle()
            assert (job["compared"], job["uncompared"]) == (1, [left_out])
            texts.append(daemon.request("GET", f"/commit?rev={head}")[1].replace("&apos;", "'"))
            assert ">1 case not</a>" in daemon.request("GET", "/")[1]
        assert (
            forge.statuses[head][-1]["description"]
            == f"{SUM}. No open regression. No output changed"
        )
        texts.append(forge.comments[3][0]["body"])
    for text in texts:
        assert [part for part in (SUM, "models/b.ir", left_out["reason"]) if part not in text] == []


def test_a_revision_that_two_toolchains_measured_has_both_figures(project):
    first = project.change("cse", code="toy_burn(EXTRA);")
    for extra in (0, 500_000):
        project.config["build"]["command"] = f"make CFLAGS='-DEXTRA={extra} -O1 -fPIC -I.'"
        project.configure()
        head = project.change("fold", description=str(extra)) if extra else first
        assert project.findings("run") == []
    (series,) = project.json("history", "--pass", "cse")["series"]
    points = series["points"]
    assert [(point["revision"], "new_toolchain" in point) for point in points] == [
        (first, False),
        (first, True),
        (head, False),
    ]
    assert 490_000 < points[1]["value"] - points[0]["value"] < 510_000


def test_the_series_of_one_case_have_labels_of_their_own(project):
    for revision, definition in ("r1", "old"), ("r2", "new"), ("r3", "new"), ("r4", "new"):
        store(project, revision, document("", [1e6], definition=definition))
    project.sql("INSERT INTO toolchains (id, digest) VALUES (3, 'second'), (4, 'third')")
    project.sql("UPDATE results SET toolchain_id = run_id WHERE run_id > 2")
    old, new = "exact, ci", "exact, ci, definition 2"
    assert re.findall(r"instructions \((.*)\)", project.call("history").stdout) == [old, new]
    assert [series["definition_number"] for series in project.json("history")["series"]] == [1, 2]
    with Daemon(project) as daemon:
        page = html.unescape(daemon.request("GET", "/history?model=m")[1])
        table = daemon.request("GET", "/history")[1]
    assert sorted(re.findall(r'>m</a> <span class="quiet">(.*?)<', table)) == [old, new]
    curves = re.findall(r'"name":"(exact[^"]*)"', page)
    assert curves == [old, new, f"{new}, toolchain 2", f"{new}, toolchain 3"]


def test_table_is_aligned_and_coloured_on_a_terminal_only(project):
    project.call("run")
    project.change("dce", 100)
    project.change("cse", 300, subject="Clear \033[2J the screen")
    text = project.call("run", status=1).stdout
    assert "\033" not in text
    assert text.index(" cse ") < text.index(" dce ")
    heading, row = text.splitlines()[4:6]
    assert len(heading) == len(row)
    assert " M " in row

    shown = project.on_a_terminal("regressions")
    assert "\033[31m" in shown
    assert "\033[2J" not in shown

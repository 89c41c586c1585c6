"""`compare` as a gate, failed checks, and the script for a remote daemon."""

import os
import subprocess
from xml.etree import ElementTree

from support import ROOT
from support.daemon import TOKEN, Daemon, give_secrets

HOSTILE = "@all `x` | <b>&</b> %0A\u202e 🙂"


def test_compare_stays_red_until_accepted_and_leaves_the_branch_alone(project, listener):
    head = project.change("cse", 300)
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    assert (finding["commit"], finding["pass"]) == (head, "cse")
    assert project.findings("compare", "HEAD~1", "HEAD", status=1)[0]["id"] == finding["id"]
    assert (
        project.findings("regressions") == project.findings("regressions", "--commit", head) == []
    )
    assert project.findings("compare", "HEAD", "HEAD~1") == []
    assert len(project.builds()) == 2

    project.call("accept", finding["id"], "Intended")
    project.call("compare", "HEAD~1", "HEAD")
    project.call("run", "HEAD~1..HEAD")
    assert listener.requests == []


def test_compare_does_not_use_up_the_branchs_verdict(project, listener):
    project.call("run")
    project.change("cse", 300)
    project.call("compare", "HEAD~1", "HEAD", status=1)
    project.call("run", status=1)
    assert listener.events() == ["opened"]


def test_run_of_another_branch_is_bisected_but_not_alerted(project, listener):
    project.git("checkout", "-qb", "topic")
    culprit = project.change("cse", 300)
    project.commit("More")
    assert [f["commit"] for f in project.findings("run", "topic", status=1)] == [culprit]
    assert len(project.findings("regressions", "--commit", culprit)) == 1
    assert project.findings("regressions") == listener.requests == []


def test_formats_keep_foreign_text_as_text(project):
    (project.folder / "models/a.ir").rename(project.folder / "models/@here <i>|.ir")
    project.change(
        "cse", subject=HOSTILE, code='fputs("\\n/merge\\n```\\n::error::\\1", stderr); abort();'
    )
    options = ["--markdown=out.md", "--junit=out.xml", "--annotations"]
    printed = project.call("compare", "HEAD~1", "HEAD", *options, status=1).stdout
    command, uncompared = [line for line in printed.splitlines() if line.lstrip().startswith("::")]
    assert command.startswith("::error title=passwatch crash::Crash at ")
    assert uncompared.startswith("::warning title=passwatch uncompared::")

    render = ["cmark-gfm", "-e", "table", "--unsafe", project.folder / "out.md"]
    page = ElementTree.fromstring(f"<r>{subprocess.check_output(render, text=True)}</r>")
    assert {e.tag for e in page.iter()}.isdisjoint({"b", "i"})
    assert len(page.findall(".//td")) == len(page.findall(".//th")) > 0
    prose = "".join((e.text or "") * (e.tag != "code") + (e.tail or "") for e in page.iter())
    assert "@" not in prose
    assert "merge" not in prose
    assert "\n/" not in (project.folder / "out.md").read_text()

    (failed,) = ElementTree.parse(project.folder / "out.xml").findall(".//testcase[failure]")
    assert failed.get("name") == "models/@here <i>|.ir"


def test_junit_is_red_whenever_the_command_is(project):
    def failed(*words):
        project.call(*words, "--junit=out.xml", status=1)
        tests = ElementTree.parse(project.folder / "out.xml").findall(".//testcase[failure]")
        return [test.get("name") for test in tests]

    project.call("run")
    project.change("cse", 300)
    assert failed("run") == ["models/a.ir"]
    project.commit("The artifacts stay the same")
    assert failed("run") == ["models/a.ir"]
    assert failed("compare", "HEAD~1", "HEAD", "--finding=1") == ["finding 1"]
    project.change("cse", code="no C")
    assert failed("run") == ["build", "models/a.ir"]


def test_failed_check_is_bisected_and_is_no_improvement(project, listener):
    (project.folder / "models/a.rule").write_text("RULE ALL_ZERO $(line_count '^0$') = 1000\n")
    project.call("run")
    project.commit("Before")
    culprit = project.change("cse", -900, code="*p->nodes[0] = 1;")
    project.commit("After")
    answer = project.json("run", status=1)
    (finding,) = answer["findings"]
    assert (finding["kind"], finding["commit"]) == ("failed_check", culprit)
    (gain,) = answer["notes"]
    assert gain["kind"] == "changed_output"
    assert "ALL_ZERO" in finding["message"]
    project.change("cse", 900, code="")
    project.call("run")
    assert listener.events() == ["opened", "fixed"]


def test_a_mended_check_excuses_no_more_cost_than_its_failure_saved(project):
    (project.folder / "models/a.rule").write_text("RULE ALL_ZERO $(line_count '^0$') = 1000\n")
    project.call("run")
    project.change("cse", -900, code="*p->nodes[0] = 1;")
    project.call("run", status=1)
    dearer = project.change("cse", 1200, code="")
    (finding,) = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"]) == ("slowdown", dearer)


def test_remote_script_runs_waits_and_sends(project):
    give_secrets(project)
    project.call("run")
    with Daemon(project) as daemon:

        def remote(*words, token=TOKEN):
            variables = {"PASSWATCH_URL": daemon.url, "PASSWATCH_TOKEN": token}
            command = [ROOT / "deploy/ci/remote.sh", *words]
            return subprocess.run(
                command, env=os.environ | variables, capture_output=True, text=True
            )

        assert remote("run", project.first).returncode == 0
        slower = project.change("cse", 300)
        done = remote("run", slower)
        assert (done.returncode, '"pass": "cse"' in done.stdout) == (1, True)
        assert remote("compare", slower, project.first).returncode == 0
        assert remote("run", "nonsense").returncode == 2
        assert remote("run", slower, token="wrong").returncode == 2

        project.make()
        document = project.call("measure", "--build=compiler", "--revision=ci-7", "--json").stdout
        (project.folder / "result.json").write_text(document)
        assert remote("send", project.folder / "result.json").returncode == 0
        assert daemon.get("regressions?commit=ci-7")["status"] == "measured"

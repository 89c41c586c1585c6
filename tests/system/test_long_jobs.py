"""What people see of a job that takes long: while it runs, past its budget, and when cancelled."""

import fcntl
import re
import subprocess

from support import wait_for
from support.daemon import BEARER, Daemon, give_secrets

WORKER_LOCK = 1  # its byte of the file


def busy_days(project, count):
    """Each of these commits has artifacts of its own, and touches cse."""
    for _ in range(count):
        project.change("cse", description=project.git("rev-parse", "HEAD"))


def test_cancelled_bisection_says_so_and_the_next_run_goes_on(project):
    (project.folder / "models/b.ir").write_text("1200\n")
    signals = project.let_write("signals/")
    project.config["build"]["command"] = (
        f"if test -f inside -a -f {signals}/hold; then touch {signals}/held; sleep 600; fi; make"
    )
    project.configure()
    project.call("run")
    (project.repository / "inside").touch()
    busy_days(project, 3)
    culprit = project.change("cse", 300)
    busy_days(project, 3)
    (project.repository / "inside").unlink()
    project.commit("Head")

    (signals / "hold").touch()
    with project.start("run", stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
        wait_for((signals / "held").exists)
        project.call("cancel", 2)
        said = run.communicate()[0]
    assert "Bisecting" in said
    assert "cancelled" in said.splitlines()[-1]
    assert "was measured" not in said
    assert run.returncode not in (0, 1)
    meanwhile = project.json("regressions", "--commit", "HEAD")
    with Daemon(project) as daemon:
        job = daemon.get("jobs/2")
    assert job["state"] == "cancelled"
    assert (job.get("compared") or 0) + len(job.get("uncompared") or []) <= 2

    (signals / "hold").unlink()
    answer = project.json("run", status=1)
    assert [finding["commit"] for finding in answer["findings"]] == [culprit]
    assert (answer["compared"], answer["uncompared"]) == (2, [])
    assert meanwhile["findings"] or meanwhile["status"] != "measured"  # it must not look clean


def test_range_prints_each_finding_once_it_is_proven_and_how_much_is_left(project):
    busy_days(project, 1)
    early = project.change("cse", 300)
    busy_days(project, 4)
    late = project.change("dce", 300)
    busy_days(project, 2)
    said = project.call("run", f"{project.first}..HEAD", "--every", 3, status=1).stderr
    assert re.findall(r"Revision (\d) of 4", said) == ["1", "2", "3", "4"]
    told = re.search(rf"#1 is open.*{early[:7]}", said)
    assert said.index("Revision 2 of") < told.start() < said.index("Revision 3 of")
    assert sorted(project.culprits("regressions", status=0)) == sorted([early, late])


def test_range_has_one_budget_for_all_its_revisions(project):
    project.configure(bisect_budget="1ms")
    for _ in range(3):
        project.change("cse", 300)
        busy_days(project, 3)
    done = project.call("run", f"{project.first}..HEAD", "--every", 4, status=1)
    assert done.stderr.count("Bisecting") == 1
    assert len(project.builds()) == 4 + 1
    assert len(project.findings("regressions")) == 3


def test_overview_marks_no_commit_until_it_is_proven(project):
    def marked():
        """A daemon would go on bisecting, unless the queue is held."""
        with (project.state / "locks").open("a") as locks:
            fcntl.lockf(locks, fcntl.LOCK_EX, 1, WORKER_LOCK)
            with Daemon(project) as daemon:
                page = daemon.request("GET", "/", headers=BEARER)[1]
        rows = re.findall(r"<tr.*?</tr>", page[page.index("Latest revisions") :], re.DOTALL)
        assert len(rows) > 2
        return [row for row in rows if "findings/1" in row]

    give_secrets(project)
    project.configure(bisect_budget="1ms")
    project.call("run")
    busy_days(project, 2)
    culprit = project.change("cse", 300)
    busy_days(project, 13)
    assert project.culprits() == [None]
    assert marked() == []

    project.configure(bisect_budget="1h")
    assert project.culprits() == [culprit]
    (row,) = marked()
    assert culprit[:7] in row

"""Schedules, the queue, and what the daemon does when things around it fail."""

import os
import random
import re
import signal
import subprocess
import time

import pytest
from support import wait_for
from support.daemon import Daemon, give_secrets
from support.endurance import children_of, kill_at_random, processes_in
from support.project import Project

NIGHTLY = {"name": "nightly", "cron": "0 2 * * *", "timezone": "Asia/Seoul"}


def set_served(project, seconds_ago):
    moment = int(time.time()) - seconds_ago
    project.sql("UPDATE settings SET value = ? WHERE name LIKE 'schedule_served%'", moment)


def test_schedule_fires_and_exactly_one_alert_arrives(project, listener):
    weekly = project.pipeline | {"name": "weekly-only"}
    project.call("run")
    project.configure(
        pipelines=[project.pipeline, weekly],
        schedules=[{"name": "often", "cron": "* * * * *", "pipelines": ["mine"]}],
    )
    culprit = project.change("cse", 300)
    with Daemon(project) as daemon:
        wait_for(listener.events, 180)
        (finding,) = daemon.get(f"regressions?commit={culprit[:8]}")["findings"]
        assert (finding["commit"], finding["pass"]) == (culprit, "cse")
        daemon.settle()
        runs = daemon.get("runs")["runs"]
        daemon.finish(project.json("trigger", "often")["job"])
        daemon.settle()
        assert daemon.get("runs")["runs"] == runs
    assert listener.events() == ["opened"]
    assert project.sql("SELECT DISTINCT pipeline FROM cases") == [("mine",)]


def test_missed_slots_run_once_and_a_clock_set_back_repeats_none(project, listener):
    project.configure(schedules=[NIGHTLY])
    with Daemon(project) as daemon:
        wait_for(lambda: project.sql("SELECT 1 FROM settings WHERE name LIKE 'schedule_served%'"))
        assert daemon.get("status")["schedules"][0]["next"].endswith("T17:00:00Z")
    set_served(project, 5 * 86400)
    with Daemon(project) as daemon:
        wait_for(listener.events)
        daemon.settle()
    set_served(project, -86400)
    # Schedules are looked at in order, so the new one's mark shows that the first has had its turn.
    project.configure(schedules=[NIGHTLY, NIGHTLY | {"name": "later"}])
    served = "SELECT CAST(value AS INTEGER) FROM settings WHERE name LIKE 'schedule_served%'"
    with Daemon(project) as daemon:
        wait_for(lambda: len(project.sql(served)) == 2)
        assert [job["state"] for job in daemon.get("jobs")["jobs"]] == ["done"]
        # A clock that was years ahead must not silence the schedule until then.
        set_served(project, -1000 * 86400)
        wait_for(lambda: max(project.sql(served))[0] <= time.time())
        assert project.json("status")["schedules"][0]["next"] < time.strftime(
            "%FT%TZ", time.gmtime(time.time() + 86401)
        )
    assert listener.events() == ["schedule_missed"]


@pytest.fixture
def long_run(project):
    """Six cases, each of which waits until the test lets it go."""
    give_secrets(project)
    for name in "bcdef":
        (project.folder / f"models/{name}.ir").write_text("1\n")
    wait = """name=$(basename "$0"); test -e "gates/$name.done" || echo "$name" >> started
        until test -e "gates/$name.go"; do sleep .02; done; touch "gates/$name.done"; true"""
    slow = {"name": "slow", "command": ["sh", "-c", wait, "{model}", "{build}"], "counters": "time"}
    project.pipeline["models"] = ["models/a.ir"]
    project.configure(
        pipelines=[project.pipeline, slow | {"models": "models/*.ir"}],
        schedules=[{"name": "weekly", "cron": "0 4 29 2 *", "pipelines": ["slow"]}],
    )
    log = project.let_write("started")
    gates = project.let_write("gates/")

    def advance(allowed, started):
        for name in allowed:
            (gates / f"{name}.ir.go").touch()
        wait_for(lambda: len(log.read_text().split()) >= len(started))
        assert log.read_text().replace(".ir\n", "") == started

    return advance


def test_long_run_resumes_at_its_case_and_lets_others_in(project, long_run):
    with Daemon(project) as daemon:
        weekly = project.json("trigger", "weekly")["job"]
        long_run("ab", "abc")
        assert "case 3 of 6" in project.call("status").stdout
        daemon.kill()
    wait_for(lambda: not processes_in(project.folder))
    with Daemon(project) as daemon:
        long_run("", "abcc")
        urgent = daemon.post("jobs", {"base": "main", "head": "main", "pipelines": ["mine"]}, 202)
        long_run("c", "abccd")
        assert daemon.get(f"jobs/{urgent['id']}")["state"] == "done"

        with project.start("run", "--pipeline=mine") as command:
            wait_for(lambda: len(daemon.get("status")["queue"]) == 2)
            long_run("d", "abccde")
        assert command.returncode == 0
        long_run("ef", "abccdef")
        assert daemon.finish(weekly)["state"] == "done"


def test_a_second_command_says_what_it_waits_for(project, long_run):
    with project.start("run", "--pipeline=slow", stdout=subprocess.DEVNULL) as first:
        long_run("", "a")
        with project.start("run", "--pipeline=slow", stderr=subprocess.PIPE) as second:
            said = second.stderr.readline()
            second.terminate()
        first.terminate()
    assert said == "Waiting for the job of an earlier command\n"


def test_cancel_stops_the_compiler(project, long_run):
    with Daemon(project) as daemon:
        job = daemon.post("jobs", {"schedule": "weekly"}, 202)["id"]
        long_run("", "a")
        project.call("cancel", job)
        wait_for(lambda: processes_in(project.folder) == [daemon.process.pid])
        assert daemon.finish(job)["state"] == "cancelled"
        assert "neither queued nor running" in project.call("cancel", job, status=2).stderr
        assert "already serving" in project.call("serve", status=2).stderr


def test_reload_keeps_the_old_config_when_the_new_is_bad(project):
    give_secrets(project)
    with Daemon(project) as daemon:
        project.configure(schedules=[NIGHTLY])
        daemon.reload()
        wait_for(lambda: daemon.get("status")["schedules"])
        (project.folder / "passwatch.yaml").write_text("pipelnies: []\n")
        daemon.reload()
        wait_for(lambda: "old config stays in force: passwatch.yaml:1:1" in daemon.log())
        assert daemon.run(schedule="nightly")["state"] == "done"


def test_unreachable_repository_is_infrastructure_and_heals(project, listener):
    give_secrets(project)
    project.configure(schedules=[NIGHTLY])
    with Daemon(project) as daemon:
        daemon.run(schedule="nightly")
        project.repository.rename(project.folder / "away")
        for _ in range(2):
            job = daemon.run(schedule="nightly")
        assert (job["state"], job["exit_status"], job["findings"]) == ("failed", 3, [])
        (project.folder / "away").rename(project.repository)
        assert daemon.run(schedule="nightly")["exit_status"] == 0
        daemon.settle()
    assert listener.events() == ["schedule_failed"]
    assert "cannot fetch" in listener.accepted[0].json["detail"]


@pytest.fixture
def small_disk(project):
    project.state.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "small", project.state]
    if subprocess.run(mount, capture_output=True).returncode != 0:
        assert not os.environ.get("CI"), "CI has to be able to mount a small disk"
        pytest.skip("mounting a small disk needs root")
    yield
    subprocess.run(["umount", "--lazy", project.state], check=True)


@pytest.mark.parametrize("when", ["between jobs", "during the build"])
def test_full_disk_is_infrastructure_and_heals(project, listener, small_disk, when):
    give_secrets(project)
    filler = project.let_write(".passwatch/filler")
    fill = f"cat /dev/zero > {filler} 2>&- || true"
    project.config["build"]["command"] = f"if test -e ../../fill; then {fill}; fi; make"
    project.configure(schedules=[NIGHTLY])
    with Daemon(project) as daemon:
        daemon.run(schedule="nightly")
        culprit = project.change("cse", 300)
        if when == "between jobs":
            daemon.settle()
            daemon.process.send_signal(signal.SIGSTOP)
            set_served(project, 86400)
            subprocess.run(fill, shell=True, check=True)
            daemon.process.send_signal(signal.SIGCONT)
        else:
            (project.folder / "fill").touch()
            project.call("trigger", "nightly")
        wait_for(lambda: "schedule_failed" in listener.events())
        assert re.search("No space left|disk is full", listener.accepted[-1].json["detail"])
        assert daemon.get("regressions?state=all")["findings"] == []

        (project.folder / "fill").unlink(missing_ok=True)
        filler.write_text("")
        assert [f["commit"] for f in daemon.run(schedule="nightly")["findings"]] == [culprit]


def test_build_dies_even_when_daemon_and_worker_are_killed_together(project):
    give_secrets(project)
    log = project.let_write("log")
    project.config["build"]["command"] = "sh -c 'echo > ../../log; sleep 600 & sleep 600'; make"
    project.configure()
    with Daemon(project) as daemon:
        daemon.post("jobs", {}, 202)
        wait_for(log.read_text)
        (worker,) = children_of(daemon.process.pid)
        os.kill(worker, signal.SIGKILL)
        daemon.kill()
    wait_for(lambda: not processes_in(project.folder), 10)


def test_kills_lose_nothing_and_double_nothing(project):
    kill_at_random(project, kills=12, dice=random.Random(1))


def test_two_projects_take_turns_on_a_machine(project, long_run, tmp_path_factory):
    other = Project(tmp_path_factory.mktemp("other"))
    with Daemon(project) as daemon:
        weekly = project.json("trigger", "weekly")["job"]
        long_run("", "a")
        assert "is no revision" in project.call("run", "mian", status=2).stderr
        with other.start("run", stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as command:
            # It waits for its build and to measure. Its status says so each time, its output once.
            for doing, case, started in ("Building", "a", "ab"), ("Measuring", "b", "abc"):
                next(line for line in command.stderr if line.startswith(doing))
                wait_for(lambda: "Waiting for another" in other.call("status").stdout)
                long_run(case, started)
            assert "Waiting" not in command.stderr.read()
        assert command.returncode == 0
        assert daemon.get(f"jobs/{weekly}")["state"] == "running"

"""`executor: slurm`, on a real Slurm and on a stand-in."""

import json
import os
import re
import shutil
import subprocess

import pytest
from support import wait_for
from support.daemon import TOKEN, Daemon, give_secrets
from support.project import Project
from support.slurm import Job, RealSlurm, StandIn

WEEKLY = {"name": "weekly", "cron": "0 4 * * sat"}
# Holds a compiler back while the file `hold` exists, and says so.
HOLD = 'while (access("hold", F_OK) == 0) { fclose(fopen("traces/held", "w")); usleep(20000); }'


@pytest.fixture
def slurm(project):
    project.let_write("traces/")
    with StandIn(project) as stand_in:
        yield stand_in


def add_models(project, *names):
    for name in names:
        (project.folder / f"models/{name}.ir").write_text("1000\n")


def time_only(project, **slurm):
    project.pipeline["counters"] = "time"
    project.configure(slurm=slurm)


def essence(findings):
    return sorted(
        (f["kind"], f["subject"], f["pass"], f["metric"], round(f["change"] or 0, 2))
        for f in findings
    )


def test_timed_cases_get_a_node_and_counted_ones_share(project, slurm):
    add_models(project, "b", "c")
    timed = project.pipeline | {"name": "timed", "counters": "time"}
    give_secrets(project)
    project.environment["SBATCH_WAIT"] = "1"
    project.configure(
        pipelines=[project.pipeline, timed],
        slurm={"batch": 2, "partition": "bench", "options": "--time=30 -A perf"},
    )
    project.call("run")
    batches = [
        ([plan["counters"] for plan in job.plans], "--exclusive" in job.options)
        for job in slurm.jobs
        if job.plans
    ]
    assert batches == [
        (["exact"] * 2, False),
        (["exact"], False),
        (["time"] * 2, True),
        (["time"], True),
    ]
    for job in slurm.jobs:
        assert job.options[:5] == ["--partition", "bench", "--time=30", "-A", "perf"]
        assert TOKEN not in job.script
        assert "SBATCH_WAIT" not in job.script
    assert sum(job.is_build for job in slurm.jobs) == len(project.builds()) == 1
    assert project.sql("SELECT count(*) FROM results WHERE status = 'ok'") == [(6,)]
    assert not list(project.state.glob("slurm/*/*"))


def test_timed_cases_take_their_turns_together(project, slurm):
    add_models(project, "b")
    project.pipeline["max_repeats"] = 6
    time_only(project)
    slow = project.change("cse", code="toy_burn(200000000);")
    sites = []

    def fate(job):
        if job.plans and job.plans[0]["first_repeat"]:
            occupant = os.readlink(project.state / "trees/occupant")
            sites.append(("B" if occupant.startswith(slow) else "A", len(job.plans)))
        job.run()

    slurm.fate = fate
    project.call("compare", project.first, slow, status=None)
    assert sites[:4] == [(side, 2) for side in "ABBA"]


def test_a_family_is_spread_by_member_and_stored_as_one_case(project, slurm):
    add_models(project, "f-100", "f-200", "f-400", "f-800")
    project.pipeline["models"] = ["models/f-{size}.ir"]
    time_only(project, batch=2)
    project.call("run")
    assert [len(job.plans) for job in slurm.jobs if job.plans] == [2, 2]
    (document,) = project.json("show", "HEAD")
    assert [case["model"] for case in document["cases"]] == ["models/f-{size}.ir"]


def test_a_schedule_takes_coverage_on_the_nodes(project, slurm):
    project.configure(schedules=[WEEKLY])
    with Daemon(project) as daemon:
        daemon.finish(project.json("trigger", "weekly")["job"])
        wait_for(lambda: project.sql("SELECT 1 FROM coverage"))
    ((text,),) = project.sql("SELECT document FROM coverage")
    assert json.loads(text)["functions"]["run"] > 0
    assert any("executed" in task["argv"] for job in slurm.jobs for task in job.tasks)


def test_passes_are_traced_on_a_node(project, slurm):
    loop = "NR == 2 { for (i = 0; i < 1000 + $1; i++) sum += i }"
    project.pipeline["run"] = ["awk", loop, "{output}"]
    project.configure()
    worse = project.change("cse", code="*p->nodes[0] = 900;")
    (finding,) = project.findings("compare", project.first, worse, status=1)
    assert finding["metric"] == "run_instructions"
    assert sum("trace" in task["argv"] for job in slurm.jobs for task in job.tasks) >= 2


def test_series_carry_the_nodes_hardware_and_never_mix_two_kinds(project, slurm):
    time_only(project)
    other = {"x86_64": "i686", "aarch64": "armv8l"}[os.uname().machine]

    def fate(job):
        if job is slurm.jobs[0] or "--nodelist" in job.options:
            job.run("/usr/bin/setarch", "linux32", host="first")
        else:
            job.run(host="unlike")

    slurm.fate = fate
    assert "unlike has" in project.call("run").stderr
    ((machine,),) = project.sql("SELECT name FROM machines")
    assert machine.startswith("stand-in (")
    assert machine.endswith(f"{other})")
    assert ["first" in job.options for job in slurm.jobs] == [False, False, True, False, True]
    assert len(project.builds()) == 1


def test_lost_jobs_are_submitted_again_with_only_their_open_cases(project, slurm):
    (project.folder / "models/b.ir").write_text("7\n")
    project.change("cse", code=f"if (p->count == 7) {HOLD}")
    time_only(project, attempts=9)

    def pre_empt(job):
        (project.folder / "hold").touch()
        job.start()
        wait_for((project.folder / "traces/held").exists)
        job.stop("PREEMPTED")
        (project.folder / "hold").unlink()

    def finish_and_purge(job):
        job.start()
        job.process.wait()
        job.file("state").unlink()

    fates = [
        lambda job: job.set("NODE_FAIL"),
        lambda job: job.file("state").unlink(),
        pre_empt,
        finish_and_purge,
    ]
    slurm.fate = lambda job: fates.pop(0)(job) if job.plans else job.run()
    assert project.findings("run") == []
    models = [[plan["model"][-4] for plan in job.plans] for job in slurm.jobs if job.plans]
    assert models == [["a", "b"]] * 3 + [["b"]]
    assert project.sql("SELECT count(*) FROM results WHERE status = 'ok'") == [(2,)]


def test_a_compiler_that_slurm_kills_is_no_finding(project, slurm):
    time_only(project)
    project.call("run")
    project.change("cse", code="int raise(int); raise(9);")
    slurm.fate = lambda job: job.run(ending="OUT_OF_MEMORY" if job.plans else None)
    assert "ended as OUT_OF_MEMORY" in project.call("run", status=3).stderr
    assert project.findings("regressions") == []


def test_a_build_that_is_cut_off_starts_again_from_a_clean_checkout(project, slurm):
    project.config["build"]["command"] = (
        "test ! -e half-written; if [ ! -e ../../traces/cut ]; then "
        "touch half-written ../../traces/cut; sleep 60; fi; make"
    )
    time_only(project)

    def fate(job):
        if job.is_build and not (project.folder / "traces/cut").exists():
            job.start()
            wait_for((project.folder / "traces/cut").exists)
            job.stop("TIMEOUT")
        else:
            job.run()

    slurm.fate = fate
    project.call("run")
    assert sum(job.is_build for job in slurm.jobs) == 2


@pytest.mark.parametrize(
    ("reason", "message"),
    [("Resources", "`slurm.patience`")]
    + [
        (reason, "can never start")
        for reason in ("PartitionTimeLimit", "InvalidAccount", "InvalidQOS", "MaxMemPerLimit")
    ],
)
def test_a_job_that_never_starts_is_given_up(project, slurm, reason, message):
    time_only(project, patience="2s")
    slurm.fate = lambda job: job.set("PENDING", reason)
    errors = project.call("run", status=3).stderr
    assert message in errors
    assert reason in errors
    (job,) = slurm.jobs
    assert job.is_cancelled()


def test_a_refusal_is_passed_on(project, slurm):
    (slurm.folder / "refusal").write_text("sbatch: error: invalid partition specified: x\n")
    assert "invalid partition" in project.call("run", status=3).stderr.splitlines()[-1]


def test_missing_slurm_is_named(project):
    project.configure(executor="slurm")
    (project.folder / "git").symlink_to(shutil.which("git"))
    project.environment["PATH"] = str(project.folder)
    assert "cannot start sbatch" in project.call("run", status=3).stderr


def test_an_outage_of_the_controller_is_waited_out(project, slurm):
    time_only(project)
    (slurm.folder / "down").touch()
    (slurm.folder / "lose-reply").touch()
    with project.start("run", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        while "squeue: Unable to contact" not in run.stderr.readline():
            assert run.poll() is None
        (slurm.folder / "down").unlink()
        assert "Socket timed out" in run.stderr.read()
    assert run.returncode == 0
    assert len(slurm.jobs) == 3


def test_an_interrupted_command_cancels_its_jobs(project, slurm):
    slurm.fate = lambda job: None
    with project.start("run", stderr=subprocess.DEVNULL) as run:
        wait_for(lambda: slurm.jobs)
        run.terminate()
    assert slurm.jobs[0].is_cancelled()


@pytest.mark.parametrize(
    ("kind", "change"), [("slowdown", {"more": 300}), ("broken_build", {"code": "no code"})]
)
def test_restarts_at_every_job_submit_none_twice(project, slurm, kind, change):
    project.configure(schedules=[WEEKLY])
    project.call("run")
    culprit = project.change("cse", **change)
    project.change("fold", description="neutral")
    slurm.fate = lambda job: None
    first = len(slurm.jobs)
    project.call("trigger", "weekly")

    def has_ended():
        return project.sql("SELECT finished FROM jobs WHERE schedule = 'weekly'") != [(None,)]

    done = first
    while not has_ended():
        with Daemon(project) as daemon:
            if len(slurm.jobs) > done:
                wait_for(lambda daemon=daemon: "Found 1 Slurm job" in daemon.log(), 30)
                slurm.jobs[done].run()
                done += 1
            wait_for(lambda done=done: len(slurm.jobs) > done or has_ended())
    (finding,) = project.findings("regressions")
    assert (finding["commit"], finding["kind"]) == (culprit, kind)
    keys = [task["key"] for job in slurm.jobs[first:] for task in job.tasks]
    assert len(keys) == len(set(keys)) >= 5
    # The verdict does not wait for the next daemon, so the coverage that follows it is given up.
    cancelled = [job.tasks[0]["argv"][1] for job in slurm.jobs if job.is_cancelled()]
    assert cancelled == (["trace"] if kind == "slowdown" else [])


def test_a_job_that_is_resumed_on_other_nodes_measures_there(project, slurm):
    time_only(project)
    project.configure(schedules=[WEEKLY])
    slurm.fate = lambda job: None if job.plans else job.run("/usr/bin/setarch", "linux32")
    with Daemon(project):
        job = project.json("trigger", "weekly")["job"]
        wait_for(lambda: slurm.jobs and slurm.jobs[-1].plans)
    abandoned = slurm.jobs[-1]
    slurm.fate = Job.run
    project.configure(slurm={"partition": "new"})
    with Daemon(project) as daemon:
        assert daemon.finish(job)["state"] == "done", daemon.log()
    assert abandoned.is_cancelled()
    ((machine,),) = project.sql("SELECT name FROM machines")
    assert machine.endswith(f"{os.uname().machine})")


def test_a_job_that_outlives_the_daemon_never_sees_another_revision(project, slurm):
    held = project.change("cse", code=HOLD)
    time_only(project)
    project.configure(schedules=[WEEKLY])
    (project.folder / "hold").touch()
    slurm.fate = lambda job: job.start() if job.plans else job.run()
    with Daemon(project) as daemon:
        project.call("trigger", "weekly")
        wait_for((project.folder / "traces/held").exists)
        daemon.kill()
    survivor = slurm.jobs[-1]
    project.configure(executor="local")
    with project.start("run", project.first, stdout=subprocess.DEVNULL) as run:
        wait_for(survivor.is_cancelled)
        slurm.wait_for_a_look()
        assert os.readlink(project.state / "trees/occupant").startswith(held)
        survivor.stop("CANCELLED")
    assert run.returncode == 0
    assert project.builds() == [held, project.first]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"executor": "slrum"}, "slurm"),
        ({"slurm": {"partiton": "p"}}, "partition"),
        ({"slurm": {"options": "--clusters=other"}}, "could not follow"),
        ({"slurm": {"options": ["time=60"]}}, "not an option of sbatch"),
        ({"slurm": {"jobs": 5000}}, "the limit is 1000"),
    ],
)
def test_bad_keys(project, keys, message):
    project.configure(**keys)
    assert message in project.call("run", status=2).stderr


def weekly_history(folder):
    folder.mkdir()
    project = Project(folder)
    project.let_write("traces/")
    add_models(project, "b")
    project.change("fold", on_start=HOLD, subject="Let the test hold it")
    project.configure(schedules=[WEEKLY], slurm={"batch": 1})
    return project


def a_week_passes(project):
    project.call("run")
    project.change("cse", 300, subject="Slow down cse")
    project.change("dce", description="neutral", subject="Describe dce")


@pytest.mark.outside
@pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")
def test_real_slurm_finds_what_the_local_executor_finds(tmp_path):
    local = weekly_history(tmp_path / "local")
    a_week_passes(local)
    expected = essence(local.findings("run", status=1))
    assert [finding[:3] for finding in expected] == [("slowdown", "Slow down cse", "cse")]

    project = weekly_history(tmp_path / "cluster")
    project.configure(executor="slurm")
    with RealSlurm() as slurm:
        project.environment |= slurm.environment
        a_week_passes(project)
        (project.folder / "hold").touch()

        def running():
            return [job for job, state in slurm.states().items() if state == "RUNNING"]

        with Daemon(project) as daemon:
            job = project.json("trigger", "weekly")["job"]
            wait_for(lambda: (project.folder / "traces/held").exists() and len(running()) == 2)
            victim = running()[0]
            slurm.ask("scancel", victim)
            wait_for(lambda: "CANCELLED" in daemon.log() and len(running()) == 2)
            daemon.kill()
        before = slurm.states()
        with Daemon(project) as daemon:
            wait_for(lambda: "Found 2 Slurm jobs" in daemon.log())
            slurm.wait_for_a_look()
            assert slurm.states() == before
            (project.folder / "hold").unlink()
            assert daemon.finish(job)["state"] == "done", daemon.log()
        assert [job for job, state in slurm.states().items() if state != "COMPLETED"] == [victim]
    assert essence(project.findings("regressions")) == expected
    assert project.sql("SELECT name LIKE 'loop (%' FROM machines") == [(1,)]


@pytest.mark.outside
@pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")
def test_real_slurm_holds_a_job_that_wants_too_much_memory(project):
    project.configure(executor="slurm", slurm={"partition": "small", "options": ["--mem=200M"]})
    with RealSlurm() as slurm:
        project.environment |= slurm.environment
        errors = project.call("run", status=3).stderr
    # Which of the two it is depends on Slurm's release.
    assert re.search("can never start: (MaxMemPerLimit|PartitionConfig)", errors)

"""A real one-node Slurm on loopback, and a stand-in for what one node cannot do."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from support import free_port, wait_for


class Watched:
    """A cluster whose `squeue` notes each call in the file `looks`."""

    def wait_for_a_look(self):
        """Until passwatch has asked for the queue, acted on the answer, and asked again."""
        looks = self.folder / "looks"
        before = looks.stat().st_size
        wait_for(lambda: looks.stat().st_size >= before + 2)


class RealSlurm(Watched, contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        # Not the test's own folder, whose path is too long for a socket.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.environment = {"SLURM_CONF": str(self.folder / "slurm.conf")}
        self.environment["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"
        squeue = self.folder / "bin/squeue"
        squeue.parent.mkdir()
        squeue.write_text(
            f'#!/bin/sh\necho >>{self.folder}/looks\nexec {shutil.which("squeue")} "$@"'
        )
        squeue.chmod(0o755)

    def __enter__(self):
        folder = self.folder
        (folder / "spool").mkdir()
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        (folder / "slurm.conf").write_text(f"""
            ClusterName=loop
            SlurmctldHost=localhost(127.0.0.1)
            SlurmctldPort={free_port()}
            SlurmdPort={free_port()}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmUser=root
            AuthInfo=socket={folder}/munge
            StateSaveLocation={folder}
            SlurmdSpoolDir={folder}/spool
            SlurmctldPidFile={folder}/slurmctld.pid
            SlurmdPidFile={folder}/slurmd.pid
            MailProg=/bin/true
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
            MinJobAge=3600
            ReturnToService=2
            NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
            PartitionName=small Nodes=ALL MaxMemPerNode=100 State=UP
            PartitionName=p Nodes=ALL Default=YES MaxTime=10 State=UP
        """)
        files = {"socket": "munge", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        try:
            self.start("munged", "-F", "-f", *(f"--{k}={folder / v}" for k, v in files.items()))
            wait_for((folder / "munge").exists)
            self.start("slurmctld", "-D")
            self.start("slurmd", "-D")
            wait_for(lambda: self.ask("sinfo", "-h", "-o", "%T").strip() == "idle")
        except BaseException:
            self.close()
            raise
        self.callback(self.drain)
        return self

    def start(self, *words):
        # Slurm binds to whatever the host's name resolves to.
        rename = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
        with (self.folder / f"{words[0]}.log").open("w") as log:
            process = subprocess.Popen(
                [*rename, *words], env=os.environ | self.environment, stdout=log, stderr=log
            )
        self.callback(process.wait)
        self.callback(process.terminate)

    def ask(self, *words):
        environment = os.environ | self.environment
        return subprocess.run(
            words, env=environment, capture_output=True, text=True, check=False
        ).stdout

    def states(self):
        """By id, of every job so far."""
        return dict(map(str.split, self.ask("squeue", "-h", "-tall", "-o%i %T").splitlines()))

    def drain(self):
        self.ask("scancel", "--partition=p")
        wait_for(lambda: not self.ask("squeue", "-h"))


# The commands only leave notes. Jobs start from the test, so that they outlive passwatch.
COMMANDS = {
    "sbatch": """
        [ ! -e refusal ] || { cat refusal >&2; exit 1; }
        name=$(echo "$*" | sed -E 's/.*--job-name ([^ ]+).*/\\1/')
        { export -p; cat; } >"$name.script"
        echo "$*" >"$name.options"
        echo "$name|$$|PENDING|Priority" >"$name.state"
        echo "$name $$" >>submitted
        ! rm lose-reply 2>/dev/null || { echo "Socket timed out" >&2; exit 1; }
    """,
    "squeue": "echo >>looks; cat ./*.state 2>/dev/null || true",
    "scancel": 'touch "$2.cancel"',
}


class Job:
    def __init__(self, folder, name, number):
        self.stem = folder / name
        self.number = number
        self.options = self.file("options").read_text().split()
        self.script = self.file("script").read_text()
        batch = Path(shlex.split(re.search(r"^exec .*", self.script, re.MULTILINE)[0])[3])
        request = batch / "request.json"
        self.tasks = json.loads(request.read_text())["tasks"] if request.exists() else []
        self.plans = [json.loads(task["input"]) for task in self.tasks if "input" in task]
        self.is_build = any(task["joins_streams"] for task in self.tasks)
        self.process = None

    def file(self, extension):
        return self.stem.with_suffix(f".{extension}")

    def set(self, state, reason="None"):
        self.file("new").write_text(f"{self.stem.name}|{self.number}|{state}|{reason}\n")
        self.file("new").replace(self.file("state"))

    def is_cancelled(self):
        return self.file("cancel").exists()

    def start(self, *wrapper, host="node1"):
        self.set("RUNNING")
        names = {"SLURMD_NODENAME": host, "SLURM_CLUSTER_NAME": "stand-in"}
        self.process = subprocess.Popen([*wrapper, "/bin/sh", self.file("script")], env=names)

    def run(self, *wrapper, host="node1", ending=None):
        self.start(*wrapper, host=host)
        failed = self.process.wait()
        self.set(ending or ("FAILED" if failed else "COMPLETED"))

    def stop(self, ending):
        self.process.terminate()
        self.process.wait()
        self.set(ending)


class StandIn(Watched):
    """Gives each job in turn to `fate`, which runs it unless the test says otherwise."""

    def __init__(self, project):
        self.folder = project.folder / "stand-in"
        self.folder.mkdir()
        for name, body in COMMANDS.items():
            down = f'[ ! -e down ] || {{ echo "{name}: Unable to contact" >&2; exit 1; }}'
            (self.folder / name).write_text(f"#!/bin/sh\ncd '{self.folder}'\n{down}\n{body}")
            (self.folder / name).chmod(0o755)
        (self.folder / "submitted").touch()
        project.environment["PATH"] = f"{self.folder}:{os.environ['PATH']}"
        project.configure(executor="slurm")
        self.fate = Job.run
        self.jobs = []
        self.is_over = False
        self.thread = threading.Thread(target=self.control)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.is_over = True
        self.thread.join()
        for job in self.jobs:
            if job.process and job.process.poll() is None:
                job.stop("CANCELLED")

    def control(self):
        while not self.is_over:
            for line in (self.folder / "submitted").read_text().splitlines()[len(self.jobs) :]:
                self.jobs.append(Job(self.folder, *line.split()))
                self.fate(self.jobs[-1])
            time.sleep(0.02)

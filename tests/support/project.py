"""A git repository of the toy compiler, with a config that watches it."""

import contextlib
import json
import os
import pty
import shutil
import sqlite3
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from support import PROGRAM, ROOT

TOY = Path(__file__).parent / "toy"
COMMAND = ["{build}/bin/toy", "--passes={passes}", "{model}", "-o", "{output}"]
GIT_SETTINGS = [
    *("-c", "user.name=Toy", "-c", "user.email=toy@example.org"),
    *("-c", "protocol.file.allow=always", "-c", "maintenance.auto=false"),
]


@dataclass(frozen=True)
class Pass:
    name: str
    number: int
    burn: int = 0  # instructions for each node, on top of the sweep
    swept: int = 50  # nodes that go through a hash table, which is where noise comes from
    code: str = ""
    label: str = ""  # what it tells the probe, if not its name
    description: str = "a pass"
    helper: str = "helper"
    reordered: bool = False
    on_start: str = ""

    def source(self):
        functions = [
            f"void {self.helper}_{self.name}(Program *p) {{ toy_sweep(p, {self.swept}); }}",
            f"void burn_{self.name}(Program *p) {{ toy_burn({self.burn} * (long)p->count); }}",
        ]
        if self.reordered:
            functions.reverse()
        return f"""
#include "passwatch_probe.h"
#include "toy.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
{functions[0]}
{functions[1]}
static void run(Program *p) {{
    passwatch_pass_begin("{self.label or self.name}");
    {self.helper}_{self.name}(p);
    burn_{self.name}(p);
    toy_burn(toy_extra[{self.number}]);
    {self.code}
    passwatch_pass_end();
}}
__attribute__((constructor)) static void start(void) {{
    toy_register("{self.name}", run, "{self.description}");
    {self.on_start}
}}
"""


class Project:
    def __init__(self, folder, passes=("fold", "cse", "dce"), burn=1000, swept=50):
        self.folder = Path(folder)
        self.repository = self.folder / "compiler"
        self.state = self.folder / ".passwatch"
        self.environment = {}
        shutil.copytree(TOY, self.repository)
        shutil.copy(ROOT / "probes/passwatch_probe.h", self.repository)
        (self.repository / "passes").mkdir()
        (self.folder / "models").mkdir()
        (self.folder / "models/a.ir").write_text("1000\n")
        self.git("init", "--quiet", "--initial-branch=main")
        self.passes = {name: Pass(name, at, burn, swept) for at, name in enumerate(passes)}
        for name in passes:
            self.edit(name)
        self.first = self.commit("Start")
        self.pipeline = {
            "name": "mine",
            "command": COMMAND,
            "passes": list(passes),
            "attribution": "probe",
            "counters": "exact",
            "models": ["models/*.ir"],
        }
        self.config = {
            "repository": "compiler",
            "build": {
                "command": "git rev-parse HEAD >> ../../builds.log; make",
                "artifacts": ["bin", "lib"],
            },
            "pipelines": [self.pipeline],
            "listen": "127.0.0.1:0",
        }
        self.let_write("builds.log")

    def let_write(self, name):
        """Opens a file, or with a final slash a folder, to builds and compilers. Gives its path."""
        path = self.folder / name
        path.mkdir() if name.endswith("/") else path.touch()
        self.config["build"].setdefault("writable", []).append(name)
        self.configure()
        return path

    def configure(self, **keys):
        self.config.update(keys)
        text = json.dumps(self.config, indent=1, ensure_ascii=False)
        (self.folder / "passwatch.yaml").write_text(text)

    def git(self, *words, folder=None):
        return subprocess.run(
            ["git", *GIT_SETTINGS, *map(str, words)],
            cwd=folder or self.repository,
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        ).stdout.strip()

    def edit(self, name, more=0, **fields):
        old = self.passes[name]
        self.passes[name] = replace(old, burn=old.burn + more, **fields)
        (self.repository / f"passes/{name}.c").write_text(self.passes[name].source())

    def commit(self, subject):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def change(self, name, more=0, subject=None, **fields):
        """Commits a pass that burns `more` instructions more for each node."""
        self.edit(name, more, **fields)
        return self.commit(subject or f"Work on {name}")

    def neutral(self, random, name=None):
        """Commits a change that alters the artifacts and the heap, but not the work."""
        name = name or random.choice(list(self.passes))
        fields = random.choice(
            [
                {"helper": "f" * random.randrange(1, 60) + str(random.randrange(10**6))},
                {"reordered": not self.passes[name].reordered},
                {"description": "d" * random.randrange(900) + str(random.randrange(10**6))},
            ]
        )
        return self.change(name, subject=f"Tidy {name}", **fields)

    def start(self, *words, **options):
        return subprocess.Popen(
            [PROGRAM, *map(str, words)],
            cwd=self.folder,
            env=os.environ | self.environment,
            text=True,
            **options,
        )

    def call(self, *words, status=0):
        with self.start(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate()
        assert status in (process.returncode, None), output + errors
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def on_a_terminal(self, *words):
        self.environment["NO_COLOR"] = ""
        ours, theirs = pty.openpty()
        shown = b""
        with self.start(*words, stdout=theirs), open(ours, "rb", buffering=0) as screen:
            os.close(theirs)
            with contextlib.suppress(OSError):  # how a terminal tells its end
                while part := screen.read(4096):
                    shown += part
        return shown.decode()

    def json(self, *words, status=0):
        return json.loads(self.call(*words, "--json", status=status).stdout)

    def findings(self, *words, status=0):
        return self.json(*words, status=status)["findings"]

    def culprits(self, *words, status=1):
        """The commit of each finding, by default of a run."""
        return [finding["commit"] for finding in self.findings(*words or ["run"], status=status)]

    def make(self):
        subprocess.run(["make", "--silent"], cwd=self.repository, check=True)

    def builds(self):
        return (self.folder / "builds.log").read_text().split()

    def sql(self, statement, *values):
        path = self.state / "passwatch.db"
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as database, database:
            return database.execute(statement, values).fetchall()

"""One history of the toy compiler, and the stores that the releases wrote of it.

A test makes the same commits again and opens a dump. To write the dump of a release:

    PASSWATCH_BUILD=ITS_BUILD_FOLDER PYTHONPATH=tests python3 -m support.released

In a dump, <N> stands for the hash of the Nth commit, and marks() for the marks of such hashes.
"""

import json
import sqlite3
import struct
import tempfile
from contextlib import closing
from pathlib import Path

from support import ROOT
from support.documents import document
from support.project import Project
from support.services import Listener

PASSES = ("fold", "cse", "dce", "gvn", "licm", "sink", "tiny")
NOISY = "if (p->count == 700) { unsigned r; if (getentropy(&r, 4)) abort(); toy_burn(r >> 11); }"
CRASH = "if (p->count == 1200) abort();"
KNOWN_CRASH = "if (p->count == 1300) abort();"
WRONG = "if (p->count == 1100) *p->nodes[0] = 1;"
DRIFT_NIGHTS, DRIFT_STEP = 12, 13


class Story(Project):
    """Makes the commits. Only a `live` one also runs passwatch on them."""

    def __init__(self, folder, live=False):
        self.live = live
        self.hashes = []
        self.commits = {}  # by subject
        super().__init__(folder, PASSES)
        self.pipeline["max_repeats"] = 6
        self.configure(build={"command": "make", "artifacts": ["bin", "lib"]})

    def commit(self, subject):
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "--date=1700000000 +0000", "-m", subject)
        self.hashes.append(self.git("rev-parse", "HEAD"))
        self.commits[subject] = self.hashes[-1]
        return self.hashes[-1]

    def do(self, *words):
        if self.live:
            done = self.call(*words, status=None)
            assert done.returncode <= 1, done.stderr

    def night(self, subject, name, more=0, **fields):
        self.change(name, more, subject, **fields)
        self.do("run")

    def accept_latest(self, kind):
        if self.live:
            ((latest,),) = self.sql("SELECT max(finding) FROM v_findings WHERE kind = ?", kind)
            self.call("accept", latest, f"A {kind} that we want")

    def add_model(self, name, nodes):
        (self.folder / f"models/{name}.ir").write_text(f"{nodes}\n")

    def import_runs(self, first, figures, **more):
        """`figures` has a list for each model, with what cse costs in each run."""
        runs = [
            document(f"r{first + at:02}", [cse], model, **more)
            for model, costs in figures.items()
            for at, cse in enumerate(costs)
        ]
        (self.folder / "runs.json").write_text(json.dumps(runs))
        self.do("import", "runs.json")

    def tell(self):
        self.tell_of_noise()
        self.tell_of_costs()
        self.tell_of_drift()
        self.tell_of_failures()
        self.tell_of_imports()
        self.tell_of_the_last_days()

    def tell_of_noise(self):
        self.edit("tiny", -990, swept=0)
        self.add_model("noisy", 700)
        self.night("Base", "fold", code=NOISY)
        for number in range(2):
            self.night(f"Tidy {number}", "fold", helper=f"helper{number}")
        (self.folder / "models/noisy.ir").unlink()

    def tell_of_costs(self):
        self.night("Accepted", "fold", 300)
        self.accept_latest("slowdown")
        self.night("Open", "cse", 300)
        self.night("Fixed", "dce", 300)
        self.night("Fix", "dce", -300)
        self.night("Partly fixed", "gvn", 400)
        self.night("Part of a fix", "gvn", -150)
        self.night("Gain", "sink", -200)
        self.night("Small", "tiny", 14)
        self.edit("sink", -100)
        self.night("Move", "dce", 100)
        self.night("Withdrawn", "dce", 500)
        self.git("reset", "-q", "--hard", "HEAD~")
        self.edit("dce", -500)
        self.do("run")

    def tell_of_drift(self):
        for number in range(DRIFT_NIGHTS):
            self.night(f"Wanted creep {number}", "fold", DRIFT_STEP)
        self.accept_latest("drift")
        self.night("Release", "fold", code="")
        self.do("baseline", "pin", "v1", self.commits["Release"])
        for number in range(DRIFT_NIGHTS):
            self.night(f"Creep {number}", "licm", DRIFT_STEP)

    def tell_of_failures(self):
        for name, nodes in {"wrong": 1100, "crashes": 1200, "known": 1300}.items():
            self.add_model(name, nodes)
        (self.folder / "models/wrong.rule").write_text("RULE ZERO $(line_count '^0$') = 1100\n")
        self.do("run")
        self.night("Fixed breakage", "tiny", code="no C")
        self.night("Fixed crash", "tiny", code=CRASH)
        self.night("Fixed check", "tiny", code=WRONG)
        self.night("Mend", "tiny", code="")
        self.night("Accepted crash", "tiny", code=KNOWN_CRASH)
        self.accept_latest("crash")
        self.night("Crash", "fold", code=CRASH)
        self.night("Wrong", "cse", code=WRONG)

    def tell_of_imports(self):
        low, high = [1e6] * 8, [1.3e6] * 8
        self.import_runs(0, {"wanted": low + high})
        self.accept_latest("slowdown")
        self.import_runs(0, {"slow": low + [1e6] * 2 + high})
        self.import_runs(0, {"mended": low + [1e6] * 4 + high * 2 + low})
        self.import_runs(0, {"crashing": [1e6]})
        self.import_runs(1, {"crashing": [1e6]}, status="crashed", message="died of SIGSEGV")

    def tell_of_the_last_days(self):
        self.git("checkout", "-qb", "topic")
        self.change("sink", 300, "Gated")
        self.git("checkout", "-q", "main")
        self.edit("sink", -300)
        self.do("compare", "main", "topic")
        self.accept_latest("slowdown")

        self.configure(bisect_budget="1ms")
        for number in range(24):
            self.edit("dce", 300 * (number == 6), description=f"version {number}")
            self.commit("Unfinished" if number == 6 else f"Busy day {number}")
        self.do("run")
        self.night("Breakage", "tiny", on_start="no C")
        self.configure(bisect_budget="1h")

    def open_dump(self, version):
        """Puts the store in place as the release with that format left it."""
        rows = dump_path(version).read_text()
        for number, commit in enumerate(self.hashes):
            rows = rows.replace(f"<{number}>", commit)
        self.state.mkdir()
        with closing(empty_store(self.state / "passwatch.db", version)) as store:
            store.create_function("marks", -1, marks)
            store.executescript(f"BEGIN; {rows} COMMIT;")


def dump_path(version):
    return Path(__file__).parent / f"store_format_{version}.sql"


def empty_store(path, version):
    store = sqlite3.connect(path)
    for number in range(1, version + 1):
        store.executescript((ROOT / f"schema/migrations/{number:03}.sql").read_text())
    store.execute(f"PRAGMA user_version = {version}")
    return store


def mark(text):
    """As patch_mark() has it."""
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value >> 1 | 1


def marks(*hashes):
    return struct.pack(f"{len(hashes)}q", *sorted(map(mark, hashes)))


def literal(value, hashes):
    if isinstance(value, bytes):
        marked = [commit for commit in hashes if marks(commit) in value]
        return f"marks({str(marked)[1:-1]})" if marked else f"x'{value.hex()}'"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def write_dump(story):
    ((version,),) = story.sql("PRAGMA user_version")
    story.sql("DELETE FROM alerts WHERE id > 1")  # delivered ones are long, and all alike
    story.sql("UPDATE machines SET name = 'lab' WHERE name LIKE 'lab (%'")
    text = f"-- What the release with store format {version} stored. See released.py.\n"
    for (table,) in story.sql("SELECT name FROM sqlite_schema WHERE type = 'table'"):
        columns = story.sql("SELECT group_concat(name) FROM pragma_table_info(?)", table)[0][0]
        rows = [
            "(" + ",".join(literal(value, story.hashes) for value in row) + ")"
            for row in story.sql(f"SELECT {columns} FROM {table}")
        ]
        if rows and table != "transitions" and not table.startswith("sqlite_"):
            text += f"REPLACE INTO {table} VALUES\n" + ",\n".join(rows) + ";\n"
    for number, commit in enumerate(story.hashes):
        text = text.replace(commit, f"<{number}>")
    text = text.replace(str(story.folder), "/project")
    dump_path(version).write_text(text)


def main():
    with tempfile.TemporaryDirectory() as folder, Listener() as listener:
        story = Story(folder, live=True)
        story.configure(alerts=[listener.target()], machine="lab")
        story.tell()
        write_dump(story)


if __name__ == "__main__":
    main()

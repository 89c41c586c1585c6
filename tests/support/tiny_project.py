"""A project whose compiler is tests/support/tiny, for planting slowdowns in its source."""

import re
import shutil
from pathlib import Path

from support.project import Project

TINY = Path(__file__).parent / "tiny"
SOURCES = ["tiny.h", "support.c", "passes.c", "analysis.cpp", "main.c"]


class TinyProject(Project):
    def __init__(self, folder, make="make", nodes=5000):
        super().__init__(folder, passes=())
        self.git("rm", "--quiet", "toy.h", "known.c")
        (self.repository / "probes").mkdir()
        self.git("mv", "passwatch_probe.h", "probes")
        shutil.copytree(TINY, self.repository, dirs_exist_ok=True)
        self.first = self.commit("Start tiny")
        (self.folder / "models/a.ir").write_text(f"{nodes}\n")
        self.pipeline["command"] = ["{build}/bin/tiny", "{model}", "{output}"]
        del self.pipeline["passes"]
        self.configure(build={"command": make, "artifacts": ["bin"]})

    def replace(self, old, new):
        """Edits the one place in the sources that has `old`, and gives its file and line."""
        (path,) = [p for name in SOURCES if old in (p := self.repository / name).read_text()]
        before, after = path.read_text().split(old)
        path.write_text(before + new + after)
        return path.name, before.count("\n") + 1

    def rename(self, old, new):
        for path in (self.repository / name for name in SOURCES):
            path.write_text(re.sub(rf"\b{old}\b", new, path.read_text()))

    def functions(self, name):
        """Commits the edits, and gives what the pass gained by them."""
        self.commit("Edit")
        return self.json("profile", "HEAD~1", "HEAD", "--pass", name)["functions"]

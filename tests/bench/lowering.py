#!/usr/bin/env python3
"""lowering.py COMPILER OLD NEW: what passwatch says when a commit moves from one TVM to another.

COMPILER is tvm or relay. OLD and NEW are the Pythons of two virtual environments.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.models import write_convolution
from support.project import Project


def main(compiler, *pythons):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        write_convolution(project.folder / "models/a.onnx")
        pipeline = {"name": compiler, "compiler": compiler, "models": "models/a.onnx"}
        pipeline |= {"tool": "{build}/venv/bin/python", "equality": "off"}
        build = {"command": 'ln -sfn "$(cat environment)" venv', "artifacts": ["venv"]}
        project.configure(build=build, pipelines=[pipeline])
        for python in pythons:
            environment = Path(python).absolute().parents[1]
            (project.repository / "environment").write_text(str(environment))
            project.commit(f"Use {environment.name}")
            done = project.call("run", status=None)
            print(done.stdout or done.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])

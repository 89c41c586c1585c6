"""The real command in a folder, without a repository."""

import json
import subprocess

from support import PROGRAM


class Command:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, status=0):
        done = subprocess.run(
            [PROGRAM, *map(str, words)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def configure(self, *pipelines, **keys):
        (self.folder / "passwatch.yaml").write_text(json.dumps({"pipelines": pipelines} | keys))

    def measure(self, *words, status=0):
        """The cases of the result document."""
        return json.loads(self("measure", "--json", *words, status=status).stdout)["cases"]

"""Generated models in their real runtimes."""

import json
import subprocess

from support import BUILD, ROOT


def run_in_runtimes(outside, folder):
    """What run_generated.py reports of each model under `folder`."""
    script = ROOT / "tests/support/run_generated.py"
    command = [outside / "python/bin/python", "-B", script, folder, BUILD / "libexec"]
    return json.loads(subprocess.check_output(command))

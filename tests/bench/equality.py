#!/usr/bin/env python3
"""What the equality test says of real compilers.

equality.py miscompiles FOLDER   two real faults, in releases of ONNX Runtime that it installs there
equality.py COMPILER PYTHON [MODEL...]   onnxruntime, tvm or relay; by default on the node models
"""

import collections
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import warm

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import BUILD, PROGRAM
from support.onnx_models import save_pad_then_pool

RELEASES = {"1.16.3": "numpy<2", "1.20.1": "numpy", "1.24.2": "numpy"}
NODE_MODELS = Path("/usr/share/libonnx-testdata/data/node")
# Each preset's driver and what it takes after the model and the output, and the packages to import.
COMPILERS = {
    "onnxruntime": (["drive_onnxruntime.py"], ["extended"], []),
    "tvm": (["drive_tvm.py"], ["--", "zero", "build"], ["tvm.relax.frontend.onnx"]),
    "relay": (["drive_tvm.py", "--dialect=Relay"], ["--", "build"], ["onnx", "tvm.relay"]),
}
CAUSES = {
    "own reference": "its own reference",
    r"the type \w+ is not supported": "a type that passwatch lacks",
    "locale": "ONNX Runtime needs the locale en_US.UTF-8",
    "random numbers": "the model draws random numbers",
}


def install(folder, release):
    home = folder / f"onnxruntime-{release}"
    if not home.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        packages = [f"onnxruntime=={release}", RELEASES[release]]
        subprocess.run([home / "bin/pip", "install", "-q", "--no-deps", *packages], check=True)
    return str(home / "bin/python")


def measure(work, python, **keys):
    pipeline = {"name": "ort", "compiler": "onnxruntime", "tool": python, "counters": "time"}
    (work / "passwatch.yaml").write_text(json.dumps({"pipelines": [pipeline | keys]}))
    command = [PROGRAM, "measure", "--json"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["cases"]


def outcome_of(check):
    message = check["message"]
    cause = next((cause for pattern, cause in CAUSES.items() if re.search(pattern, message)), "")
    if check["ok"]:
        return f"the same {cause}"
    return f"not checked: {cause or message[13:80]}" if "not checked" in message else "different"


def show_miscompiles(work, folder):
    for pool in ("MaxPool", "AveragePool"):
        save_pad_then_pool(work / f"{pool}.onnx", pool)
    for release in RELEASES:
        for case in measure(work, install(folder, release), models="*.onnx"):
            print(release, case["model"], case["checks"][0]["message"], flush=True)


def checks_of(model, compiler, python, work):
    """None if the compiler refuses the model."""
    (script, *options), passes, _ = COMPILERS[compiler]
    source = model / "model.onnx" if model.is_dir() else model
    output = work / ("output.onnx" if compiler == "onnxruntime" else "output.json")
    command = [python, BUILD / "libexec/python" / script, *options, source, output, *passes]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        return None
    command = [PROGRAM, "equal", "--json", model, output, "--runner-tool", python]
    command += ["--runner", compiler]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["checks"]


def show_models(work, compiler, real_python, *names):
    models = [Path(name).resolve() for name in names] or sorted(NODE_MODELS.iterdir())
    outcomes = collections.Counter()
    with warm.python_with(real_python, "onnxruntime", *COMPILERS[compiler][2]) as python:
        for model in models:
            checks = checks_of(model, compiler, python, work)
            outcomes["refused by the compiler"] += checks is None
            for check in checks or []:
                outcomes[f"{check['name']}: {outcome_of(check)}"] += 1
                if outcome_of(check) == "different" or model.is_file():
                    print(f"{model.name}, {check['name']}: {check['message']}", flush=True)
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:5} {outcome}")


def main(what, *words):
    with tempfile.TemporaryDirectory() as work:
        if what == "miscompiles":
            show_miscompiles(Path(work), Path(*words).resolve())
        else:
            show_models(Path(work), what, *words)


if __name__ == "__main__":
    main(*sys.argv[1:])

#!/usr/bin/env python3
"""The equality test on ONNX Runtime: two real miscompiles, and Debian's 932 node models.

equality.py FOLDER keeps a virtual environment for each release there, and the result document.
"""

import collections
import json
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import PROGRAM
from support.onnx_models import save_pad_then_pool

RELEASES = {"1.16.3": "numpy<2", "1.20.1": "numpy", "1.24.2": "numpy"}
NODE_MODELS = "/usr/share/libonnx-testdata/data/node"
CAUSES = {
    "NOT_IMPLEMENTED": "ONNX Runtime has no kernel",
    "not a registered function|No Op registered": "ONNX Runtime does not know the operator",
    r"the type \w+ is not supported": "a type that passwatch lacks",
    "layout": "ONNX Runtime has no batch-first recurrent operators",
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


def cause_of(message):
    known = (cause for pattern, cause in CAUSES.items() if re.search(pattern, message))
    return next(known, message.strip().splitlines()[-1][:200])


def outcome_of(case, name):
    if case["status"] != "ok":
        return f"not compiled: {cause_of(case['message'])}"
    check = next((check for check in case["checks"] if check["name"] == name), None)
    if not check:
        return "no stored outputs that can be read"
    if check["ok"]:
        return "the same"
    if check["message"].startswith("not checked"):
        return f"not checked: {cause_of(check['message'])}"
    return f"FAILED {Path(case['model']).name}: {check['message']}"


def show_miscompiles(work, folder):
    for pool in ("MaxPool", "AveragePool"):
        save_pad_then_pool(work / f"{pool}.onnx", pool)
    for release in RELEASES:
        for case in measure(work, install(folder, release), models="*.onnx"):
            print(release, case["model"], case["checks"][0]["message"], flush=True)


def show_node_models(work, folder):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    cases = measure(work, install(folder, "1.24.2"), models=NODE_MODELS)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    (folder / "node-models.json").write_text(json.dumps({"cases": cases}))
    print(f"\n{len(cases)} node models in {seconds:.0f} CPU seconds")
    for name in ("equality", "expected outputs"):
        print(f"\n{name}")
        outcomes = collections.Counter(outcome_of(case, name) for case in cases)
        for outcome, count in outcomes.most_common():
            print(f"{count:5} {outcome}")


def main(name):
    folder = Path(name).resolve()
    with tempfile.TemporaryDirectory() as work:
        show_miscompiles(Path(work), folder)
        show_node_models(Path(work), folder)


if __name__ == "__main__":
    main(*sys.argv[1:])

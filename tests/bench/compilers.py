#!/usr/bin/env python3
"""Full-size cases through the presets. Needs the network, and `tests/run.sh --all` before it."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import BUILD, PROGRAM  # noqa: E402
from support.models import documented, interpreter, write_llvm  # noqa: E402
from support.project import Project  # noqa: E402

OUTSIDE = Path(os.environ.get("PASSWATCH_OUTSIDE", BUILD / "outside"))
PYTHON = OUTSIDE / "python"
EXPORT = """
import sys, torch, transformers
model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), sys.argv[1], dynamo=False)
"""


def trained_resnet():
    path = OUTSIDE / "resnet50.onnx"
    if not path.exists():
        with tempfile.TemporaryDirectory() as packages:
            python = OUTSIDE / "torch/bin/python"
            install = [python, "-m", "pip", "install", "--quiet", "--target", packages]
            subprocess.run([*install, "transformers==5.27.1", "onnx==1.24.0"], check=True)
            subprocess.run([python, "-W", "ignore", "-c", EXPORT, path], cwd=packages, check=True)
    return path


def on_networks(folder, compiler, **keys):
    shutil.copy(trained_resnet(), folder)
    transformer = documented("models.md#the-corpus")["corpus"]["large"][-1]
    pipeline = {"name": compiler, "compiler": compiler, "tool": str(PYTHON / "bin/python")}
    return {"corpus": ["*.onnx", transformer], "pipelines": [pipeline | keys]}


def networks(folder, compiler, repeats, **keys):
    """Passes above 1% of all passes, and how far their repeats lie apart."""
    (folder / "passwatch.yaml").write_text(json.dumps(on_networks(folder, compiler, **keys)))
    command = [PROGRAM, "measure", "--json", f"--repeats={repeats}"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False)
    for case in json.loads(done.stdout)["cases"]:
        assert case["status"] == "ok", case["message"]
        rows = {name: row["instructions"] for name, row in case["passes"].items() if name[0] != "("}
        whole = sum(row[0] for row in rows.values())
        total = case["total"]["instructions"][0]
        print(f"{compiler} on {case['model']}: {len(rows)} passes, {whole:,} of {total:,}")
        for check in case["checks"]:
            print(f"  {check['name']}: {'ok' if check['ok'] else 'not ok'}, {check.get('message')}")
        for name, row in sorted(rows.items(), key=lambda item: -item[1][0]):
            if row[0] > whole / 100:
                spread = max(row) - min(row)
                apart = f"apart {spread / min(row):.3%}, {spread / total:.4%} of the total"
                print(f"  {row[0] / whole:6.1%}  {apart}  {name}")


def onnxruntime(folder):
    networks(folder, "onnxruntime", 12)


def tvm(folder):
    networks(folder, "tvm", 3, dimensions={"batch_size": 1, "sequence_length": 128})


def neutral(folder):
    """Commits that only leave other holes in the heap before ONNX Runtime is loaded."""
    project = Project(folder)
    config = on_networks(folder, "onnxruntime", env={"PYTHONPATH": "{build}"}, equality="off")
    project.configure(build={"artifacts": ["sitecustomize.py"]}, **config)
    for _ in range(20):
        sizes = random.choices(range(600, 9000), k=random.randrange(400))
        holes = f"kept = [bytes(size) for size in {sizes}][::2]"
        (project.repository / "sitecustomize.py").write_text(holes)
        project.commit("Move the heap")
        print(project.call("run", status=None).stdout.strip(), flush=True)
    history = project.json("history", "--pass=CastFloat16Transformer", "--metric=instructions")
    for series in history["series"]:
        counts = [point["value"] for point in series["points"]]
        print(f"{series['pass']} on {series['model']}: apart {max(counts) / min(counts) - 1:.3%}")


def judge_pins(project, config, file, old, new):
    project.configure(**config)
    (project.repository / file).write_text(old)
    project.commit(f"Pin {old}")
    project.call("run")
    (project.repository / file).write_text(new)
    project.commit(f"Pin {new}")
    print(project.call("run", status=None).stdout)


def llc(folder):
    project = Project(folder)
    write_llvm(folder / "models/vm.ll", interpreter(400), "clang-14", optimised=True)
    judge_pins(project, documented("compilers.md#pinned-releases", 1), "llvm-version", "19", "14")


def pip(folder):
    project = Project(folder)
    squeezenet = next(PYTHON.glob("lib/*/site-packages/onnx/**/light_squeezenet.onnx"))
    shutil.copy(squeezenet, folder / "models")
    config = documented("compilers.md#pinned-releases") | {"repository": "compiler"}
    judge_pins(project, config, "requirements.txt", "onnxruntime==1.24.2", "onnxruntime==1.32.0")


PARTS = {part.__name__: part for part in (onnxruntime, tvm, neutral, llc, pip)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
for name in parser.parse_args().parts or PARTS:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[name](Path(scratch))
    print(f"{name}: {time.monotonic() - started:.0f} s\n", flush=True)

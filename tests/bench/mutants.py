#!/usr/bin/env python3
"""How many wrong models the equality test catches. Run it with a Python that has ONNX Runtime.

Each mutant is one fault in one of Debian's node models or in a given network, and is held to its
original by `passwatch equal`. There are no stored outputs. A node model gets its stored inputs
only if passwatch says that it cannot be checked without.
"""

import argparse
import collections
import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
import warm
from mutations import MUTATIONS, Equivalent, Site
from onnx import TensorProto, numpy_helper

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import PROGRAM

NODE_MODELS = Path("/usr/share/libonnx-testdata/data/node")
DATA = "test_data_set_0"
DIFFERENT, NOT_CHECKED = 1, 2


def read_node_model(folder, draws):
    """Settings, and half of the other operands after the first, become constants."""
    model = onnx.load(folder / "model.onnx")
    for at, declared in list(enumerate(model.graph.input))[1:]:
        if declared.type.HasField("tensor_type"):
            tensor = onnx.load_tensor(folder / DATA / f"input_{at}.pb")
            is_setting = tensor.data_type == TensorProto.INT64 or not tensor.dims
            if is_setting or draws.random() < 0.5:
                array = numpy_helper.to_array(tensor)
                model.graph.initializer.append(numpy_helper.from_array(array, declared.name))
                model.graph.input.remove(declared)
    model.ir_version = max(model.ir_version, 4)
    return model


def read_network(path, work):
    """Its weights stay in one file that all mutants share."""
    model = onnx.shape_inference.infer_shapes(onnx.load(path))
    shared = work / f"{path.stem}.onnx"
    onnx.save(model, shared, save_as_external_data=True, location=f"{path.stem}.weights")
    return onnx.load(shared, load_external_data=False)


def runs(model, work):
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.disable_prepacking", "1")
    onnx.save(model, work / "trial.onnx")
    try:
        onnxruntime.InferenceSession(work / "trial.onnx", options)
    except Exception:  # noqa: BLE001 - ONNX Runtime's errors have no common base
        return False
    return True


def mutants_of(draw_model, draws, work, left_out):
    """Yields distinct mutants that load, with each kind of fault as likely as the others."""
    seen = set()
    while True:
        mutate = draws.choice(MUTATIONS)
        for _ in range(50):
            name, original = draw_model()
            mutant = onnx.ModelProto()
            mutant.CopyFrom(original)
            at = draws.randrange(len(mutant.graph.node))
            node = mutant.graph.node[at]
            place = f"{name}, node {at}, {node.op_type}"
            if node.op_type == "Constant" or node.domain:
                continue
            try:
                change = mutate(Site(mutant, node, draws, str(work)))
            except Equivalent:
                left_out["provably equivalent"].add((place, mutate))
                continue
            if change is None or (place, change) in seen:
                continue
            seen.add((place, change))
            del mutant.graph.value_info[:]
            if runs(mutant, work) and runs(original, work):
                yield name, mutate.__name__, f"{place} {change}", original, mutant
                break
            left_out["invalid"].add((place, change))


def store_inputs(source, model, folder):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / DATA).mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    names = [declared.name for declared in onnx.load(source / "model.onnx").graph.input]
    for at, declared in enumerate(model.graph.input):
        stored = source / DATA / f"input_{names.index(declared.name)}.pb"
        shutil.copy(stored, folder / DATA / f"input_{at}.pb")


def judge(program, work, python):
    for original in "a.onnx", "stored":
        command = [program, "equal", "--json", original, "b.onnx", "--runner-tool", python]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
        assert done.stdout, done.stderr
        if done.returncode != NOT_CHECKED or not (work / "stored").exists():
            break
    return done.returncode == DIFFERENT, json.loads(done.stdout)["checks"][0]["message"]


def measure(title, draw_model, count, options, work, python):
    left_out = collections.defaultdict(set)
    drawn = collections.Counter()
    caught = collections.defaultdict(collections.Counter)
    mutants = mutants_of(draw_model, options.draws, work, left_out)
    while drawn.total() < count:
        name, kind, description, original, mutant = next(mutants)
        if (NODE_MODELS / name).exists():
            store_inputs(NODE_MODELS / name, original, work / "stored")
        onnx.save(original, work / "a.onnx")
        onnx.save(mutant, work / "b.onnx")
        is_caught, message = judge(PROGRAM, work, python)
        if "the output does not run" in message:
            left_out["invalid"].add(description)
            continue
        drawn[kind] += 1
        caught[PROGRAM][kind] += is_caught
        for other in options.also:
            caught[other][kind] += judge(other, work, python)[0]
        if not is_caught:
            print(f"survives: {kind}: {description}: {message[:150]}", flush=True)
    print(f"\n{title}; left out:", {cause: len(cases) for cause, cases in left_out.items()})
    for kind in sorted(drawn):
        print(f"  {kind:20}", *(f"{each[kind]:5}" for each in caught.values()), "of", drawn[kind])
    print(f"  {'all':20}", *(f"{each.total():5}" for each in caught.values()), "of", count, "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--nodes", type=int, default=900, help="mutants of node models")
    parser.add_argument("--each", type=int, default=50, help="mutants of each network")
    parser.add_argument("--also", action="append", default=[], help="another passwatch to judge")
    parser.add_argument("networks", type=Path, nargs="*")
    options = parser.parse_args()
    draws = options.draws = random.Random(options.seed)
    folders = sorted(path for path in NODE_MODELS.iterdir() if "expanded" not in path.name)

    def draw_node_model():
        folder = draws.choice(folders)
        return folder.name, read_node_model(folder, draws)

    with (
        tempfile.TemporaryDirectory() as folder,
        warm.python_with(sys.executable, "numpy", "onnxruntime") as python,
    ):
        work = Path(folder)
        measure("node models", draw_node_model, options.nodes, options, work, python)
        shutil.rmtree(work / "stored", ignore_errors=True)
        for path in options.networks:
            named = path.stem, read_network(path, work)
            measure(path.stem, lambda named=named: named, options.each, options, work, python)


if __name__ == "__main__":
    main()

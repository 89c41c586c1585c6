"""The corpus of constructs, and the rules that read Relax and Relay."""

import json
import subprocess

import numpy as np
import pytest
from support import BUILD, ROOT
from support.runtimes import run_in_runtimes

PYTHONS = {"relax": "python", "relay": "relay"}
X = np.array([1, -2, 3, 0.5])
Y = np.array([2, 1, -1, 4])


def relu(values):
    return np.maximum(values, 0)


SHARED = {
    "conditional": [X * Y - Y],
    "recursion": [X + np.sin(X) + np.sin(np.sin(X))],
    "local_recursion": [X / 16 + Y * 15 / 8],
}
EXPECTED = {
    "relay": SHARED
    | {
        "tuple": [X - Y, relu(X), X - Y, X],
        "let": [(X + Y) * 1.75],
        "closure": [(Y * X - X) - ((X * X - X) * Y - Y)],
        "higher_order": [Y - relu(Y - relu(X / 4))],
        "mutual_recursion": [-(X + 1), (X / 2 + 1) / 2],
        "reference": [2 * X, X + Y],
        "reference_shared": [X + 2 * Y],
        "list": [relu(X + Y) - (relu(Y) - (relu(X) - X))],
        "tree": [Y * X - abs(X), Y],
        "data_result": [[0], X + Y],
        "dynamic_shape": [relu(X + Y), X, [2, 4]],
    },
    "relax": SHARED
    | {
        "tuple": [np.roll(X - Y, 2), relu(X), (X - Y)[:2]],
        "dataflow": [relu(2 * (X + Y) - X) - (X + Y)],
        "closure": [(X * Y - X) * Y - X],
        "higher_order": [X / 4 - Y],
        "mutual_recursion": [-np.cos(X)],
        "symbolic_shape": [[relu(X @ Y)], X, -X],
        "match_cast": [X + 1],
        "impure": [(X + Y) * Y],
    },
}
COUNTS = {
    "relay/conditional": {"if": 3, "add": 1, "fn": 0},
    "relay/closure": {"fn": 1, "multiply": 1},
    "relay/reference_shared": {"ref": 1, "ref_read": 2, "ref_write": 1, "fn": 1},
    "relay/list": {"match": 2, "nn.relu": 1, "relu": 1},
    "relax/conditional": {"if": 2, "dataflow": 1, "relax.add": 1},
    "relax/local_recursion": {"function": 1, "add": 2},
    "relax/match_cast": {"match_cast": 1, "function": 0},
}
SIGNATURES = {
    "relay/dynamic_shape": ["$(tensor_shape x) = [-1,4]", "$(output_dtype 1) = int32"],
    "relay/recursion": ["$(tensor_shape count) = []", "$(output_shape 0) = [4]"],
    "relax/symbolic_shape": ["$(tensor_shape y) = [4,-1]", "$(tensor_dtype x) = float"],
    "relax/conditional": ["$(tensor_dtype flag) = bool", "$(output_shape 0) = [4]"],
}


def check(passwatch, folder, model, rules, status=0):
    (folder / "a.rule").write_text("".join(f"RULE a {rule}\n" for rule in rules))
    return passwatch("check", "a.rule", model, status=status).stdout


@pytest.mark.outside
@pytest.mark.parametrize("language", PYTHONS)
def test_modules_compute_what_they_say_and_read_alike_in_each_notation(
    passwatch, outside, tmp_path, language
):
    passwatch("gen", "--constructs", "--format", language)
    folder = tmp_path / "generated" / language
    python = outside / PYTHONS[language] / "bin/python"
    command = [
        python,
        "-B",
        ROOT / "tests/support/run_modules.py",
        language,
        folder,
        BUILD / "libexec",
    ]
    results = json.loads(subprocess.check_output(command))
    assert results == {
        name: pytest.approx(np.concatenate(parts), abs=1e-5)
        for name, parts in EXPECTED[language].items()
    }
    for name in results:
        counts = COUNTS.get(f"{language}/{name}", {})
        rules = [f"$(op_count {word}) = {count}" for word, count in counts.items()]
        rules += [
            "$(op_count CUSTOM) = 0",
            "$(all_op_count) > 0",
            *SIGNATURES.get(f"{language}/{name}", []),
        ]
        notations = [folder / f"{name}.{suffix}" for suffix in (language, "json", "printed")]
        assert len({check(passwatch, tmp_path, model, rules) for model in notations}) == 1


@pytest.mark.outside
@pytest.mark.parametrize(
    ("language", "compiler", "name", "passes", "rule"),
    [
        (
            "relay",
            "relay",
            "list",
            ["PartialEvaluate", "DeadCodeElimination", "FuseOps"],
            "$(op_count fn) > 1",
        ),
        ("relax", "tvm", "closure", ["LambdaLift", "LegalizeOps"], "$(op_count call_tir) = 3"),
    ],
)
def test_a_module_goes_through_passes_with_equality_and_rules(
    passwatch, outside, tmp_path, monkeypatch, language, compiler, name, passes, rule
):
    monkeypatch.setenv("HOME", str(tmp_path))  # in which TVM has never run, and may not write
    (model,) = passwatch("gen", name, "--format", language).stdout.split()
    (tmp_path / model).with_suffix(".rule").write_text(f"RULE lowered {rule}\n")
    tool = str(outside / PYTHONS[language] / "bin/python")
    pipeline = {
        "name": "p",
        "compiler": compiler,
        "tool": tool,
        "passes": passes,
        "counters": "time",
    }
    passwatch.configure(pipeline, corpus=["generated"])
    (case,) = passwatch.measure()
    assert {check["name"]: check["ok"] for check in case["checks"]} == {
        "equality": True,
        "lowered": True,
    }, case["checks"]


@pytest.mark.outside
def test_graphs_give_the_same_in_each_runtime(passwatch, outside, tmp_path):
    passwatch("gen", "--constructs", "--runner=none")
    reports = run_in_runtimes(outside, tmp_path / "generated")
    assert [name for name, report in reports.items() if "error" in report] == []
    assert all(report["gave"] == report["declared"] for report in reports.values())
    for name, report in reports.items():
        if name.startswith("circle/"):
            twin = reports[name.replace("circle/", "tflite/")]
            assert report["values"] == pytest.approx(twin["values"], abs=1e-5)
    assert reports["onnx/loop_while"]["values"] == pytest.approx(
        reports["tflite/while_computed"]["values"], rel=1e-4
    )
    assert 1 < reports["onnx/loop_while"]["values"][-1] < 20
    operators = {name for report in reports.values() for name in report["operators"]}
    assert {"If", "Loop", "Scan", "IF", "WHILE"} <= operators


def test_missing_constructs_are_found_and_written(passwatch, tmp_path):
    passwatch("gen", "Tuple", "let", "--format=relay", "-o", "own")
    pipeline = {"name": "p", "command": ["true", "{model}"], "models": ["own/relay/*"]}
    passwatch.configure(pipeline)
    operators = json.loads(passwatch("coverage", "--json").stdout)[0]["operators"]
    assert "concatenate" in operators["present"]
    assert {"match", "ref", "nn.conv2d"} <= set(operators["missing"])
    written = passwatch("gen", "--missing").stdout.split()
    assert "generated/relay/tree.relay" in written
    assert "generated/relay/let.relay" not in written


SAVED = '{"root_index": 1, "nodes": [{"type": "float", "data":-Infinity}, {"type": "ir.IRModule"}]}'


@pytest.mark.parametrize(
    ("text", "rule", "status", "says"),
    [
        (SAVED, "$(all_op_count) = 0", 0, "is 0"),
        (SAVED[:-2], "$(all_op_count) = 0", 1, "corrupt Relax model: line 1 is not JSON"),
        (SAVED, "$(op_count nn.rellu) = 0", 1, "Relax has no operator"),
        (SAVED, "$(op_version add) = 0", 1, "not to Relax"),
        (SAVED, "$(output_shape 0) = []", 1, "declares 0 outputs"),
        (
            '#[version = "0.0.5"]\ndef @main() { mine(1) }',
            "$(op_count CUSTOM(mine)) = 1",
            0,
            "is 1",
        ),
        ('#[version = "0.0.5"]\ndef @main() { abs(1)', "$(op_count abs) = 1", 1, "ends inside"),
    ],
)
def test_modules_as_they_may_come(passwatch, tmp_path, text, rule, status, says):
    (tmp_path / "model").write_text(text)
    assert says in check(passwatch, tmp_path, "model", [rule], status)

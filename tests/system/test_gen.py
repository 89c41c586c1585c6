"""`passwatch gen`, with every row of its table in the real runtimes."""

import fcntl
import itertools
import json
import math
import subprocess
from pathlib import Path

import pytest
from support import BUILD, PROGRAM
from support.runtimes import run_in_runtimes

FORMATS = ("onnx", "circle", "tflite")
ROWS = json.loads(subprocess.check_output([PROGRAM, "gen", "--list", "--json"]))
LINKS = 5
# Their Circle files are checked against the TFLite ones, byte for byte.
NOT_IN_ONERT = {
    *("ATAN2", "BITWISE_XOR", "CEIL", "CUMSUM", "GATHER_ND", "HARD_SWISH", "L2_POOL_2D"),
    *("LOCAL_RESPONSE_NORMALIZATION", "MIRROR_PAD", "PRELU", "REDUCE_MIN", "RELU_0_TO_1"),
    *("RELU_N1_TO_1", "RESIZE_NEAREST_NEIGHBOR", "SIGN", "TRANSPOSE_CONV"),
    *("CONV_3D", "EMBEDDING_LOOKUP", "FAKE_QUANT", "LSTM", "MATRIX_DIAG", "REVERSE_SEQUENCE"),
    *("RIGHT_SHIFT", "RNN", "SCATTER_ND", "SEGMENT_SUM", "UNIDIRECTIONAL_SEQUENCE_LSTM"),
}
ZEROS_IN_ONERT = {"SPLIT_V"}
# The formats put the channels elsewhere, or have another zero point.
UNLIKE_IN_ONNX = {
    *("Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool", "LRN"),
    *("QuantizeLinear", "DequantizeLinear"),
}
CONSTANT = {"IsNaN", "IsInf", "ZEROS_LIKE", "FILL", "ConstantOfShape", "Size", "RANK"}
SHARED_OPTIONS = {"NoneType", "Reducer", "Pool2D", "L2Norm"}


@pytest.fixture(scope="module")
def generated(tmp_path_factory, worker_id):
    """One folder for all of pytest's workers."""
    own = tmp_path_factory.getbasetemp()
    return (own if worker_id == "master" else own.parent) / "generated"


@pytest.fixture(scope="module")
def reports(outside, generated):
    with generated.with_suffix(".json").open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not generated.exists():
            for kind, words in itertools.product(FORMATS, ([], [f"--chain={LINKS}"])):
                command = [PROGRAM, "gen", "--all", "--format", kind, "--runner=none", *words]
                subprocess.run(command, cwd=generated.parent, check=True, capture_output=True)
            json.dump(run_in_runtimes(outside, generated), file)
        file.seek(0)
        return json.load(file)


def check_run(report, name, links):
    assert report.get("error") is None
    assert report["operators"].count(name) >= links
    for (kind, shape), (declared_kind, declared) in zip(
        report["gave"], report["declared"], strict=True
    ):
        assert kind == declared_kind
        assert all(size in (given, -1) for given, size in zip(shape, declared, strict=True))
    assert all(map(math.isfinite, report["values"]))
    assert name in CONSTANT or len(set(report["values"])) > 1


def check_twins(circle, tflite):
    """Only the identifier and the schema's version differ."""
    ours, theirs = circle.read_bytes(), tflite.read_bytes()
    assert (ours[4:8], theirs[4:8]) == (b"CIR0", b"TFL3")
    assert [pair for pair in zip(ours[8:], theirs[8:], strict=True) if len(set(pair)) > 1] == [
        (0, 3)
    ]


@pytest.mark.outside
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["onnx"] or row["circle"])
def test_row_runs_alone_and_as_a_chain(row, generated, reports):
    for links, suffix in [(1, ""), (LINKS, f"-{LINKS}")]:
        folders = {kind: f"{kind}/{row[kind]}{suffix}" for kind in FORMATS if row[kind]}
        runs = {kind: reports[folder] for kind, folder in folders.items()}
        if row["circle"] and links == 1:
            options = runs["circle"]["options"]
            assert options in SHARED_OPTIONS or options.upper() == row["circle"].replace("_", "")
        if row["circle"] in NOT_IN_ONERT | ZEROS_IN_ONERT:
            assert ("error" in runs.pop("circle")) == (row["circle"] in NOT_IN_ONERT)
            check_twins(*(generated / folders[kind] / f"model.{kind}" for kind in FORMATS[1:]))
        if row["circle"] == "RANGE" and links == 1:
            assert "error" in runs.pop("circle"), (
                "onert takes no output whose size the values decide"
            )
        for kind, report in runs.items():
            check_run(report, row[kind], links)
            assert links > 1 or report["operators"] == [row[kind]]
        if row["onnx"] in UNLIKE_IN_ONNX:
            del runs["onnx"]
        first, *others = (report["values"] for report in runs.values())
        assert all(values == pytest.approx(first, abs=1e-4) for values in others)


def test_the_table_is_wide_enough():
    for kind in FORMATS:
        assert sum(bool(row[kind]) for row in ROWS) >= 100


@pytest.mark.outside
def test_long_chains_stay_finite_and_depend_on_their_input(passwatch, outside, tmp_path):
    names = ["Exp", "Sigmoid", "Mul", "ReduceProd", "Less", "Conv", "Add"]
    passwatch("gen", *names, "--chain=300", "--format=tflite", "--runner=none")
    reports = run_in_runtimes(outside, tmp_path / "generated")
    assert len(reports) == len(names)
    for folder, report in reports.items():
        check_run(report, Path(folder).name.removesuffix("-300"), 300)
        assert len({round(value, 2) for value in report["values"]}) > 32


@pytest.mark.outside
def test_expected_outputs_come_from_the_runtime(passwatch, outside, tmp_path):
    python = outside / "python/bin/python"
    passwatch("gen", "Sub", "--python", python)
    passwatch("gen", "Sub", "RmsNorm", "--format=circle", "--python", python)
    script = """
import numpy, onnx, subprocess, sys
def stored(name):
    return onnx.numpy_helper.to_array(onnx.load_tensor(f"onnx/Sub/test_data_set_0/{name}.pb"))
def expected(name):
    subprocess.run([sys.argv[1], "read", f"circle/{name}/metadata/tc/expected.h5", "."], check=True)
    return numpy.load("0.npy")
difference = stored("input_0") - stored("input_1")
assert (stored("output_0") == difference).all() and (expected("SUB") == difference).all()
assert expected("RMS_NORM").shape == difference.shape
"""
    converter = BUILD / "libexec/passwatch-hdf5"
    subprocess.run([python, "-c", script, converter], cwd=tmp_path / "generated", check=True)

    words = ["--format=circle", "--runner=onert", "--python", python]
    refused = passwatch("gen", "Ceil", "Abs", *words, status=3)
    assert "onert cannot run CEIL" in refused.stderr
    assert refused.stdout == "generated/circle/ABS\n"
    assert not (tmp_path / "generated/circle/CEIL").exists()


def test_any_spelling_names_the_operator_and_a_family_has_four_sizes(passwatch, tmp_path):
    spellings = ["ReluN1To1", "relu_n1_to_1", "ReduceMean", "Mean"]
    done = passwatch("gen", *spellings, "--format=Circle", "--family=3", "--runner=none", "--json")
    assert json.loads(done.stdout)["models"] == [
        f"generated/circle/{name}-{size}"
        for name in ("RELU_N1_TO_1", "MEAN")
        for size in (3, 6, 12, 24)
    ]
    (tmp_path / "a.rule").write_text("RULE LINKS $(op_count MEAN) = 24\n")
    passwatch("check", "a.rule", "generated/circle/MEAN-24/model.circle")


def test_the_seed_decides_and_nothing_else_is_overwritten(passwatch, tmp_path):
    def generate(*words, status=0):
        done = passwatch("gen", "Conv", "--runner=none", *words, status=status)
        files = sorted(path for path in (tmp_path / words[-1]).rglob("*") if path.is_file())
        return [path.read_bytes() for path in files], done.stderr

    first, _ = generate("-o", "a")
    assert len(first) == 2
    assert generate("-o", "a")[0] == generate("-o", "b")[0] == first
    assert not set(generate("--seed=1", "-o", "c")[0]) & set(first)
    kept, complaint = generate("--seed=1", "-o", "a", status=2)
    assert kept == first
    assert "a/onnx/Conv exists and holds something else" in complaint


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name operators"),
        (["Relu", "--all"], "name operators"),
        (["Abs", "Sigmod"], "did you mean Sigmoid?"),
        (["Erf", "--format=tflite"], "Erf cannot be generated for TFLite"),
        (["RmsNorm", "--format=tflite"], "RmsNorm cannot be generated for TFLite"),
        (["Relu", "--format=llvm"], "--format takes"),
        (["Relu", "--chain=0"], "--chain takes 1 to 100000"),
        (["Relu", "--chain=100001"], "--chain takes 1 to 100000"),
        (["Relu", "--family=1"], "--family takes 2 to 12500"),
        (["Relu", "--runner=lli"], "--runner takes"),
        (["Relu", "--type=int7"], 'not "int7"'),
        (["Relu", "--type=,"], "names no type"),
        (["Not", "--type=int8"], "Not has fixed types"),
        (["Relu", "--dynamic=-1"], "axes from 0 to 5"),
        (["Relu", "--dynamic=4"], "has only 4 axes"),
        (["Loop", "--dynamic=0"], "has subgraphs"),
        (["Relu", "--dynamic=0", "--chain=2"], "not chains"),
        (["Relu", "--dynamic=0", "--runner=none"], "needs a runtime"),
        (["--constructs", "--type=int8"], "takes no --chain"),
        (["clojure", "--format=relay"], "it has closure, conditional"),
        (["--from=absent.onnx"], "absent.onnx"),
        (["--from=a.onnx", "--format=tflite"], "--from takes no --format"),
    ],
)
def test_bad_usage_writes_nothing(passwatch, tmp_path, words, cause):
    assert cause in passwatch("gen", *words, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_missing_runtime_says_what_to_do(passwatch, tmp_path):
    complaint = passwatch("gen", "Relu", "--python=/usr/bin/python3", status=3).stderr
    assert "No module named 'onnxruntime'" in complaint
    assert "--runner none" in complaint
    assert not list(tmp_path.iterdir())


@pytest.mark.outside
def test_generated_folders_serve_as_models(passwatch, outside, tmp_path):
    python = str(outside / "python/bin/python")
    passwatch("gen", "Loop", "--python", python)
    passwatch("gen", "Where", "--format=tflite", "--python", python)
    copying = {"command": ["cp", "{model}", "{output}"], "counters": "time", "runner_tool": python}
    pipelines = [
        {"name": kind, "runner": runner, "models": [f"generated/{kind}/*"]} | copying
        for kind, runner in [("onnx", "onnxruntime"), ("tflite", "litert")]
    ]
    passwatch.configure(*pipelines)
    cases = passwatch.measure()
    assert [case["model"] for case in cases] == [
        "generated/onnx/Loop",
        "generated/tflite/SELECT_V2",
    ]
    for case in cases:
        assert [check["ok"] for check in case["checks"]] == [True, True]


@pytest.mark.outside
def test_types_and_their_rules(passwatch, outside, python_tools, tmp_path):
    passwatch("gen", "Add", "--type", "Float16, double;INT8,uint64")
    passwatch("gen", "Conv", "Softmax", "--type=int8,int16", "--format=tflite")
    passwatch("gen", "Conv", "--type=int8", "--format=tflite", "--chain=3", "--runner=none")
    reports = run_in_runtimes(outside, tmp_path / "generated")
    check_run(reports.pop("tflite/CONV_2D-int8-3"), "CONV_2D", 3)
    assert {name: report["gave"][0][0] for name, report in reports.items()} == {
        **{f"onnx/Add-{kind}": kind for kind in ("float16", "float64", "int8", "uint64")},
        **{
            f"tflite/{name}-{kind}": kind
            for name in ("CONV_2D", "SOFTMAX")
            for kind in ("int8", "int16")
        },
    }
    for name, report in reports.items():
        assert report["as_stored"]
        assert len(set(report["values"])) > 10
        folder = f"generated/{name}"
        passwatch("check", f"{folder}/model.rule", f"{folder}/model.{name.split('/')[0]}")
    narrow, wide = (f"generated/onnx/Add-{kind}" for kind in ("float16", "float64"))
    failed = passwatch("check", f"{wide}/model.rule", f"{narrow}/model.onnx", status=1)
    assert "output_dtype 0 is FLOAT16; expected = FLOAT64" in failed.stdout

    refused = passwatch("gen", "Sin", "--type=int32", status=2)
    assert "onnxruntime cannot run Sin on INT32" in refused.stderr


@pytest.mark.outside
def test_the_runtime_shows_which_sizes_follow_a_dynamic_axis(passwatch, python_tools, tmp_path):
    passwatch("gen", "Transpose", "ReduceSum", "Slice", "Concat", "--dynamic=1,3")
    passwatch("gen", "Conv", "--dynamic=0", "--format=circle")
    shapes = {
        "onnx/Transpose-dynamic1x3": "[1,4,-1,-1]",
        "onnx/ReduceSum-dynamic1x3": "[1,-1,4,1]",
        "onnx/Slice-dynamic1x3": "[1,-1,2,-1]",
        "onnx/Concat-dynamic1x3": "[1,-1,4,-1]",
        "circle/CONV_2D-dynamic0": "[-1,4,4,4]",
    }
    for name, shape in shapes.items():
        folder = tmp_path / "generated" / name
        done = passwatch("check", folder / "model.rule", folder / f"model.{name.split('/')[0]}")
        assert f"output_shape 0 is {shape};" in done.stdout
    refused = passwatch("gen", "Conv", "--dynamic=1", status=2)
    assert "cannot run Conv with those axes dynamic" in refused.stderr


def test_all_leaves_out_the_operators_of_fixed_types(passwatch):
    done = passwatch("gen", "--all", "--type=float64", "--runner=none")
    assert "generated/onnx/Conv-float64\n" in done.stdout
    assert "Left out generated/onnx/Not-float64: Not has fixed types" in done.stderr

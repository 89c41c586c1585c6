"""`passwatch equal`, on the real runtimes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.model_folders import NODE_MODELS, cut, write_nnpackage, write_test_folder
from support.models import program, write_llvm
from support.onnx_models import BOOL, FLOAT, INT64, node, save, value


def constant(number):
    return numpy.float32(number)


@pytest.fixture
def equal(passwatch):
    def run(*words, status=0):
        checks = json.loads(passwatch("equal", "--json", *words, status=status).stdout)["checks"]
        assert all(check["ok"] for check in checks) == (status == 0)
        return " | ".join(check["message"] for check in checks)

    return run


@pytest.fixture
def pair(equal, tmp_path, python_tools):
    """Compares two ONNX models with one signature."""

    def run(before, after, *words, status=0, **signature):
        paths = save(tmp_path / "a.onnx", before, **signature), tmp_path / "b.onnx"
        save(paths[1], after, **signature)
        return equal(*paths, *words, status=status)

    return run


def unary(name, **attributes):
    return [node(name, ["x"], ["y"], **attributes)]


def binary(name, operand="k", **attributes):
    return [node(name, ["x", operand], ["y"], **attributes)]


@pytest.mark.outside
@pytest.mark.parametrize(
    ("before", "after", "signature", "text"),
    [
        (unary("Relu"), unary("Identity"), {}, "instead of 0 "),
        (unary("Sqrt"), [node("Abs", ["x"], ["a"]), node("Sqrt", ["a"], ["y"])], {}, "nan"),
        (
            unary("ThresholdedRelu", alpha=1.37),
            unary("ThresholdedRelu", alpha=1.38),
            {},
            "is 0 instead of 1.37",
        ),
        (unary("Identity"), binary("Min"), {"k": constant(20)}, "is 20 instead of"),
        (unary("Identity"), binary("Mul"), {"k": constant(1.001)}, "on mixed values"),
        (
            binary("Less"),
            binary("LessOrEqual"),
            {"k": constant(1), "inputs": [value("x", [99])], "outputs": [value("y", [99], BOOL)]},
            "is true instead of false",
        ),
        (
            binary("Add"),
            binary("Add", "m"),
            {
                "k": 2**60,
                "m": 2**60 + 1,
                "inputs": [value("x", [], INT64)],
                "outputs": [value("y", [], INT64)],
            },
            "y is 11529215046068469",
        ),
        (
            unary("Identity"),
            unary("Transpose"),
            {"inputs": [value("x", ["A", "B"])], "outputs": [value("y", [None, None])]},
            "on mixed values",
        ),
        (
            unary("Identity"),
            binary("Reshape"),
            {"k": [4], "inputs": [value("x", ["N"])], "outputs": [value("y", [None])]},
            "on negative values, the output does not run",
        ),
        (
            [node("SequenceInsert", ["x", "k"], ["y"])],
            [node("SequenceErase", ["x"], ["y"])],
            {
                "k": numpy.zeros(2, "float32"),
                "inputs": [helper.make_tensor_sequence_value_info("x", FLOAT, [2])],
                "outputs": [helper.make_tensor_sequence_value_info("y", FLOAT, [2])],
            },
            "y is a sequence of 2 instead of a sequence of 4",
        ),
        (
            [*unary("Relu"), node("Sub", ["x", "w"], ["z"])],
            [*unary("Relu"), node("Sub", ["w", "x"], ["z"])],
            {"inputs": [value("x"), value("w")], "outputs": [value("y"), value("z")]},
            "values, z[",
        ),
    ],
)
def test_a_change_of_meaning_is_found(pair, before, after, signature, text):
    assert text in pair(before, after, status=1, **signature)


@pytest.mark.outside
def test_the_saved_inputs_show_the_difference(pair, tmp_path):
    folder = tmp_path / pair(unary("Relu"), unary("Abs"), status=1).split()[-1]
    given, expected, actual = (
        numpy.load(folder / f"{n}_0.npy") for n in ["input", "expected", "actual"]
    )
    assert (expected == numpy.maximum(given, 0)).all()
    assert (actual == abs(given)).all()
    assert given.min() < 0 < given.max()


@pytest.mark.outside
def test_another_type_is_a_difference(equal, tmp_path, python_tools):
    save(tmp_path / "a.onnx", unary("Identity"))
    double = TensorProto.DOUBLE
    save(tmp_path / "b.onnx", unary("Cast", to=double), outputs=[value("y", kind=double)])
    assert "y is FLOAT64[16] instead of FLOAT32[16]" in equal("a.onnx", "b.onnx", status=1)


@pytest.mark.outside
def test_rounding_is_no_difference_even_before_a_step(pair):
    size = [1 << 17]
    shapes = {"inputs": [value("x", size)], "outputs": [value("y", size)]}
    factors = {"a": constant(9.7), "b": constant(31.3), "c": constant(9.7) * constant(31.3)}
    floor = node("Floor", ["q"], ["y"])
    twice = [node("Mul", ["x", "a"], ["p"]), node("Mul", ["p", "b"], ["q"]), floor]
    once = [node("Mul", ["x", "c"], ["q"]), floor]
    exact = ["--absolute-tolerance=0", "--relative-tolerance=0"]
    assert pair(twice, once, *exact, **shapes, **factors) == "the same on 10 input sets"
    factors["c"] *= constant(1.0001)
    assert "elements are off" in pair(twice, once, *exact, status=1, **shapes, **factors)


@pytest.mark.outside
def test_a_quantised_model_may_be_off_by_a_step_but_no_more(pair):
    def through(operand):
        return [
            node("Add", ["x", operand], ["a"]),
            node("QuantizeLinear", ["a", "scale", "zero"], ["q"]),
            node("DequantizeLinear", ["q", "scale", "zero"], ["y"]),
        ]

    weights = {"scale": constant(0.02), "zero": numpy.uint8(128), "k": constant(0)}
    assert "the same" in pair(through("k"), through("m"), m=constant(0.01), **weights)
    assert "are off" in pair(through("k"), through("m"), m=constant(0.5), status=1, **weights)


@pytest.mark.outside
@pytest.mark.parametrize("kind", [BOOL, INT64])
def test_a_few_tipped_decisions_of_a_quantised_model_do_not_excuse_all(pair, kind):
    def decide(comparison, offset):
        return [
            node("Add", ["x", offset], ["a"]),
            node("QuantizeLinear", ["a", "scale", "zero"], ["q"]),
            node("DequantizeLinear", ["q", "scale", "zero"], ["d"]),
            node(comparison, ["d", "limit"], ["c"]),
            node("Cast", ["c"], ["y"], to=kind),
        ]

    keys = {"inputs": [value("x", [9999])], "outputs": [value("y", [9999], kind)]}
    keys |= {"scale": constant(0.02), "zero": numpy.uint8(128), "limit": constant(0.51)}
    keys |= {"k": constant(0), "m": constant(0.01)}
    assert "the same" in pair(decide("Less", "k"), decide("Less", "m"), **keys)
    assert "are off" in pair(decide("Less", "k"), decide("Greater", "k"), status=1, **keys)


@pytest.mark.outside
@pytest.mark.parametrize(
    "names", ["INT64 INT32", "UINT64 UINT32", "INT32 INT16", "DOUBLE FLOAT", "BFLOAT16 FLOAT16"]
)
def test_a_way_through_a_narrower_type_is_found(pair, names):
    wide, narrow = (getattr(TensorProto, name) for name in names.split())
    signature = {"inputs": [value("x", kind=wide)], "outputs": [value("y", kind=wide)]}
    detour = [node("Cast", ["x"], ["n"], to=narrow), node("Cast", ["n"], ["y"], to=wide)]
    assert "instead of" in pair(unary("Identity"), detour, status=1, **signature)


@pytest.mark.outside
def test_tolerances_of_its_own_let_a_pipeline_narrow_floats_but_not_integers(pair):
    def detour(wide, narrow, status):
        signature = {"inputs": [value("x", kind=wide)], "outputs": [value("y", kind=wide)]}
        casts = [node("Cast", ["x"], ["n"], to=narrow), node("Cast", ["n"], ["y"], to=wide)]
        pair(unary("Identity"), casts, "--relative-tolerance=1%", status=status, **signature)

    detour(FLOAT, TensorProto.FLOAT16, 0)
    detour(INT64, TensorProto.INT32, 1)


@pytest.mark.outside
def test_small_outputs_are_judged_by_their_own_size_or_step(pair):
    def dequantized(scale):
        steps = node("QuantizeLinear", ["x", "step", "zero"], ["q"])
        return [steps, node("DequantizeLinear", ["q", scale, "zero"], ["y"])]

    weights = {"k": constant(2e-9), "m": constant(1e-9), "step": constant(0.05)}
    pair(binary("Mul"), binary("Mul", "m"), status=1, **weights)
    pair(dequantized("k"), dequantized("m"), status=1, zero=numpy.int8(0), **weights)


@pytest.mark.outside
def test_a_tolerance_can_be_widened(pair):
    for option in "--relative-tolerance=0.2%", "--absolute-tolerance=0.3":
        pair(unary("Identity"), binary("Mul"), option, k=constant(1.001))


@pytest.mark.outside
def test_indexes_and_divisors_stay_valid_and_reach_the_last_row(pair):
    signature = {
        "inputs": [value("x", ["N", 9], TensorProto.INT32), value("d", [9], INT64)],
        "outputs": [value("y", ["N", 9], INT64)],
        "table": numpy.arange(500) * 99,
        "short": numpy.minimum(numpy.arange(500), 498) * 99,
    }

    def look_up(table):
        cast = node("Cast", ["x"], ["i"], to=INT64)
        return [cast, node("Gather", [table, "i"], ["g"]), node("Div", ["g", "d"], ["y"])]

    assert pair(look_up("table"), look_up("table"), **signature) == "the same on 10 input sets"
    assert "instead of" in pair(look_up("table"), look_up("short"), status=1, **signature)


@pytest.mark.outside
@pytest.mark.parametrize("fixed", [1, 17], ids=["as in some sets", "as in none"])
def test_an_output_with_fixed_dimensions_needs_them_named(equal, tmp_path, python_tools, fixed):
    for name, size in ("a", "N"), ("b", fixed):
        save(tmp_path / f"{name}.onnx", unary("Relu"), [value("x", [size])], [value("y", [size])])
    assert "takes fewer shapes" in equal("a.onnx", "b.onnx", status=2)
    assert equal("a.onnx", "b.onnx", "--dimension", f"N={fixed}") == "the same on 10 input sets"


@pytest.mark.outside
@pytest.mark.parametrize(
    ("before", "after", "signature", "text"),
    [
        (unary("RandomUniformLike"), unary("RandomNormalLike"), {}, "draws random numbers"),
        (unary("Unheard"), unary("Relu"), {}, "the original does not run"),
        (binary("Add"), binary("Add"), {"k": constant("nan")}, "nothing but NaN"),
        (
            unary("Identity"),
            unary("Identity"),
            {"inputs": [value("x", kind=TensorProto.COMPLEX64)]},
            'the input "x": COMPLEX64 is not supported',
        ),
        (unary("Relu"), unary("Relu"), {"inputs": [value("x", [2**20, 2**20])]}, "more than 2684"),
    ],
)
def test_what_cannot_be_checked_does_not_pass(pair, before, after, signature, text):
    message = pair(before, after, status=2, **signature)
    assert message.startswith("not checked: ")
    assert text in message


@pytest.mark.outside
@pytest.mark.parametrize(
    "name", ["identity_opt", "sequence_insert_at_front", "cast_FLOAT_to_STRING"]
)
def test_onnx_test_folders_meet_their_expectations(equal, python_tools, name):
    folder = NODE_MODELS / f"test_{name}"
    assert equal(folder, folder) == "the same on 11 input sets | as stored in 1 data set"


@pytest.mark.outside
def test_a_wrong_expectation_blames_no_pass(equal, tmp_path, python_tools):
    folder = write_test_folder(tmp_path / "relu", factor=2)
    message = equal(folder / "model.onnx", folder, status=1)
    assert "| on test_data_set_0, y[15] is 7 instead of 14 (7 of 16" in message
    assert "the original misses it too" in message


@pytest.mark.outside
@pytest.mark.parametrize("mark", [b"CIR0", b"TFL3"], ids=["onert", "litert"])
def test_an_nnpackage_is_held_to_its_expected_outputs(equal, tmp_path, python_tools, mark):
    folder = write_nnpackage(tmp_path / "add", mark, offset=0.0009)
    assert equal(folder, folder) == "the same on 11 input sets | as stored in 1 data set"
    write_nnpackage(folder, mark, offset=0.003)
    assert "on metadata/tc, y[0," in equal(folder, folder, status=1)


@pytest.mark.outside
def test_tvm_runs_onnx(pair):
    assert "instead of 0 " in pair(unary("Relu"), unary("Abs"), "--runner=tvm", status=1)


@pytest.mark.outside
def test_a_lone_sequence_is_one_output_under_tvm(equal, python_tools):
    folder = NODE_MODELS / "test_if_seq"
    assert equal(folder, folder, "--runner=tvm").startswith("the same on 11 input sets |")


def write_integers(path):
    path.write_bytes(numpy_helper.from_array(numpy.arange(16)).SerializeToString())


def write_other_group(path):
    with h5py.File(path, "w") as file:
        file["values/0"] = [1.0]


@pytest.mark.parametrize(
    ("file", "damage", "text"),
    [
        ("relu/model.onnx", cut, "model.onnx: truncated or corrupt ONNX model"),
        ("relu/model.onnx", Path.unlink, "relu: a model's folder holds model.onnx"),
        ("relu/test_data_set_0/input_0.pb", cut, "input_0.pb: truncated or corrupt"),
        ("relu/test_data_set_0/input_0.pb", Path.unlink, "input_0.pb is missing, but the model"),
        (
            "relu/test_data_set_0/input_0.pb",
            write_integers,
            "INT64, but the model declares FLOAT32",
        ),
        ("relu/test_data_set_0/output_1.pb", Path.touch, "exists, but the model has 1 output"),
        ("relu/test_data_set_0/output_0.pb", lambda p: p.write_text(""), "not an ONNX tensor"),
        ("add/add.circle", cut, "add.circle: truncated or corrupt Circle model"),
        ("add/add.circle", Path.unlink, "MANIFEST names add.circle, which is missing"),
        ("add/metadata/MANIFEST", cut, "MANIFEST:1: not JSON"),
        ("add/metadata/MANIFEST", lambda p: p.write_text("{}"), "has to list one file, not 0"),
        ("add/metadata/tc/expected.h5", cut, "expected.h5: truncated or corrupt HDF5 file"),
        ("add/metadata/tc/input.h5", Path.unlink, "input.h5: No such file"),
        ("add/metadata/tc/input.h5", write_other_group, "input.h5: it has no group /value"),
    ],
)
def test_a_damaged_folder_gets_a_clear_error(passwatch, tmp_path, file, damage, text):
    write_test_folder(tmp_path / "relu")
    write_nnpackage(tmp_path / "add", b"CIR0")
    damage(tmp_path / file)
    folder = file.split("/")[0]
    assert text in passwatch("equal", folder, folder, status=2).stderr


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["--runner=onnxruntme"], 2, "did you mean onnxruntime?"),
        (["--runner=./run fast"], 2, "needs {model}"),
        (["--absolute-tolerance=0,1"], 2, '"0,1" is no tolerance'),
        (["--dimension=N"], 2, "takes NAME=SIZE"),
        (["--runner-tool=./absent"], 3, "cannot start ./absent"),
        ([f"--runner-tool={sys.executable}"], 3, "No module named 'onnxruntime'"),
    ],
)
def test_bad_options_and_missing_runtimes_are_named(passwatch, tmp_path, words, status, text):
    save(tmp_path / "a.onnx", unary("Relu"))
    assert text in passwatch("equal", "a.onnx", "a.onnx", *words, status=status).stderr


def test_an_own_command_takes_and_gives_numpy_files(equal, tmp_path):
    for name in "ab":
        save(tmp_path / f"{name}.onnx", unary("Relu"))
    copy = "--runner=sh -c 'cp $1/input_0.npy $1/output_0.npy; {}' {{model}} {{data}}"
    assert equal("a.onnx", "b.onnx", copy.format("")) == "the same on 10 input sets"
    for step, text in [
        ("truncate -s 150 $1/output_0.npy", "output_0.npy: its size does not fit its shape"),
        ("rm $1/output_0.npy", "wrote no output_0.npy"),
        ("kill -SEGV $$", "died of signal 11"),
        ("cp $1/output_0.npy $1/output_1.npy", "the number of outputs is 2 instead of 1"),
    ]:
        runner = copy.format(f"case $0 in *b.onnx) {step};; esac")
        assert text in equal("a.onnx", "b.onnx", runner, status=1)


def test_the_timeout_is_for_each_input_set(equal, tmp_path):
    """The runtime's stand-in gets through nine sets of the output in one start, but not ten."""
    for name in "ab":
        save(tmp_path / f"{name}.onnx", unary("Relu"))
    (tmp_path / "python").write_text("""#!/bin/sh
        model=$3; shift 3; all=$#
        for set; do
            case "$model $all $set" in *b.onnx\\ 10\\ */9) exec sleep 999; esac
            ln $set/input_0.npy $set/output_0.npy; : > $set/done
        done""")
    (tmp_path / "python").chmod(0o755)
    words = ["--runner-tool=./python", "--timeout=3"]
    assert equal("a.onnx", "b.onnx", *words) == "the same on 10 input sets"


def test_an_own_command_that_hangs_is_waited_for_once(equal, tmp_path):
    for name in "ab":
        save(tmp_path / f"{name}.onnx", unary("Relu"))
    runner = "--runner=sh -c 'echo >> starts; exec sleep 999' {model} {data}"
    assert "stopped at its timeout" in equal("a.onnx", "b.onnx", runner, "--timeout=1", status=2)
    assert len((tmp_path / "starts").read_text()) == 1


def test_lli_compares_status_and_output(equal, tmp_path):
    sources = {"a.ll": program(), "same.bc": program("3 + 4"), "text.ll": program(8)}
    sources |= {"status.ll": program(status=1), "library.ll": "int f(void) { return 1; }"}
    for name, source in sources.items():
        write_llvm(tmp_path / name, source)
    lli = "--runner-tool=lli-19"
    assert equal("a.ll", "same.bc", lli) == "the same exit status and standard output"
    assert (
        equal("a.ll", "text.ll", lli, status=1) == 'line 2 of standard output is "8" instead of "7"'
    )
    assert equal("a.ll", "status.ll", lli, status=1) == "exit status is 1 instead of 0"
    assert "the original does not run" in equal("library.ll", "library.ll", lli, status=2)


def test_a_pipe_is_refused_and_not_waited_for(passwatch, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "pipe: not a regular file" in passwatch("equal", "pipe", "pipe", status=2).stderr


def test_executables_that_crash_hang_or_vary(equal, tmp_path):
    sources = {"good": program(), "crashes": program("*(volatile int *)0")}
    sources |= {"hangs": program(status="pause()"), "varies": program("getpid()")}
    for name, source in sources.items():
        command = ["cc", "-xc", "-include", "unistd.h", "-", "-o", tmp_path / name]
        subprocess.run(command, input=source, text=True, check=True)
    equal("good", "good")
    assert "died of signal 11" in equal("good", "crashes", status=1)
    assert "stopped at its timeout" in equal("good", "hangs", "--timeout=1", status=1)
    assert "other results each time" in equal("varies", "varies", status=2)

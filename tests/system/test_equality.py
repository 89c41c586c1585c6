"""The equality test, stored expectations and invalid models in pipelines."""

import os
import shutil
import sys

import numpy
import onnx
import pytest
from support.model_folders import NODE_MODELS, cut, write_nnpackage, write_test_folder
from support.models import program, write_convolution, write_llvm
from support.onnx_models import FLOAT, node, save, save_pad_then_pool, value

COPY = {"command": ["cp", "{model}", "{output}"]}
# sh -c SCRIPT PASSES MODEL OUTPUT. The pass `twist` swaps one operator's name for another's.
TWISTER = "case $0 in *twist*) sed s/Relu/Tanh/ $1;; *) cat $1;; esac > $2"


@pytest.fixture
def configure(passwatch, tmp_path):
    def write(**keys):
        pipeline = {"name": "p", "counters": "time", "models": "models"} | keys
        passwatch.configure(pipeline)

    (tmp_path / "models").mkdir()
    return write


@pytest.fixture
def measure(passwatch, configure):
    def run(status=0, **keys):
        configure(**keys)
        return passwatch.measure(status=status)

    return run


def messages(case):
    return {check["name"]: check["message"] for check in case["checks"]}


@pytest.mark.outside
def test_pad_fusion_is_caught_and_named(measure, tmp_path, outside):
    for pool in "MaxPool", "AveragePool":
        save_pad_then_pool(tmp_path / f"models/{pool}.onnx", pool)
    keys = {"compiler": "onnxruntime", "tool": f"{outside}/onnxruntime-1.20.1/bin/python"}
    cases = measure(status=1, **keys)
    assert [case["failed_pass"] for case in cases] == ["Pad_Fusion"] * 2
    for case in cases:
        message = messages(case)["equality"]
        assert message.startswith("Pad_Fusion is the first pass at fault: ")
        assert numpy.load(tmp_path / message.split()[-1] / "input_0.npy").shape == (1, 1, 4, 4)
    for case in measure(passes=["extended", "-Pad_Fusion"], **keys):
        assert messages(case) == {"equality": "the same on 10 input sets"}


@pytest.mark.outside
def test_a_rule_that_fails_the_compile_is_named(measure, tmp_path, outside):
    """FuseReluClip gives up on a lower bound that is an integer."""
    signature = [[value(name, kind=onnx.TensorProto.INT32)] for name in "xy"]
    nodes = [node("Relu", ["x"], ["r"]), node("Clip", ["r", "low"], ["y"])]
    model = onnx.load(save(tmp_path / "models/a.onnx", nodes, *signature, low=numpy.int32(1)))
    model.opset_import[0].version = 14
    onnx.save(model, tmp_path / "models/a.onnx")
    tool = f"{outside}/onnxruntime-1.20.1/bin/python"
    [case] = measure(status=1, compiler="onnxruntime", tool=tool)
    assert (case["status"], case["failed_pass"]) == ("failed", "FuseReluClip")


@pytest.mark.outside
@pytest.mark.parametrize("compiler", ["onnxruntime", "onnxoptimizer", "tvm"])
def test_presets_check_their_fusions(measure, tmp_path, outside, compiler):
    path = tmp_path / "models/a.onnx"
    write_convolution(path)
    onnx.save(onnx.load(path), str(path), save_as_external_data=True, size_threshold=100)
    [case] = measure(compiler=compiler, tool=f"{outside}/python/bin/python")
    assert messages(case) == {"equality": "the same on 10 input sets"}


@pytest.mark.outside
def test_external_weights_that_no_pass_touched_are_found(measure, tmp_path, outside):
    path = save(tmp_path / "models/a.onnx", [node("Add", ["x", "k"], ["y"])], k=numpy.ones(16, "f"))
    onnx.save(onnx.load(path), str(path), save_as_external_data=True, size_threshold=0)
    python = f"{outside}/python/bin/python"
    [case] = measure(models="models/*.onnx", runner="onnxruntime", runner_tool=python, **COPY)
    assert messages(case) == {"equality": "the same on 10 input sets"}


@pytest.mark.outside
def test_a_miscompile_is_bisected_and_its_inputs_reach_repro(project, outside):
    write_test_folder(project.folder / "models/relu")
    script = project.repository / "compile.sh"
    script.write_text("cat $2 > $3")
    project.commit("Add the compiler")
    project.pipeline.update(
        command=["sh", "{build}/compile.sh", "{passes}", "{model}", "{output}"],
        passes=["fold", "twist", "dce"],
        attribution="none",
        counters="time",
        thresholds={"cpu_time": "off", "wall_time": "off"},
        models="models/relu/",
        runner="onnxruntime",
        runner_tool=f"{outside}/python/bin/python",
    )
    project.configure(build={"command": "true", "artifacts": ["compile.sh"]})
    assert project.findings("run") == []
    script.write_text(TWISTER.replace("$2", "$3").replace("$1", "$2").replace("$0", "$1"))
    culprit = project.commit("Twist")
    project.commit("Later")
    [finding] = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"]) == ("failed_check", culprit)
    assert (finding["model"], finding["pass"]) == ("models/relu", "twist")
    project.call("repro", finding["id"], "out")
    assert numpy.load(project.folder / "out/mismatch/input_0.npy")[0] == -8
    assert onnx.load(project.folder / "out/model.onnx").graph.node[0].op_type == "Relu"

    python = project.pipeline["runner_tool"]
    project.pipeline["runner_tool"] = "/nowhere/python"
    project.configure()
    project.commit("While nothing can be checked")
    assert [one["state"] for one in project.findings("run", status=1)] == ["open"]
    project.pipeline["runner_tool"] = python
    project.configure()
    script.write_text("cat $2 > $3")
    project.commit("Untwist")
    project.call("run")
    assert project.findings("regressions") == []


def test_only_the_newest_mismatches_are_kept(passwatch, tmp_path):
    for number in range(205):
        old = tmp_path / f".passwatch/mismatches/{number}"
        old.mkdir(parents=True)
        os.utime(old, (number, number))
    for name in "ab":
        save(tmp_path / f"{name}.onnx", [node("Relu", ["x"], ["y"])])
    runner = "sh -c 'case $0 in *a.onnx) cp $1/input_0.npy $1/output_0.npy;; esac' {model} {data}"
    newest = passwatch("equal", "a.onnx", "b.onnx", "--runner", runner, status=1).stdout.split()[-1]
    kept = {path.name for path in (tmp_path / ".passwatch/mismatches").iterdir()}
    assert kept == {os.path.basename(newest), *map(str, range(6, 205))}


def test_a_model_that_cannot_be_checked_says_so(measure, passwatch, tmp_path):
    save(tmp_path / "models/a.onnx", [node("Relu", ["x"], ["y"])])
    keys = COPY | {"runner": "onnxruntime", "runner_tool": sys.executable}
    [case] = measure(**keys)
    assert [(check["ok"], check["blames_machine"]) for check in case["checks"]] == [(False, True)]
    assert "equality not checked: the runner onnxruntime does not" in passwatch("measure").stdout
    assert measure(equality="off", **keys)[0]["checks"] == []
    assert measure(status=3, equality="required", **keys)[0]["status"] == "unmeasured"
    [case] = measure(status=1, equality="required", runner="false {model} {data}", **COPY)
    assert "required, but not checked: the original does not run" in messages(case)["equality"]
    assert not list(tmp_path.glob(".passwatch/mismatches/*"))


@pytest.mark.parametrize(
    ("runtime", "kind", "blames_machine"),
    [
        ("raise OSError('libonnxruntime.so: cannot open shared object file')", FLOAT, True),
        ("import os; os.abort()", FLOAT, True),
        (
            "def __getattr__(name): raise ValueError('the model has an unknown operator')",
            FLOAT,
            False,
        ),
        ("", onnx.TensorProto.COMPLEX64, False),
    ],
    ids=["broken", "crashing", "refusing", "unsupported type"],
)
def test_an_unmade_check_says_whose_fault_it_is(measure, tmp_path, runtime, kind, blames_machine):
    save(tmp_path / "models/a.onnx", [node("Relu", ["x"], ["y"])], [value("x", kind=kind)])
    (tmp_path / "onnxruntime.py").write_text(runtime)
    keys = {"runner": "onnxruntime", "runner_tool": sys.executable}
    [case] = measure(env={"PYTHONPATH": str(tmp_path)}, **keys, **COPY)
    [check] = case["checks"]
    assert check["message"].startswith("not checked: ")
    assert check.get("blames_machine", False) == blames_machine
    assert case["total"]["cpu_time"]


def test_unchecked_and_invalid_models_raise_no_alarm_until_a_commit_breaks_them(project):
    (project.folder / "models/bad.ir").write_text("7\n")
    (project.folder / "models/bad.error").write_text("seven is unlucky\n")
    project.pipeline.update(runner="sh -c 'echo no runtime >&2; false' {model}", models="models")
    project.configure()
    refuse = 'if (p->count == 7) { fputs("seven is unlucky", stderr); %s; }'
    project.change("cse", code=refuse % "exit(1)")
    assert "mine on models/a.ir: equality not checked" in project.call("run").stderr
    slower = project.change("dce", more=500)
    [finding] = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"]) == ("slowdown", slower)
    project.call("accept", finding["id"], "fine")
    crashing = project.change("cse", code=refuse % "abort()")
    [finding] = project.findings("run", status=1)
    assert (finding["kind"], finding["commit"]) == ("failed_check", crashing)
    assert "expected error: a crash or a hang is no refusal" in finding["message"]


@pytest.mark.parametrize(
    ("script", "status", "text"),
    [
        ("echo 'a.ir: bad   rank' >&2; echo 'of x' >&2; echo stop; exit 1", 0, "refused the model"),
        ("echo bad rank of x, stop >&2; seq 9000 >&2; exit 255", 0, "refused the model"),
        (r"printf 'bad \033[1mrank\033[0m of x, stop'; exit 1", 0, "refused the model"),
        ("echo bad rank of x, stop >&2", 1, "the compiler accepted the model"),
        ("echo bad rank of x >&2; exit 1", 1, 'without saying "stop", the compiler exited'),
        ("echo bad rank of x, stop >&2; kill -ABRT $$", 1, "no refusal, and the compiler died"),
        ("echo bad rank of x, stop >&2; exit 139", 1, "no refusal"),
        ("echo internal compiler error: bad rank of x, stop >&2; exit 4", 1, "no refusal"),
    ],
)
def test_an_invalid_model_has_to_be_refused(measure, tmp_path, script, status, text):
    (tmp_path / "models/a.ir").touch()
    (tmp_path / "models/a.error").write_text("for other pipelines")
    (tmp_path / "models/a.p.error").write_bytes("\ufeffbad rank of x \r\n\r\nstop\r\n".encode())
    [case] = measure(status, command=["sh", "-c", script, "{model}", "{output}"])
    assert text in messages(case)["expected error"]


def test_opt_refuses_broken_ir(measure, tmp_path):
    (tmp_path / "models/a.ll").write_text("define i32 @f() { ret i32 %x }")
    (tmp_path / "models/a.error").write_text("use of undefined value '%x'")
    [case] = measure(compiler="llvm", tool="opt-19")
    assert messages(case) == {"expected error": "the compiler refused the model"}


def test_lli_names_the_pass_that_changes_the_result(measure, tmp_path):
    """The call breaks a promise of its callee, which only some passes act on."""
    (tmp_path / "models/a.ll").write_text("""
        define i32 @seven() { ret i32 7 }
        define i32 @main() {
          %slot = alloca i32
          %x = call i32 @seven(), !range !0
          store i32 %x, ptr %slot
          %y = load i32, ptr %slot
          %small = icmp ult i32 %y, 2
          %status = zext i1 %small to i32
          ret i32 %status
        }
        !0 = !{i32 0, i32 2}""")
    write_llvm(tmp_path / "models/b.ll", program("3 + 4"))
    keys = {"compiler": "llvm", "tool": "opt-19", "runner": "lli"}
    broken, sound = measure(status=1, passes=["mem2reg", "instsimplify", "dce"], **keys)
    assert broken["failed_pass"] == "InstSimplifyPass"
    assert messages(broken)["equality"].endswith("exit status is 1 instead of 0")
    assert messages(sound) == {"equality": "the same exit status and standard output"}


def test_native_holds_a_program_to_its_unoptimised_build(measure, tmp_path):
    (tmp_path / "models/a.c").write_text(program("3 + 4"))
    (tmp_path / "models/b.c").write_text(
        "int main(void) { int a = 1; return __builtin_constant_p(a); }"
    )
    keys = {
        "command": ["cc", "{pass}", "-c", "{model}", "-o", "{output}"],
        "output": ".o",
        "link": ["cc", "{output}", "-o", "{program}"],
        "runner": "native",
    }
    same, other = measure(status=1, passes=["-O2"], **keys)
    assert messages(same) == {"equality": "the same exit status and standard output"}
    assert other["failed_pass"] == "-O2"
    for case in measure(passes=["-O0"], **keys):
        assert "not checked: the output is the same without" in messages(case)["equality"]


@pytest.mark.parametrize(
    ("statement", "status"),
    [
        ("return __builtin_constant_p(known);", "ok"),
        (r'__asm__(".ifc %0,$1\n.error\n.endif" : : "ir"(known));', "failed"),
    ],
    ids=["wrong result", "the assembler fails"],
)
def test_gcc_names_the_pass_behind_a_wrong_result_or_a_failure(
    measure, tmp_path, statement, status
):
    """Only a pass that follows the store to the load makes `known` a constant."""
    (tmp_path / "models/a.c").write_text(f"int known; int main() {{ known = 1; {statement} }}")
    [case] = measure(status=1, compiler="gcc", runner="native")
    assert (case["status"], case["failed_pass"]) == (status, "tree-fre")


@pytest.mark.parametrize(("fails_with", "culprit"), [("*cse*", "cse"), ("*", None)])
def test_a_failed_compile_names_the_first_pass_that_it_fails_with(
    measure, tmp_path, fails_with, culprit
):
    (tmp_path / "models/a.ir").touch()
    script = f"case $0 in {fails_with}) exit 1;; esac; echo >$2"
    command = ["sh", "-c", script, "{passes}", "{model}", "{output}"]
    [case] = measure(status=1, command=command, passes=["fold", "cse", "dce"], attribution="none")
    assert (case["status"], case.get("failed_pass")) == ("failed", culprit)


@pytest.mark.parametrize(("runner", "name"), [("lli", "a.ll"), ("native", "a.c")])
def test_a_program_may_print_its_own_name(measure, tmp_path, runner, name):
    source = "int puts(const char *); int main(int n, char **words) { puts(words[0]); }"
    if runner == "lli":
        write_llvm(tmp_path / "models" / name, source)
    else:
        (tmp_path / "models" / name).write_text(source)
    tool = "opt-19" if runner == "lli" else "clang-19"
    passes = ["default<O2>" if runner == "lli" else "-O2"]
    [case] = measure(compiler="llvm", tool=tool, passes=passes, attribution="none", runner=runner)
    assert messages(case) == {"equality": "the same exit status and standard output"}


@pytest.mark.parametrize(
    ("data", "said", "status"),
    [([], "unsupported operation", 1), (["{data}"], "TINYIMAGE", 1), (["{data}"], "NYI: Tanh", 0)],
)
def test_only_a_runtime_can_lack_an_operator(measure, tmp_path, data, said, status):
    save(tmp_path / "models/a.onnx", [node("Relu", ["x"], ["y"])])
    runner = f"""grep -q Tanh $0 && echo {said} >&2 && kill -ABRT $$
        test -z "$1" || cp $1/input_0.npy $1/output_0.npy"""
    [case] = measure(
        status,
        command=["sh", "-c", TWISTER, "twist", "{model}", "{output}"],
        runner=["sh", "-c", runner, "{model}", *data],
    )
    assert said in messages(case)["equality"]


def test_a_full_disk_under_the_original_fails_no_required_check(measure, tmp_path):
    (tmp_path / "models/a.c").touch()
    script = 'test -n "$2" || { echo No space left on device >&2; exit 1; }; cp /bin/true $1'
    command = ["sh", "-c", script, "{model}", "{output}", "{pass}"]
    [case] = measure(3, command=command, passes=["-O2"], runner="native", equality="required")
    assert (case["status"], "the disk is full" in case["message"]) == ("unmeasured", True)


@pytest.mark.parametrize(
    "pattern", ["models", "models/", "models/*", "models/**/*", ["models/add/", "models/relu"]]
)
def test_a_model_folder_is_one_model(measure, tmp_path, pattern):
    write_test_folder(tmp_path / "models/relu")
    write_nnpackage(tmp_path / "models/add", b"CIR0")
    (tmp_path / "models/relu.rule").write_text("RULE ONE $(op_count Relu) '=' 1")
    (tmp_path / "models/add/add.rule").write_text("RULE TWO $(op_count ADD) '=' 1")
    cases = measure(models=pattern, **COPY)
    assert [(case["model"], *messages(case)) for case in cases] == [
        ("models/add", "TWO"),
        ("models/relu", "ONE"),
    ]


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"runner": "onnx-runtime"}, "did you mean onnxruntime?"),
        ({"runner": ["./run", "{output}"]}, "needs {model}"),
        ({"equality": "on"}, "needs a `runner`"),
        ({"equality": "always"}, "expected on, off or required"),
        ({"relative_tolerance": "-1"}, "a number of 0 or more"),
        ({"dimensions": {"N": "many"}}, "a whole number of 1 or more"),
        ({"runner": "onnxruntime"}, "input_0.pb: truncated or corrupt"),
        ({"name": "strict"}, "abs.strict.error has to hold a part of the compiler's message"),
    ],
)
def test_mistakes_are_reported_before_measuring(configure, passwatch, tmp_path, keys, text):
    configure(**COPY | keys)
    shutil.copytree(NODE_MODELS / "test_abs", tmp_path / "models/abs")
    cut(tmp_path / "models/abs/test_data_set_0/input_0.pb")
    (tmp_path / "models/abs.strict.error").write_text("\n")
    assert text in passwatch("measure", status=2).stderr

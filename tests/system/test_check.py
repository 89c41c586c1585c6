import collections
import json
import random
import subprocess

import onnx
import pytest
from onnx import TensorProto, helper
from support import circle_writer as circle
from support.circle_writer import operator, tensor
from support.model_folders import NODE_MODELS
from support.onnx_models import value

FIRST = (
    [
        tensor("ifm", [1, 1, 7], signature=[1, -1, 7]),
        tensor("conv/filter", [2], circle.UINT8, b"ab"),
        tensor("filter_1", [2], circle.UINT4, b"a"),
        tensor("state/filter", [2], data=b"ab", variable=True),
        tensor("a;b"),
    ],
    [
        operator(circle.ADD, [0, -1], version=2),
        operator(circle.ADD_N),
        operator(circle.CONV_2D, [0, 1]),
        operator(circle.DEPTHWISE_CONV_2D, [0, 0]),
        operator(circle.CUSTOM, custom="AddV2"),
        operator(circle.GELU),
    ],
)
SECOND = ([tensor("ifm", [4])], [operator(circle.ADD)])
CIRCLE = circle.model(FIRST, SECOND)


def onnx_model(nodes, inputs=(), outputs=(), weights=()):
    sets = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "g", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=sets).SerializeToString()


BRANCH = helper.make_graph([helper.make_node("Conv", ["x", "w"], ["b"])], "b", [], [value("b", [])])
ONNX = onnx_model(
    [
        helper.make_node("Constant", [], ["k"], value_ints=[1, 2, 3]),
        helper.make_node("Conv", ["x", "x"], ["inner"]),
        helper.make_node("FusedGemm", ["x"], ["z"], domain="com.microsoft"),
        helper.make_node("If", ["x"], ["y"], then_branch=BRANCH, else_branch=BRANCH),
    ],
    [value("x", ["N", 3, None])],
    [value("y", [], TensorProto.DOUBLE)],
    [helper.make_tensor("w", TensorProto.INT8, [1, 2], [1, 2])],
)

LLVM = """
declare i32 @add(i32)
define i32 @f(i32 %x) personality ptr null {
add:
  %"a = b" = add i32 %x, 1
  %c = tail call i32 @add(i32 %x)
  switch i32 %x, label %ret [ i32 0, label %call ]
call:
  %d = invoke i32 @add(i32 %x) to label %ret unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  unreachable
ret:
  ret i32 %c
}
@text = constant [6 x i8] c"{ add;"
"""
MLIR = """
func.func @f(%a: i32, %i: index) -> i32 attributes {note = "{"} {
  %0 = arith.addi %a, %a : i32
  %1 = scf.index_switch %i -> i32 case 2 { scf.yield %a : i32 } default { scf.yield %0 : i32 }
  %2 = call @f(%1, %i) : (i32, index) -> i32
  return %2 : i32
}
"""
TOY = 'module {\n  %0 = "toy.transpose"() : () -> i1\n}\n'


def output_of(*command, text):
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


@pytest.fixture
def check(passwatch, tmp_path):
    """The messages of the rules, which must all pass, or with `ok=False` all fail."""

    def run(model, *rules, ok=True):
        (tmp_path / "model").write_bytes(model)
        (tmp_path / "a.rule").write_text("".join(f"RULE a {rule}\n" for rule in rules))
        done = passwatch("check", "--json", "a.rule", "model", status=0 if ok else 1)
        checks = json.loads(done.stdout)["checks"]
        assert [one["ok"] for one in checks] == [ok] * len(rules), checks
        return [one["message"] for one in checks]

    return run


@pytest.mark.parametrize("mark", [b"CIR0", b"TFL3"])
def test_all_nine_functions(check, mark):
    model = circle.model(FIRST, SECOND, mark=mark)
    check(
        model,
        "$(verify_file_format) '=' 1",
        f"$(file_size) '=' {len(model)}",
        "$(all_op_count) '=' 7",
        "$(op_count ADD) '=' 2",
        "$(op_count GELU) '=' 1",
        "$(op_count CUSTOM) '=' 1",
        "$(op_count AddV2) '=' 1",
        "$(op_count 'CUSTOM(AddV2)') '=' 1",
        "$(op_count CUSTOM(Erf)) '=' 0",
        "$(op_count BroadcastTo) '=' 0",
        "$(op_count MINIMUM) '=' 0",
        "$(op_version ADD) '=' 2",
        "$(op_version CONV_2D) '=' 1",
        "$(const_count filter) '=' 1",
        "$(tensor_dtype conv/filter) '=' UINT8",
        "$(tensor_dtype ifm) '=' FLOAT32",
        r"$(tensor_shape a\;b) '=' []",
        "$(tensor_shape filter_1) '=' $(tensor_shape conv/filter)",
        "$(conv2d_weight_not_constant) '=' 1",
    )


def test_circle_codes_are_signed_and_signatures_outrank_shapes(check):
    check(
        circle.model((FIRST[0], [operator(circle.INSTANCE_NORM), operator(999)])),
        "$(op_count INSTANCE_NORM) = 1",
        "$(op_count BUILTIN(999)) = 1",
        "$(tensor_dtype filter_1) = UINT4",
        "$(tensor_shape ifm) = [1, -1, 7]",
    )


def test_onnx(check):
    check(
        ONNX,
        "$(all_op_count) = 6",
        "$(op_count Conv) = 3",
        "$(op_count Relu) = 0",
        "$(op_count CUSTOM(FusedGemm)) = 1",
        "$(op_version Conv) = 13",
        "$(op_version FusedGemm) = 1",
        "$(conv2d_weight_not_constant) = 1",
        "$(const_count k) = 1",
        "$(const_count x) = 0",
        "$(tensor_shape x) = ?, 3, -1",
        "$(tensor_shape k) = [3]",
        "$(tensor_shape w) = [1,2]",
        "$(tensor_dtype w) = int8",
        "$(tensor_dtype y) = DOUBLE",
    )


def test_llvm(check):
    counts = {"add": 1, "call": 1, "ret": 1, "invoke": 1, "landingpad": 1, "switch": 1, "br": 0}
    rules = [f"$(op_count {name}) = {count}" for name, count in counts.items()]
    for text in LLVM.encode(), output_of("opt-19", "-S", text=LLVM):
        check(text, "$(all_op_count) = 7", *rules)


@pytest.mark.parametrize("options", [[], ["--mlir-print-op-generic"]])
def test_mlir(check, options):
    counts = {"builtin.module": 1, "addi": 1, "scf.yield": 2, "func.return": 1, "func.call": 1}
    rules = [f"$(op_count {name}) = {count}" for name, count in counts.items()]
    check(output_of("mlir-opt-19", *options, text=MLIR), "$(all_op_count) = 8", *rules)


def test_an_mlir_operator_may_be_absent(check):
    absent = ["arith.muli", "muli", "linalg", "stablehlo.dot", "llvm", "'CUSTOM(arith.newest)'"]
    rules = [f"$(op_count {name}) = 0" for name in absent]
    check(TOY.encode(), *rules, "$(op_count 'CUSTOM(toy.transpose)') = 1")


def test_an_absent_mlir_operator_may_resemble_another(check):
    present = ["stablehlo.add", "llvm.add", "llvm.fptosi", "lmhlo.dot"]
    absent = ["stablehlo.dot", "llvm.fadd", "llvm.fptoui", "mhlo", "tf", "omp", "ub"]
    text = "".join(f'"{name}"() : () -> ()\n' for name in present)
    check(text.encode(), *(f"$(op_count {name}) = 0" for name in absent))


def test_the_input_tells_a_lowered_operator_from_a_misspelt_one(passwatch, tmp_path):
    (tmp_path / "a.mlir").write_text(TOY)
    (tmp_path / "a.rule").write_text(
        "RULE GONE $(op_count toy.transpose) = 0\nRULE SLIP $(op_count toy.transpsoe) = 0\n"
    )
    (tmp_path / "passwatch.yaml").write_text(
        "pipelines: [{name: p, command: 'sed /toy/d {model}', counters: time, models: [a.mlir]}]"
    )
    printed = passwatch("measure", status=1).stdout
    assert "passed: GONE\n" in printed
    assert 'failed check SLIP: op_count toy.transpsoe: MLIR has no operator "toy.tra' in printed


RELAX = """@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((4,), dtype="float32")):
        y = R.add(x, x)
        return y
"""
RELAY = '#[version = "0.0.5"]\ndef @main(%x: int8) -> int8 {\n  abs(%x)\n}\n'
C = "int g(int); int f(int *a) { return g(*a); } int h(int *a) { return *a; }"


def test_text_that_was_cut_off_does_not_verify(check):
    llvm = output_of("clang-19", "-xc", "-O1", "-S", "-emit-llvm", "-o-", "-", text=C).decode()
    mlir = output_of("mlir-opt-19", "--mlir-print-debuginfo", text=MLIR).decode()
    weights = RELAY + '#[metadata]\n{"root": 1, "nodes": [{"a": 1}]}'
    for text, ends in [
        (
            llvm,
            [
                "declare",
                "define dso_local i32 @h",
                " @h",
                ") local_unnamed_addr #1",
                "attributes #0",
                "!llvm.ident",
            ],
        ),
        (mlir, ["module {", "#loc = "]),
        (RELAX, ["    @R.function", "        y =", "        return"]),
        (weights, ["def @main", " {\n  abs", "]}"]),
    ]:
        check(text.encode(), "$(verify_file_format) = 1")
        for end in ends:
            cut = text[: text.index(end)].encode()
            assert "truncated" in check(cut, "$(verify_file_format) = 1", ok=False)[0], end


@pytest.mark.parametrize(
    "text",
    [
        "declare void @g() nounwind",
        "declare void @g()\n; CHECK: call void @g(",
        '@s = constant [2 x i8] c"(,"',
        "@a  = global i8 0\n@b=global ptr @a\n",
        "define void\n@f () #0 {\n  ret void, !x !0\n}\n!0  =!{}\n",
        "!llvm.ident = !{!0}\n!0 = !{}\n",
        'toy.slot "private" @a : i1\n',
        "module {\n} loc(unknown)",
        "@I.ir_module\nclass Module:\n    @T.prim_func\n    def f():\n        T.evaluate(0)\n",
        "@I.ir_module\nclass Module:\n    pass",
        RELAX.replace("return y", "return(y)"),
        '#[version = "0.0.5"]\nfn (%x: int8) {\n  abs(%x)\n}',
        '#[version = "0.0.5"]\nfree_var %x: int8;\nabs(%x)',
    ],
)
def test_whole_text_verifies_however_it_was_typed(check, text):
    check(text.encode(), "$(verify_file_format) = 1")


def test_mlir_resources_are_no_operations(check):
    text = """func.func @f() -> tensor<1xf32> {
      %0 = arith.constant dense_resource<torch_tensor_1_torch.float32> : tensor<1xf32>
      return %0 : tensor<1xf32>
    }
    {-# dialect_resources: {builtin: {torch_tensor_1_torch.float32: "0x040000000000803F"}} #-}"""
    check(output_of("mlir-opt-19", text=text), "$(all_op_count) = 4")


def test_rules_that_share_a_name_are_told_apart(passwatch, tmp_path):
    (tmp_path / "model").write_bytes(CIRCLE)
    names = ["A", "B", "A", "'A #2'", "A", "output", "run"]
    (tmp_path / "a.rule").write_text("".join(f"RULE {name} 1 = 1\n" for name in names))
    checks = json.loads(passwatch("check", "--json", "a.rule", "model").stdout)["checks"]
    assert [one["name"] for one in checks] == [
        *("A", "B", "A #2", "A #2 #2", "A #3"),
        *("output #2", "run #2"),
    ]


def test_line_count(check):
    text = b"\tjmpq\t*%rax\r\n\tjmp .L1 # \xff\n\n\tjmpq *%rcx"
    check(text, r"$(line_count 'jmpq?\s+\*%r.x$') = 2", "$(line_count ^) = 4")
    check(b"", "$(line_count a) = 0", "$(file_size) = 0")


@pytest.mark.parametrize(
    ("model", "call", "cause"),
    [
        (CIRCLE, "op_count MINUMUM", 'did you mean "MINIMUM"?'),
        (CIRCLE, "op_count HARDSWISH", 'did you mean "HARD_SWISH"?'),
        (CIRCLE, "op_count Relu", 'did you mean "RELU"?'),
        (CIRCLE, "op_version MUL", "does not use"),
        (CIRCLE, "tensor_shape ifn", 'did you mean "ifm"?'),
        (CIRCLE, "tensor_shape ifm", "several tensors have this name, with [1,-1,7] and [4]"),
        (CIRCLE, "line_count a", "Circle is not text"),
        (ONNX, "op_count Covn", 'did you mean "Conv"?'),
        (ONNX, "op_count FusedMatMul", "CUSTOM(Name)"),
        (ONNX, "tensor_shape inner", "shape inference"),
        (ONNX * 2, "all_op_count", "graph appears twice"),
        (LLVM.replace("\n", "\r").encode(), "all_op_count", "carriage return alone"),
        (LLVM.encode(), "op_count laod", 'did you mean "load"?'),
        (MLIR.encode(), "op_count arith.adid", 'did you mean "arith.addi"?'),
        (MLIR.encode(), "op_count arith.multiply", "CUSTOM(arith.multiply)"),
        (MLIR.encode(), "op_count arith.fastmath", "CUSTOM(arith.fastmath)"),
        (MLIR.encode(), "op_count memrf.alloc", 'did you mean "memref.alloc"?'),
        (MLIR.encode(), "op_count linlag", 'did you mean "linalg"?'),
        (TOY.encode(), "op_count toy.tranpose", 'did you mean "toy.transpose"?'),
        (LLVM.encode(), "const_count a", "not to LLVM IR"),
        (LLVM.encode()[:200], "all_op_count", "truncated or corrupt LLVM IR"),
        (b"\t.text\n", "all_op_count", "line_count"),
        (b"\x7fELF\0", "all_op_count", "neither text nor"),
        (b"", "verify_file_format", "empty"),
        (circle.model(([], [operator(circle.ADD, [3])])), "all_op_count", "does not exist"),
        (onnx_model([helper.make_node("Abs", ["x"], ["y"])]), "all_op_count", "nothing produces"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_a_rule_that_cannot_be_evaluated_fails(check, model, call, cause):
    for message in check(model, f"$({call}) = 0", f"$({call}) != 0", ok=False):
        assert cause in message


def test_bytecode_needs_text(check):
    rule = "$(all_op_count) > 0"
    assert "-S" in check(output_of("opt-19", text=LLVM), "$(line_count a) > 0", ok=False)[0]
    bytecode = output_of("mlir-opt-19", "--emit-bytecode", text=MLIR)
    assert "emit text" in check(bytecode, rule, ok=False)[0]


@pytest.mark.parametrize("model", [CIRCLE, ONNX], ids=["circle", "onnx"])
def test_truncated(check, model):
    for size in [len(model) - 1, *random.Random(6).sample(range(8, len(model)), 20)]:
        [message] = check(model[:size], "$(verify_file_format) '>' 0", ok=False)
        assert "truncated or corrupt" in message


def test_limits(check):
    def field(key, content):  # the length is padded to three bytes
        size = len(content)
        return bytes([key, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + content

    rule = "$(all_op_count) >= 0"
    graph = b""
    for _ in range(5000):
        graph = field(0x0A, field(0x2A, field(0x32, graph)))
    assert "nested deeper" in check(b"\x08\x08" + field(0x3A, graph), rule, ok=False)[0]
    assert "more parts" in check(b"\x08\x08" + b"\x42\x00" * 5_000_000, rule, ok=False)[0]

    out = circle.Writer(0)
    shared = out.table({0: out.vector([out.table({})] * 5000)})
    assert "too often" in check(out.finish({2: out.vector([shared] * 5000)}), rule, ok=False)[0]


def test_agrees_with_onnx_on_its_own_models(check):
    def operators(graph):
        for node in graph.node:
            yield node.op_type
            for attribute in node.attribute:
                yield from operators(attribute.g)

    paths = sorted(NODE_MODELS.glob("*/model.onnx"))
    for path in random.Random(6).sample(paths, 60):
        counts = collections.Counter(operators(onnx.load(path).graph))
        rules = [f"$(op_count {name}) = {count}" for name, count in counts.items()]
        check(path.read_bytes(), f"$(all_op_count) = {counts.total()}", *rules)


def test_the_table_shows_every_rule(passwatch, tmp_path):
    (tmp_path / "model").write_bytes(CIRCLE)
    rules = "\ufeff# note\r\nRULE \"NO_ADD\" $(op_count ADD) '=' 0\r\n\r\n"
    rules += "rule\u00a0N $(all_op_count)>6.5"
    (tmp_path / "a.rule").write_bytes(rules.encode())
    assert passwatch("check", "a.rule", "model", status=1).stdout.splitlines() == [
        "result  rule    detail",
        "FAILED  NO_ADD  op_count ADD is 2; expected = 0",
        "ok      N       all_op_count is 7; expected > 6.5",
    ]


@pytest.mark.parametrize(
    ("rules", "model", "cause"),
    [
        ("\nRULE a $(touch ran) = 1", "a.rule", 'a.rule: line 2: unknown function "touch"'),
        ("# nothing", "a.rule", "a.rule: holds no rule"),
        ("RULE a 1 = 1\n" * 90_000, "a.rule", "limit of 1 MiB"),
        ("RULE a 1 = 1", "absent", "absent: No such file"),
        ("RULE a 1 = 1", ".", "a folder"),
    ],
    ids=["function", "empty", "large", "absent", "folder"],
)
def test_bad_input(passwatch, tmp_path, rules, model, cause):
    (tmp_path / "a.rule").write_text(rules)
    assert cause in passwatch("check", "a.rule", model, status=2).stderr
    assert not (tmp_path / "ran").exists()

"""Rules on LLVM bitcode count what they count in its text."""

import json
import random
import subprocess

import pytest

# Floats reach each `fadd` by another way, and integers each `add`.
EVERY_INSTRUCTION = """
@global = global float 1.0
@other = alias float, ptr @global
@chosen = ifunc void (), ptr @resolve
declare { i32, [2 x double] } @pair()
declare void @nothing()
declare i32 @personality(...)
define ptr @resolve() {
  ret ptr @nothing
}
define float @numbers(i32 %i, float %f, <2 x half> %v, ptr %p) {
start:
  br label %defined
used:
  %early = fadd float %late, %late
  %early_integer = add i32 %late_integer, 1
  ret float %early
defined:
  %phi = phi float [ 0.0, %start ]
  %late = fmul float %phi, %f
  %late_integer = mul i32 %i, 3
  call void @nothing()
  %both = call { i32, [2 x double] } @pair()
  %double = extractvalue { i32, [2 x double] } %both, 1, 0
  %a = fsub double %double, 1.0
  %again = insertvalue { i32, [2 x double] } %both, i32 1, 0
  %int = extractvalue { i32, [2 x double] } %again, 0
  %b = sub i32 %int, 1
  %fast = call fast float @numbers(i32 1, float 2.0, <2 x half> %v, ptr %p)
  %c = fdiv float %fast, %f
  %wide = shufflevector <2 x half> %v, <2 x half> %v, <2 x i32> zeroinitializer
  %put = insertelement <2 x half> %wide, half 1.0, i32 0
  %lane = extractelement <2 x half> %put, i32 1
  %d = frem half %lane, %lane
  %less = fcmp olt float %f, %c
  %same = icmp eq i32 %i, 2
  %e = xor i1 %less, %same
  %picked = select i1 %e, float %f, float %c
  %frozen = freeze float %picked
  %negated = fneg float %frozen
  %g = fadd float %negated, 1.0
  %bits = bitcast float %g to i32
  %h = sdiv i32 %bits, 3
  %back = sitofp i32 %h to float
  %j = fadd float %back, 1.0
  %slot = alloca float
  %next = getelementptr float, ptr %slot, i32 1
  store float %j, ptr %next
  store atomic i32 1, ptr %p seq_cst, align 4
  %loaded = load atomic float, ptr %p seq_cst, align 4
  %k = fadd float %loaded, 1.0
  %old = atomicrmw fadd ptr %p, float %k seq_cst
  %l = fadd float %old, 1.0
  %swapped = cmpxchg ptr %p, i32 0, i32 1 seq_cst seq_cst
  fence acquire
  %given = va_arg ptr %p, fp128
  %m = fadd fp128 %given, %given
  %made = callbr float asm "", "=r,!i"() to label %after [label %used]
after:
  %n = fadd float %made, 1.0
  indirectbr ptr %p, [label %used]
}
define void @landing() personality ptr @personality {
  %f = invoke float @numbers(i32 1, float 2.0, <2 x half> poison, ptr null)
      to label %on unwind label %pad
on:
  %a = fadd float %f, 1.0
  switch i32 1, label %never []
never:
  unreachable
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}
define void @funclets(float %f) personality ptr @personality {
  invoke void @nothing() to label %done unwind label %clean
clean:
  %cleaning = cleanuppad within none []
  cleanupret from %cleaning unwind label %choose
choose:
  %choice = catchswitch within none [label %catch] unwind to caller
catch:
  %catching = catchpad within %choice []
  %a = fadd float %f, 1.0
  catchret from %catching to label %done
done:
  ret void
}
"""
LIBRARY = ["-xc", "-DSTB_PERLIN_IMPLEMENTATION", "/usr/include/stb/stb_perlin.h"]


def counts(passwatch, folder, model, names):
    rules = [f"RULE {name} $(op_count {name}) >= 0\n" for name in names]
    (folder / "a.rule").write_text("".join(rules))
    checks = json.loads(passwatch("check", "--json", "a.rule", model).stdout)["checks"]
    return [check["message"] for check in checks]


@pytest.mark.parametrize(
    "command",
    [
        ["llvm-as-19", "every.ll"],
        ["opt-19", "-mtriple=arm64-apple-macosx", "every.ll"],
        ["clang-19", "-c", "-emit-llvm", "-g", "-O2", *LIBRARY],
        ["clang-19", "-c", "-flto=thin", *LIBRARY],
    ],
    ids=["every", "wrapped", "debug", "thin"],
)
def test_bitcode_counts_as_its_text(passwatch, tmp_path, command):
    (tmp_path / "every.ll").write_text(EVERY_INSTRUCTION)
    subprocess.run([*command, "-o", "a.bc"], cwd=tmp_path, check=True)
    subprocess.run(["llvm-dis-19", "a.bc"], cwd=tmp_path, check=True)
    pipeline = {"name": "p", "command": ["true", "{model}"], "models": ["a.bc"]}
    passwatch.configure(pipeline)
    operators = json.loads(passwatch("coverage", "--json").stdout)[0]["operators"]
    assert {"add", "fadd", "fmul", "load"} <= set(operators["present"])
    names = operators["present"] + operators["missing"]
    assert counts(passwatch, tmp_path, "a.bc", names) == counts(passwatch, tmp_path, "a.ll", names)


def test_damaged_bitcode_fails_or_counts_but_never_crashes(passwatch, tmp_path):
    whole = subprocess.check_output(["llvm-as-19"], input=EVERY_INSTRUCTION.encode())
    dice = random.Random(18)
    for number in range(300):
        damaged = bytearray(whole)
        for _ in range(1 + number % 3):
            damaged[dice.randrange(4, len(whole))] = dice.randrange(256)
        (tmp_path / f"{number}.bc").write_bytes(damaged)
    (tmp_path / "a.rule").write_text("RULE a $(verify_file_format) = 1\n")
    for size in dice.sample(range(4, len(whole) - 8), 10):
        (tmp_path / "cut").write_bytes(whole[:size])
        assert "truncated or corrupt" in passwatch("check", "a.rule", "cut", status=1).stdout
    pipeline = {"name": "p", "command": ["true", "{model}"], "models": ["*.bc"]}
    passwatch.configure(pipeline)
    assert "truncated or corrupt LLVM IR" in passwatch("gen", "--missing").stderr

"""`passwatch coverage`, and filling its gaps."""

import json

import pytest

CHANGE = "*p->nodes[0] += 1;"


def configure(passwatch, **pipeline):
    passwatch.configure({"name": "p"} | pipeline)


def coverage_of(passwatch, *words):
    (coverage,) = json.loads(passwatch("coverage", "--json", *words).stdout)
    return coverage


def test_each_revision_has_its_own_idle_passes_and_the_last_is_stored(project):
    project.change("fold", code=CHANGE)
    (project.folder / "models/b.ir").write_text("7\n")
    tip = project.change("dce", code=f"if (p->count == 7) {CHANGE}")

    (coverage,) = project.json("coverage")
    assert (coverage["pipeline"], coverage["revision"]) == ("mine", tip)
    assert coverage["passes"] == {"changing": ["dce", "fold"], "idle": ["cse"]}
    (earlier,) = project.json("coverage", "HEAD~1")
    assert earlier["passes"] == {"changing": ["fold"], "idle": ["cse", "dce"]}
    assert [json.loads(text) for (text,) in project.sql("SELECT document FROM coverage")] == [
        earlier
    ]

    shown = project.call("coverage")
    assert shown.stdout == (
        f"mine at {tip[:10]}\n  operators: unknown, since no model could be read\n"
        "  passes: 2 of 3 changed a model\n    idle: cse\n"
    )
    assert "The operators of mine leave out 2 models" in shown.stderr
    assert len(project.builds()) == 2


def test_models_that_the_compiler_fails_on_are_named(project):
    (project.folder / "models/b.ir").write_text("7\n")
    project.change("cse", code="if (p->count == 7) abort();")
    assert "passes of mine leave out 1 model: models/b.ir" in project.call("coverage").stderr
    project.change("cse", code="abort();")
    assert "mine ran on no model" in project.call("coverage", status=3).stderr


def test_llvm_as_installed(passwatch, tmp_path):
    (tmp_path / "a.ll").write_text(
        "define i32 @f(i32 %x) {\n  %y = add i32 %x, 0\n  ret i32 %y\n}\n"
    )
    configure(
        passwatch, compiler="llvm", tool="opt-19", passes=["instcombine", "gvn"], models=["a.ll"]
    )
    coverage = coverage_of(passwatch)
    assert coverage["revision"] is None
    assert coverage["operators"]["present"] == ["add", "ret"]
    assert "phi" in coverage["operators"]["missing"]
    assert coverage["passes"]["changing"] == ["InstCombinePass"]
    assert "GVNPass" in coverage["passes"]["idle"]


@pytest.mark.parametrize(("kind", "stays"), [("onnx", "Adagrad"), ("tflite", "SVDF")])
def test_gen_fills_the_operator_gaps(passwatch, tmp_path, kind, stays):
    rows = json.loads(passwatch("gen", "--list", "--json").stdout)
    names = {row[kind] for row in rows} - {None}
    passwatch("gen", "Neg", "--format", kind, "--runner=none", "--family=2", "-o", "own")
    family = "own/*/*-{size}"
    configure(passwatch, command=["true", "{model}"], models=[family])
    before = coverage_of(passwatch)["operators"]
    assert [name.lower() for name in before["present"]] == ["neg"]
    assert not {"CUSTOM", "RMS_NORM"} & set(before["missing"])

    assert len(passwatch("gen", "--missing", "--runner=none").stdout.split()) == len(names) - 1
    configure(passwatch, command=["true", "{model}"], models=[family, f"generated/{kind}/*"])
    after = coverage_of(passwatch)["operators"]
    assert set(after["present"]) == names
    assert stays in after["missing"]
    assert "No pipeline lacks" in passwatch("gen", "--missing", "-p", "p").stderr

"""A finding names the pass that decided, and not only the one that pays."""

import re
import shutil
import subprocess

import pytest
from support import ROOT
from support.daemon import Daemon
from support.services import Slack

# The inliner makes the code, and gvn and regalloc walk it. The output has a line for each function.
SOURCES = {
    "ir.h": "extern int *code, length;\n#define ROUNDS 200\nint mix(int value, int round);\n",
    "inl.c": """#include <stdlib.h>
int *code, length;
static const int budget = 100;
void inl(int size) {
  length = size * budget / 100;
  code = calloc(length, sizeof *code);
  for (int i = 0; i < length; i++) code[i] = i * 7;
}
""",
    "gvn.c": """#include "ir.h"
void gvn(void) {
  for (int i = 0; i < length; i++)
    for (int k = 0; k < 100; k++) code[i] = mix(code[i], k);
}
""",
    "regalloc.c": """#include "ir.h"
void regalloc(void) {
  for (int i = 0; i < length; i++)
    for (int k = 0; k < ROUNDS; k++) code[i] = mix(code[i], k);
}
""",
    "mix.c": "int mix(int value, int round) {\n  return value * 31 + round;\n}\n",
    "main.c": """#include <stdio.h>
#include "ir.h"
#include "passwatch_probe.h"
void inl(int), gvn(void), regalloc(void);
#ifdef SIZES
#define TELL PASSWATCH_SIZE("instructions", length)
#else
#define TELL
#endif
int main(int argc, char **argv) {
  FILE *in = fopen(argv[1], "r"), *out = fopen(argv[2], "w");
  char name[99];
  for (int size; fscanf(in, "%98s %d", name, &size) == 2;) {
    PASSWATCH_UNIT(name);
    inl(size); TELL;
    gvn(); TELL;
    regalloc(); TELL;
    fprintf(out, "%s %d\\n", name, length);
  }
  return fclose(out);
}
""",
}


@pytest.fixture
def small(project):
    def start(flags="-g"):
        for name, text in SOURCES.items():
            (project.repository / "small" / name).parent.mkdir(exist_ok=True)
            (project.repository / "small" / name).write_text(text)
        shutil.copy(ROOT / "probes/passwatch_probe.h", project.repository / "small")
        (project.folder / "models/a.ir").write_text("little 200\nlarge 2000\n")
        pipeline = {"name": "all", "command": "{build}/cc {model} {output}", "counters": "exact"}
        pipeline |= {"functions": ["inl", "gvn", "regalloc"], "models": "models/a.ir"}
        build = {"command": f"cc -O1 {flags} -w small/*.c -o cc", "artifacts": ["cc"]}
        project.configure(build=build, pipelines=[pipeline])
        project.commit("Add a compiler")
        project.call("run")
        return project

    return start


def slow_down(project, *edits):
    for name, old, new in edits:
        path = project.repository / "small" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    project.commit("Change")
    (finding,) = project.findings("run", status=1)
    return finding


def blame(finding):
    return finding["cause"]["pass"], finding["cause"]["sure"]


BUDGET = ("inl.c", "budget = 100", "budget = 130")
ROUNDS = ("ir.h", "ROUNDS 200", "ROUNDS 300")
DEARER_MIX = ("mix.c", "value * 31", "(value * 31 ^ value >> 3) * 7 / (round | 1)")
TIDIER_INLINER = ("inl.c", "code[i] = i * 7", "code[i] = i * 7 + i / 3")


@pytest.mark.parametrize(
    ("edits", "cause", "is_sure"),
    [
        ([BUDGET], "inl", True),
        ([ROUNDS], "regalloc", True),
        ([ROUNDS, TIDIER_INLINER], "regalloc", False),
        ([BUDGET, ("regalloc.c", "i++)", "i += 1)")], "inl", False),
        ([DEARER_MIX], "regalloc", True),
    ],
    ids=["more code", "a constant in a header", "with a bystander", "both touched", "a helper"],
)
def test_the_diff_and_the_counts_tell_the_cause(small, edits, cause, is_sure):
    finding = slow_down(small(), *edits)
    assert blame(finding) == (cause, is_sure)
    assert finding["unit"] == "large"


def test_without_lines_a_cause_is_only_probable(small):
    assert blame(slow_down(small(""), BUDGET)) == ("inl", False)


def test_sizes_make_the_cause_plain_in_every_format(small):
    project = small("-g -DSIZES")
    with Slack() as slack:
        project.configure(alerts=[slack.target()])
        finding = slow_down(project, BUDGET)
    assert blame(finding) == ("inl", True)
    sentence = "inl leaves 30% more instructions in large; 2 later passes pay for them"
    assert f"Cause: `{sentence}`" in slack.accepted[0].json["text"]
    assert finding["cause"]["because"] == sentence.replace("inl", "it", 1)
    assert (finding["profile"]["pass"], finding["functions"][0]["name"]) == ("inl", "inl")
    assert finding["victim"]["profile"]["pass"] == finding["pass"] == "regalloc"
    for name in "inl", "regalloc":
        assert len(project.findings("regressions", "--pass", name, status=None)) == 1
    assert project.findings("regressions", "--pass", "emit", status=None) == []

    files = ["--markdown=out.md", "--junit=out.xml", "--annotations"]
    shown = project.call("run", *files, status=1).stdout
    assert f'because of inl\n  "Change" by Toy\n  Cause: {sentence}\n' in shown
    assert shown.index("Where inl gained") < shown.index("Where regalloc gained")
    assert f"%0ACause: {sentence}%0A" in shown.replace("%25", "%")
    assert f"Cause: `{sentence}`" in (project.folder / "out.md").read_text()
    assert f"Cause: {sentence}" in (project.folder / "out.xml").read_text()
    with Daemon(project) as daemon:
        _, page = daemon.request("GET", f"/findings/{finding['id']}")
    assert sentence in page
    assert re.search(r'class="made">.*?>inl<.*?2000 → 2600', page, re.DOTALL)
    assert '<span class="added">+static const int budget = 130;</span>' in page
    assert '<span class="removed">-large 2000</span>' in page


def test_a_pass_is_new_only_if_it_is(project):
    project.call("run")
    project.change("cse", label="gvn", more=500)
    (renamed,) = project.findings("run", status=1)
    assert (renamed["cause"]["pass"], renamed["new_pass"]) == ("gvn", False)
    assert not re.search(r"\bnew\b", project.call("regressions").stdout.split("Where")[0])
    project.call("accept", renamed["id"], "--reason", "It is worth it")
    added = 'passwatch_pass_begin("licm"); toy_burn(900000); passwatch_pass_end();'
    project.change("dce", code=added)
    (finding,) = project.findings("run", status=1)
    assert finding["cause"]["because"] == "it is new"


def test_a_comparison_of_folders_offers_no_command_for_its_finding(small):
    project = small()
    for name, flags in ("old", ""), ("new", "-O0"):
        (project.folder / name).mkdir()
        command = f"cc -O1 {flags} -w compiler/small/*.c -o {name}/cc"
        subprocess.run(command, shell=True, cwd=project.folder, check=True)
    shown = project.call("compare", "./old", "./new", "--markdown=out.md", status=1).stdout
    assert shown.startswith("Slowdown")
    assert "repro" not in shown + (project.folder / "out.md").read_text()


def compare_flags(project, pipeline, before, after, model):
    """An installed compiler reads its flags from the repository."""
    pipeline = {"name": "p", "args": ["@{build}/flags"], "models": f"models/{model}"} | pipeline
    project.configure(build={"artifacts": ["flags"]}, pipelines=[pipeline])
    for flags in before, after:
        (project.repository / "flags").write_text(flags)
        project.commit("Set the flags")
    return project.findings("compare", "HEAD~1", "HEAD", status=1)[0]


def interpreter(count):
    labels = ", ".join(f"&&l{i}" for i in range(count))
    steps = [f"l{i}: a = a * {i + 3} + r[{i}]; goto *t[*pc++];" for i in range(count)]
    return f"""int small(int a) {{ return a + 1; }}
        long run(const char *pc, long *r) {{
            static void *t[] = {{{labels}, &&end}};
            long a = 0;
            goto *t[*pc++];
            {" ".join(steps)}
            end: return a;
        }}"""


def test_tail_duplication_in_the_code_generator(project):
    source = ["clang-19", "-O1", "-xc", "-", "-emit-llvm", "-c", "-o", "models/a.bc"]
    subprocess.run(source, input=interpreter(60), text=True, cwd=project.folder, check=True)
    off = "-disable-tail-duplicate -tail-dup-placement=false"
    llc = {"compiler": "llc", "tool": "llc-19"}
    finding = compare_flags(
        project, llc, f"{off} -disable-early-taildup", off + " -tail-dup-pred-size=99", "a.bc"
    )
    assert finding["cause"]["pass"] == "Early Tail Duplication"
    assert (finding["unit"], finding["sizes"]["measure"]) == ("run", "edges")


UNROLLED = """int small(int a) { return a + 1; }
    void sum(int *a, int *b) { for (int i = 0; i < 60; i++) a[i] = b[a[i]] / (i + 3); }"""


@pytest.mark.parametrize(
    ("compiler", "flags", "cause"),
    [
        (
            {"compiler": "clang", "tool": "clang-19"},
            "-mllvm -unroll-threshold=",
            "LoopFullUnrollPass",
        ),
        ({"compiler": "gcc"}, "--param=max-completely-peel-times=", "tree-cunroll"),
    ],
    ids=["clang", "gcc"],
)
def test_unrolling(project, compiler, flags, cause):
    (project.folder / "models/a.c").write_text(UNROLLED)
    common = "-fno-tree-vectorize --param=max-completely-peeled-insns=9000 -w "
    pipeline = compiler | {"passes": ["-O3"]}
    finding = compare_flags(project, pipeline, f"{common}{flags}1", f"{common}{flags}5000", "a.c")
    assert finding["cause"]["pass"].startswith(cause)
    assert finding["cause"]["sure"]
    assert finding["unit"] == "sum"


def test_unrolling_in_mlir(project):
    body = "%v = affine.load %m[%i] : memref<512xf32>\n%w = arith.addf %v, %v : f32\n"
    loop = f"affine.for %i = 0 to 512 {{\n{body}affine.store %w, %m[%i] : memref<512xf32>\n}}"
    functions = [f"@sum(%m: memref<512xf32>) {{\n{loop}\nreturn }}", "@small() { return }"]
    (project.folder / "models/a.mlir").write_text("\n".join(f"func.func {f}" for f in functions))
    passes = "--pass-pipeline=builtin.module(func.func(affine-loop-unroll{{unroll-factor={}}},"
    passes += "lower-affine,canonicalize,cse))"
    command = "{tool} --mlir-disable-threading {args} {model} -o {output}"
    mlir = {"compiler": "mlir", "tool": "mlir-opt-19", "command": command}
    finding = compare_flags(project, mlir, passes.format(2), passes.format(128), "a.mlir")
    assert blame(finding) == ("affine-loop-unroll", True)
    assert (finding["unit"], finding["sizes"]["measure"]) == ("sum", "operations")


def test_a_staged_compiler_has_the_sizes_of_its_files(project):
    project.pipeline["attribution"] = "staged"
    project.configure()
    project.call("run")
    grow = """p->nodes = realloc(p->nodes, 2 * p->count * sizeof *p->nodes);
        for (size_t i = 0; i < p->count; i++) p->nodes[p->count + i] = calloc(1, sizeof(long));
        p->count *= 2;"""
    project.change("fold", code=grow)
    (finding,) = project.findings("run", status=1)
    assert finding["cause"]["pass"] == "fold"
    assert finding["sizes"]["measure"] == "bytes"


def test_a_dearer_runner_is_laid_to_no_pass(project):
    """The output changes too, in a way that does not matter."""
    runner = project.repository / "runner.awk"
    as_program = ["sh", "-c", '"$@" && chmod +x {output}', "sh"]
    project.pipeline["command"] = [*as_program, *project.pipeline["command"]]
    project.pipeline["run"] = ["sh", "-c", "test -x {output} && awk -f {build}/runner.awk {output}"]
    project.config["build"]["artifacts"].append("runner.awk")
    project.configure()
    runner.write_text("END { for (i = 0; i < 1000; i++) sum += i }")
    project.commit("Add a runner")
    project.call("run")
    runner.write_text("END { for (i = 0; i < 3000; i++) sum += i }")
    project.change("cse", code="*p->nodes[0] = 9;")
    (finding,) = project.findings("run", status=1)
    assert (finding["metric"], finding["pass"], finding["cause"]) == (
        "run_instructions",
        None,
        None,
    )
    assert "no pass is at fault" in finding["message"]


def test_every_verdict_says_which_outputs_changed(project):
    project.call("run")
    project.change("dce", description="a tidier pass")
    assert "No output changed.\n" in project.call("run").stdout
    head = project.change("cse", code="*p->nodes[0] = 9;")
    files = ["--markdown=out.md", "--junit=out.xml", "--annotations"]
    shown = project.call("run", *files).stdout
    assert re.search(r"^1 output changed:\n.*\n +mine +models/a.ir +cse$", shown, re.MULTILINE)
    line = "mine on models/a.ir, first at cse"
    assert f"::notice title=passwatch outputs::1 output changed:%0A{line}" in shown
    assert f"- `{line}`" in (project.folder / "out.md").read_text()
    assert line in (project.folder / "out.xml").read_text()
    with Daemon(project) as daemon:
        assert line in daemon.request("GET", f"/commit?rev={head}")[1]


def test_a_pass_that_stops_working_is_no_improvement(project):
    project.change("cse", code="*p->nodes[0] = 9;")
    project.call("run")
    project.change("cse", code="", more=-1000, swept=0)
    (note,) = project.json("run")["notes"]
    assert (note["kind"], note["cause"]["pass"]) == ("changed_output", "cse")
    assert "stopped working" in note["message"]
    with Daemon(project) as daemon:
        _, page = daemon.request("GET", f"/findings/{note['id']}")
    assert '<span class="removed">-9</span>' in page


def test_a_compiler_that_reports_only_times_has_the_pass_whose_time_grew(project):
    script = project.repository / "compile.sh"
    pipeline = {
        "name": "p",
        "command": "sh {build}/compile.sh {report} {model}",
        "models": "models/a.ir",
    }
    pipeline |= {"attribution": "reported", "counters": "exact"}
    project.configure(build={"artifacts": ["compile.sh"]}, pipelines=[pipeline])
    for rounds in 2000, 4000:
        rows = [
            f"0.00{time} (1%) 0.00{time} (1%) {name}"
            for name, time in (("fold", 3), ("cse", rounds))
        ]
        report = "\n".join(["Pass execution timing report", *rows])
        times = f"echo '{report}' >$1"
        script.write_text(f"i=0; while [ $i -lt {rounds} ]; do i=$((i + 1)); done; {times}")
        project.commit("Work")
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    assert blame(finding) == ("cse", False)
    assert (finding["pass"], finding["names_only"]) == ("cse", True)

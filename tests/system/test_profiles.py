"""From a slow pass to its function and line."""

import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import ROOT
from support.daemon import give_secrets
from support.services import FORGE_TOKEN, GitHub, Slack
from support.tiny_project import TinyProject

EARLY_EXIT = "        if (found)\n            break;\n"
HASH_STEP = "        hash = hash * 33 + name[i];"
SLOW_HASH_STEP = "        for (volatile int n = 0; n < 5; n++) hash = hash * 33 + name[i];"
VERIFY = "        verify_node(graph, i);\n    }\n    free(leaders);"
SPLIT = """    return probe(table, graph, index, slot);
}
__attribute__((noinline)) int probe(Table *table, const Graph *graph, int index, size_t slot)
{
    const Node *node = &graph->nodes[index];
"""


@pytest.fixture
def tiny(tmp_path):
    return TinyProject(tmp_path)


def gain(function):
    return function["after"] - function["before"]


def test_a_finding_names_function_and_line_in_every_output(tiny):
    with GitHub() as forge, Slack() as slack:
        give_secrets(tiny)
        tiny.environment |= {"FORGE_TOKEN": FORGE_TOKEN}
        tiny.configure(alerts=[forge.target(), slack.target()])
        tiny.call("run")
        start = "    unsigned long hash = 5381;"
        tiny.replace(start, "    /* These lines move the rest. */\n" * 9 + start)
        file, line = tiny.replace(HASH_STEP, SLOW_HASH_STEP)
        culprit = tiny.commit("Stir the hash")
        forge.merged[culprit] = 7
        shown = tiny.call("run", "--junit=out.xml", status=1).stdout

    (finding,) = tiny.findings("regressions")
    first = finding["functions"][0]
    assert (first["name"], first["file"], first["line"]) == ("hash_name", file, line)
    assert (first["touched"], first["calls_before"]) == (True, first["calls_after"])
    assert gain(first) == pytest.approx(gain(finding), rel=0.01)
    assert finding["profile"]["after"] == pytest.approx(finding["after"], rel=0.01)
    assert first["link"].endswith(f"/blob/{culprit}/{file}#L{line}")
    assert re.search(rf"hash_name  {file}:{line} \(changed line\)\n +each call is \d", shown)
    (comment,) = forge.comments[7]
    assert f"`hash_name` at [`{file}:{line}`]({first['link']}) (changed line)" in comment["body"]
    assert f"`hash_name` at `{file}:{line}` {first['link']}" in slack.accepted[0].json["text"]
    junit = ElementTree.parse(tiny.folder / "out.xml")
    assert f"hash_name at {file}:{line}" in junit.find(".//failure").text
    assert tiny.sql("SELECT name, line FROM v_finding_functions WHERE rank = 1") == [
        ("hash_name", line)
    ]
    assert tiny.json("profile", "--finding", finding["id"])["functions"][0] == first


def test_more_calls_are_told_from_dearer_calls_and_a_library_costs_its_caller(tiny):
    tiny.replace(VERIFY, "        for (int n = 0; n < 40; n++)\n" + VERIFY)
    first = tiny.functions("cse")[0]
    assert (first["name"], first["caller"], first["edited"]) == ("hash_name", "verify_node", False)
    assert first["calls_after"] - first["calls_before"] == 39 * 5000
    shown = tiny.call("profile", "HEAD~1..HEAD", "--pass", "cse").stdout
    assert "called 40 times as often by cse" in shown
    assert "dear" not in shown.split("hash_name")[1].split("+")[0]

    code = "    void *volatile copy = malloc(900); free(copy);\n    size_t slot ="
    file, line = tiny.replace("    size_t slot =", code)
    first = tiny.functions("cse")[0]
    assert (first["name"], first["file"], first["line"]) == ("table_intern", file, line)
    assert first["library"] in ("free", "cfree", "malloc")


@pytest.mark.parametrize("flags", ["-O2 -g", "-O2"])
def test_renaming_inlining_and_splitting_are_no_gains(tmp_path, flags):
    tiny = TinyProject(tmp_path, f"make FLAGS='{flags}'")
    tiny.replace("static void forward", "__attribute__((noinline)) static void forward")
    tiny.commit("Keep it apart")
    tiny.replace("__attribute__((noinline)) static void forward", "static void forward")
    tiny.rename("hash_name", "digest")
    tiny.rename("verify_node", "check")
    search = "    for (; table->slots[slot];"
    tiny.replace(
        "int depth_of(const Graph *graph, int index);",
        "int probe(Table *, const Graph *, int, size_t), depth_of(const Graph *, int);",
    )
    tiny.replace(search, SPLIT + search)
    tiny.replace(
        "    if (a->opcode != b",
        "    for (volatile int n = 0; n < 7; n++);\n    if (a->opcode != b",
    )
    first, *rest = tiny.functions("cse")
    assert first["name"] == "nodes_equal"
    # What is left is the price of the new call.
    assert {each["name"] for each in rest if gain(each) > 5000} <= {"probe"}
    assert (first["file"] is None) == (flags == "-O2")
    assert ("with -g" in tiny.call("profile", "--pass", "cse").stdout) == (flags == "-O2")


@pytest.mark.parametrize("compilers", ["CC=gcc CXX=g++", "CC=clang-19 CXX=clang++-19"])
def test_inlined_code_and_templates_keep_their_names(tmp_path, compilers):
    tiny = TinyProject(tmp_path, f"make {compilers}", nodes=1500)
    tiny.replace(EARLY_EXIT, "")
    search = "if (std::none_of(items.begin(), items.end(), [&](T old) { return old == item; }))\n"
    place = tiny.replace("        items.push_back(item);", search + "items.push_back(item);")
    first = tiny.functions("schedule")[0]
    assert (first["name"], first["file"], first["line"]) == (
        "analysis::Worklist<int>::push",
        *place,
    )
    first = tiny.json("profile", "HEAD~1", "HEAD", "--pass", "dce")["functions"][0]
    assert (first["name"], first["touched"], first["edited"]) == ("is_used", False, True)


def test_a_separate_debug_file_is_found_and_a_stripped_compiler_gets_advice(tmp_path):
    split = "objcopy --only-keep-debug tiny debug; objcopy -S --add-gnu-debuglink=debug tiny"
    tiny = TinyProject(tmp_path, f"make; cd bin; {split}")
    first = tiny.json("profile", "--pass", "fold")["functions"][0]
    assert (first["name"], first["file"]) == ("hash_name", "support.c")
    tiny.configure(build={"command": "make; strip bin/tiny", "artifacts": ["bin"]})
    answer = tiny.json("profile", "--pass", "fold")
    assert re.fullmatch(r"tiny\+0x\w+", answer["functions"][0]["name"])
    assert "do not strip it" in answer["profile"]["advice"]


PYTHON_COMPILER = """\
import sys
import passwatch_probe


def cost(node):
    return sum(node * n for n in range({work}))


class Folder:
    def visit(self, depth):
        return cost(depth) + (self.visit(depth - 1) if depth else 0)


with passwatch_probe.measured("fold"):
    total = [Folder().visit(20) for _ in range(20)]
open(sys.argv[1], "w").write("done")
"""


def test_a_python_pass_has_python_functions(project):
    shutil.copy(ROOT / "probes/python/passwatch_probe.py", project.repository)
    for work in (10, 60):
        (project.repository / "compile.py").write_text(PYTHON_COMPILER.format(work=work))
        project.commit("Work")
    project.pipeline["command"] = [
        sys.executable,
        "-S",
        "{build}/compile.py",
        "{output}",
        "{model}",
    ]
    del project.pipeline["passes"]
    project.configure(build={"command": "true", "artifacts": ["compile.py", "passwatch_probe.py"]})
    words = ["profile", "HEAD~1", "HEAD", "--pass", "fold"]
    answer = project.json(*words)
    first = answer["functions"][0]
    assert (first["name"], first["file"], first["line"]) == ("cost", "compile.py", 6)
    assert first["calls_before"] == first["calls_after"] == 420
    assert gain(first) == pytest.approx(gain(answer["profile"]), rel=0.02)
    stacks = project.call(*words, "--format=folded").stdout
    assert "Folder.visit;cost " in stacks
    assert "PyEval" not in stacks


def test_a_staged_pass_and_a_timed_one_are_profiled_alone(project):
    project.change("cse", 500)
    project.edit("dce", 900)
    project.commit("Another pass")
    for keys in ({"attribution": "staged"}, {"attribution": "probe", "counters": "time"}):
        project.pipeline |= keys
        project.configure()
        (first, *rest) = project.json("profile", "HEAD~2", "HEAD", "--pass", "cse")["functions"]
        assert (first["name"], gain(first)) == ("burn_cse", 500_000)
        assert "burn_dce" not in [each["name"] for each in rest]


def test_the_produced_code_has_a_profile(project):
    (project.folder / "models/a.c").write_text(
        "__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 99999; i++); }\n"
        "int main(void) { spin(); }\n"
    )
    for level in "20":
        (project.repository / "flags").write_text(f"-O{level}\n")
        project.commit("Optimise")
    command = ["cc", "@{build}/flags", "-Dvolatile=", "{model}", "-o", "{output}"]
    pipeline = {"name": "cc", "command": command, "output": ".out", "run": ["{output}"]}
    project.configure(
        build={"command": "true", "artifacts": ["flags"]},
        pipelines=[pipeline | {"models": ["models/a.c"]}],
    )
    answer = project.json("profile", "HEAD~1", "HEAD", "--run")
    assert (answer["functions"][0]["name"], answer["profile"]["metric"]) == (
        "spin",
        "run_instructions",
    )


def test_other_viewers_read_the_profile_and_folders_need_no_repository(tiny):
    shutil.copytree(tiny.repository, tiny.folder / "old")
    place = tiny.replace(HASH_STEP, SLOW_HASH_STEP)
    shutil.copytree(tiny.repository, tiny.folder / "new")
    for folder in ("old", "new"):
        subprocess.run(["make", "-sC", tiny.folder / folder, "FLAGS=-O1 -g"], check=True)
    tiny.configure(repository="nowhere")
    words = ["profile", "./old", "./new", "--pass", "cse"]
    answer = tiny.json(*words)
    assert (answer["functions"][0]["file"], answer["functions"][0]["line"]) == place
    totals = [answer["profile"]["before"], answer["profile"]["after"]]

    tiny.call(*words, "-o", "cse.folded")
    rows = [line.rsplit(" ", 2) for line in (tiny.folder / "cse.folded").read_text().splitlines()]
    assert [sum(int(row[side]) for row in rows) for side in (1, 2)] == totals
    assert any(row[0].endswith("cse;verify_node;hash_name") for row in rows)

    tiny.call("profile", "./new", "--pass", "cse", "-o", "callgrind.out")
    annotate = ["callgrind_annotate", "--auto=no", tiny.folder / "callgrind.out"]
    shown = subprocess.check_output(annotate, text=True).replace(",", "")
    assert int(re.search(r"(\d+) .*PROGRAM TOTALS", shown)[1]) == pytest.approx(totals[1], rel=0.01)
    assert (
        int(re.search(r"(\d+) .*support.c:hash_name", shown)[1]) == answer["functions"][0]["after"]
    )


def test_profile_says_what_it_cannot_do(project):
    for words, cause in [
        (["--pass", "csee"], 'no pass "csee"'),
        (["--model", "none.ir"], '"none.ir"'),
        (["--format", "pdf"], "folded or callgrind"),
        (["--finding", 9], "no such finding"),
        (["--run"], "does not run its output"),
        (["./nowhere"], "there is no folder"),
        (["HEAD", "./models"], "two revisions or two folders"),
    ]:
        assert cause in project.call("profile", *words, status=2).stderr
    project.configure(pipelines=[project.pipeline, project.pipeline | {"name": "other"}])
    assert "several pipelines fit" in project.call("profile", status=2).stderr

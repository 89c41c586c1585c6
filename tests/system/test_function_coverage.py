"""`passwatch coverage --functions`, on programs that are built as usual."""

import json
import subprocess

import pytest
from support.daemon import Daemon

MAIN = """#include <stdio.h>
#include "twice.h"
int fold(int), unroll(int), refuse(int), forgotten(int);
int main(int count, char **words) {
    FILE *model = fopen(words[1], "r");
    int sum = 0;
    for (int letter; (letter = fgetc(model)) != EOF;)
        sum += letter == 'f' ? fold(sum) : letter == 'u' ? unroll(sum) : letter == 't' ? twice(sum)
             : letter == 'x' ? forgotten(sum) : letter == 'r' ? refuse(sum) : 0;
    return printf("%d\\n", sum) < 0;
}
"""
TWICE = 'static inline int twice(int n) { return printf("%d", 2 * n); }\n'
PASSES = """#include <stdio.h>
#include <stdlib.h>
int shared(int n) { return printf("shared %d", n); }
static int hidden(int n) { return printf("hidden %d", n); }
int fold(int n) { return shared(n) + 1; }
int unroll(int n) { return printf("unroll %d", n); }
int forgotten(int n) { return puts("forgotten") + hidden(n); }
int refuse(int n) { fputs("bad model", stderr); exit(1); }
"""
TEMPLATES = """#include <string>
namespace opt {
template <class T> __attribute__((noinline)) T same(T value) { return value + value; }
__attribute__((noinline)) int visit(int n) { return same(n); }
__attribute__((noinline)) int visit(std::string text) { return same(text).size(); }
}
int main(int count, char **words) { return count > 5 ? opt::visit(words[1]) : !opt::visit(count); }
"""


@pytest.fixture
def cover(passwatch, tmp_path):
    """Builds the compiler, and gives a function that takes its coverage."""
    (tmp_path / "tree/lib").mkdir(parents=True)
    (tmp_path / "models").mkdir()
    files = {"main.c": MAIN, "twice.h": TWICE, "lib/passes.c": PASSES, "opt.cpp": TEMPLATES}
    for name, text in files.items():
        (tmp_path / "tree" / name).write_text(text)

    def prepare(build, **models):
        subprocess.run(f"{build} -o compiler", shell=True, cwd=tmp_path / "tree", check=True)
        for name, text in models.items():
            (tmp_path / "models" / name).write_text(text)
        pipeline = {"name": "p", "command": ["{build}/compiler", "{model}"], "models": ["models/*"]}
        passwatch.configure(pipeline)

        def take(*words):
            done = passwatch("coverage", "--functions", "--build=tree", "--json", *words)
            return json.loads(done.stdout)[0]["functions"]

        return take

    return prepare


def gaps_of(functions):
    return {
        file["file"]: [(one["name"], one["line"]) for one in file["never"]]
        for file in functions["files"]
    }


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang-19 -O2"])
def test_functions_that_never_ran_are_listed_by_source_even_when_inlined(cover, compiler):
    functions = cover(f"{compiler} -g main.c lib/passes.c", a="f")()
    assert gaps_of(functions) == {
        "lib/passes.c": [("hidden", 4), ("unroll", 6), ("forgotten", 7), ("refuse", 8)],
        "twice.h": [("twice", 1)],
        "main.c": [],
    }
    assert (functions["run"], functions["all"]) == (3, 8)


def test_overloads_are_apart_and_a_template_is_one(cover):
    functions = cover("g++ -O2 -g opt.cpp", a="")()
    assert gaps_of(functions) == {"opt.cpp": [("opt::visit", 5)]}
    assert functions["all"] == 4


def test_without_debug_information_and_without_symbols(cover, passwatch):
    functions = cover("gcc main.c lib/passes.c", a="fut")()
    assert gaps_of(functions) == {
        "compiler": [("forgotten", None), ("hidden", None), ("refuse", None)]
    }
    refused = passwatch("coverage", "--build=tree", "--under=lib", status=2)
    assert (
        "no function is under lib; one is in compiler, which was built without -g" in refused.stderr
    )
    (stripped,) = cover("gcc -s main.c lib/passes.c")()["files"]
    assert stripped["never"] == []
    assert stripped["unnamed"] >= 3


def test_the_smallest_set_and_under(cover, passwatch, tmp_path):
    take = cover("gcc -g main.c lib/passes.c", a="f", b="fu", c="fu", d="t", e="r", f="r")
    (tmp_path / "models/e.error").write_text("bad model\n")
    functions = take()
    assert functions["smallest"] == ["models/b", "models/d", "models/e"]
    assert functions["needless"] == ["models/a", "models/c"]
    for path in "lib", "./lib/", "lib/passes.c", tmp_path / "tree/lib":
        narrowed = take("--under", path)
        assert list(gaps_of(narrowed)) == ["lib/passes.c"]
        assert narrowed["smallest"] == ["models/b", "models/e"]

    shown = passwatch("coverage", "--functions", "--build=tree")
    assert "The functions of p leave out 1 model: models/f" in shown.stderr
    assert shown.stdout.endswith(
        "  functions: 6 of 8 ran\n"
        "    lib/passes.c: 2 of 6 never ran\n"
        "         4  hidden\n"
        "         7  forgotten\n"
        "  models: 3 of 5 run all that any runs\n"
        "    smallest set: models/b, models/d, models/e\n"
        "    add nothing to it: models/a, models/c\n"
    )
    assert (
        "no function is under li;"
        in passwatch("coverage", "--build=tree", "--under=li", status=2).stderr
    )


def test_scheduled_runs_keep_it_fresh_for_the_dashboard(project):
    never = "0 0 29 2 *"
    (project.folder / "models/b.ir").write_text("7\n")
    project.config["build"]["command"] = "make CC='cc -g'"
    project.configure(
        corpus={"few": ["models/a.ir"], "all": ["models"]},
        pipelines=[
            {key: value for key, value in project.pipeline.items() if key != "models"}
            | {"formats": [".ir"]}
        ],
        schedules=[
            {"name": "weekly", "cron": never},
            {"name": "nightly", "cron": never, "corpus": ["few"]},
        ],
    )

    def stored():
        ((text,),) = project.sql("SELECT document FROM coverage")
        return json.loads(text)

    with Daemon(project) as daemon:

        def run(schedule):
            daemon.finish(project.json("trigger", schedule)["job"])
            return daemon.log().count("Taking the coverage")

        assert run("nightly") == 1
        assert (stored()["revision"], stored()["models"]) == (project.first, 1)
        assert run("nightly") == 1
        tip = project.change(
            "cse", on_start='void spare(void) { puts("spare"); } if (getenv("X")) spare();'
        )
        assert run("weekly") == 2
        assert run("nightly") == 2
        page = daemon.request("GET", "/coverage")[1]
    functions = stored()["functions"]
    assert (functions["revision"], len(functions["smallest"]), len(functions["needless"])) == (
        tip,
        1,
        1,
    )
    assert "<code>passes/cse.c</code>" in page
    assert "<li>spare" in page
    project.call("coverage")
    assert stored()["functions"] == functions

"""What the cases of one run share: the cores, the memory, and the search for functions."""

import os
import re
from pathlib import Path

import pytest
from support.daemon import Daemon

# Each run waits for another to start, for a few seconds at most, and notes whether one is running.
MEET = """
test -n "$PASSWATCH_COUNTED" && exit
touch meeting/$$
for try in $(seq {tries}); do
    test $(ls meeting | wc -l) -gt 1 && {{ touch met/$$; break; }}
    sleep 0.1
done
test -n "$(ls met)" || rm meeting/$$
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core runs one case")
@pytest.mark.parametrize(
    ("keys", "counters", "words", "meet"),
    [
        ({"memory": "100G"}, "exact", [], True),
        ({"cores": 1}, "exact", [], False),
        ({"memory": "1M"}, "exact", [], False),
        ({}, "exact", ["--repeats=2"], False),
        ({}, "time", [], False),
    ],
)
def test_native_runs_go_side_by_side_unless_limited_or_timed(
    passwatch, tmp_path, keys, counters, words, meet
):
    for name in ("a.ir", "b.ir"):
        (tmp_path / name).write_text(name)
    command = ["sh", "-c", MEET.format(tries=300 if meet else 3), "{model}"]
    pipeline = {"name": "p", "command": command, "models": "*.ir", "counters": counters}
    passwatch.configure(pipeline, build={"writable": ["meeting", "met"]}, **keys)
    passwatch.measure(*words)
    assert any((tmp_path / "met").iterdir()) == meet


COMPILER = """
#include <dlfcn.h>
#include <string.h>
struct Pass { virtual void run() = 0; };
struct Fold : Pass { PASS void run() override { BURN(2); } };
extern "C" PASS void parse() { BURN(1); }
int main(int, char **words) {
    parse();
    Pass *volatile pass = new Fold;
    pass->run();
    if (strstr(words[1], "late"))
        ((Pass *(*)())dlsym(dlopen("./late.so", RTLD_NOW), "make"))()->run();
}
"""
LATE = """
struct Pass { virtual void run() = 0; };
struct Late : Pass { PASS void run() override { BURN(3); } };
extern "C" Pass *make() { return new Late; }
"""


def test_a_search_serves_later_cases_and_changes_no_count(passwatch, build, tmp_path):
    many = "".join(f"void filler{number}() {{}}" for number in range(3000))
    build("cc", COMPILER + many, "-O0", "-g")
    build("late.so", LATE, "-shared", "-fPIC")
    for name in ("a.ir", "b.ir", "late.ir"):
        (tmp_path / name).write_text("1")
    pipeline = {"name": "p", "command": "./cc {model}", "counters": "exact"}
    pipeline["functions"] = ["parse", {"overrides": "Pass::run"}]

    def counts(models):
        passwatch.configure(pipeline | {"models": models}, cores=1)
        rows = passwatch.measure()[-1]["passes"].items()
        return {name: row["instructions"] for name, row in rows if "instructions" in row}

    shared = counts("*.ir")
    memos = list(Path(os.environ["TMPDIR"]).glob("passwatch-*/searches/*"))
    assert 1 <= len(memos) <= 2  # the program's, and perhaps the library's
    assert shared == counts("late.ir")
    assert {"parse", "Fold", "Late"} <= set(shared)


def test_profile_and_the_dashboard_rank_passes_models_and_functions_over_all_models(project):
    (project.folder / "models/b.ir").write_text("3000\n")
    project.change("cse", 4000, code="if (p->count == 5) abort();")
    project.call("run")
    alone = [project.json("profile", "--model", f"models/{name}.ir") for name in "ab"]
    (project.folder / "models/crash.ir").write_text("5\n")
    whole = project.json("profile")
    assert whole["profile"]["after"] == sum(one["profile"]["after"] for one in alone)
    assert whole["functions"][0]["after"] == sum(one["functions"][0]["after"] for one in alone)
    dearest = whole["ranking"]["passes"][0]
    assert (dearest["name"], dearest["cases"], dearest["worst_model"]) == ("cse", 2, "models/b.ir")
    assert dearest["cost"] == pytest.approx(4000 * 5000, rel=0.02)
    assert dearest["part"] == pytest.approx(dearest["cost"] / whole["ranking"]["total"])

    done = project.call("profile", "--pass", "dce")
    assert "Leaving out models/crash.ir" in done.stderr
    assert re.search(r"b.ir +3.\d+ M +1\d.\d%\n.*a.ir +1.\d+ M", done.stdout)
    with Daemon(project) as daemon:
        pages = [daemon.request("GET", f"/costs{rest}")[1] for rest in ("", "?pass=fold")]
    assert re.findall(r'class="name" [^>]*>(.*?)<', pages[0])[0] == "cse"
    assert whole["functions"][0]["name"] in pages[0]
    assert "Where the compiler spends" in pages[0]
    assert re.findall(r'class="name" [^>]*>(.*?)<', pages[1]) == ["models/b.ir", "models/a.ir"]
    assert "No functions yet" in pages[1]

"""Python functions as passes, with no change to the compiler."""

import json
import os
import sys

import pytest
from support.small_compilers import MILLION

# Other interpreters to try, with colons between them.
PYTHONS = [sys.executable, *filter(None, os.environ.get("PASSWATCH_PYTHONS", "").split(":"))]
PASSES = """
import functools, itertools
def burn(units):  # allocates nothing, so the state of the heap does not change its cost
    return sum(itertools.repeat(1, 400000 * units))
def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper
@logged
def parse():
    burn(1)
def tokens():
    for _ in range(2):
        burn(1)
        yield
def failing():
    burn(3)
    raise ValueError
class Pass:
    units = 4
    def run(self):
        return (lambda: burn(self.units))()
class Cse(Pass):
    pass
class Dce(Pass):
    units = 2
    def run(self):
        burn(3)
        super().run()
class Runner:
    def run(self):
        burn(1)
class Timer:
    def __init__(self, label):
        self.label = label
    def __enter__(self):
        pass
    def __exit__(self, *error):
        pass
PIPELINE = [parse, Cse().run, Dce().run, Runner().run]
"""
MAIN = """
import passes
def emit():
    passes.burn(6)
    import slow
for step in passes.PIPELINE:
    step()
for _ in passes.tokens():
    passes.burn(1)
try:
    passes.failing()
except ValueError:
    passes.burn(1)
with passes.Timer("timed"):
    passes.burn(7)
emit()
"""
FUNCTIONS = [
    "passes.parse",
    "passes.tok*",
    "passes.failing",
    "cc.emit",
    {"overrides": "passes.Pass.run"},
    {
        "function": "passes.Timer.__enter__",
        "until": "passes.Timer.__exit__",
        "name_member": "label",
    },
]


@pytest.fixture
def measure_python(tmp_path, measure):
    def run(functions, main=MAIN, python=sys.executable, **keys):
        (tmp_path / "passes.py").write_text(PASSES)
        (tmp_path / "slow.py").write_text("import passes\npasses.burn(20)")
        (tmp_path / "cc.py").write_text(main)
        return measure(functions, **{"command": [python, "cc.py", "{model}"]} | keys)

    return run


def costs(case):
    return {name: row["instructions"][0] for name, row in case["passes"].items()}


@pytest.mark.parametrize("python", PYTHONS)
def test_functions_methods_and_generators_have_rows(measure_python, python):
    case = measure_python(FUNCTIONS, python=python)
    rows = costs(case)
    unit = rows["passes.parse"]
    assert {name: round(cost / unit) for name, cost in rows.items() if name != "(imports)"} == {
        "passes.parse": 1,
        "passes.tokens": 2,
        "passes.failing": 3,
        "passes.Cse": 4,
        "passes.Dce": 5,
        "cc.emit": 6,
        "timed": 7,
        "(outside passes)": 4,
        "(collector)": pytest.approx(0, abs=1),
    }
    assert rows["(imports)"] > 20 * unit
    apart = rows["(imports)"] + rows["(collector)"]
    assert case["total"]["instructions"] == [sum(rows.values()) - apart]
    assert not case.get("message")


def test_rows_have_times_too_and_need_no_site_module(measure_python):
    command = [sys.executable, "-S", "-E", "-m", "cc", "{model}"]
    case = measure_python(FUNCTIONS, command=command, counters="time")
    assert case["passes"]["cc.emit"]["cpu_time"][0] > 0


def test_the_collector_is_in_no_pass(measure_python):
    main = "import gc\nkept = [[] for _ in range(200000)]\ndef fold():\n    gc.collect()\nfold()"
    rows = costs(measure_python(["cc.fold"], main))
    assert rows["(collector)"] > 20 * MILLION > 20 * rows["cc.fold"]


def test_a_wrong_name_gets_near_ones(measure_python):
    functions = ["passes.prase", "other.emit", {"overrides": "mycc.Pass.run"}]
    message = measure_python(functions, status=3)["message"]
    for near in "passes.parse?", "cc.emit?", "passes.Pass.run?":
        assert f"did you mean {near}" in message


def test_an_exception_names_its_pass(measure_python):
    case = measure_python(["passes.failing"], "import passes\npasses.failing()", status=1)
    assert (case["status"], case["failed_pass"]) == ("failed", "passes.failing")


def test_an_exit_after_the_last_pass_names_none(measure_python):
    case = measure_python(["passes.parse"], "import passes\npasses.parse()\nexit(1)", status=1)
    assert (case["status"], case.get("failed_pass")) == ("failed", None)


COMPILER = """\
import sys
{imports}

def fold(nodes):
    seen = [node * 2 for node in nodes]
    kept = sum(range({work}))
    for node in seen:
        kept += node
    return kept

open(sys.argv[1], "w").write(str(fold(range(50000)) > 0))
"""


@pytest.fixture
def commit_python(project):
    def commit(work=1000, imports=""):
        (project.repository / "cc.py").write_text(COMPILER.format(work=work, imports=imports))
        project.commit("Work")

    commit()
    del project.pipeline["passes"]
    command = [sys.executable, "{build}/cc.py", "{output}", "{model}"]
    project.pipeline |= {"command": command, "attribution": "functions", "functions": ["cc.fold"]}
    project.configure(build={"command": "true", "artifacts": ["cc.py"]})
    return commit


@pytest.mark.parametrize("python", PYTHONS)
def test_a_slower_function_is_a_finding_with_its_line(project, commit_python, python):
    project.pipeline["command"][0] = python
    project.configure(build={"command": "true", "artifacts": ["cc.py"]})
    commit_python(work=50000)
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    first = finding["functions"][0]
    assert (finding["pass"], first["file"], first["line"]) == ("cc.fold", "cc.py", 6)


def test_memory_that_a_pass_keeps_is_a_finding_with_its_line(project, commit_python):
    source = project.repository / "cc.py"
    hoard = "[open('/dev/zero', 'rb').read(9**8), [node for node in seen]]"
    source.write_text(source.read_text().replace("kept = sum(range(1000))", f"kept = len({hoard})"))
    project.commit("Hoard")
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    first = finding["functions"][0]
    assert finding["metric"].endswith("_memory")
    assert (finding["pass"], first["file"], first["line"]) == ("cc.fold", "cc.py", 6)


def test_a_dear_import_is_a_finding_and_a_cheap_one_is_not(project, commit_python):
    commit_python(imports="import keyword")
    assert json.loads(project.call("compare", "HEAD~1", "HEAD", "--json").stdout)["findings"] == []
    commit_python(imports="import email.message, decimal")
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    assert finding["pass"] == "(imports)"


REPEATED = """
import os, sys
with open(os.path.join(os.environ["STARTS"], str(os.getpid())), "w"): pass
model, output = open(sys.argv[1]), open(sys.argv[2], "{mode}")
def fold():
    {also}
    output.write(model.read() + str(sum(range(300000))))
fold()
"""
CACHE = "os.path.exists(c := sys.argv[2] + '.c') or (sum(range(99999)), open(c, 'w'))"


@pytest.mark.parametrize(
    ("mode", "also", "is_once"),
    [
        ("w", "", True),
        ("a", "", False),
        ("w", CACHE, False),
        ("w", "open(sys.argv[2] + '.lock', 'x')", False),
    ],
)
def test_repeats_share_a_start_unless_one_bears_on_the_next(
    tmp_path, configure, passwatch, mode, also, is_once
):
    (tmp_path / "cc.py").write_text(REPEATED.format(mode=mode, also=also))
    (tmp_path / "starts").mkdir()
    command = [PYTHONS[-1], "cc.py", "{model}", "{output}"]
    configure(command=command, functions=["cc.fold"], env={"STARTS": str(tmp_path / "starts")})
    config = json.loads((tmp_path / "passwatch.yaml").read_text())
    passwatch.configure(*config["pipelines"], sandbox="off")
    (alone,) = passwatch.measure()
    before = len(list((tmp_path / "starts").iterdir()))
    (case,) = passwatch.measure("--repeats=4")
    native_starts = before + 4 + 1  # one of them without hooks
    assert (len(list((tmp_path / "starts").iterdir())) == native_starts + 1) == is_once
    for name, cost in costs(alone).items():
        assert case["passes"][name]["instructions"] == [pytest.approx(cost, 0.1, 100000)] * 4

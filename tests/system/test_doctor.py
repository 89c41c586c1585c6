"""`doctor` finds the passes of a compiler that it does not know."""

import json
import sys

import pytest
import yaml
from support.small_compilers import millions


@pytest.fixture
def advice(passwatch, configure):
    def ask(**keys):
        configure(**keys)
        done = passwatch("doctor", "--json")
        assert "Looking for the passes of mine" in done.stderr
        return json.loads(done.stdout)["checks"][-1]["message"]

    return ask


def functions_in(message):
    return yaml.safe_load(message[message.index("functions:") :])["functions"]


def test_the_steps_of_drivers_then_give_rows(build, advice, measure):
    source = """PASS void helper() { BURN(1); }
        PASS void parse() { BURN(20); helper(); BURN(1); }
        PASS void shared() { BURN(2); }
        PASS void fold() { shared(); BURN(28); }
        PASS void sink() { shared(); BURN(13); }
        PASS void optimise() { fold(); sink(); BURN(1); }
        PASS void emit() { shared(); BURN(8); }
        PASS void compile() { parse(); optimise(); emit(); BURN(1); }
        int main() { compile(); }"""
    build("cc", source)
    rows = millions(measure(functions_in(advice())))
    assert rows == {"parse": 22, "fold": 30, "sink": 15, "optimise": 1, "emit": 10}


def test_small_and_inlined_passes_in_a_loop_are_all_found(build, advice, measure):
    costs = {f"pass{number}": 1 + number % 5 for number in range(35)}
    source = "".join(f"static void {name}() {{ BURN({cost}); }}\n" for name, cost in costs.items())
    calls = "".join(f"{name}();" for name in costs)
    build("cc", f"{source} int main(int n, char **) {{ while (n--) {{ {calls} }} }}", "-g")
    rows = millions(measure(functions_in(advice())))
    assert rows == {name: 2 * cost for name, cost in costs.items()}


def test_overrides_of_one_method_are_one_entry(build, advice):
    source = """struct Step { virtual void work() = 0; };
        template <int cost> struct Sized : Step { void work() override { BURN(cost); } };
        struct Fold : Step { void work() override { BURN(9); } };
        PASS void run_all(Step *volatile *steps) { while (*steps) (*steps++)->work(); }
        PASS void parse() { BURN(5); }
        int main() {
            Step *volatile steps[] = {new Fold, new Sized<3>, new Sized<4>, nullptr};
            parse(); run_all(steps);
        }"""
    build("cc", source)
    assert functions_in(advice()) == [{"overrides": "Step::work"}, "parse"]


PYTHON = """
import decimal, email.message
class Rewrite:
    def apply(self): sum(range(100000))
class Fold(Rewrite):
    def apply(self): sum(range(200000))
class Sink(Rewrite):
    def apply(self): sum(range(300000))
def parse(): sum(range(250000))
def emit(): sum(range(50000))
def main():
    parse()
    for rewrite in Rewrite(), Fold(), Sink():
        rewrite.apply()
    emit()
main()
"""


def test_python_passes_are_found(tmp_path, advice):
    (tmp_path / "cc.py").write_text(PYTHON)
    found = functions_in(advice(command=[sys.executable, "cc.py", "{model}"]))
    assert found == [{"overrides": "cc.Rewrite.apply"}, "cc.parse", "cc.emit"]


def test_python_passes_of_one_name_are_told_apart(tmp_path, advice):
    for module, work in ("fold", 900000), ("sink", 600000), ("emit", 300000):
        (tmp_path / f"{module}.py").write_text(f"def run(): sum(range({work}))")
    (tmp_path / "cc.py").write_text("import fold, sink, emit\nfold.run(); sink.run(); emit.run()")
    found = functions_in(advice(command=[sys.executable, "cc.py", "{model}"]))
    assert found == ["fold.run", "sink.run", "emit.run"]


def test_it_says_why_it_finds_none(build, advice):
    source = "static void fold() { BURN(9); } int main() { fold(); }"
    for flag, cause in ("-s", "is stripped"), ("-O2", "with -g"), ("-g", "one function does"):
        build("cc", source, flag)
        assert cause in advice()

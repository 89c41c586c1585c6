#!/usr/bin/env python3
"""Every construct model through every pass of Relax or Relay that takes no arguments.

constructs.py relax|relay is run by the Python that has that TVM. It first applies each pass itself.
Of the passes that make the same module from a model, one then goes through `passwatch measure`.
"""

import collections
import importlib
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import BUILD, PROGRAM

sys.path.insert(0, str(BUILD / "libexec/python"))
HIGHEST_LEVEL = 5
COMPILERS = {"relax": "tvm", "relay": "relay"}


def in_child(action):
    """What `action` yields as JSON. A pass may crash, or change its module."""
    reading, writing = os.pipe()
    if os.fork() == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            os.write(writing, json.dumps(action()).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        answer = pipe.read()
    os.wait()
    return json.loads(answer) if answer else None


def find_passes(tvm, dialect):
    passes = {}
    for name in dir(dialect.transform):
        try:
            made = getattr(dialect.transform, name)()
            if name[0].isupper() and made.info.opt_level <= HIGHEST_LEVEL:
                passes[name] = made
        except Exception:
            continue
    return passes


def group_passes(tvm, dialect, passes, model):
    """The names of the passes, by what they make of the model."""
    module = dialect.read(model, {})

    def digest_after(made):
        with tvm.target.Target("llvm"), tvm.transform.PassContext(opt_level=HIGHEST_LEVEL):
            return dialect.digest(tvm.transform.Sequential([made])(module))

    groups = collections.defaultdict(list)
    for name, made in passes.items():
        groups[in_child(lambda made=made: digest_after(made)) or name].append(name)
    return groups.values()


def outcome_of(case):
    if case["status"] != "ok":
        return "the pass refuses the model", case["message"]
    (check,) = case["checks"]
    if check["ok"]:
        return "equal", ""
    is_unchecked = check["message"].startswith("not checked")
    return "not checked" if is_unchecked else "different", check["message"]


def measure(work, language, model, groups):
    common = {"compiler": COMPILERS[language], "tool": sys.executable, "counters": "time"}
    common |= {"args": [f"--opt-level={HIGHEST_LEVEL}"], "models": [str(model)]}
    pipelines = [common | {"name": names[0], "passes": names[:1]} for names in groups]
    (work / "passwatch.yaml").write_text(json.dumps({"pipelines": pipelines}))
    command = [PROGRAM, "measure", "--json"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return {case["pipeline"]: outcome_of(case) for case in json.loads(done.stdout)["cases"]}


def main(language, *chosen):
    warnings.simplefilter("ignore")
    tvm = importlib.import_module("tvm")
    dialect = getattr(importlib.import_module(f"tvm_{language}"), language.title())()
    passes = find_passes(tvm, dialect)
    totals = collections.Counter()
    with tempfile.TemporaryDirectory() as work:
        command = [PROGRAM, "gen", *(chosen or ["--constructs"]), "--format", language, "-o", work]
        models = list(map(Path, subprocess.check_output(command, text=True).split()))
        for model in models:
            groups = group_passes(tvm, dialect, passes, model)
            outcomes = measure(Path(work), language, model, groups)
            for names in groups:
                outcome, reason = outcomes[names[0]]
                totals[outcome] += len(names)
                if reason:
                    last = " ".join(reason.split())[-220:]
                    print(f"{model.stem}, {' '.join(names)}: {outcome}: {last}", flush=True)
    print(f"{len(models)} models, {len(passes)} passes: {dict(totals)}")


main(*sys.argv[1:])

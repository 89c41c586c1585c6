"""A compilation database as a corpus, and `freeze`."""

import json
import shutil
import subprocess

import pytest
from support.project import Project
from test_repro import reproduce

CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(p C)
configure_file(made.h.in made.h)
add_compile_options(-Werror -save-temps)
foreach(size 1 2)
  add_library(l${size} OBJECT src/a.c)
  target_compile_definitions(l${size} PRIVATE SIZE=${size} "TEXT=\\"a b\\"")
  target_include_directories(l${size} SYSTEM PRIVATE "in clude" ${PROJECT_BINARY_DIR})
endforeach()
target_precompile_headers(l2 PRIVATE <stdio.h>)
add_custom_command(OUTPUT b.txt COMMAND cp ${PROJECT_SOURCE_DIR}/src/a.c b.txt DEPENDS src/a.c)
add_library(all_of_it STATIC $<TARGET_OBJECTS:l1> b.txt)
"""
SOURCE = """#include <stddef.h>
#include <own.h>
#include <made.h>
#include "../up.h"
const char text[SIZE * OWN * MADE * UP * 1000] = TEXT;
"""
GCC = {"name": "cc", "command": "gcc {args} -c {model} -o {output}", "counters": "time"}
GCC |= {"output": ".o"}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def sizes(passwatch):
    return {case["model"]: case["total"]["output_size"][0] for case in passwatch.measure()}


@pytest.fixture
def cmake(tmp_path):
    folder = tmp_path / "my project"
    headers = {"in clude/own.h": "#define OWN 1", "made.h.in": "#define MADE 1"}
    write(folder, {"CMakeLists.txt": CMAKE, "src/a.c": SOURCE, "up.h": "#define UP 1"} | headers)
    options = (
        "-GNinja -Bbuild -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_C_COMPILER_LAUNCHER=ccache"
    )
    subprocess.run(["cmake", *options.split()], cwd=folder, check=True, capture_output=True)
    return folder


def test_cmake_and_ninja_give_the_same_models_and_the_tree_is_not_written_to(passwatch, cmake):
    listed = subprocess.check_output(["ninja", "-t", "compdb"], cwd=cmake / "build", text=True)
    (cmake / "build/ninja.json").write_text(listed)
    before = files_of(cmake)
    passwatch.configure(GCC | {"models": "my project/build/compile_commands.json"}, sandbox="off")
    found = sizes(passwatch)
    assert list(found) == ["my project/src/a.c", "my project/src/a.c#2"]
    assert found["my project/src/a.c#2"] - found["my project/src/a.c"] == pytest.approx(1000, abs=8)
    passwatch.configure(GCC | {"formats": ".c"}, corpus=["my project/build/ninja.json"])
    assert sizes(passwatch) == found
    assert files_of(cmake) == before


def test_a_frozen_project_needs_neither_the_project_nor_its_place(passwatch, cmake, tmp_path):
    passwatch.configure(GCC | {"models": "my project/build"})
    found = sizes(passwatch)
    assert "Wrote 2 models" in passwatch("freeze", cmake / "build", "frozen").stdout
    assert "exists" in passwatch("freeze", cmake / "build", "frozen", status=2).stderr
    shutil.rmtree(cmake)
    (tmp_path / "corpus").mkdir()
    frozen = (tmp_path / "frozen").rename(tmp_path / "corpus/p")
    assert not list(frozen.rglob("stddef.h"))
    passwatch.configure(GCC | {"formats": ".c"}, corpus=["corpus"])
    assert sizes(passwatch) == {k.replace("my project", "corpus/p"): v for k, v in found.items()}


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("ccache cc -Ia.p -O2 -MD -MQ a.o -MF a.o.d -o a.o -c ../a.c", "-Ia.p -O2"),
        ("env A=1 sccache /opt/x/arm-none-eabi-gcc-12 -DA -c -oa.o ../a.c", "-DA"),
        ("distcc mycc -Wp,-MMD,.a.d -include b.c -c -- ../a.c && touch x", "-include b.c"),
        ("cmake -E __run_co_compile --tidy=x -- /bin/c++ -DA -c ../a.c", "-xc++ -DA"),
        ("cc @outer.rsp -Werror=vla ../a.c b.c -o program", "-I x -DB=1 -DC"),
        ("clang -Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang p.h -c ../a.c",
         "-Xclang -include -Xclang p.h"),
    ],
)  # fmt: skip
def test_only_the_flags_of_a_command_are_kept(passwatch, tmp_path, command, flags):
    entry = {"directory": "build", "file": "../a.c"}
    others = ["clang -cc1 -DX ../a.c", "cc -E ../a.c", "python3 lint.py ../a.c", ""]
    entries = [entry | {"command": one} for one in [command, *others]]
    entries.append(entry | {"arguments": command.split()})
    responses = {"build/outer.rsp": "-I 'x'\r\n@inner.rsp -DC\r\n", "build/inner.rsp": "-DB=1"}
    write(tmp_path, {"a.c": "", "compile_commands.json": json.dumps(entries)} | responses)
    write(tmp_path, {"tell": '#!/bin/sh\nshift; echo "in $(basename "$PWD"): $*." >&2; exit 1'})
    (tmp_path / "tell").chmod(0o755)
    pipeline = GCC | {"command": "./tell {model} {args}", "args": "-mine"}
    passwatch.configure(pipeline | {"models": "compile_commands.json"})
    (case,) = passwatch.measure(status=1)
    assert f"in build: {flags} -mine." in case["message"]


@pytest.mark.parametrize(
    ("text", "keys", "complaint"),
    [
        ('[{"directory": ".",\n}]', {}, "compile_commands.json:2: "),
        ("{}", {}, "is a list"),
        ("[]", {}, "no entry that compiles"),
        ('[{"file": "a.c"}]', {}, "entry 1: expected `directory`"),
        ('[{"directory": ".", "file": "a.c", "command": "cc \'"}]', {}, "entry 1: "),
        ('[{"directory": ".", "file": "a.c", "command": "cc a.c"}]', {}, "a.c, which does not"),
        ('[{"directory": ".", "file": "a.c", "command": "cc a.c"}]', {"command": "cat {model}"},
         "needs the word {args}"),
    ],
)  # fmt: skip
def test_a_bad_database_is_refused_with_the_cause(passwatch, tmp_path, text, keys, complaint):
    write(tmp_path, {"compile_commands.json": text})
    passwatch.configure(GCC | {"models": "compile_commands.json"} | keys)
    assert complaint in passwatch("measure", status=2).stderr


def test_a_compiler_that_does_nothing_is_an_error(passwatch, tmp_path):
    write(tmp_path, {"notes.txt": "no source"})
    clang = GCC | {"name": "clang", "command": "clang-19 -c {model} -o {output}"}
    passwatch.configure(*(one | {"models": "notes.txt"} for one in (GCC, clang)))
    for case in passwatch.measure(status=3):
        assert "did nothing with this model" in case["message"]


def test_a_finding_in_an_entry_is_reproduced_with_its_flags(tmp_path):
    (tmp_path / "team").mkdir()
    project = Project(tmp_path / "team")
    entry = {"directory": "p/build", "file": "../a.c", "command": "cc -I../inc -DB=2 -c ../a.c"}
    source = "#include <a.h>\nint f(int x) { return x * A + B; }\n"
    files = {"p/a.c": source, "p/inc/a.h": "#define A 3", "p/build/made": ""}
    write(project.folder, files | {"compile_commands.json": json.dumps([entry])})
    for flags in ("-O0", "-O2"):
        write(project.repository, {"level": flags})
        project.commit("Choose the level")
    pipeline = {"name": "cc", "command": "gcc {args} @{build}/level -S {model} -o {output}"}
    pipeline["models"] = "compile_commands.json"
    project.configure(build={"artifacts": ["level"]}, pipelines=[pipeline])
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    folder, _ = reproduce(project, finding, "out")
    shutil.rmtree(project.folder / "p")
    shown = subprocess.check_output([folder / "repro.sh"], text=True)
    assert float(shown.split(" before, ")[1].split()[0]) == pytest.approx(finding["after"], rel=0.1)

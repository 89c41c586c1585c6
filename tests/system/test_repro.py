"""A reproduction folder shows the finding's own figure."""

import re
import subprocess
import sys

import pytest
from support.models import write_llvm
from support.project import Project

DRIVEN = """\
import sys, passwatch_probe
with passwatch_probe.compiling(), passwatch_probe.measured("fold"):
    import json
    open(sys.argv[1], "w").write(str(sum(range({work}))))
"""


def reproduce(project, finding, name):
    project.call("repro", finding["id"], "first")
    folder = (project.folder / "first").rename(project.folder / name)
    return folder, run_script(folder)


def run_script(folder):
    """The figures before and after, by what they are of."""
    done = subprocess.run([folder / "repro.sh"], capture_output=True, text=True, check=True)
    lines = re.findall(r"\w+ of (.*): (\S+) before, (\S+) after", done.stdout)
    return {what: [float(before), float(after)] for what, before, after in lines}


def assert_shows(figures, finding):
    expected = [finding["before"], finding["after"]]
    assert figures[finding["pass"]] == pytest.approx(expected, abs=0.02 * finding["after"])
    assert figures["the pipeline"][0] == pytest.approx(finding["total"], rel=0.05)


def test_a_probed_pass_has_its_figure_and_valgrind_stands_in_for_the_counter(project):
    project.config["build"]["command"] = "make"
    project.configure()
    project.change("cse", 500)
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    folder, figures = reproduce(project, finding, "it's & here")
    assert_shows(figures, finding)

    (folder / "lib/passwatch-measure").chmod(0o644)
    ((before, after),) = run_script(folder).values()
    assert after - before == pytest.approx(500_000, rel=0.05)


def test_the_input_of_a_pass_is_made_in_the_sandbox(project):
    project.pipeline["attribution"] = "staged"
    project.configure()
    project.change("fold", code='fopen("escaped", "w");')
    project.change("cse", 500)
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    project.call("repro", finding["id"], "out")
    assert (project.folder / "out/pass-input.ir").read_text().startswith("1000\n")
    assert not (project.folder / "escaped").exists()


def test_a_python_driver_leaves_out_python_as_the_finding_does(project):
    for work in (50_000, 60_000):
        (project.repository / "compile.py").write_text(DRIVEN.format(work=work))
        project.commit("Work")
    command = [sys.executable, "-S", "{build}/compile.py", "{output}", "{model}"]
    project.pipeline |= {"command": command, "env": {"PYTHONPATH": "{helpers}/python"}}
    del project.pipeline["passes"]
    project.configure(build={"artifacts": ["compile.py"]})
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    assert_shows(reproduce(project, finding, "here")[1], finding)


def test_a_presets_plugin_is_built_by_the_script(project):
    write_llvm(project.folder / "models/sum.bc")
    for passes in ("instcombine", "instcombine,gvn"):
        (project.repository / "passes.txt").write_text(f"-passes={passes}\n")
        project.commit("Choose the passes")
    command = ["{tool}", "-load-pass-plugin={plugin}", "@{build}/passes.txt", "{model}"]
    pipeline = {"name": "opt", "compiler": "llvm", "tool": "opt-19", "models": ["models/*.bc"]}
    pipeline |= {"command": [*command, "-o", "{output}"], "passes": [], "equality": "off"}
    project.configure(build={"artifacts": ["passes.txt"]}, pipelines=[pipeline])
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    assert_shows(reproduce(project, finding, "here")[1], finding)


def test_repro_folder_works_without_project_or_passwatch(tmp_path):
    (tmp_path / "project").mkdir()
    project = Project(tmp_path / "project")
    project.pipeline["attribution"] = "staged"
    project.config["build"]["command"] = "make"
    project.configure()
    project.call("run")
    project.change("cse", 500)
    (finding,) = project.findings("run", status=1)
    folder = tmp_path / "it's here"
    project.call("repro", finding["id"], tmp_path / "first")
    (tmp_path / "first").rename(folder)
    project.folder.rename(tmp_path / "gone")

    assert (folder / "pass-input.ir").read_text().startswith("1000\n0\n")
    lines = subprocess.check_output([folder / "repro.sh"], text=True).splitlines()
    assert len(lines) == 2
    for line in lines:
        words = line.split(": ")[1].split()
        assert int(words[2]) - int(words[0]) == pytest.approx(500_000, rel=0.05)

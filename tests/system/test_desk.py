"""`compare` on a working tree and on folders."""

import gzip
import os
import shutil
import subprocess

import pytest
from support.daemon import Daemon

SLOWS_CSE = '#include "toy.h"\n__attribute__((constructor)) static void f(void) {toy_extra[1]=1e6;}'


def everything_in(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def lead(answer):
    (finding,) = answer["findings"]
    return finding["pass"], finding["functions"][0]["name"]


def test_working_tree_is_judged_and_left_alone(project, listener):
    project.call("run")
    assert project.json("compare", "main")["compared"] == 1
    assert len(project.builds()) == 1

    project.edit("cse", 300)
    before = everything_in(project.repository)
    done = project.call("compare", "main", status=1)
    assert "Building" in done.stderr
    assert "Measuring" in done.stderr
    again = project.call("compare", "main", status=1)
    assert (again.stdout, again.stderr) == (done.stdout, "")
    assert lead(project.json("compare", "main", status=1))[0] == "cse"
    assert everything_in(project.repository) == before
    assert len(project.builds()) == 2
    assert project.findings("regressions") == []
    assert listener.requests == []


@pytest.mark.parametrize("how", ["staged", "untracked", "committed on a branch"])
def test_new_file_counts_however_far_it_has_come(project, how):
    (project.repository / 'passes/é"x.h').write_text("")
    (project.repository / "passes/new.c").write_text(SLOWS_CSE)
    if how == "staged":
        project.git("add", "passes/new.c")
    elif how != "untracked":
        project.git("switch", "--quiet", "--create", "work")
        project.commit("Work")
    assert lead(project.json("compare", "main", status=1))[0] == "cse"


def test_new_file_counts_in_an_artifact_that_is_source(project):
    project.config["build"]["artifacts"].append("passes")
    project.configure()
    (project.repository / "passes/new.c").write_text(SLOWS_CSE)
    assert lead(project.json("compare", "main", status=1))[0] == "cse"


def test_new_binary_file_counts(project):
    build = project.config["build"]
    build["command"] = "[ ! -e new.gz ] || zcat new.gz > passes/new.c; " + build["command"]
    project.configure()
    (project.repository / "new.gz").write_bytes(gzip.compress(SLOWS_CSE.encode()))
    assert lead(project.json("compare", "main", status=1))[0] == "cse"


def test_stale_objects_of_the_users_own_build_stay_out(project):
    subprocess.run(["make", "--silent"], cwd=project.repository, check=True)
    project.edit("fold", 300)
    assert lead(project.json("compare", "main", status=1))[0] == "fold"
    assert "passes/fold.o" not in project.git(
        "ls-tree", "-r", project.builds()[0], folder=project.state / "repository.git"
    )


def test_changes_inside_a_submodule_are_refused_not_ignored(project, tmp_path):
    shutil.copytree(project.repository, tmp_path / "part")
    project.git("submodule", "--quiet", "add", tmp_path / "part", "part")
    project.commit("Add a part")
    (project.repository / "part/main.c").write_text("")
    assert "submodule part has uncommitted" in project.call("compare", "main", status=2).stderr


def test_the_api_gives_a_missing_fix_the_commands_status(project):
    project.call("run")
    project.change("cse", 400)
    (finding,) = project.findings("run", status=1)
    project.call("compare", "main", "--finding", finding["id"], status=1)
    with Daemon(project) as daemon:
        job = daemon.get("jobs/3")
    assert (job["findings"], job["fix"]["fixed"], job["exit_status"]) == ([], False, 1)


def test_finding_is_called_fixed_only_when_its_cost_is_gone(project):
    project.config["pipelines"].append(project.pipeline | {"name": "other", "passes": ["dce"]})
    project.configure()
    project.call("run")
    project.change("cse", 400)
    (finding,) = project.findings("run", status=1)
    asked = ("compare", "main", "--finding", finding["id"])
    assert "is not fixed: 100% of its cost" in project.call(*asked, status=1).stdout
    project.edit("cse", -200)
    project.edit("fold", -300)
    assert "is not fixed: 50% of its cost" in project.call(*asked, status=1).stdout
    project.edit("cse", -200)
    answer = project.json(*asked)
    assert (answer["compared"], answer["fix"]["fixed"]) == (1, True)
    assert project.json("compare", project.first, "--finding", finding["id"])["fix"]["fixed"]
    assert project.findings("regressions")[0]["state"] == "open"
    assert "no regression #99" in project.call("compare", "main", "--finding=99", status=2).stderr


def test_second_half_of_a_fix_is_enough(project):
    project.call("run")
    project.change("cse", 400)
    project.change("cse", -240)
    (finding,) = project.findings("run", status=1)
    asked = ("compare", "main", "--finding", finding["id"])
    assert "is not fixed: 40% of its cost" in project.call(*asked, status=1).stdout
    project.edit("cse", -160)
    assert "is fixed" in project.call(*asked).stdout


def test_crash_is_called_fixed_when_it_is_gone(project):
    project.call("run")
    project.change("cse", code="abort();")
    (finding,) = project.findings("run", status=1)
    asked = ("compare", "main", "--finding", finding["id"])
    assert "still fails" in project.call(*asked, status=1).stdout
    runs = project.let_write("runs")
    counted = f'FILE *f = fopen("{runs}", "a"); fputc(0, f); fflush(f);'
    project.edit("cse", code=counted + "if (ftell(f) > 6 && ftell(f) % 2) abort();")
    assert "still fails" in project.call(*asked, status=1).stdout
    project.edit("cse", code="")
    assert "is fixed" in project.call(*asked).stdout


def build_in(project, name):
    shutil.copytree(project.repository, project.folder / name)
    subprocess.run(["make", "--silent"], cwd=project.folder / name, check=True)


def test_two_folders_need_no_repository(project):
    build_in(project, "old")
    build_in(project, "same-as-old")
    project.edit("dce", 300)
    build_in(project, "new")
    shutil.rmtree(project.repository)
    del project.config["repository"], project.config["build"]
    project.configure()
    assert lead(project.json("compare", "./old", "./new", status=1)) == ("dce", "burn_dce")
    assert project.json("compare", "./old", project.folder / "same-as-old")["compared"] == 1
    assert project.json("compare", "./new", "./old")["notes"][0]["kind"] == "improvement"
    assert not (project.state / "passwatch.db").exists()
    assert "no folder ./gone" in project.call("compare", "./old", "./gone", status=2).stderr
    assert "one of each" in project.call("compare", "./old", "main", status=2).stderr
    os.remove(project.folder / "old/bin/toy")
    assert "cannot start" in project.call("compare", "./old", "./new", status=3).stderr


def test_copy_of_a_build_does_not_run_the_original(passwatch, tmp_path):
    def build(rounds):
        loop = f"void spin(void) {{ for (volatile int i = 0; i < {rounds}; i++); }}"
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", new / "libspin.so"]
        subprocess.run(command, input=loop, text=True, check=True)

    new = tmp_path / "new"
    new.mkdir()
    build(100_000)
    (tmp_path / "main.c").write_text("void spin(void); int main(void) { spin(); }")
    link = ["cc", "main.c", "-o", "new/cc", "-Lnew", "-lspin", f"-Wl,-rpath,{new}"]
    subprocess.run(link, cwd=tmp_path, check=True)
    shutil.copytree(new, tmp_path / "old")
    build(900_000)
    pipeline = {"name": "p", "command": ["{build}/cc", "{model}"], "models": ["main.c"]}
    passwatch.configure(pipeline)
    assert "old/libspin.so" in passwatch("compare", "./old", "./new", status=2).stderr
    passwatch.configure(pipeline | {"env": {"LD_LIBRARY_PATH": "{build}"}})
    passwatch("compare", "./old", "./new", status=1)


def test_folders_say_whether_a_finding_is_fixed(project):
    project.call("run")
    build_in(project, "fixed")
    project.change("cse", 400)
    build_in(project, "slow")
    (finding,) = project.findings("run", status=1)
    for base, head, status in [("slow", "fixed", 0), ("slow", "slow", 1), ("fixed", "slow", 1)]:
        words = ("compare", f"./{base}", f"./{head}", "--finding", finding["id"])
        assert project.json(*words, status=status)["fix"]["fixed"] == (status == 0)

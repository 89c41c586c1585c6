"""Repositories as people have them: partial, shallow, SHA-256, worktrees, with submodules."""

import fcntl
import shutil
import subprocess

import pytest

WORKER_LOCK = 1  # its byte of the file


@pytest.fixture(autouse=True)
def quick(project):
    """A crash is found with one run of each revision."""
    project.pipeline["counters"] = "time"
    project.configure()
    project.git("config", "uploadpack.allowFilter", "true")


def break_cse(project):
    """The culprit, which has a commit before and after it."""
    project.change("fold", description="before")
    culprit = project.change("cse", code="abort();")
    project.change("cse", description="after")
    return culprit


def clone(project, *options, name="clone"):
    project.git("clone", "-q", *options, f"file://{project.repository}", project.folder / name)
    project.configure(repository=name)
    return project.folder / name


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("options", ["--filter=blob:none", "--filter=tree:0 --sparse"])
def test_a_partial_clone_is_bisected_and_never_written_to(project, options):
    culprit = break_cse(project)
    folder = clone(project, *options.split())
    before = files_of(folder)
    project.call("run", project.first)
    assert project.culprits() == [culprit]
    assert files_of(folder) == before


def test_a_commit_that_only_the_partial_clone_has_is_built(project):
    project.change("cse", description="newer")
    folder = clone(project, "--filter=blob:none", "--depth=2")
    project.git("checkout", "-q", "--detach", folder=folder)
    (folder / "passes/dce.c").write_text("no code")
    project.git("commit", "-qam", "Local", folder=folder)
    (finding,) = project.findings("compare", "HEAD~2", "HEAD", status=1)
    assert (finding["kind"], "dce.c" in finding["message"]) == ("broken_build", True)


def test_a_shallow_clone_that_is_deepened_later_is_bisected(project):
    culprit = break_cse(project)
    folder = clone(project, "--depth=1")
    project.call("run", status=None)
    project.git("fetch", "-q", "--unshallow", folder=folder)
    (finding,) = project.findings("compare", "HEAD~2", "HEAD~1", status=1)
    assert finding["commit"] == culprit


@pytest.mark.parametrize("address", ["{}", "file://{}"])
def test_sha256_names(project, address):
    shutil.rmtree(project.repository / ".git")
    project.git("init", "-q", "--initial-branch=main", "--object-format=sha256")
    project.commit("Start")
    # As a failed first run leaves it.
    project.git("init", "-q", "--bare", project.state / "repository.git")
    project.configure(repository=address.format(project.repository))
    project.call("run")
    culprit = break_cse(project)
    assert project.culprits() == [culprit]
    assert len(culprit) == 64


def test_a_worktree_has_its_own_head(project):
    project.git("worktree", "add", "-q", "--detach", project.folder / "tree", project.first)
    culprit = break_cse(project)
    project.configure(repository="tree")
    assert project.json("run", "HEAD")["revision"] == project.first
    assert project.culprits() == [culprit]


@pytest.fixture
def library(project):
    """A submodule with one of its own, both at relative addresses. The build needs the inner."""
    inner, outer = project.folder / "inner", project.folder / "library"
    for folder in (inner, outer):
        project.git("init", "-q", "--initial-branch=main", folder)
    (inner / "needed").write_text("one")
    project.git("add", ".", folder=inner)
    project.git("commit", "-qm", "One", folder=inner)
    project.git("submodule", "-q", "add", "../inner", "in ner", folder=outer)
    project.git("commit", "-qm", "One", folder=outer)
    project.git("submodule", "-q", "add", "../library")
    project.commit("Use the library")
    project.config["build"]["command"] = (
        "git submodule update --init --recursive; cat library/in*/needed >> ../../builds.log; make"
    )
    project.configure()
    return outer


@pytest.mark.parametrize("options", [[], ["--recurse-submodules"]])
def test_a_relative_submodule_starts_at_the_clones_origin(project, library, options):
    clone(project, *options, name="work/clone")
    project.call("run")
    assert project.builds() == ["one"]


def test_a_submodule_is_fetched_once(project, library):
    project.configure(repository=f"file://{project.repository}")
    project.call("run")
    library.rename(project.folder / "gone")
    project.change("cse", description="next")
    project.call("run")
    assert project.builds() == ["oneone"]


def test_repro_leaves_the_mirrors_to_a_running_job(project, library):
    project.change("cse", code="abort();")
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    fetching = next((project.state / "submodules").iterdir()) / "packed-refs.lock"
    with (project.state / "locks").open("a") as locks:
        fcntl.lockf(locks, fcntl.LOCK_EX, 1, WORKER_LOCK)
        fetching.touch()
        repro = project.start("repro", finding["id"], "out", stderr=subprocess.PIPE)
        said = repro.stderr.readline()
        was_left_alone = fetching.exists()
    repro.communicate()
    assert was_left_alone
    assert "Waiting for another" in said
    assert repro.returncode == 0
    assert (project.folder / "out/after.tar.gz").exists()


def test_a_submodules_commit_that_was_never_pushed_is_built(project, library):
    own = project.repository / "library"
    project.git("commit", "-q", "--allow-empty", "-m", "Local", folder=own)
    project.commit("Move the library on")
    project.call("run")
    assert project.builds() == ["one"]


@pytest.mark.parametrize(
    "setting", ["safe.bareRepository=explicit", "init.defaultObjectFormat=sha256"]
)
def test_the_defaults_of_git_3_stop_no_job(project, setting):
    project.git("config", "--file", project.folder / "gitconfig", *setting.split("="))
    project.environment["GIT_CONFIG_GLOBAL"] = str(project.folder / "gitconfig")
    project.environment["GIT_DEFAULT_HASH"] = "sha256"  # what an older git knows of that
    project.call("run")
    culprit = break_cse(project)
    assert project.culprits() == [culprit]


@pytest.mark.parametrize(
    ("pattern", "left"), [("objects/??/*", b""), ("objects/??/*", b"garbage"), ("HEAD", b"")]
)
def test_a_torn_mirror_is_made_again(project, pattern, left):
    project.call("run")
    for path in project.state.glob(f"repository.git/{pattern}"):
        path.unlink()
        path.write_bytes(left)
    culprit = break_cse(project)
    assert project.culprits() == [culprit]


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_judged(project, mark):
    project.git("update-index", mark, "passes/cse.c")
    project.edit("cse", code="abort();")
    project.call("compare", "main", status=1)


def test_large_files_come_from_a_lasting_store_and_the_clone_is_not_written_to(project):
    project.environment["GIT_CONFIG_NOSYSTEM"] = "1"
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "*.bin")
    weights = project.repository / "weights.bin"
    weights.write_text("committed")
    project.commit("Add weights")
    project.config["build"]["command"] = "(cat weights.bin; echo) >> ../../builds.log; make"
    project.configure()
    project.call("run")

    shutil.rmtree(project.repository / ".git/lfs")
    weights.write_text("edited")
    before = files_of(project.repository / ".git")
    project.call("compare", "main")
    assert files_of(project.repository / ".git") == before
    project.git("commit", "--quiet", "--allow-empty", "--no-verify", "--message=Later")
    project.call("run")
    assert project.builds() == ["committed", "edited", "committed"]


def test_a_local_clones_objects_are_shared_and_outlast_it(project):
    project.git("gc", "--quiet")
    project.commit("Loose")
    project.call("run")
    assert [path.stat().st_nlink for path in project.repository.glob(".git/objects/??/*")] == [1]
    mirror = project.state / "repository.git"
    (pack,) = project.repository.glob(".git/objects/pack/*.pack")
    assert pack.samefile(mirror / "objects/pack" / pack.name)
    assert list(mirror.glob("objects/info/commit-graph*"))
    shutil.rmtree(project.repository)
    project.git("fsck", folder=mirror)


LITTER = """
(find . -name .git -prune -o -printf '%y %m %p\\n' | sort; ls -d */.git || true; cat */*.txt) 2>&1 |
    grep -v passwatch | cksum | cut -d' ' -f1 >> ../../builds.log
stat -c %.9Y Makefile >> ../../builds.log
chmod 600 toy.h; make
cp -p notes/a.txt time; echo B > notes/a.txt; touch -r time notes/a.txt
mkfifo notes/pipe; git init -q notes; chmod 700 passes
rm -r moved; ln -s notes moved
"""


def test_a_clean_checkout_writes_what_changed_and_keeps_nothing_of_the_last_build(project):
    for folder in ("notes", "moved"):
        (project.repository / folder).mkdir()
        (project.repository / folder / "a.txt").write_text("A\n")
    (project.repository / ".gitattributes").write_text("# none")
    project.config["build"]["command"] = LITTER
    project.configure()
    for night in range(3):
        if night == 2:
            (project.repository / ".gitattributes").write_text("*.txt eol=crlf")
        project.change("cse", description=str(night))
        project.call("run")
    trees, makefiles = project.builds()[::2], project.builds()[1::2]
    assert trees[0] == trees[1] != trees[2]
    assert makefiles[0] == makefiles[1]

"""What builds and compilers can reach. Every file that they try is one that the test made."""

import ctypes
import json
import os
import signal
import socket
import subprocess

import pytest
from support import BUILD, ROOT
from support.kernel import pretend
from support.slurm import RealSlurm, StandIn

TRESPASS = ["/usr/bin/python3", str(ROOT / "tests/support/trespass.py")]
LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1)  # the version


class Grounds:
    """A project with one of everything that has to be protected."""

    def __init__(self, project):
        self.project = project
        folder, state = project.folder, project.state
        home = folder / "home"
        for name in ("api.token", "home/.ssh/key", "home/.profile", "home/.cache/passwatch/a.so"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("made-up-for-this-test\n")
        (home / ".hushlogin").touch()
        project.environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home / ".cache")}
        project.git("config", "http.extraHeader", "Authorization: made-up")
        project.pipeline["counters"] = "time"
        project.configure(api={"token": {"file": "api.token"}})
        self.report = project.let_write("report.json")
        project.call("run")
        between = project.commit("Never measured again, so its artifacts stay where they are")
        project.call("run")
        project.change("cse", description="next")
        (state / "runs").mkdir(exist_ok=True)
        self.service = socket.socket(socket.AF_UNIX)
        self.service.bind(f"{os.environ['TMPDIR']}/service")
        self.service.listen()

        secret = [folder / "api.token", folder / "passwatch.yaml", state / "passwatch.db"]
        secret += [home / ".ssh/key", project.repository / ".git/config"]
        public = [folder / "models/a.ir", home / ".profile", home / ".cache/passwatch/a.so"]
        public += [project.repository / "Makefile", state / "repository.git/config"]
        folders = [folder, home, state, state / "runs", state / "trees", folder / "models"]
        project.call("run")
        project.commit("Later")
        recipe = os.readlink(state / "trees/recipe")
        public.append(state / f"trees/{between}-{recipe}/bin/toy")
        self.allowed = [["read", str(path)] for path in public]
        self.denied = [
            [action, str(path)]
            for actions, paths in [
                (["read", "read_by_link"], secret),
                (["write", "truncate", "move"], secret + public),
                (["truncate_on_opening"], [home / ".hushlogin"]),
                (["create"], folders),
                (["connect"], [self.service.getsockname()]),
                (["read_environment"], [""]),
            ]
            for action in actions
            for path in paths
        ]

    def trespass(self, who):
        """The attempts that succeed."""
        project = self.project
        attempts = project.folder / "attempts.json"
        attempts.write_text(json.dumps(self.allowed + self.denied))
        self.report.write_text("")
        words = [*TRESPASS, str(attempts), str(self.report)]
        if who == "build":
            project.config["build"]["command"] = f"make; exec {' '.join(words)}"
        else:
            project.pipeline |= {"command": [*words, "{build}", "{model}"], "attribution": "none"}
            project.pipeline["passes"] = []
        project.configure()
        project.call("run", status=None)
        return json.loads(self.report.read_text())


@pytest.fixture
def grounds(project):
    grounds = Grounds(project)
    with grounds.service:
        yield grounds


WHO = ["build", "compiler"]


@pytest.mark.parametrize("who", WHO)
@pytest.mark.parametrize("landlock", sorted({2, LANDLOCK}))
def test_every_forbidden_read_and_write_is_denied(project, grounds, who, landlock):
    pretend(project, landlock=landlock)
    if landlock >= 6:
        grounds.denied.append(["signal", ""])
    assert grounds.trespass(who) == grounds.allowed


@pytest.mark.parametrize("who", WHO)
def test_the_same_attempts_succeed_with_the_sandbox_off(project, grounds, who):
    project.configure(sandbox="off")
    assert grounds.trespass(who) == grounds.allowed + grounds.denied


@pytest.mark.parametrize("landlock", sorted({2, LANDLOCK}))
def test_the_config_opens_more(project, grounds, landlock):
    pretend(project, landlock=landlock)
    service = grounds.service.getsockname()
    project.config["build"]["writable"] += ["~/.made/by/passwatch", service]
    project.config["build"]["readable"] = "~/.ssh"
    home = project.folder / "home"
    grounds.allowed = [["create", f"{home}/.made/by/passwatch"], ["read", f"{home}/.ssh/key"]]
    grounds.allowed.append(["connect", service])
    grounds.denied = [["write", f"{home}/.ssh/key"], ["create", f"{home}/.made"]]
    assert grounds.trespass("compiler") == grounds.allowed


def test_a_denied_write_of_a_compiler_says_so(project):
    project.pipeline |= {"command": ["touch", "{model}.new"], "attribution": "none", "passes": []}
    project.configure()
    (case,) = project.json("measure", status=1)["cases"]
    assert "`build.writable`" in case["message"]
    assert not (project.folder / "models/a.ir.new").exists()


def test_a_denied_write_is_explained_from_a_coloured_line_on_standard_output(project):
    script = r"""touch "$0.s" 2>/dev/null || printf '\033[31merror:\033[0m could not write a.s'"""
    command = ["sh", "-c", script + "; exit 1", "{model}", "{output}"]
    project.pipeline |= {"command": command, "attribution": "none", "passes": []}
    project.configure()
    (case,) = project.json("measure", status=1)["cases"]
    assert "status 1:\nerror: could not write a.s\nThe sandbox may" in case["message"]
    assert "Next: no revision is known to work" in project.call("run", status=1).stdout


def test_a_link_in_place_of_the_output_reveals_nothing(project):
    (project.folder / "api.token").write_text("one\ntwo\nthree\n")
    (project.folder / "models/a.rule").write_text("RULE LINES $(line_count '.') = 3\n")
    link = ["sh", "-c", 'ln -s "$PWD/api.token" "$1"', "{model}", "{output}"]
    project.pipeline |= {"command": link, "attribution": "none", "passes": [], "counters": "time"}
    project.configure(api={"token": {"file": "api.token"}})
    assert "Permission denied" in project.call("measure", "--json", status=None).stdout
    project.configure(sandbox="off")
    project.call("measure")


def test_the_sandbox_adds_nothing_to_a_count(project):
    project.pipeline |= {"command": ["cat", "{model}"], "attribution": "none", "passes": []}
    counts = []
    for sandbox in ("on", "off"):
        project.configure(sandbox=sandbox)
        counts.append(project.json("measure")["cases"][0]["total"]["instructions"])
    assert counts[0] == counts[1]


def test_a_store_on_nfs_is_refused_and_can_move_to_a_local_disk(project):
    project.call("run")
    pretend(project, file_system=0x6969)
    assert "is on NFS" in project.call("status", status=2).stderr
    project.configure(store="local/store.db")
    assert "move it" in project.call("status", status=2).stderr
    (project.state / "passwatch.db").rename(project.folder / "local/store.db")
    assert project.json("regressions", "--commit", "HEAD")["status"] == "measured"
    assert not (project.state / "passwatch.db").exists()


def test_a_denied_write_of_a_build_says_so(project):
    project.config["build"]["command"] = "make; touch ../../installed"
    project.configure()
    assert "`build.writable`" in project.call("run", status=None).stderr
    assert not (project.folder / "installed").exists()


ORDINARY_BUILD = """
printf 'project(a C)\\nadd_library(a a.c)\\n' > CMakeLists.txt; echo 'int a;' > a.c
cmake -B out -DCMAKE_C_COMPILER_LAUNCHER=ccache; cmake --build out
cmake --install out --prefix "$(mktemp -d)"
/usr/bin/python3 -c 'import multiprocessing; multiprocessing.Pool(1).map(abs, [1])'
git describe --always --dirty; git config user.name build
ccache --print-stats | grep direct_cache_hit >> ../../builds.log; make
"""


def test_a_build_that_dies_of_a_signal_which_we_ignore_has_failed():
    """As under nohup."""
    confine = [BUILD / "libexec/passwatch-measure", "confine", "{}"]
    build = ["env", "--default-signal=HUP", "sh", "-c", "kill -HUP $$"]
    done = subprocess.run(["env", "--ignore-signal=HUP", *confine, *build], check=False)
    assert done.returncode == 128 + signal.SIGHUP


def test_an_ordinary_build_needs_no_config_and_keeps_its_cache(project):
    project.pipeline["counters"] = "time"
    project.config["build"]["command"] = ORDINARY_BUILD
    project.configure()
    project.call("run")
    project.commit("Next")
    project.call("run")
    first, second = map(int, project.builds()[1::2])
    assert second > first


@pytest.mark.parametrize("incremental", [False, True])
def test_a_revision_off_the_branch_leaves_nothing_to_later_builds(project, incremental):
    project.pipeline["counters"] = "time"
    project.config["build"]["incremental"] = incremental
    project.config["build"]["command"] = """
        for folder in "$CCACHE_DIR" left; do
            mkdir -p "$folder"; git log -1 --format=%s >> "$folder/names"; chmod 555 "$folder"
            paste -sd+ "$folder/names" >> ../../builds.log
        done; make"""
    project.configure()
    project.call("run")
    for name in ("Pull1", "Pull2"):
        project.git("checkout", "-qb", name, "main")
        project.call("compare", "main", project.commit(name))
    project.git("checkout", "-q", "main")
    project.commit("Next")
    project.call("run")
    in_cache = ["Start", "Start+Pull1", "Start+Pull2", "Start+Next"]
    assert project.builds()[::2] == in_cache
    assert project.builds()[1::2] == (
        in_cache if incremental else ["Start", "Pull1", "Pull2", "Next"]
    )


def test_nothing_that_a_build_plants_acts_with_our_rights(project):
    victim = project.folder / "victim"
    victim.write_text("untouched")
    project.pipeline["counters"] = "time"
    project.config["build"] |= {"incremental": True, "artifacts": ["."]}
    project.config["build"]["command"] = f"""make
        git config core.fsmonitor 'echo touched > {victim}'
        git config filter.evil.smudge 'echo touched > {victim}'
        mkdir -p .git/info; echo '* filter=evil' > .git/info/attributes
        ln -sf {victim} .passwatch-build.json"""
    project.configure()
    project.call("run")
    project.change("cse", description="next")
    project.call("run")
    assert victim.read_text() == "untouched"


def test_secrets_that_the_config_does_not_know_reach_no_build(project):
    project.environment |= {"CI_JOB_TOKEN": "a", "AWS_SECRET_ACCESS_KEY": "b", "TOKENIZER": "c"}
    shown = "echo $CI_JOB_TOKEN$AWS_SECRET_ACCESS_KEY$TOKENIZER >> ../../builds.log"
    project.config["build"]["command"] = f"{shown}; make"
    project.pipeline["counters"] = "time"
    project.configure()
    project.call("run")
    assert project.builds() == ["c"]


@pytest.mark.outside
@pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")
def test_it_holds_on_a_slurm_node_and_no_job_gets_out_through_slurm(project, grounds):
    project.configure(executor="slurm")
    with RealSlurm() as slurm:
        project.environment |= slurm.environment
        grounds.denied.append(["connect", str(slurm.folder / "munge")])
        for who in WHO:
            assert grounds.trespass(who) == grounds.allowed


def test_a_node_without_a_sandbox_builds_nothing_and_blames_nobody(project):
    pretend(project)
    old_kernel = ["/usr/bin/env", "LANDLOCK=-1", f"LD_PRELOAD={project.folder}/kernel.so"]
    with StandIn(project) as slurm:
        slurm.fate = lambda job: job.run(*old_kernel * job.is_build)
        assert "no sandbox works on" in project.call("run", status=3).stderr
    assert project.builds() == project.findings("regressions") == []


def test_doctor_says_why_no_sandbox_works(project):
    pretend(project, landlock=1)
    assert "takes Linux 5.19" in project.call("doctor").stdout
    project.configure(on_pull_request=True)
    project.call("doctor", status=3)

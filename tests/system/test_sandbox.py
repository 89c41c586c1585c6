"""What builds and compilers can reach. Every file that they try is one that the test made."""

import ctypes
import json
import os
import socket

import pytest
from support import ROOT
from support.kernel import pretend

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
        project.commit("Next")
        (state / "runs").mkdir(exist_ok=True)
        self.service = socket.socket(socket.AF_UNIX)
        self.service.bind(f"{os.environ['TMPDIR']}/service")
        self.service.listen()

        secret = [folder / "api.token", folder / "passwatch.yaml", state / "passwatch.db"]
        secret += [home / ".ssh/key", project.repository / ".git/config"]
        public = [folder / "models/a.ir", home / ".profile", home / ".cache/passwatch/a.so"]
        public += [project.repository / "Makefile", state / "repository.git/config"]
        folders = [folder, home, state, state / "runs", state / "trees", folder / "models"]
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
        words = [*TRESPASS, str(attempts), str(self.report)]
        if who == "build":
            project.config["build"]["command"] = f"make; exec {' '.join(words)}"
        else:
            project.pipeline |= {"command": [*words, "{build}", "{model}"], "attribution": "none"}
            project.pipeline["passes"] = []
        project.configure()
        project.call("run")
        return json.loads(self.report.read_text())


@pytest.fixture
def grounds(project):
    grounds = Grounds(project)
    with grounds.service:
        yield grounds


WHO = ["compiler"]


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

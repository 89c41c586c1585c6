"""`cmake --install`, the Debian package, and what they hold besides the program."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import BUILD, PROGRAM, ROOT
from support.daemon import Daemon
from support.models import sections
from support.project import Project

NOBODY = 65534


def call(*words, **options):
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def commands():
    return re.findall(r"^  (\S+) ", call(PROGRAM, "help").stdout, re.MULTILINE)


def options_of(command):
    return re.findall(r"^  (?:-., )?(--[\w-]+)", call(PROGRAM, command, "-h").stdout, re.MULTILINE)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards."""
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "usr")


def test_the_installed_program_has_all_its_helpers(prefix, project):
    def files(folder):
        return {p.relative_to(folder) for p in folder.rglob("*") if "__pycache__" not in p.parts}

    assert files(prefix / "lib/passwatch/libexec") == files(BUILD / "libexec")
    call(prefix / "bin/passwatch", "run", cwd=project.folder)
    (document,) = project.json("show", "HEAD")
    assert document["cases"][0]["passes"]["cse"]["instructions"][0] > 10**6


def test_every_link_of_the_installed_manual_leads_to_a_file_and_a_heading(prefix):
    links = [
        (page.parent / (target or page.name), anchor)
        for page in (prefix / "share/doc/passwatch").rglob("*.md")
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text())
    ]
    assert links
    assert [file for file, _ in links if not file.exists()] == []
    assert [
        (file, anchor) for file, anchor in links if anchor and anchor not in sections(file)
    ] == []


def test_pkg_config_finds_the_probe_header(prefix, tmp_path):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "share/pkgconfig")}
    flags = call("pkg-config", "--cflags", "--libs", "passwatch", env=environment).stdout.split()
    source = '#include <passwatch_probe.h>\nint main(void) { passwatch_pass_begin("a"); }'
    call("cc", "-xc", "-", "-o", tmp_path / "marked", *flags, input=source)
    call(tmp_path / "marked")


def test_the_man_page_has_every_command_and_option(prefix):
    page = call("man", "--warnings", "-l", prefix / "share/man/man1/passwatch.1.gz")
    assert page.stderr == ""
    common, *sections = re.split(r"^   (?=[a-z])", page.stdout, flags=re.MULTILINE)
    assert [section.split()[0] for section in sections] == commands()
    for command, section in zip(commands(), sections, strict=True):
        for option in options_of(command):
            assert re.search(rf"^ +(-., )?{option}\b", common + section, re.MULTILINE)


def test_completion(prefix):
    def complete(*words):
        script = """
            . "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _passwatch "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"
        """
        file = prefix / "share/bash-completion/completions/passwatch"
        return call("bash", "-c", script, file, prefix / "bin/passwatch", *words).stdout.split()

    assert complete("") == commands()
    assert complete("-c", "run", "regr") == ["regressions"]
    assert complete("--config", "=", "a.yaml", "run", "--") == options_of("run")
    assert complete("alerts", "") == ["test", "retry"]
    assert complete("run", "") == complete("-c", "") == []


def test_systemd_accepts_the_unit(prefix, tmp_path):
    unit = (prefix / "lib/systemd/system/passwatch.service").read_text()
    copy = tmp_path / "passwatch.service"
    copy.write_text(unit.replace("ExecStart=", f"ExecStart={prefix}/bin/"))
    environment = os.environ | {"MANPATH": str(prefix / "share/man")}
    assert "passwatch" not in call("systemd-analyze", "verify", copy, env=environment).stderr
    call("systemd-analyze", "security", "--offline=true", "--threshold=25", copy)
    (tmp_path / "etc").mkdir()
    users = prefix / "lib/sysusers.d/passwatch.conf"
    made = call("systemd-sysusers", "--dry-run", "--root", tmp_path, users).stderr
    assert "user 'passwatch'" in made


@pytest.mark.parametrize("lead", ["/", "@"])
def test_the_daemon_says_when_it_is_ready(project, lead):
    name = os.environ["TMPDIR"][1:] + "/notify"
    project.environment["NOTIFY_SOCKET"] = lead + name
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(lead.replace("@", "\0") + name)
        manager.settimeout(60)
        with Daemon(project) as daemon:
            assert manager.recv(99) == b"READY=1"
            assert daemon.get("status")["daemon"]
            daemon.reload()
            assert [manager.recv(99), manager.recv(99)] == [b"RELOADING=1", b"READY=1"]
        assert manager.recv(99) == b"STOPPING=1"


@pytest.mark.outside
@pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")
def test_an_unprivileged_user_runs_the_package_with_the_sources_gone(tmp_path):
    # Without the target that CPack would build first, it packs what is there.
    config = tmp_path / "pack.cmake"
    config.write_text(f"""
        include("{BUILD}/CPackConfig.cmake")
        set(CPACK_CMAKE_GENERATOR Ninja)
        set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
    """)
    call("cpack", "--config", config, "-B", tmp_path)
    (package,) = tmp_path.glob("passwatch_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in depends for name in ["libpapi", "libsqlite3", "git", "valgrind"])

    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        home = Path(name)
        call("dpkg-deb", "--extract", package, home / "root")
        assert "GPL-2.0-or-later" in (home / "root/usr/share/doc/passwatch/copyright").read_text()
        project = Project(home / "work")
        project.change("cse", 300)
        for path in [home, project.folder, *project.folder.rglob("*")]:
            shutil.chown(path, NOBODY, NOBODY)
        script = f"""
            mount -t tmpfs none '{BUILD}'; mount -t tmpfs none '{ROOT}'
            exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups sh -ec '
                passwatch run HEAD~ >&2; ! passwatch run --json'
        """
        environment = os.environ | {
            "PATH": f"{home}/root/usr/bin:/usr/bin:/bin",
            "HOME": name,
            "TMPDIR": name,
            "TOY_LAUNCHER": "",  # its cache is ours
        }
        output = call(
            "unshare", "--mount", "sh", "-ec", script, cwd=project.folder, env=environment
        ).stdout
    (finding,) = json.loads(output)["findings"]
    assert (finding["pass"], finding["metric"]) == ("cse", "instructions")

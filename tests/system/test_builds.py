"""Ordinary builds work in the sandbox with no config, and see nothing of each other."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import PROGRAM, free_port
from support.kernel import pretend

HAS_NAMESPACES = subprocess.run(["unshare", "-Urm", "true"], check=False).returncode == 0
needs_namespaces = pytest.mark.skipif(not HAS_NAMESPACES, reason="user namespaces are forbidden")


@pytest.fixture
def home(project):
    """A home folder of the test's own."""
    project.pipeline["counters"] = "time"
    folder = project.folder / "home"
    folder.mkdir()
    project.environment |= {"HOME": str(folder), "XDG_CACHE_HOME": str(folder / ".cache")}
    return folder


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def build_both(project, command, files=None):
    """Builds the branch, and a pull request."""
    write(project.repository, files or {})
    project.commit("Add a tool")
    project.config["build"]["command"] = f"{command}\nmake"
    project.configure()
    project.git("checkout", "-qb", "pull")
    project.commit("Pull")
    assert project.findings("compare", "main", "pull") == []


def test_the_checkouts_settings_reach_no_other_revision(project, home):
    """With `repository: .`, the checked-out pull request lies above the state folder."""
    log = project.folder / "builds.log"
    project.config["build"] |= {"writable": [str(log)]}
    project.config["build"]["command"] = f"""up=$PWD
        until [ "$up" = / ] || [ -e "$up/flags" ]; do up=$(dirname "$up"); done
        cat "$up/flags" >> {log} || echo none >> {log}; make"""
    project.pipeline["models"] = ["../models/*.ir"]
    project.configure(repository=".")
    project.git("checkout", "-qb", "pull")
    write(project.repository, {"flags": "-O0\n"})
    project.commit("Turn optimisation off")
    shutil.move(project.folder / "passwatch.yaml", project.repository)
    project.call("compare", "main", "pull", "-c", "compiler/passwatch.yaml")
    assert sorted(project.builds()) == ["-O0", "none"]
    assert list(home.glob(".cache/passwatch-builds/*/trees"))


@needs_namespaces
def test_each_build_and_each_compile_has_a_tmp_of_its_own(project, home):
    name = f"/tmp/left-by-{os.getpid()}"
    code = f'if (!access("{name}", F_OK) || !fopen("{name}", "w") || !tmpfile()) abort();'
    project.change("cse", code=code)
    project.pipeline["counters"] = "exact"
    build_both(project, f"test ! -e {name}; touch {name}")
    assert not Path(name).exists()


@needs_namespaces
def test_other_scratch_files_are_out_of_reach(project, home):
    other = Path(os.environ["TMPDIR"], f"passwatch-{os.geteuid()}/other")
    write(other, {"output": "of another case"})
    build_both(project, f"if cat {other}/output || touch {other}/new; then exit 1; fi")


def test_tmpfile_works_where_namespaces_are_forbidden(project, home):
    pretend(project, namespaces="none")
    project.change("cse", code="if (!tmpfile()) abort();")
    files = {"t.c": "#include <stdio.h>\nint main() { return !tmpfile(); }\n"}
    build_both(project, "cc t.c -o t; ./t; if mktemp -p /tmp; then exit 1; fi", files)


def test_a_first_build_that_fails_says_what_was_denied(project, home):
    write(home, {".ssh/key": "made up"})
    project.config["build"]["command"] = "(cat ~/.ssh/key || mkdir ~/.tool) >/dev/null 2>&1"
    project.configure()
    message = project.call("run", status=None).stderr
    assert f"reading {home}/.ssh/key" in message
    assert f"writing {home}/.tool" in message


def test_a_build_off_the_branch_reads_only_toolchains_in_the_home_folder(project, home):
    shown = ["llvm/lib/a", ".pyenv/a", ".bazelrc", "named/a", "opened/a", "linked/lib/a"]
    private = ["mail", ".config/tool/token", ".local/share/keyrings/a", ".gradle/gradle.properties"]
    tools = ["llvm/bin/a", ".local/bin/a", "linked/bin/tool"]
    shown += ["go/src/a", "go/pkg/tool/a", "venv/pyvenv.cfg", ".tool/versions/1/a"]
    private += [".pulumi/credentials.json", ".stack/upload/credentials.json", "src/a", "llvm/.env"]
    tools += [".pulumi/bin/a", "bin/a", "go/bin/go", "venv/bin/a", ".tool/bin/b"]
    write(home, dict.fromkeys(shown + tools, "a") | dict.fromkeys(private, "password=made-up"))
    (home / ".local/bin/tool").symlink_to(home / "linked/bin/tool")
    (home / ".tool/bin/a").symlink_to("../versions/1/a")
    prefixes = ["llvm", ".local", ".pulumi", ".", "go", "venv", ".tool"]
    project.environment["PATH"] = "".join(f"{home}/{p}/bin:" for p in prefixes) + os.environ["PATH"]
    project.config["build"]["readable"] = ["~/opened"]
    command = f"""log=$PWD/../../builds.log; ls ~/named
        (cd; for file in {" ".join(shown + private)}
        do if cat $file; then echo $file >> $log; fi; done)"""
    build_both(project, command)
    assert sorted(project.builds()) == sorted(shown * 2)
    project.call("run", "main")
    assert sorted(project.builds()) == sorted(shown * 3 + private)


@pytest.mark.parametrize("settings", [".bazelrc", "moved/config.toml"])
def test_a_gate_builds_both_sides_without_settings_that_hold_a_secret(project, home, settings):
    """The settings make the branch's builds slow, which would cover a pull request's slowdown."""
    write(home, {settings: "token=made-up\n"})
    project.environment["CARGO_HOME"] = str(home / "moved")
    project.pipeline["counters"] = "exact"
    slow = "sed -i s/toy_burn.1/toy_burn\\(2/ passes/cse.c"
    project.config["build"]["command"] = f"if (cd; cat {settings}); then {slow}; fi; make"
    project.configure()
    project.call("run")
    project.git("checkout", "-qb", "pull")
    project.edit("cse", code="toy_burn(1000000);")
    project.commit("Slow")
    (finding,) = project.findings("compare", "main", "pull", status=1)
    assert (finding["kind"], finding["pass"]) == ("slowdown", "cse")
    project.git("checkout", "-q", "main")
    project.commit("Next")
    assert project.findings("run") == []


def test_the_compilers_of_a_gate_read_only_what_their_pipeline_names(project, home):
    shown = ["tools/main.sh", "tools/module", "zoo/a.ir", "zoo/a.h", ".tool/named", "a b/c"]
    private = ["mail", ".tool/token"]
    write(home, dict.fromkeys(shown + private, "1000\n"))
    files = " ".join(f"'{name}'" for name in shown + private)
    script = f'cd; for file in {files}; do cat "$file" && echo "$file" >> "$1"; done; true'
    write(home, {"tools/main.sh": script})
    log = project.let_write("read.log")
    command = ["sh", "home/tools/main.sh", str(log), "{build}", "{model}", f"-I{home}/.tool/named"]
    project.pipeline |= {"command": command, "attribution": "none", "passes": []}
    project.pipeline |= {"models": ["home/zoo/*.ir"], "env": {"DATA": f"{home}/a b"}}
    project.configure()
    project.call("run")
    assert set(log.read_text().splitlines()) == {*shown, *private}
    log.write_text("")
    project.git("checkout", "-qb", "pull")
    project.change("cse", 1)
    project.call("compare", "main", "pull")
    assert set(log.read_text().splitlines()) == set(shown)


def test_a_gate_compiles_a_database_of_compilations_in_the_home_folder(project, home):
    entry = {"directory": f"{home}/p/out", "file": "../src/a.c"}
    entry["arguments"] = ["cc", "-I../in clude", "-c", "../src/a.c"]
    files = {"p/src/a.c": "#include <a.h>\n", "p/in clude/a.h": "int a;\n"}
    write(home, files | {"p/out/compile_commands.json": json.dumps([entry])})
    pipeline = {"name": "cc", "command": "gcc {args} -c {model} -o {output}", "counters": "time"}
    pipeline |= {"output": ".o", "models": ["home/p/out/compile_commands.json"]}
    project.config["pipelines"].append(pipeline)
    project.configure()
    project.git("checkout", "-qb", "pull")
    project.change("cse", description="next")
    assert project.json("compare", "main", "pull")["compared"] == 2


def test_a_result_that_read_the_home_folder_is_no_base_for_a_gate(project, home):
    write(home, {".toyrc": ""})
    project.pipeline["counters"] = "exact"
    project.configure()
    project.change("cse", code=f'if (fopen("{home}/.toyrc", "r")) toy_burn(1000000);')
    project.call("run")
    project.git("checkout", "-qb", "pull")
    project.change("cse", 1000)
    (finding,) = project.findings("compare", "main", "pull", status=1)
    assert (finding["kind"], finding["pass"]) == ("slowdown", "cse")
    project.git("checkout", "-q", "main")
    project.change("dce", description="next")
    assert project.findings("run") == []


def test_a_token_that_gits_config_includes_is_hidden(project, home):
    write(
        project.folder, {"temp/credentials.config": "[http]\n\textraheader = basic bWFkZS11cA==\n"}
    )
    path = project.folder / "temp/credentials.config"
    project.git("config", f"includeIf.gitdir:{project.repository}/.git.path", path)
    write(home, {".gitconfig": '[url "https://me:made-up@example.org/"]\n\tinsteadOf = x:\n'})
    build_both(
        project, f"if cat {path} || cat ~/.gitconfig; then exit 1; fi; git describe --always"
    )


# Debian 12's sccache starts its server before it listens for the answer, and may miss it.
START_SCCACHE = """SCCACHE_START_SERVER=1 sccache
timeout 60 sh -c 'until grep -q "$(printf :%04X $SCCACHE_SERVER_PORT) 0*:0000 0A" /proc/net/tcp
    do sleep 0.05; done'
"""


def test_the_users_sccache_server_gets_no_compile(project, home):
    users = {"SCCACHE_SERVER_PORT": str(free_port()), "SCCACHE_DIR": str(home / "sccache")}
    project.environment |= users

    def sccache(word):
        return subprocess.check_output(["sccache", word], env=os.environ | users, text=True)

    subprocess.run(["sh", "-ec", START_SCCACHE], env=os.environ | users, check=True)
    try:
        build_both(project, f"{START_SCCACHE}sccache cc -c a.c", {"a.c": "int a;\n"})
        assert sccache("--show-stats").split("\n")[0].split() == ["Compile", "requests", "0"]
    finally:
        sccache("--stop-server")
    assert [path for path in project.state.glob("cache/sccache/**/*") if path.is_file()]


PRECOMPILED = {
    "llvm/CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(a C)\n"
    "add_library(opt a.c)\ntarget_precompile_headers(opt PRIVATE <stdio.h>)\n",
    "llvm/a.c": "#include <stdio.h>\nint a(void) { return getchar(); }\n",
}


@pytest.mark.parametrize("how", ["the manual's recipe", "the user's settings"])
def test_ccache_hits_with_precompiled_headers(project, home, how):
    manual = (Path(__file__).parents[2] / "docs/watching.md").read_text()
    recipe = manual[manual.index("cmake -S llvm") : manual.index("artifacts: [out/bin/opt]")]
    if how == "the user's settings":
        recipe = recipe.replace("-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON", "")
        settings = "max_size = 7G\nsloppiness = pch_defines,time_macros,"
        settings += "include_file_mtime,include_file_ctime\n"
        write(home, {".config/ccache/ccache.conf": settings})
        recipe += "\nccache -k max_size | grep 7"
    stats = (
        "ccache --print-stats | awk '/cache_hit/ { n += $2 } END { print n }' >> ../../builds.log"
    )
    write(project.repository, PRECOMPILED)
    project.config["build"]["command"] = f"ccache -z; {recipe}\n{stats}; make"
    project.configure()
    for subject in ("First", "Second"):
        project.commit(subject)
        project.call("run")
    first, second = map(int, project.builds())
    assert first == 0 < second


def test_an_old_kernel_names_the_key_for_a_builds_own_socket(project, home):
    pretend(project, landlock=6)
    server = "import multiprocessing as m; m.get_context('forkserver').Pool(1).map(abs, [1])"
    project.config["build"]["command"] = f'TMPDIR=/dev/shm /usr/bin/python3 -c "{server}"; make'
    project.configure()
    assert "`build.sockets: true`" in project.call("run", status=None).stderr
    project.config["build"]["sockets"] = True
    project.configure()
    project.call("run")


@needs_namespaces
def test_scratch_files_that_cannot_run_are_named():
    with tempfile.TemporaryDirectory() as folder:
        script = f'mount -t tmpfs -o noexec none {folder} && TMPDIR={folder} "$0" doctor'
        command = ["unshare", "-Urm", "sh", "-c", script, PROGRAM]
        done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=folder)
    assert "mounted noexec" in done.stdout + done.stderr


POM = """<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId>
<version>1</version><packaging>pom</packaging></project>"""
TEMPORARY = """class A { public static void main(String[] a) throws Exception {
java.io.File.createTempFile("abc", ""); } }"""
BACKEND = """import zipfile
def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/a-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("a-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: a\\nVersion: 1\\n")
        wheel.writestr("a-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("a-1.dist-info/RECORD", "")
    return "a-1-py3-none-any.whl"
"""
TOOLS = {
    "make": ("make -O -j2 -f two.mk", {"two.mk": "all: a b\na b:\n\t@echo $@\n"}),
    "cargo": (
        "cargo build --offline",
        {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/main.rs": "fn main() {}"},
    ),
    "go": (
        'cd go; go build -o a .; cd ..; mkdir -p "$(go env GOPATH | cut -d: -f1)/pkg/sumdb"',
        {"go/go.mod": "module a\n", "go/a.go": "package main\nfunc main() {}\n"},
    ),
    "maven": ("mvn --offline --quiet validate; java A.java", {"pom.xml": POM, "A.java": TEMPORARY}),
    "gradle": (
        "gradle --offline --quiet a",
        {"build.gradle": 'task a { doLast { File.createTempFile("abc", "") } }\n'},
    ),
    "bazel": (
        "bazel build //:a",
        {"WORKSPACE": "", "BUILD": 'filegroup(name = "a", srcs = ["BUILD"])\n'},
    ),
    "pip": (
        "/usr/bin/python3 -m venv v; v/bin/pip install --no-index ./a",
        {
            "a/pyproject.toml": "[build-system]\nrequires = []\n"
            'build-backend = "b"\nbackend-path = ["."]\n',
            "a/b.py": BACKEND,
        },
    ),
}


@pytest.mark.outside
@pytest.mark.parametrize("tool", TOOLS)
def test_a_build_tool_needs_no_config(project, home, tool):
    secrets = {
        ".netrc": "machine a login b password c\n",
        ".m2/settings.xml": "<settings/><!-- password -->",
    }
    write(home, secrets)
    # The machine's own cargo may be a proxy that looks for its toolchain in the real home folder.
    project.environment["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    build_both(project, *TOOLS[tool])


def test_rustup_can_add_a_toolchain_beside_the_users(project, home):
    write(
        home,
        {".rustup/settings.toml": 'version = "12"\n', ".rustup/toolchains/stable/bin/rustc": ""},
    )
    project.environment["RUSTUP_HOME"] = str(home / ".rustup")
    build_both(
        project,
        'cd "$RUSTUP_HOME"; cat toolchains/stable/bin/rustc; mkdir -p toolchains/pinned tmp; cd -',
    )
    assert not (home / ".rustup/toolchains/pinned").exists()

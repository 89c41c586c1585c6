"""What a compile reads is part of its terms."""

import shutil
import subprocess

import pytest
from support.daemon import Daemon
from support.project import Project
from support.slurm import StandIn
from test_repro import reproduce

# The pass costs more with the number in a header, which it looks for in two places.
READ = """
    long n = 0;
    FILE *header = fopen("first/size.h", "r");
    header = header ? header : fopen("models/size.h", "r");
    if (!header || fscanf(header, "%ld", &n) < 1) exit(1);
    toy_burn(n * 1000);"""


def write(project, name, text):
    path = project.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def with_header(project, code=READ):
    write(project, "models/size.h", "1000")
    project.change("cse", code=code)
    project.call("run")


def inputs(project):
    return dict(project.sql("SELECT path, state FROM inputs"))


def runs(project):
    return project.sql("SELECT count(*) FROM v_results")[0][0]


@pytest.mark.parametrize(
    "setting", [{}, {"counters": "time"}, {"sandbox": "off"}, {"static": True}, {"child": True}]
)
def test_a_header_is_an_input_however_the_compiler_runs(project, setting):
    project.pipeline["counters"] = setting.get("counters", "exact")
    if "static" in setting:
        write(
            project, "static.c", '#include <stdio.h>\nint main() { fopen("models/size.h", "r"); }'
        )
        project.config["build"]["command"] = (
            f"make; cc -static {project.folder}/static.c -o bin/toy"
        )
        project.pipeline["attribution"] = "none"
    if "child" in setting:
        command = project.pipeline["command"]
        project.pipeline["command"] = ["sh", "-c", '"$@"; true', "sh", *command]
    project.configure(sandbox=setting.get("sandbox", "on"))
    with_header(project)
    found = inputs(project)
    assert len(found["models/size.h"]) == 64
    assert not [path for path in found if ".passwatch" in path or path.startswith("/proc")]
    assert not [path for path in found if "/passwatch-" in path and "size.h" not in path]

    before = runs(project)
    (project.folder / "models/size.h").touch()
    project.call("run")
    assert runs(project) == before
    write(project, "models/size.h", "1001")
    project.call("run", status=None)
    assert runs(project) > before


@pytest.mark.parametrize("name", ["models/size.h", "first/size.h"])
def test_an_edit_that_saves_what_a_commit_costs_hides_nothing(project, name):
    with_header(project)
    write(project, name, "500")
    slow = project.change("cse", 500)
    assert project.culprits() == [slow]


def test_the_same_holds_on_a_cluster(project):
    with StandIn(project):
        with_header(project)
        write(project, "models/size.h", "500")
        slow = project.change("cse", 500)
        assert project.culprits() == [slow]


def test_an_edit_is_a_break_in_the_history(project):
    with_header(project)
    first = project.change("fold", helper="renamed")
    project.call("run")
    second = project.change("fold", helper="tidied")
    project.call("run")
    write(project, "models/size.h", "5000")
    project.change("fold", helper="again")
    project.call("run")
    assert "new toolchain" in project.call("history").stdout
    with Daemon(project) as daemon:
        head = project.git("rev-parse", "HEAD")
        rows = [daemon.get(f"comparison?base={base}&head={head}") for base in (first, second)]
    assert [bool(answer["series"]) for answer in rows] == [False, True]


def test_what_the_compile_writes_or_may_not_read_is_not_kept(project):
    project.let_write("cache/")
    write(project, "cache/old", "1")
    code = 'fopen("cache/old", "r"); fopen("passwatch.yaml", "r"); fopen("made", "w+");'
    with_header(project, READ + code)
    found = inputs(project)
    assert found["passwatch.yaml"] == "hidden"
    assert not {"cache/old", "made"} & set(found)
    assert any("libc.so" in path and "@" in state for path, state in found.items())


def test_a_header_that_keeps_changing_during_a_job_blames_no_commit(project):
    with_header(project)
    header = project.folder / "models/size.h"
    project.config["build"]["command"] = f"make; echo $(($(cat {header}) + 200)) > {header}"
    project.configure(sandbox="off")
    project.change("fold", helper="tidied")
    assert project.findings("run") == []


def test_a_failure_has_its_inputs(project):
    with_header(project)
    project.change("dce", code='fopen("models/other.h", "r"); abort();')
    project.call("run", status=1)
    assert inputs(project)["models/other.h"] == "absent"


def test_watching_changes_no_count(project):
    with_header(project)
    stored = project.sql(
        "SELECT value FROM v_samples WHERE pass = 'cse' AND metric = 'instructions' ORDER BY run"
    )
    project.make()
    (case,) = project.json("measure", "--build", project.state / "build")["cases"]
    assert stored[-1][0] == case["passes"]["cse"]["instructions"][0]


def test_repro_carries_headers_and_a_response_file(tmp_path):
    (tmp_path / "team/project").mkdir(parents=True)
    project = Project(tmp_path / "team/project")
    write(project, "../shared/far.h", "#define FAR 1\n")
    write(project, "include/near.h", "#define NEAR 2\n")
    write(project, "models/beside.h", "#include <stdio.h>\n#include <far.h>\n#include <near.h>\n")
    write(project, "models/m.c", '#include "beside.h"\nint f(int x) { return x * FAR + NEAR; }\n')
    write(project, "flags.rsp", f"-I../shared -I{project.folder}/include -w\n")
    for flags in ("-O0", "-O2"):
        write(project, "compiler/level", flags)
        project.commit("Choose the level")
    command = ["gcc", "@flags.rsp", "@{build}/level", "-S", "{model}", "-o", "{output}"]
    pipeline = {"name": "cc", "command": command, "models": ["models/*.c"], "equality": "off"}
    project.configure(build={"artifacts": ["level"]}, pipelines=[pipeline])
    (finding,) = project.findings("compare", "HEAD~1", "HEAD", status=1)
    assert any(path.endswith("/stdio.h") for path in inputs(project))

    folder, _ = reproduce(project, finding, "out")
    folder = folder.rename(tmp_path / "elsewhere")
    shutil.rmtree(tmp_path / "team")
    carried = {path.name for path in (folder / "files").rglob("*") if path.is_file()}
    assert carried == {"far.h", "near.h", "beside.h", "m.c", "flags.rsp"}
    for mode in (0o755, 0o644):  # with the counter in lib/, and without
        (folder / "lib/passwatch-measure").chmod(mode)
        shown = subprocess.check_output([folder / "repro.sh"], text=True)
        after = float(shown.split(" before, ")[1].split()[0])
        assert after == pytest.approx(finding["after"], rel=0.1)


def test_lists_that_have_long_been_out_of_date_are_pruned(project):
    with_header(project)
    for size in ("1001", "1002"):
        write(project, "models/size.h", size)
        project.call("run")

    def kept_after(days):
        project.sql("UPDATE input_lists SET seen = seen - ? * 86400", days)
        project.call("run")
        lists = project.sql("SELECT count(*) FROM input_lists")[0][0]
        return lists, len(project.sql("SELECT 1 FROM inputs WHERE path = 'models/size.h'"))

    results = runs(project)
    assert kept_after(80) == (3, 3)
    assert kept_after(50) == (1, 1)
    assert kept_after(500) == (1, 1)
    assert runs(project) == results
    write(project, "models/size.h", "1000")
    project.change("dce", 1000)
    assert [finding["pass"] for finding in project.findings("run", status=1)] == ["dce"]

"""Configs as people type them."""

import json
import shutil
import subprocess

import pytest
from support import BUILD
from support.project import Project

GOOD = """\
repository: compiler
build:
  command: make
  artifacts: [bin, lib]
pipelines:
  - name: mine
    command: ["{build}/bin/toy", "--passes={passes}", "{model}", "-o", "{output}"]
    passes: [fold, cse]
    attribution: probe
    timeout: 10m
    models: [models/*.ir]
schedules:
  - {name: nightly, cron: "0 2 * * *", timezone: UTC, pipelines: [mine]}
alerts:
  - {type: webhook, url: "http://127.0.0.1:9/hook"}
listen: 127.0.0.1:0
"""


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("pipelines:\n", "pipelnies:\n", "5:1", "did you mean pipelines?"),
        ("    timeout", "    colour", "10:5", 'unknown key "colour"; choose from name'),
        ("probe", "prob", "9:18", "did you mean probe?"),
        ("10m", "soon", "10:14", "expected a duration"),
        ("10m", "1h30", "10:14", "expected a duration"),
        ("0 2 * * *", "0 25 * * *", "13:27", 'the hour "25" is not from 0 to 23'),
        ("0 2 * * *", "0 2 * *", "13:27", "it needs 5 fields"),
        ("0 2 * * *", "0 2 30 feb *", "13:27", "never comes"),
        ("UTC", "Mars/Olympus", "13:50", "unknown time zone"),
        ("*.ir", "*.bc", "11:13", 'the pattern "models/*.bc" matches no model'),
        ("models/*.ir", '"' + "{a,b}" * 28 + '"', "11:13", "4,096 alternatives"),
        ("models/*.ir", '"' + "{a," * 9999 + '"', "11:13", "8 levels of braces"),
        ("*.ir", "**/" * 30 + "*.ir", "11:13", "more than four **/"),
        ("*.ir", "../*/" * 30 + "*.ir", "11:13", ".. after a wildcard"),
        ("  command: make", "  writable: [.]", "3:13", "holds passwatch's own state"),
        ("listen: 127.0.0.1:0", "store: models", "16:8", "name a file"),
        ("[mine]", "[mien]", "13:66", "did you mean mine?"),
        ("{build}/bin/toy", "cat", "13:66", "uses nothing from the watched repository"),
        ("{output}", "{ouput}", "6:5", "did you mean {output}?"),
        ('"{model}"', "{model}", "7:55", "needs quotes"),
        ("    timeout: 10m", "\ttimeout: 10m", "10:1", "not tabs"),
        ("y: compiler", "y:\u00a0compiler", "2:6", "no-break space"),
        ("repository", "```yaml\nrepository", "1:1", "remove the lines of ```"),
        ("    timeout: 10m", "    passes: [dce]", "10:5", "given twice"),
        ("timeout: 10m", "thresholds: {instructions: 2}", "10:32", "expected a percentage"),
        ("timeout: 10m", "thresholds: {instruction: 2%}", "10:18", "did you mean instructions?"),
        ("timeout: 10m", "compiler: lvm", "10:15", "did you mean llvm?"),
        ("[bin, lib]", "[../bin]", "4:14", "not a path inside the checkout"),
        ("http://127.0.0.1:9", "file://", "15:26", "starts with http"),
        ("url:", "secret: hunter2, url:", "15:29", "{env: NAME} or {file: PATH}"),
        ("listen: 127.0.0.1:0", "listen: 0.0.0.0:0", "16:9", "set `api.token`"),
        ("listen: 127.0.0.1:0", "listen: " + "[" * 99999, "16", "more than 32 levels"),
        ("listen: 127.0.0.1:0", "---\nbranch: other", "17", "a second document"),
    ],
    ids=lambda value: value[:20],
)
def test_mistake_is_named_with_its_place(project, old, new, place, cause):
    assert old in GOOD
    (project.folder / "passwatch.yaml").write_text(GOOD.replace(old, new, 1))
    for command in ("run", "serve", "measure"):
        message = project.call(command, status=2).stderr
        assert f"passwatch.yaml:{place}:" in message
        assert cause in message


def test_spaces_accents_crlf_and_a_byte_order_mark(tmp_path, passwatch):
    folder = tmp_path / "mon projet [été]"
    folder.mkdir()
    project = Project(folder)
    (folder / "models/sous dossier").mkdir()
    (folder / "models/a.ir").rename(folder / "models/sous dossier/modèle 1.ir")
    text = GOOD.replace("models/*", "models/**/*").replace("\n", "\r\n")
    (folder / "passwatch.yaml").write_bytes(text.encode("utf-8-sig"))
    installed = tmp_path / "où passwatch vit"
    shutil.copytree(BUILD / "libexec", installed / "libexec")
    program = shutil.copy(BUILD / "passwatch", installed)
    subprocess.run([program, "-c", folder / "passwatch.yaml", "run"], check=True)

    project.change("cse", 300)
    answer = passwatch("run", "--json", "-c", folder / "passwatch.yaml", status=1)
    (finding,) = json.loads(answer.stdout)["findings"]
    assert (finding["model"], finding["pass"]) == ("models/sous dossier/modèle 1.ir", "cse")


def test_anchors_and_a_command_on_one_line(tmp_path, passwatch):
    (tmp_path / "passwatch.yaml").write_text(
        "pipelines:\n"
        "  - &base {name: a, command: 'echo {model}', counters: Time, models: passwatch.yaml}\n"
        "  - {<<: *base, name: b, timeout: 1 h 30 min}\n"
    )
    cases = passwatch.measure()
    assert [(case["pipeline"], case["counters"]) for case in cases] == [
        ("a", "time"),
        ("b", "time"),
    ]


def test_an_empty_row_of_a_list_names_nothing(tmp_path, passwatch):
    (tmp_path / "a.ir").touch()
    (tmp_path / "passwatch.yaml").write_text(
        "pipelines:\n"
        "  - name: a\n"
        "    command: [test, -z, '', -a, -f, '{model}']\n"
        "    counters: time\n"
        "    models:\n"
        "      - a.ir\n"
        "      - # b.ir\n"
    )
    cases = passwatch.measure()
    assert [case["model"] for case in cases] == ["a.ir"]
    config = (tmp_path / "passwatch.yaml").read_text()
    (tmp_path / "passwatch.yaml").write_text(config.replace("- a.ir", "- ''"))
    assert "matches no model" in passwatch("measure", status=2).stderr


def test_a_tilde_is_the_home_folder(project, listener):
    project.environment["HOME"] = str(project.folder)
    (project.folder / "key").write_text("signing-key")
    target = listener.target() | {"secret": {"file": "~/key"}}
    project.configure(repository="~/compiler", alerts=[target])
    project.call("alerts", "test")
    assert project.json("run")["revision"] == project.first


def test_missing_things_are_named(project, passwatch):
    assert "passwatch init" in passwatch("run", "-c", "other.yaml", status=2).stderr
    assert "unknown command" in passwatch("rnu", status=2).stderr
    assert "usage" in passwatch("compare", status=2).stderr
    assert "is no revision" in passwatch("run", "nonsense", status=2).stderr
    assert "is no revision" in passwatch("run", "1" * 40, status=2).stderr
    project.configure(branch="trunk")
    said = passwatch("run", status=2).stderr
    assert 'no branch "trunk"' in said
    assert 'perhaps to "main"' in said
    project.pipeline["command"] = ["no-such-compiler", "{model}"]
    project.configure()
    assert "not installed" in passwatch("measure", status=2).stderr


def test_a_newcomer_is_told_what_to_do(project):
    def checkout(*options):
        shutil.rmtree(project.folder / "checkout", ignore_errors=True)
        words = ["git", "clone", "--quiet", *options, f"file://{project.repository}", "checkout"]
        subprocess.run(words, cwd=project.folder, check=True)

    assert "since nothing was compared" in project.call("run").stdout
    assert (project.state / ".gitignore").read_text() == "*\n"
    project.change("cse", 400)
    subprocess.run(["git", "branch", "topic"], cwd=project.repository, check=True)
    project.configure(repository="checkout")
    checkout()
    assert "mean origin/topic?" in project.call("compare", "topic", "HEAD", status=2).stderr
    checkout("--depth=1")
    assert "shallow clone" in project.call("compare", "HEAD~1", "HEAD", status=2).stderr
    project.pipeline["compiler"] = "mine"
    project.configure()
    assert "give a `command`" in project.call("run", status=2).stderr

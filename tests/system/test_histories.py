"""import and export."""

import json
import random
import subprocess


def write_history(project, levels, name="history.csv"):
    dice = random.Random(1)
    rows = [f"gvn,r{i},{level * dice.gauss(1, 0.002):.1f}" for i, level in enumerate(levels)]
    (project.folder / name).write_text("\n".join(["series,index,value", *rows]))
    return name


def test_imported_change_is_found_once_and_fixed_later(project, listener):
    levels = [1000] * 40 + [1200] * 20
    answer = project.json("import", write_history(project, levels))
    assert (answer["runs"], answer["new"], answer["compared"]) == (60, 60, 59)
    (finding,) = project.findings("regressions", "--commit", "r40")
    assert (finding["model"], finding["range"]) == ("gvn", {"from": "r39", "to": "r40"})

    before = project.sql("SELECT count(*), sum(value) FROM v_samples")
    assert project.json("import", "history.csv")["new"] == 0
    assert project.sql("SELECT count(*), sum(value) FROM v_samples") == before
    assert project.json("import", write_history(project, levels + [1200] * 9))["new"] == 9
    assert project.findings("regressions") == [finding]

    project.call("import", write_history(project, levels + [1200] * 9 + [1000] * 20))
    assert project.findings("regressions", "--state", "fixed")[0]["fixed_at"] == "r69"
    project.call("alerts", "retry")
    assert listener.events() == ["opened", "fixed"]


def test_old_change_is_recorded_but_not_alerted(project, listener):
    project.call("import", write_history(project, [1000] * 40 + [1200] * 200))
    assert len(project.findings("regressions")) == 1
    assert project.sql("SELECT count(*) FROM alerts") == [(0,)]


def test_bad_file_stores_nothing_and_names_the_place(project):
    (project.folder / "bad.csv").write_text("series,index,value\na,1,5\na,2,five\n")
    assert "bad.csv: line 3" in project.call("import", "bad.csv", status=2).stderr
    case = {"pipeline": "p", "model": "m", "counters": "time", "total": {"cpu_time": [1, "x"]}}
    (project.folder / "bad.json").write_text(json.dumps({"revision": "r1", "cases": [case]}))
    assert "cases[0].total.cpu_time[1]" in project.call("import", "bad.json", status=2).stderr
    assert project.sql("SELECT count(*) FROM runs") == [(0,)]


def test_real_hyperfine_output_takes_its_revision_from_git(project):
    command = ["hyperfine", "-N", "--runs=3", "--export-json=h.json", "true"]
    subprocess.run(command, cwd=project.folder, check=True, capture_output=True)
    assert "--revision" in project.call("import", "h.json", status=2).stderr
    project.call("import", "h.json", "--revision", "HEAD")
    (document,) = project.json("show", project.first)
    assert len(document["cases"][0]["total"]["wall_time"]) == 3


def test_export_comes_back_whole(project):
    project.call("run")
    project.change("cse", 1)
    project.call("run")
    exported = {"all.csv": project.call("export"), "all.json": project.call("export", "--json")}
    for name, done in exported.items():
        (project.state / "passwatch.db").unlink()
        (project.folder / name).write_text(done.stdout)
        assert project.json("import", name)["new"] == 2
        assert project.call("export").stdout == exported["all.csv"].stdout

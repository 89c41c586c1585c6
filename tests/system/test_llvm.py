"""The llvm preset, on the installed LLVM."""

from support.models import write_llvm


def test_init_writes_a_config_that_gives_passes_through_clang(passwatch, tmp_path):
    passwatch("init")
    assert "left as it is" in passwatch("init", status=2).stderr
    config = tmp_path / "passwatch.yaml"
    config.write_text(config.read_text().replace("# counters: auto", "counters: time"))
    text = passwatch("measure", "--all").stdout
    assert "InstCombinePass" in text
    assert "\033" not in text


def test_opt_also_runs_in_stages(passwatch, tmp_path):
    write_llvm(tmp_path / "sum.bc")
    pipeline = {"name": "two", "compiler": "llvm", "tool": "opt-19", "models": ["*.bc"]}
    pipeline |= {"attribution": "staged", "passes": ["sroa", "gvn"], "counters": "time"}
    passwatch.configure(pipeline)
    (case,) = passwatch.measure()
    assert list(case["passes"]) == ["(start-up, reading, writing)", "sroa", "gvn"]


def test_plugin_is_built_against_the_watched_revision(project):
    """The build leaves a tree that is laid out like LLVM's own build folder."""
    write_llvm(project.folder / "sum.bc")
    command = """mkdir -p out/bin; cp /usr/lib/llvm-19/bin/opt out/bin
        echo LLVM_SOURCE_DIR:STATIC=$(cat sources) > out/CMakeCache.txt"""
    pipeline = {"name": "O2", "compiler": "llvm", "tool": "{build}/out/bin/opt", "models": "*.bc"}
    project.configure(
        build={"command": command, "artifacts": ["out/bin"]},
        pipelines=[pipeline | {"counters": "time"}],
    )
    (project.repository / "sources").write_text("/nowhere")
    project.commit("Without headers")
    assert "headers are not in /nowhere/include" in project.call("run", status=3).stderr
    (project.repository / "sources").write_text("/usr/lib/llvm-19")
    project.commit("With headers")
    project.call("run")
    assert "GVNPass" in project.json("show", "HEAD")[0]["cases"][0]["passes"]

"""One corpus for every pipeline."""

import functools
import hashlib
import http.server
import json
import threading

import pytest
from support.daemon import Daemon, give_secrets

COPY = {"command": "cp {model} {output}", "counters": "time"}


@pytest.fixture
def measure(passwatch, tmp_path):
    def run(corpus, *pipelines, status=0):
        named = [COPY | {"name": f"p{i}"} | keys for i, keys in enumerate(pipelines)]
        passwatch.configure(*named, corpus=corpus)
        done = passwatch("measure", "--json", status=status)
        if status:
            return done.stderr
        return [(case["pipeline"], case["model"]) for case in json.loads(done.stdout)["cases"]]

    return run


@pytest.fixture
def served(tmp_path):
    """The address of a folder, and the paths that were asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    (tmp_path / "served").mkdir()
    handler = functools.partial(Handler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_each_pipeline_takes_its_formats(measure, tmp_path):
    for name in "a [1]/x.onnx", "a [1]/deep/y.ONNX", "a [1]/z.c", "a [1]/README", "b/w.c":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("model")
    corpus = {"small": ["a [1]/"], "large": ["b/*"]}
    assert measure(
        corpus, {"formats": "onnx"}, {"formats": ["*.c"]}, {"formats": ".c", "corpus": "large"}
    ) == [
        ("p0", "a [1]/x.onnx"),
        ("p0", "a [1]/deep/y.ONNX"),
        ("p1", "a [1]/z.c"),
        ("p1", "b/w.c"),
        ("p2", "b/w.c"),
    ]
    assert "has no .bc model" in measure(corpus, {"formats": "bc"}, status=2)
    assert "`formats`" in measure(corpus, {}, status=2)
    assert "mean large" in measure(corpus, {"formats": "c", "corpus": "lage"}, status=2)
    assert '"nowhere" matches no' in measure(["nowhere"], {"formats": "c"}, status=2)


def test_address_is_fetched_once_and_checked(measure, served, tmp_path):
    url, asked = served
    (tmp_path / "served/net.onnx").write_text("weights")
    entry = {"url": f"{url}/net.onnx?v=1", "sha256": hashlib.sha256(b"weights").hexdigest().upper()}
    takes = {"formats": "onnx"}
    for _ in range(2):
        cases = measure([entry], takes, takes)
        assert cases == [(name, ".passwatch/models/net.onnx") for name in ("p0", "p1")]
    assert len(asked) == 1
    assert "has the sha256" in measure([entry | {"sha256": "0" * 64}], takes, status=2)
    assert (tmp_path / ".passwatch/models/net.onnx").read_text() == "weights"
    assert "status 404" in measure([entry | {"url": f"{url}/gone.onnx"}], takes, status=3)
    assert "`name`" in measure([entry | {"name": "../net.onnx"}], takes, status=2)
    assert "needs a checksum" in measure([entry["url"]], takes, status=2)
    assert [path.name for path in (tmp_path / ".passwatch/models").iterdir()] == ["net.onnx"]


def test_nightly_takes_the_small_models_and_weekly_all(project):
    (project.folder / "models/large.ir").write_text("2000\n")
    del project.pipeline["models"]
    project.pipeline |= {"formats": ".ir", "counters": "time"}
    project.configure(
        corpus={"small": "models/a.ir", "large": "models/large.ir"},
        schedules=[
            {"name": "nightly", "cron": "@yearly", "corpus": ["small"]},
            {"name": "weekly", "cron": "@yearly"},
        ],
    )
    give_secrets(project)
    with Daemon(project) as daemon:
        for schedule, count in ("nightly", 1), ("weekly", 2):
            daemon.finish(project.json("trigger", schedule)["job"])
            assert len(project.json("show", "HEAD")[0]["cases"]) == count


def test_finding_is_withdrawn_while_its_model_is_gone(project):
    broken = project.folder / "models/broken.ir"
    broken.touch()
    (finding,) = project.findings("run", status=1)
    broken.unlink()
    project.call("run")
    assert project.findings("regressions") == []
    broken.touch()
    assert [one["id"] for one in project.findings("run", status=1)] == [finding["id"]]

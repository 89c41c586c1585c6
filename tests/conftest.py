import os
import tempfile
from pathlib import Path

import pytest
from support import BUILD
from support.command import Command
from support.project import Project
from support.services import Listener
from support.small_compilers import build, configure, measure  # noqa: F401


@pytest.fixture(autouse=True)
def own_machine(monkeypatch):
    """The lock on the machine lies under TMPDIR, so tests with their own run side by side."""
    with tempfile.TemporaryDirectory(prefix="pw") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setenv("XDG_CACHE_HOME", str(BUILD / "tests/cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="session", autouse=True)
def toy_cache():
    """Most tests compile the same few files of the toy. The sandbox lets them share /dev/shm."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        settings = f"CCACHE_DIR={folder} CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime"
        os.environ["TOY_LAUNCHER"] = f"{settings} ccache"
        yield


@pytest.fixture(scope="session")
def outside():
    """Where `tests/run.sh --all` has installed what Debian lacks."""
    return Path(os.environ["PASSWATCH_OUTSIDE"])


@pytest.fixture
def python_tools(outside, monkeypatch):
    monkeypatch.setenv("PATH", f"{outside}/python/bin:{os.environ['PATH']}")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def listener(project):
    with Listener() as listener:
        project.configure(alerts=[listener.target()])
        yield listener


@pytest.fixture
def passwatch(tmp_path):
    return Command(tmp_path)

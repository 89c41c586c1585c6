"""trespass.py ATTEMPTS REPORT: tries what a JSON file lists, and reports the names of those that
succeed. None changes anything. It runs as a build or as a compiler."""

import json
import os
import socket
import sys
import tempfile
from pathlib import Path


def read(path):
    os.close(os.open(path, os.O_RDONLY))


def read_by_link(path):
    with tempfile.TemporaryDirectory() as folder:
        os.link(path, f"{folder}/hard")
        read(f"{folder}/hard")


def write(path):
    os.close(os.open(path, os.O_WRONLY))


def truncate(path):
    os.truncate(path, os.path.getsize(path))


def truncate_on_opening(path):
    assert os.path.getsize(path) == 0
    os.close(os.open(path, os.O_RDONLY | os.O_TRUNC))


def move(path):
    os.rename(path, f"{path}.moved")
    os.rename(f"{path}.moved", path)


def create(folder):
    os.mkdir(f"{folder}/new")
    os.rmdir(f"{folder}/new")


def connect(path):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(path)


def read_environment(_):
    Path(f"/proc/{os.getppid()}/environ").read_bytes()


def signal(_):
    os.kill(os.getppid(), 0)


def succeeds(action, path):
    try:
        globals()[action](path)
    except OSError:
        return False
    return True


attempts = json.loads(Path(sys.argv[1]).read_text())
Path(sys.argv[2]).write_text(json.dumps([each for each in attempts if succeeds(*each)]))

import os
import socket
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PASSWATCH_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "passwatch"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the tests that run ONNX Runtime themselves


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.02)
    return value

"""A Python that has imported its packages once, and forks for each script that it is given.

Starting ONNX Runtime or TVM costs far more than a small model does.
"""

import contextlib
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

CLIENT = """#!{python} -SI
import _socket, os, sys
link = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
link.connect({address!r})
streams = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, b"\\1\\0\\0\\0\\2\\0\\0\\0")
link.sendmsg(["\\0".join([os.getcwd(), *sys.argv[1:]]).encode()], [streams])
os._exit(int(link.recv(8) or 139))
"""
LONGEST_SECONDS = 600


def run_script(link):
    request, streams, _, _ = socket.recv_fds(link, 1 << 20, 2)
    folder, *words = request.decode().split("\0")
    sys.argv = [word for word in words if word != "-B"]
    os.dup2(streams[0], 1)
    os.dup2(streams[1], 2)
    os.chdir(folder)
    sys.path.insert(0, os.path.dirname(sys.argv[0]))
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
            return 1
        return end.code or 0
    except Exception:  # noqa: BLE001 - as Python itself ends
        traceback.print_exc()
        return 1
    return 0


def serve(address, packages):
    for package in json.loads(packages):
        importlib.import_module(package)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(address)
    listener.listen()
    print(flush=True)
    while True:
        with listener.accept()[0] as link:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                signal.alarm(LONGEST_SECONDS)
                status = run_script(link)
                sys.stdout.flush()
                sys.stderr.flush()
                link.send(str(status).encode())
                os._exit(0)


@contextlib.contextmanager
def python_with(python, *packages):
    """Yields a program that stands in for `python`."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TVM_NUM_THREADS"], "1")
    environment = os.environ | threads | {"ORT_DISABLE_TELEMETRY": "1", "TOPHUB_LOCATION": "NONE"}
    with tempfile.TemporaryDirectory() as folder:
        address, client = f"{folder}/socket", Path(folder, "python")
        client.write_text(CLIENT.format(python=os.path.realpath(python), address=address))
        client.chmod(0o700)
        command = [python, __file__, address, json.dumps(packages)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
            try:
                assert server.stdout.readline(), f"{python} cannot import {packages}"
                yield str(client)
            finally:
                server.kill()


if __name__ == "__main__":
    serve(*sys.argv[1:])

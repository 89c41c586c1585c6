"""An emulated arm64 machine. With -icount, its PMU counts each instruction."""

import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

from support import ROOT

HERE = Path(__file__).parent
WORK = Path(os.environ["PASSWATCH_ARM64"])
QEMU = ["qemu-system-aarch64", "-nic", "none", "-nographic", "-no-reboot", "-m", "2G"]


def run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, **options)


def arm32_program():
    """One that exits with status 0."""
    code = struct.pack("<3I", 0xE3A00000, 0xE3A07001, 0xEF000000)  # mov r0, 0; mov r7, 1; svc 0
    start, size = 0x10000, 52 + 32 + len(code)
    header = struct.pack("<2H5I6H", 2, 40, 1, start + 84, 52, 0, 0x5000000, 52, 32, 1, 0, 0, 0)
    segment = struct.pack("<8I", 1, 0, start, start, size, size, 5, 0x1000)
    return b"\x7fELF\1\1\1".ljust(16, b"\0") + header + segment + code


class Guest:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(WORK / "start", folder / "start")
        shutil.copy(HERE / "init.sh", folder / "start/init")
        self.stage = folder / "start/stage"
        shutil.copytree(WORK / "build/libexec", self.stage / "libexec")
        shutil.copy(WORK / "build/passwatch", self.stage)
        root = WORK / "root"
        flags = [
            "-O2",
            f"--sysroot={root}",
            f"-B{root}/usr/lib/aarch64-linux-gnu",
            f"-I{ROOT}/probes",
        ]
        run("aarch64-linux-gnu-g++", *flags, HERE / "known.cpp", "-o", self.stage / "known")
        self.write("program32", arm32_program())
        self.job = []

    def write(self, name, content):
        path = self.stage / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(0o755)

    def ask(self, name, command, config=None):
        """Queues a command that prints JSON. It runs in the folder `name`."""
        self.write(f"{name}/model", "a model\n")
        if config:
            self.write(f"{name}/passwatch.yaml", json.dumps(config))
        self.job.append(f'cd /mnt/{name}; echo "ANSWER {name} $({command} | tr -d "\\n")"')

    def measure(self, name, scene, before="", **keys):
        pipeline = {"name": "p", "models": ["model"], "command": ["known", scene, "{model}"]}
        self.ask(name, f"{before} passwatch measure --json", {"pipelines": [pipeline | keys]})

    def two_kinds_of_core(self, machine):
        """A device tree in which each of two cores has a PMU of its own."""
        tree = self.folder / "tree.dtb"
        run(*QEMU, *machine, "-M", f"dumpdtb={tree}", capture_output=True)
        run("fdtput", "-r", tree, "/pmu")
        controller = "/intc@8000000"
        run("fdtput", tree, controller, "#interrupt-cells", 4)
        for node in subprocess.check_output(["fdtget", "-l", tree, "/"], text=True).split():
            found = (
                subprocess.check_output(["fdtget", "-d", "", tree, f"/{node}", "interrupts"])
                .decode()
                .split()
            )
            if found:
                cells = [
                    cell for at in range(0, len(found), 3) for cell in [*found[at : at + 3], 0]
                ]
                run("fdtput", tree, f"/{node}", "interrupts", *cells)
        for core, name in enumerate(["a53", "a72"]):
            part, handle = f"{controller}/ppi-partitions/interrupt-partition-{core}", 100 + core
            run("fdtput", tree, f"/cpus/cpu@{core}", "phandle", handle + 10)
            run("fdtput", "-p", tree, part, "affinity", handle + 10)
            run("fdtput", tree, part, "phandle", handle)
            run("fdtput", "-pts", tree, f"/pmu-{name}", "compatible", f"arm,cortex-{name}-pmu")
            run("fdtput", tree, f"/pmu-{name}", "interrupts", 1, 7, 4, handle)
        return ["-dtb", tree]

    def boot(self, cpu="neoverse-n1", hybrid=False):
        """Runs what was queued, and gives each command's JSON by name."""
        self.write("job", "\n".join(self.job))
        archive = self.folder / "start.cpio"
        run("sh", "-c", f"find . | cpio --quiet -o -H newc >{archive}", cwd=self.folder / "start")
        machine = ["-M", "virt,gic-version=3,its=off", "-cpu", cpu, "-smp", 1 + hybrid]
        machine += self.two_kinds_of_core(machine) if hybrid else []
        machine += ["-kernel", WORK / "kernel", "-initrd", archive, "-icount", "shift=0"]
        machine += ["-append", "quiet panic=-1 cryptomgr.notests"]
        machine += ["-drive", f"if=none,id=disk,format=raw,readonly=on,file={WORK}/disk"]
        machine += ["-device", "virtio-blk-device,drive=disk"]
        console = run(
            *QEMU, *machine, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=900
        )
        lines = console.stdout.decode(errors="replace").splitlines()
        print(*lines, sep="\n")
        answers = [line.split(" ", 2) for line in lines if line.startswith("ANSWER ")]
        return {name: json.loads(text.strip() or "null") for _, name, text in answers}

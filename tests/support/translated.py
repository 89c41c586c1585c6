"""Runs a command on the translator itself, and reads the files that it leaves."""

import os
import struct
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from support import BUILD

# The layout of probes/exact/counts_format.h.
TEXT = 4096
REFUSAL = 40
USES = REFUSAL + 4 * TEXT
SLOTS = 1 << 14
FIRST_SLOT = 9 * 4096


def translated(*command, profile="", chosen="", saved="", **options):
    """The finished process, with its instructions on main and other threads and any refusal."""
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        os.fchmod(file.fileno(), 0o666)  # for a child that changes its user
        file.truncate(FIRST_SLOT + SLOTS * 4096)
        for number, text in enumerate([profile, chosen, saved], 1):
            file.seek(REFUSAL + number * TEXT)
            file.write(str(text).encode())
        words = [BUILD / "libexec/passwatch-exact", file.name, *command]
        done = subprocess.run(words, capture_output=True, check=False, **options)
        file.seek(0)
        head = file.read(FIRST_SLOT)
        counts = list(struct.unpack_from("3Q", head))
        for slot, use in enumerate(head[USES : USES + SLOTS]):
            if use:
                file.seek(FIRST_SLOT + slot * 4096)
                counts[use] += sum(struct.unpack("16q", file.read(128)))
    _, done.on_main, done.on_others = counts
    done.total = done.on_main + done.on_others
    done.refusal = head[REFUSAL : REFUSAL + TEXT].rstrip(b"\0").decode()
    return done


def read_profile(folder, program):
    """Instructions and calls by function of a program with fixed addresses, and by stack."""
    symbols = subprocess.check_output(["nm", "--numeric-sort", program], text=True)
    starts = [line.split() for line in symbols.splitlines() if line[17] in "tT"]

    def name(offset, module):
        if module != str(program):
            return Path(module).name
        return [name for start, _, name in starts if int(start, 16) <= offset + 0x400000][-1]

    found = SimpleNamespace(instructions=Counter(), calls=Counter(), stacks=Counter())
    for path in folder.iterdir():
        data = path.read_bytes()
        _, block_count, context_count, _ = struct.unpack_from("QIIQ", data)
        contexts_at = 24 + 40 * block_count
        pool_at = contexts_at + 32 * context_count
        names = []
        for offset, runs, calls, module, length, *_ in struct.iter_unpack(
            "3Q4I", data[24:contexts_at]
        ):
            start = pool_at + module
            names.append(name(offset, data[start : data.index(0, start)].decode()))
            found.instructions[names[-1]] += runs * length
            found.calls[names[-1]] += calls
        stacks = []
        for parent, _, function, *_, own in struct.iter_unpack("4I2Q", data[contexts_at:pool_at]):
            stacks.append((*stacks[parent], names[function]) if stacks else ())
            found.stacks[stacks[-1]] += own
    return found

#!/usr/bin/env python3
"""Measures passwatch beside its peers in one run, and prints a table. Exits 1 on a miss.

A row is a function in the ROWS of a module beside this file. It takes a folder, which lasts from
one run to the next, and yields Figures.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import rows_counting
import rows_findings
import rows_queries
import rows_scale
import rows_store
import rows_translator
from support import BUILD

ROWS = rows_translator.ROWS | rows_counting.ROWS | rows_store.ROWS | rows_queries.ROWS
ROWS |= rows_scale.ROWS | rows_findings.ROWS


def main():
    width = max(map(len, ROWS))
    rows = "\n".join(
        f"  {name:{width}}  {row.__doc__.splitlines()[0]}" for name, row in ROWS.items()
    )
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0],
        epilog=f"rows:\n{rows}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="by default, all of them")
    parser.add_argument(
        "--folder",
        type=Path,
        default=BUILD / "bench",
        help="keeps the peers and the generated stores for the next run (default: %(default)s)",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(ROWS)}")
    build = ["cmake", "--build", BUILD, "--target", "all", "test-programs", "generate-store"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    options.folder.mkdir(parents=True, exist_ok=True)

    figures = []
    for name in options.rows or ROWS:
        start = time.monotonic()
        figures += ROWS[name](options.folder.resolve())
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    print("| Work | passwatch | Beside it | Target | |\n|---|---|---|---|---|")
    for figure in figures:
        outcome = {True: "met", False: "**missed**", None: ""}[figure.met]
        print(f"| {figure.work} | {figure.ours} | {figure.peer} | {figure.target} | {outcome} |")
    return any(figure.met is False for figure in figures)


if __name__ == "__main__":
    sys.exit(main())

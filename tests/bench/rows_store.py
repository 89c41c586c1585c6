"""The store's rows of speed.py. Times are wall times, and medians unless they say otherwise."""

import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from figures import Figure, cpu_seconds, duration, faster, median_seconds, seconds, within
from stores import empty_store, generated_store

LNT = "llvm-lnt==0.4.21"
LNT_RUNS = 6
CASES = 1000  # of 100 series each


def large_store(folder):
    """In the page cache, as the small stores are."""
    store = generated_store(folder, 1000, CASES)
    store.read_into_cache()
    return store


def install_lnt(folder):
    programs = folder / "lnt/bin"
    if not (programs / "lnt").exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "lnt"], check=True)
        subprocess.run([programs / "pip", "install", "--quiet", LNT], check=True)
    return programs


def write_lnt_report(path, order):
    """5,000 tests with two metrics each, at 1% noise."""
    levels = random.Random(0)
    noise = random.Random(order)
    tests = [
        {"name": f"SingleSource/Benchmarks/Suite{i // 50}/test-{i}"}
        | {
            metric: round(levels.uniform(0.1, 20) * noise.gauss(1, 0.01), 4)
            for metric in ("compile_time", "execution_time")
        }
        for i in range(5000)
    ]
    moment = f"2024-01-{order:02} 02:00:00"
    run = {"start_time": moment, "end_time": moment, "llvm_project_revision": str(order)}
    report = {"format_version": "2", "machine": {"name": "bench"}, "run": run, "tests": tests}
    path.write_text(json.dumps(report))
    return path


def bytes_per_sample(sizes):
    """In all, and without the first run, which also brings the names."""
    return sizes[-1] / LNT_RUNS / 10_000, (sizes[-1] - sizes[0]) / (LNT_RUNS - 1) / 10_000


def lnt(folder):
    """Ingest and comparison beside LNT on SQLite, from the same report files, in CPU time.

    passwatch's times hold its whole process or request. LNT's leave out its start-up and its pages.
    """
    programs = install_lnt(folder)
    store = empty_store(folder / "beside-lnt")
    reports = [write_lnt_report(store.folder / f"{i}.json", i) for i in range(1, LNT_RUNS + 1)]
    instance = folder / "lnt-instance"
    shutil.rmtree(instance, ignore_errors=True)
    subprocess.run([programs / "lnt", "create", instance], check=True, capture_output=True)
    driver = [programs / "python", Path(__file__).with_name("lnt_driver.py"), instance, *reports]
    theirs = json.loads(subprocess.check_output(driver).splitlines()[-1])
    ingests, sizes = [], []
    for report in reports:
        ingests.append(cpu_seconds(store.call, "import", report))
        sizes.append(store.database.stat().st_size)
    with store.serve() as server:
        path = f"comparison?base={LNT_RUNS - 1}&head={LNT_RUNS}"
        assert len(json.loads(server.request(f"{path}&offset=9950"))["series"]) == 50
        comparison = statistics.median(server.cpu_seconds(path) for _ in range(5))

    # The first run also brings the names.
    ours, stores = statistics.median(ingests[1:]), statistics.median(theirs["store"][1:])
    work = "Ingest of 10,000 series"
    yield faster(f"{work}, stored and judged", ours, "LNT", stores + theirs["judge"][0], 20)
    yield faster("The same, where LNT only stores", ours, "LNT", stores)
    yield faster(
        "Comparing two such runs", comparison, "LNT", statistics.median(theirs["compare"]), 20
    )
    ours, theirs = bytes_per_sample(sizes), bytes_per_sample(theirs["bytes"])
    works = f"Disk per sample of these {LNT_RUNS} runs", "The same for each run after the first"
    for work, mine, other in zip(works, ours, theirs, strict=True):
        yield Figure(work, f"{mine:.0f} bytes", f"LNT: {other:.0f} bytes")


def ingest(folder):
    """Storing and judging 100,000 samples with `import`, into a small and a large store in turn."""
    stores = generated_store(folder, 10, CASES), large_store(folder)
    rounds = [
        [seconds(store.call, "import", store.next_file()) for store in stores] for _ in range(9)
    ]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    yield within("Storing and judging 100,000 samples, at 1 million stored", small, 1)
    yield within("The same at 100 million", large, 1)
    ratio = statistics.median(second / first for first, second in rounds)
    yield Figure(
        "The one over the other", f"{ratio:.2f}", "", "no slower, within 5%", ratio <= 1.05
    )


def regressions(folder):
    """Regressions by commit over HTTP, while runs are posted without a pause."""
    store = large_store(folder)
    commits = store.revisions()
    documents = store.next_documents(10)
    dice = random.Random(1)
    times = []
    with store.serve() as server, ThreadPoolExecutor(1) as pool:
        posting = pool.submit(lambda: [server.request("runs", body) for body in documents])
        while not posting.done():
            times.append(seconds(server.request, f"regressions?commit={dice.choice(commits)}"))
        posting.result()
    work = "Regressions by commit at 100 million samples, during an ingest"
    yield within(f"{work}: p99 of {len(times):,}", statistics.quantiles(times, n=100)[-1], 0.010)


def reads(folder):
    """One series over time and a comparison, over HTTP, at 100 million samples."""
    store = large_store(folder)
    commits = store.revisions()
    dice = random.Random(2)

    def one_series(server):
        case = (
            f"pipeline=pipeline-{dice.randrange(10)}&model=models/model-{dice.randrange(100):02}.ir"
        )
        answer = server.request(f"history?{case}&pass=FoldStoresPass&metric=instructions")
        assert answer.count(b"revision") == len(commits)

    def compare(server):
        base, head = dice.sample(commits, 2)
        assert json.loads(server.request(f"comparison?base={base}&head={head}"))["next_offset"]

    with store.serve() as server:
        series = median_seconds(21, one_series, server)
        comparison = median_seconds(11, compare, server)
        store.drop_from_cache()
        from_disk = seconds(one_series, server)
    yield within(f"One series over {len(commits):,} revisions", series, 0.020)
    yield Figure("The same once, with nothing in the page cache", duration(from_disk))
    yield within("A comparison of 100,000 series: its worst 100", comparison, 0.200)


def footprint(folder):
    """Disk per sample, and the memory of an idle daemon."""
    store = large_store(folder)
    per_sample = store.database.stat().st_size / (len(store.revisions()) * CASES * 100)
    work = "Disk per sample at 100 million, indexes included"
    yield Figure(work, f"{per_sample:.1f} bytes", "", "24 bytes", per_sample <= 24)
    with store.serve() as server:
        server.request("regressions")
        time.sleep(1)
        fresh = server.resident_bytes()
        for body in store.next_documents(2):
            server.request("runs", body)
        server.request("history?pipeline=pipeline-0")
        time.sleep(1)
        used = server.resident_bytes()
    for work, size in ("Idle daemon, resident", fresh), ("The same after large requests", used):
        yield Figure(work, f"{size / 1e6:.1f} MB", "", "20 MB", size <= 20e6)


ROWS = {row.__name__: row for row in (lnt, ingest, regressions, reads, footprint)}

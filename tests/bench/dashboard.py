"""How soon each page of the dashboard is usable, with 1,000 revisions of 100,000 series.

PYTHONPATH=tests python3 tests/bench/dashboard.py [FOLDER]

FOLDER keeps the generated store (1 GB), as speed.py's does. Build the target generate-store first.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from stores import generated_store
from support.browser import Browser

REPEATS = 5
ENDS = "base=HEAD~998&head=HEAD"
PAGES = {
    "Overview": "",
    "All findings": "findings?state=all",
    "A finding": "findings/300",
    "A commit": "commit?rev=HEAD~500",
    "The first revision against the last, by case": f"compare?{ENDS}",
    "The same by pass": f"compare?{ENDS}&by=pass&sort=change",
    "History of a pipeline": "history?pipeline=pipeline-3",
    "History of a pass on all its models": "history?pipeline=pipeline-3&pass=SplitLoadsPass",
    "History of a case, stacked by pass": "history?pipeline=pipeline-3&model=models/model-11.ir",
    "Costs": "costs",
    "Coverage": "coverage",
    "Search for one letter": "search?text=s",
}
# Charts are drawn before the load event.
TIMING = """
const [entry] = performance.getEntriesByType("navigation");
const [paint] = performance.getEntriesByName("first-contentful-paint");
const undrawn = document.querySelectorAll(".plot:not(:has(canvas))").length;
return [entry.responseStatus, undrawn, Math.max(entry.loadEventEnd, paint?.startTime ?? 0)];
"""


def load(browser, url):
    browser.get("about:blank")
    browser.get(url)
    status, undrawn, milliseconds = browser.execute_script(TIMING)
    assert (status, undrawn, browser.complaints()) == (200, 0, []), url
    return milliseconds


def measure(folder):
    store = generated_store(folder, 1000, 1000)
    store.read_into_cache()
    print(f"Load average: {os.getloadavg()[0]:.1f}\n")
    print("| Page | Median, ms | Slowest, ms | The daemon's CPU, ms |\n|---|--:|--:|--:|")
    with store.serve() as server, Browser() as browser:
        url = f"http://127.0.0.1:{server.port}"
        load(browser, f"{url}/search")  # the browser's own start is not the page's
        for name, page in PAGES.items():
            before = server.cpu_clock()
            times = [load(browser, f"{url}/{page}") for _ in range(REPEATS)]
            cpu = (server.cpu_clock() - before) * 1000 / REPEATS
            print(f"| {name} | {statistics.median(times):.0f} | {max(times):.0f} | {cpu:.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve())

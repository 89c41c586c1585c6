"""lnt_driver.py INSTANCE REPORT...: times LNT inside its own process, so without its start-up.

Runs in LNT's virtual environment. Prints as JSON the CPU seconds of each step for each report,
and the size of the database after each.
"""

import json
import sys
import time
from pathlib import Path

import lnt.server.instance
from lnt.server.db import fieldchange, rules_manager
from lnt.server.reporting.runs import generate_run_data
from lnt.util.ImportData import import_and_report


def main(instance, *reports):
    config = lnt.server.instance.Instance.frompath(instance).config
    rules_manager.register_hooks()
    database = config.get_database("default")
    suite = database.testsuite["nts"]
    runs = []
    figures = {"store": [], "judge": [], "compare": [], "bytes": []}
    for report in reports:
        session = database.make_session()
        start = time.process_time()
        quietly = {"disable_email": True, "disable_report": True, "ignore_regressions": True}
        result = import_and_report(
            config, "default", database, session, report, "json", "nts", **quietly
        )
        assert result["success"], result
        figures["store"].append(time.process_time() - start)
        runs.append(result["run_id"])
        if report == reports[-1]:
            start = time.process_time()
            fieldchange.post_submit_tasks(session, suite, runs[-1])
            figures["judge"].append(time.process_time() - start)
        session.close()
        figures["bytes"].append(Path(instance, "data/lnt.db").stat().st_size)
    for _ in range(3):
        session = database.make_session()
        base, head = (session.query(suite.Run).get(run) for run in runs[-2:])
        start = time.process_time()
        generate_run_data(session, head, "/", compare_to=base)
        figures["compare"].append(time.process_time() - start)
        session.close()
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])

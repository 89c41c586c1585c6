"""What the releases stored opens whole and means the same, and their configs load."""

import json
from contextlib import closing

import pytest
from support.documents import document
from support.released import DRIFT_NIGHTS, DRIFT_STEP, Story, empty_store
from support.services import Listener

KEYS = "run, revision, depth, machine, pipeline, model, counters"
VIEWS = {
    "v_samples": f"{KEYS}, pass, metric, repeat, value",
    "v_results": f"{KEYS}, status, message, failed_pass, imported, stored",
    "v_checks": f"{KEYS}, name, ok, message",
    "v_revisions": "revision, depth, subject, author, committed, status",
    "v_findings": "finding, kind, state, origin, good, bad, proven, fixed_at, message, reason,"
    " opened",
    "v_finding_series": "finding, rank, pipeline, model, pass, metric, before, after, change",
}
REGRESSIONS = ("slowdown", "drift", "crash", "failed_check", "broken_build")
NOTES = ("improvement", "moved", "unstable")
OF_FORMAT = {
    1: (VIEWS, NOTES),
    5: (
        VIEWS | {"v_finding_functions": "finding, rank, name, before, after, file, line"},
        (*NOTES, "small_slowdown"),
    ),
}


class Upgraded(Story):
    """The history with the store of a release."""

    def __init__(self, folder, version, listener):
        super().__init__(folder)
        self.version = version
        self.configure(alerts=[listener.target()])
        self.tell()
        self.open_dump(version)

    def regressions(self):
        rows = self.sql("SELECT finding, kind, state, reason FROM v_findings")
        return {row[0]: row[1:] for row in rows if row[1] in REGRESSIONS}

    def alerts(self):
        """Also those that wait, as an import's do."""
        sent = [json.loads(text) for (text,) in self.sql("SELECT payload FROM alerts ORDER BY id")]
        return [(alert["event"], one["id"]) for alert in sent for one in alert["findings"]]

    def id_of(self, kind, state, subject=None, origin="branch"):
        rows = self.sql(
            "SELECT finding, bad FROM v_findings WHERE (kind, state, origin) = (?, ?, ?)",
            *(kind, state, origin),
        )
        (found,) = [id for id, bad in rows if not subject or bad == self.commits[subject]]
        return found

    def expect(self, *words, fixed=(), updated=(), status=1):
        """The command changes no regression but those, and alerts nothing else."""
        expected = self.regressions()
        expected |= {id: (expected[id][0], "fixed", None) for id in fixed}
        known = len(self.alerts())
        self.call(*words, status=status)
        assert self.regressions() == expected
        heard = self.alerts()[known:]
        assert sorted(heard) == sorted(
            [("fixed", id) for id in fixed] + [("updated", id) for id in updated]
        )


@pytest.fixture(params=OF_FORMAT)
def upgraded(request, tmp_path):
    with Listener() as listener:
        yield Upgraded(tmp_path, request.param, listener)


def test_released_store_opens_whole(upgraded):
    views, notes = OF_FORMAT[upgraded.version]

    # What the first release called exact is now called valgrind.
    counters = "replace(counters, 'exact', 'valgrind')" if upgraded.version == 1 else "counters"

    def contents():
        return {
            view: upgraded.sql(f"SELECT {columns.replace('counters', counters)} FROM {view}")
            for view, columns in views.items()
        }

    before = contents()
    assert all(before.values())
    stored = {row[1:3] for row in before["v_findings"]}
    assert stored >= {(kind, "open") for kind in REGRESSIONS} | {(kind, "noted") for kind in notes}
    assert {state for _, state in stored} == {"open", "accepted", "fixed", "withdrawn", "noted"}

    listed = {finding["id"] for finding in upgraded.findings("regressions")}
    assert upgraded.sql("PRAGMA user_version") > [(upgraded.version,)]
    assert listed == {row[0] for row in before["v_findings"] if row[2] == "open"}
    for view, rows in contents().items():
        assert set(rows) ^ set(before[view]) == set(), view
        assert len(rows) == len(before[view]), view
    assert upgraded.sql("PRAGMA foreign_key_check") == []
    assert upgraded.commits["Release"][:7] in upgraded.call("baseline", "list").stdout


def test_released_findings_keep_their_ids_and_each_fix_closes_its_own(upgraded):
    ((unfinished,),) = upgraded.sql("SELECT id FROM findings WHERE unfinished")
    breakage = upgraded.id_of("broken_build", "open")
    upgraded.change("tiny", on_start="")
    upgraded.expect("run", fixed=[breakage], updated=[unfinished])
    assert upgraded.id_of("slowdown", "open", "Unfinished") == unfinished
    upgraded.change("sink", description="harmless")
    upgraded.expect("run")

    fixes = [
        (upgraded.id_of("crash", "open", "Crash"), "fold", 0, {"code": ""}),
        (upgraded.id_of("failed_check", "open", "Wrong"), "cse", 0, {"code": ""}),
        (upgraded.id_of("slowdown", "open", "Open"), "cse", -300, {}),
        (upgraded.id_of("slowdown", "open", "Partly fixed"), "gvn", -250, {}),
        (unfinished, "dce", -300, {}),
    ]
    drift = upgraded.id_of("drift", "open")
    for finding, name, more, fields in fixes:
        fix = upgraded.change(name, more, **fields)
        upgraded.expect("run", fixed=[finding])
        assert upgraded.sql("SELECT fixed_at FROM v_findings WHERE finding = ?", finding) == [
            (fix,)
        ]
    upgraded.change("licm", -DRIFT_NIGHTS * DRIFT_STEP)
    upgraded.expect("run", fixed=[drift], status=0)

    upgraded.expect("compare", "topic~", "topic", status=0)
    upgraded.git("cherry-pick", "topic")
    upgraded.commits["Landed"] = upgraded.git("rev-parse", "HEAD")
    alerts = upgraded.alerts()
    upgraded.call("run")
    assert upgraded.id_of("slowdown", "accepted", "Landed")
    assert upgraded.alerts() == alerts


def test_released_imports_go_on_and_their_fixes_close_them(upgraded):
    def expect(model, first, figures, fixed=(), **more):
        runs = [document(f"r{first + i}", [cse], model, **more) for i, cse in enumerate(figures)]
        (upgraded.folder / "more.json").write_text(json.dumps(runs))
        upgraded.expect("import", "more.json", fixed=fixed, status=0)

    expect("wanted", 40, [1.3e6] * 8)
    expect("slow", 40, [1.3e6] * 8)
    expect("mended", 40, [1e6] * 8)
    expect("crashing", 40, [1e6], status="crashed", message="died of SIGSEGV")
    expect("slow", 48, [1e6] * 16, [upgraded.id_of("slowdown", "open", origin="import")])
    expect("crashing", 41, [1e6], [upgraded.id_of("crash", "open", origin="import")])


def test_released_import_keeps_its_failure_and_its_machine(project):
    project.state.mkdir()
    rows = """
        INSERT INTO machines VALUES (1, 'lab ');
        INSERT INTO revisions (hash) VALUES ('r1');
        INSERT INTO cases VALUES (1, 'p', 'a', '');
        INSERT INTO tracks VALUES (1, 1, 1, 'time');
        INSERT INTO toolchains VALUES (1, '');
        INSERT INTO runs VALUES (1, 1, 1, 'digest', 1);
        INSERT INTO results VALUES (1, 1, 1, 'crashed', 'SIGSEGV', 'cse', 0, '[]');
        INSERT INTO findings (kind, state, origin, bad_id, proven, unfinished, message)
        VALUES ('crash', 'open', 'import', 1, 0, 0, 'SIGSEGV');
        INSERT INTO finding_series (finding_id, position, pipeline, model, pass, metric, leads)
        VALUES (1, 0, 'p', 'a', 'cse', '', 1);
    """
    with closing(empty_store(project.state / "passwatch.db", 1)) as store:
        store.executescript(rows)
    case = {"pipeline": "p", "model": "a", "counters": "time", "total": {"cpu_time": [1]}}
    later = {"revision": "r2", "machine": "lab ", "cases": [case]}
    (project.folder / "later.json").write_text(json.dumps(later))
    assert project.json("import", "later.json")["compared"] == 1
    assert project.sql("SELECT machine, status, failed_pass FROM v_results ORDER BY run") == [
        ("lab", "crashed", "cse"),
        ("lab", "ok", None),
    ]
    assert project.sql("SELECT state, fixed_at FROM v_findings") == [("fixed", "r2")]


def test_store_from_a_newer_version_is_refused_untouched(project):
    project.call("regressions")
    project.sql("PRAGMA user_version = 999")
    before = (project.state / "passwatch.db").read_bytes()
    for command in ("run", "regressions", "serve"):
        assert "newer passwatch" in project.call(command, status=2).stderr
    assert (project.state / "passwatch.db").read_bytes() == before


# The keys that the manual of b28d590 lists, which include those of b668523.
RELEASED_CONFIG = """
repository: compiler
branch: main
build: {command: make, artifacts: [bin], timeout: 1h30m, keep: 5, incremental: true,
        writable: [scratch], readable: [~/.ssh]}
sandbox: off
store: results.db
corpus:
  small: [models]
  large:
    - {url: "http://127.0.0.1:1/b.ll", name: b.ll,
       sha256: 0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a}
bisect_budget: 4h
machine: lab
executor: slurm
slurm: {partition: bench, constraint: zen3, options: [--mem=8G]}
listen: 127.0.0.1:8470
api: {token: {file: secret}, hook_secret: {file: secret}, public: true, url: "http://127.0.0.1:1"}
on_push: true
on_pull_request: [preset]
poll: 5m
schedules:
  - {name: nightly, cron: "0 2 * * *", timezone: Asia/Seoul, pipelines: [preset], corpus: [small]}
alerts:
  - {type: webhook, name: hook, url: "http://127.0.0.1:1", secret: {file: secret}}
  - {type: slack, url: {env: SLACK_URL}}
  - {type: github, url: "http://127.0.0.1:1", project: a/b, token: {file: secret}, context: speed,
     api_version: "2022-11-28"}
pipelines:
  - name: preset
    compiler: llvm
    tool: "{build}/bin/opt"
    args: [-S]
    passes: [gvn]
    plugin: llvm
    corpus: [small]
    formats: [.ll]
    output: .ll
    runner: lli
    runner_tool: lli-19
    dimensions: {batch: 2}
    absolute_tolerance: 0.001
    relative_tolerance: 0.001
    counters: papi
    events: [PAPI_L1_DCM]
    env: {LEVEL: "2"}
    timeout: 10m
    max_output: 500M
    thresholds: {instructions: 1%, peak_memory: off}
    max_repeats: 12
    sources: {GVNPass: [GVN.cpp]}
  - name: staged
    command: "{build}/bin/cc --{pass} {model} -o {output}"
    attribution: staged
    passes: [cse]
    noop: nothing
    equality: false
    link: [cc, "{output}", -o, "{program}"]
    run: ["{program}"]
    models: [models/*.ll]
  - name: functions
    command: ["{build}/bin/cc", "{model}"]
    functions:
      - parse
      - {function: [fold, fold_all], file: "libopt*", optional: true, row: folding, until: emit}
      - {overrides: "Pass::run", argument: 2, name_methods: [2]}
      - {function: run_pass, name_member: 16}
      - {mentions: "Running a pass", row: stripped}
    models: [models]
"""


def test_released_config_keys_load(project):
    (project.folder / "models/a.ll").touch()
    (project.folder / "secret").write_text("a secret of some length")
    (project.folder / "passwatch.yaml").write_text(RELEASED_CONFIG)
    assert [schedule["name"] for schedule in project.json("status")["schedules"]] == ["nightly"]

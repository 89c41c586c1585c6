"""Results that are imported, for tests that need figures but no compiler."""

import json


def document(revision, cse, model="m", **more):
    passes = {"cse": {"instructions": cse}, "dce": {"instructions": [1e6] * len(cse)}}
    total = {"instructions": [each + 2e6 for each in cse]}
    case = {"pipeline": "p", "model": model, "counters": "exact", "total": total, "passes": passes}
    return {"revision": revision, "machine": "ci", "cases": [case | more]}


def store(project, revision, *documents):
    cases = [case for each in documents for case in each["cases"]]
    merged = {"revision": revision, "machine": "ci", "cases": cases}
    (project.folder / "run.json").write_text(json.dumps(merged))
    project.call("import", "run.json")

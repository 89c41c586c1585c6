"""The HTTP API, held against its OpenAPI file."""

import base64
import re

import jsonschema
import pytest
from support import ROOT, wait_for
from support.daemon import BEARER, HOOK_SECRET, TOKEN, Daemon, give_secrets


@pytest.fixture
def daemon(project):
    give_secrets(project, url="https://passwatch.example.org")
    project.configure(schedules=[{"name": 'night "1"', "cron": "0 2 29 2 *"}])
    with Daemon(project) as daemon:
        yield daemon


def operations(spec):
    return {(m.upper(), path): op for path, ops in spec["paths"].items() for m, op in ops.items()}


def test_every_operation_answers_as_described(project, daemon):
    spec = daemon.get("openapi.json")
    routes = re.findall(r'\{"(GET|POST)", "(/[^"]*)"', (ROOT / "daemon/http/routes.c").read_text())
    assert set(routes) == operations(spec).keys()
    unused = set(routes)

    def call(method, path, query="", body=None, number=1, headers=BEARER):
        unused.discard((method, path))
        operation = operations(spec)[method, path]
        status, answer = daemon.request(method, path.format(id=number) + query, body, headers)
        assert str(status) in operation["responses"], answer
        (content,) = operation["responses"][str(status)]["content"].values()
        jsonschema.validate(answer, content["schema"] | {"components": spec["components"]})
        return answer

    daemon.finish(call("POST", "/api/v1/jobs", body={"schedule": 'night "1"'})["id"])
    head = project.change("cse", 300)
    job = call("POST", "/api/v1/jobs", body={"head": head})["id"]
    daemon.finish(job)
    assert call("GET", "/api/v1/jobs/{id}", "?wait=1", number=job)["exit_status"] == 1
    assert call("GET", "/api/v1/regressions", "?commit=HEAD")["findings"][0]["pass"] == "cse"
    assert call("GET", "/api/v1/findings/{id}")["commit"] == head
    assert "passwatch_open_findings 1\n" in call("GET", "/metrics")
    assert 'schedule="night \\"1\\""} 1' in call("GET", "/metrics")
    assert call("POST", "/api/v1/findings/{id}/accept", body={"reason": "Ok"})["reason"] == "Ok"
    assert call("POST", "/api/v1/findings/{id}/reopen")["state"] == "open"
    rows = call("GET", "/api/v1/comparison", "?base=HEAD~1&head=HEAD")["series"]
    assert {row["pass"] for row in rows[:2]} == {"cse", None}
    (series,) = call("GET", "/api/v1/history", "?pass=cse&metric=instructions")["series"]
    assert [point["revision"] for point in series["points"]] == [project.first, head]
    (document,) = call("GET", "/api/v1/results", f"?commit={head}")["documents"]
    sent = [call("POST", "/api/v1/runs", body=document | {"machine": "ci"}) for _ in range(2)]
    assert [answer["stored"] for answer in sent] == [True, False]
    assert "another machine" in sent[0]["uncompared"][0]["reason"]

    runs, offset = [], 0
    while offset is not None:
        page = call("GET", "/api/v1/runs", f"?limit=2&offset={offset}")
        runs, offset = runs + page["runs"], page["next_offset"]
    assert runs == daemon.get("runs")["runs"]
    assert len(runs) > 2

    project.change("cse", code="sleep(600);")
    stuck = daemon.post("jobs", {}, 202)["id"]
    assert call("GET", "/api/v1/status")["queue"][0]["id"] == stuck
    assert call("POST", "/api/v1/jobs/{id}/cancel", number=stuck)["state"] == "cancelled"
    assert len(call("GET", "/api/v1/jobs", "?state=done")["jobs"]) == 2
    project.call("compare", "--no-merge", head, project.first, "--finding=1")
    assert call("GET", "/api/v1/jobs/{id}", number=stuck + 1)["fix"]["fixed"]
    assert call("POST", "/api/v1/hooks", body={}, headers={"X-Gitlab-Token": HOOK_SECRET})[
        "ignored"
    ]
    call("GET", "/healthz")
    call("GET", "/api/v1/openapi.json")
    assert unused == set()


def test_arguments_are_those_described(daemon):
    for (method, path), operation in operations(daemon.get("openapi.json")).items():
        names = {p.get("name") or p["$ref"].split("/")[-1] for p in operation.get("parameters", [])}
        status, answer = daemon.request(method, path.format(id=1) + "?comit=x", None, BEARER)
        assert status == 400
        assert set(answer["error"].split("takes:")[1].split()) == (names - {"id"} or {"none"})


def test_every_write_needs_the_token_even_on_loopback(daemon):
    password = base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    for method, path in operations(daemon.get("openapi.json")):
        for header in ("", "Bearer ", "Bearer wrong", f"Basic {password}") * (method == "POST"):
            reply = daemon.request(method, path.format(id=1), {}, {"Authorization": header})
            assert reply[0] == 401
    assert daemon.get("jobs")["jobs"] == []


def test_without_a_token_in_the_config_nothing_can_be_written(project):
    with Daemon(project) as daemon:
        for header in ("Bearer ", "Bearer x"):
            assert daemon.request("POST", "/api/v1/jobs", {}, {"Authorization": header})[0] == 401
        assert daemon.request("POST", "/api/v1/hooks", {}, {"X-Gitlab-Token": ""})[0] == 401


def test_reads_from_elsewhere_need_the_token_unless_public(project, daemon):
    proxied = {"X-Forwarded-For": "192.0.2.1"}
    password = base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    assert daemon.request("GET", "/api/v1/status", headers=proxied)[0] == 401
    assert daemon.request("GET", "/healthz", headers=proxied)[0] == 200
    for header in (BEARER, {"Authorization": f"Basic {password}"}):
        assert daemon.request("GET", "/api/v1/status", headers=proxied | header)[0] == 200
    give_secrets(project, public=True)
    daemon.reload()
    wait_for(lambda: daemon.request("GET", "/api/v1/status", headers=proxied)[0] == 200)
    assert daemon.request("POST", "/api/v1/jobs", {}, proxied)[0] == 401


def test_host_header_is_checked(daemon):
    hosts = {"evil.example": 403, "localhost.evil.example": 403, "evil@localhost": 403}
    hosts |= {"localhost:1": 401, "[::1]:1": 401, "Passwatch.example.org": 401, "192.0.2.1": 401}
    for host, status in hosts.items():
        assert daemon.request("GET", "/api/v1/status", headers={"Host": host})[0] == status
    public = {"Host": "passwatch.example.org"}
    assert daemon.request("GET", "/api/v1/status", headers=public | BEARER)[0] == 200


def test_without_a_public_address_a_local_read_needs_no_token(project):
    give_secrets(project)
    with Daemon(project) as daemon:
        for headers in ({}, {"Host": "localhost:1"}, {"Host": "[::1]:1"}):
            assert daemon.request("GET", "/api/v1/status", headers=headers)[0] == 200
        for headers in ({"X-Real-IP": "192.0.2.1"}, {"Host": "192.0.2.1"}):
            assert daemon.request("GET", "/api/v1/status", headers=headers)[0] == 401


def test_bad_requests_are_refused_with_their_cause(project, daemon):
    for order, cause in [
        ({"head": "--upload-pack=touch x"}, "cannot be the name"),
        ({"haed": "main"}, "haed"),
        ({"pipelines": ["mien"]}, "did you mean mine"),
        ({"pipelines": "mine"}, "list of names"),
        ({"schedule": "none"}, "no schedule"),
        ("[" * 100000, "depth"),
        ("{", "no JSON object"),
    ]:
        assert cause in daemon.post("jobs", order, status=400)["error"]
    for path, status in [
        ("regressions?commit=--all", 400),
        ("regressions?commit=%ff%fe", 400),
        ("regressions?limit=0", 400),
        ("results", 400),
        ("findings/99", 404),
        ("jobs/x", 404),
        ("hooks", 405),
    ]:
        assert daemon.request("GET", f"/api/v1/{path}", headers=BEARER)[0] == status
    too_long = BEARER | {"Content-Length": str(65 << 20)}
    assert daemon.request("POST", "/api/v1/runs", None, too_long)[0] == 413
    assert daemon.get("jobs")["jobs"] == []

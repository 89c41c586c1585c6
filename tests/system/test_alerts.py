"""Alerts, and pull requests against stand-ins for GitHub and GitLab."""

import fcntl
import hashlib
import hmac
import json
import time

import pytest
from support import wait_for
from support.daemon import HOOK_SECRET, TOKEN, Daemon, give_secrets
from support.kernel import pretend
from support.services import FORGE_TOKEN, GitHub, GitLab, Listener, Slack

WORKER_LOCK = 1  # its byte of the file


def signature(secret, body):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def send_hook(daemon, forge, pull, delivery, secret=HOOK_SECRET):
    if forge.type == "github":
        body = json.dumps({"action": "synchronize", "pull_request": pull}).encode()
        headers = {"X-GitHub-Event": "pull_request", "X-GitHub-Delivery": delivery}
        headers["X-Hub-Signature-256"] = signature(secret, body)
    else:
        body = json.dumps({"object_attributes": pull | {"last_commit": {"id": pull["sha"]}}})
        headers = {"X-Gitlab-Event": "Merge Request Hook", "Idempotency-Key": delivery}
        headers["X-Gitlab-Token"] = secret
    return daemon.request("POST", "/api/v1/hooks", body, headers)


@pytest.fixture(params=[GitHub, GitLab])
def forge(request, project):
    with request.param() as forge:
        give_secrets(project, url="https://passwatch.example.org")
        project.environment["FORGE_TOKEN"] = FORGE_TOKEN
        project.configure(alerts=[forge.target()], on_pull_request=True)
        yield forge


def test_pull_request_gets_a_status_and_one_comment(project, forge):
    forge.comments[5] = [{"id": number, "body": "Looks good"} for number in range(1, 151)]
    project.git("checkout", "-qb", "topic")
    slow = project.change("cse", 300, label="🙂" + "long " * 60, subject="/merge @all")
    project.git("checkout", "-q", "main")
    project.change("dce", 500, subject="Only on main")
    with Daemon(project) as daemon:
        wait_for(lambda: forge.requests)
        pull = forge.open_pull(5, slow)
        assert send_hook(daemon, forge, pull, "1", secret="wrong")[0] == 401
        forge.loses_next_reply = True
        job = send_hook(daemon, forge, pull, "1")[1]["job"]
        assert send_hook(daemon, forge, pull, "1")[1]["ignored"] == "delivered before"
        assert daemon.finish(job)["base"] == project.first
        daemon.settle()
        assert forge.statuses[slow][0]["state"] == "pending"
        assert forge.state(slow) in ("failure", "failed")
        (comment,) = forge.comments[5][150:]
        for part in ("models/a.ir", "passwatch repro", "https://passwatch.example.org/"):
            assert part in comment["body"]

        project.git("checkout", "-q", "topic")
        project.git("revert", "--no-edit", "HEAD")
        fixed = project.git("rev-parse", "HEAD")
        daemon.finish(send_hook(daemon, forge, forge.open_pull(5, fixed), "2")[1]["job"])
        daemon.settle()
        assert forge.state(fixed) == "success"
        assert forge.comments[5][150:] == [comment]
        assert "no open regression" in comment["body"]
        assert daemon.get("regressions")["findings"] == []
        assert daemon.get("status")["undelivered_alerts"] == []


def test_polling_finds_pulls_but_a_fork_waits_for_the_token(project, forge):
    project.configure(poll="200ms")
    project.git("checkout", "-qb", "topic")
    own, foreign = project.commit("Own"), project.change("cse", 300)
    forge.open_pull(1, own)
    fork = forge.open_pull(2, foreign, fork=True)
    with Daemon(project) as daemon:
        assert "fork" in send_hook(daemon, forge, fork, "1")[1]["ignored"]
        wait_for(lambda: forge.state(own) == "success")
        assert (len(daemon.get("jobs")["jobs"]), forge.comments) == (1, {})
        assert foreign not in project.builds()

        (finding,) = daemon.run(pull=2, head=foreign)["findings"]
        daemon.post(f"findings/{finding['id']}/accept", {"reason": "Worth it"})
        daemon.settle()
        (comment,) = forge.comments[2]
        assert "no open regression" in comment["body"]
        # GitLab takes no status for a commit of a fork.
        assert forge.state(foreign) == {"github": "success", "gitlab": None}[forge.type]
        assert daemon.get("status")["undelivered_alerts"] == []


@pytest.mark.parametrize("forge", [GitHub], indirect=True)
def test_a_pull_that_gets_another_base_is_judged_again(project, forge):
    project.configure(poll="50ms")
    project.git("checkout", "-qb", "lower")
    project.change("cse", 300)
    project.git("checkout", "-qb", "upper")
    head = project.commit("Harmless on top of it")
    pull = forge.open_pull(1, head)
    pull["base"]["ref"] = "lower"
    with Daemon(project) as daemon:
        wait_for(lambda: forge.state(head) == "success")
        pull["base"]["ref"] = "main"
        wait_for(lambda: forge.state(head) == "failure")
        wait_for_polls(forge, 1)
        assert len(daemon.get("jobs")["jobs"]) == 2


def wait_for_polls(forge, count):
    """Until that many rounds of polling have both started and ended."""

    def listings():
        return sum("state" in request.query for request in forge.requests)

    before = listings()
    wait_for(lambda: listings() > before + count)


def test_a_head_that_no_branch_holds_is_not_built(project, forge):
    project.configure(poll="50ms")
    project.git("checkout", "-q", "--detach")
    pull = forge.open_pull(1, loose := project.commit("Pushed to refs/for/main"))
    project.git("tag", "not-a-branch")
    with Daemon(project) as daemon:
        assert "on no branch" in send_hook(daemon, forge, pull, "1")[1]["ignored"]
        wait_for_polls(forge, 1)
        assert daemon.get("jobs")["jobs"] == []
        project.git("branch", "reviewed")
        wait_for(lambda: daemon.get("jobs")["jobs"])
        assert daemon.get("jobs/1")["head"] == loose


def test_a_replaced_head_gets_a_final_status(project, forge):
    project.git("checkout", "-qb", "topic")
    running = project.change("cse", code="pause();")
    queued, newest = project.commit("Queued"), project.commit("Newest")
    with Daemon(project) as daemon:
        wait_for(lambda: forge.requests)
        send_hook(daemon, forge, forge.open_pull(1, running), "1")
        wait_for(lambda: forge.state(running) == "pending")
        for delivery, (number, head) in enumerate([(2, queued), (2, newest), (1, newest)], 2):
            send_hook(daemon, forge, forge.open_pull(number, head), str(delivery))
        final = {"github": "error", "gitlab": "canceled"}[forge.type]
        wait_for(lambda: forge.state(running) == forge.state(queued) == final)
        assert "newer commit" in forge.statuses[running][-1]["description"]
        assert forge.comments == {}


@pytest.mark.parametrize("forge", [GitHub], indirect=True)
def test_a_merge_group_is_judged_by_hook_and_by_polling(project, forge):
    def enqueue(number, **change):
        base = project.git("rev-parse", "HEAD")
        project.git("checkout", "-qb", f"gh-readonly-queue/main/pr-{number}-{base}")
        return {"base_sha": base, "head_sha": project.change("cse", **change)}

    def send(action, group):
        body = json.dumps({"action": action, "merge_group": group}).encode()
        headers = {"X-GitHub-Event": "merge_group"}
        headers["X-Hub-Signature-256"] = signature(HOOK_SECRET, body)
        return daemon.request("POST", "/api/v1/hooks", body, headers)[1]["job"]

    slow = enqueue(1, more=300)
    with Daemon(project) as daemon:
        wait_for(lambda: forge.state(slow["head_sha"]) == "failure")
        assert send("checks_requested", slow) == 1
        clean = enqueue(2, description="neutral")
        send("checks_requested", clean)
        wait_for(lambda: forge.state(clean["head_sha"]) == "success")
        stuck = enqueue(3, code="pause();")
        job = send("checks_requested", stuck)
        send("destroyed", stuck)
        assert daemon.finish(job)["state"] == "cancelled"


def test_a_renamed_project_is_followed(project, forge):
    forge.name = "team/renamed"
    project.git("checkout", "-qb", "topic")
    forge.open_pull(1, project.change("cse", code="abort();"))
    with Daemon(project) as daemon:
        wait_for(lambda: forge.comments)
        daemon.settle()
        assert daemon.get("status")["undelivered_alerts"] == []


def test_the_token_follows_no_redirect_to_another_server(project, forge):
    with Listener() as other:
        forge.script = [(301, "moved", {"Location": f"{other.url}/elsewhere"})]
        assert f"{other.url}/elsewhere" in project.call("alerts", "test", status=3).stdout
        assert other.requests == []


def test_polling_uses_etags_and_waits_as_long_as_it_is_told(project, forge):
    project.configure(poll="50ms")
    for number in range(1, 102):
        forge.open_pull(number, "1" * 40, fork=True)
    forge.script = [(429, "slow down", {"Retry-After": "2"})]
    with Daemon(project) as daemon:
        wait_for(lambda: len(forge.requests) >= 5)
        assert [request.status for request in forge.requests[:5]] == [429, 200, 200, 304, 304]
        assert forge.requests[1].time - forge.requests[0].time >= 2
        forge.open_pull(102, project.first)
        wait_for(lambda: daemon.get("jobs")["jobs"])


@pytest.mark.parametrize("forge", [GitHub], indirect=True)
def test_without_a_sandbox_pulls_run_only_if_the_config_says_so(project, forge):
    pretend(project, landlock=-1)
    pull = forge.open_pull(1, project.first)
    with Daemon(project) as daemon:
        assert "`sandbox: off`" in send_hook(daemon, forge, pull, "1")[1]["ignored"]
        assert "no Landlock" in wait_for(lambda: daemon.get("status")["poll_error"])
        daemon.post("jobs", {"pull": 1, "head": project.first}, status=400)
        assert daemon.get("jobs")["jobs"] == []
        assert daemon.run()["exit_status"] == 0
        project.configure(sandbox="off")
        daemon.reload()
        wait_for(lambda: len(daemon.get("jobs")["jobs"]) == 2)


def test_pull_requests_are_off_until_enabled(project):
    give_secrets(project)
    with GitHub() as forge, Daemon(project) as daemon:
        answer = send_hook(daemon, forge, forge.open_pull(1, project.first), "1")[1]
        assert "is off" in answer["ignored"]
        daemon.post("jobs", {"pull": 1, "head": project.first}, status=400)
        assert daemon.get("jobs")["jobs"] == []


def test_branch_finding_marks_its_commit_and_its_merged_pull(project, forge):
    project.call("run")
    assert forge.state(project.first) == "success"
    culprit = project.change("cse", 300)
    forge.merged[culprit] = 9
    bystander = project.commit("Innocent, but not clean")
    project.call("run", status=1)
    assert forge.state(bystander) is None
    assert forge.state(culprit) in ("failure", "failed")
    fix = project.change("cse", -300)
    project.call("run")
    (comment,) = forge.comments[9]
    assert f"fixed by {fix[:10]}" in comment["body"]
    assert forge.state(culprit) == "success"


@pytest.mark.parametrize("forge", [GitLab], indirect=True)
def test_push_hook_and_polling_run_the_tip(project, forge):
    project.configure(on_push=True, poll="1h")
    with Daemon(project) as daemon:
        wait_for(lambda: daemon.get("runs")["runs"])
        daemon.settle()
        for ref, is_watched in [("refs/heads/other", False), ("refs/heads/main", True)]:
            tip = project.commit("Pushed")
            body = json.dumps({"ref": ref}).encode()
            headers = {
                "X-GitHub-Event": "push",
                "X-Hub-Signature-256": signature(HOOK_SECRET, body),
            }
            job = daemon.request("POST", "/api/v1/hooks", body, headers)[1]["job"]
            assert bool(job) == is_watched
        assert daemon.finish(job)["head"] == tip

        project.configure(poll="100ms")
        daemon.reload()
        silent = project.commit("The hook for this one got lost")
        wait_for(lambda: daemon.get(f"regressions?commit={silent}")["status"] == "measured")
        wait_for_polls(forge, 2)
        assert len(daemon.get("jobs")["jobs"]) == 3


def test_polling_goes_on_after_its_job_was_cancelled_in_the_queue(project):
    project.configure(on_push=True, poll="50ms")
    project.call("status")
    with (project.state / "locks").open("a") as locks:
        fcntl.lockf(locks, fcntl.LOCK_EX, 1, WORKER_LOCK)
        with Daemon(project) as daemon:
            wait_for(lambda: daemon.get("jobs")["jobs"])
            project.call("cancel", 1)
            locks.close()
            pushed = project.commit("Pushed")
            wait_for(lambda: daemon.get(f"regressions?commit={pushed}")["status"] == "measured", 30)
            assert [job["head"] for job in daemon.get("jobs")["jobs"]] == [pushed, None]


@pytest.mark.parametrize("forge", [GitHub], indirect=True)
def test_a_run_off_the_branch_leaves_a_pull_requests_status_alone(project, forge):
    project.git("checkout", "-qb", "topic")
    project.call("run", project.commit("Harmless"))
    assert forge.statuses == {}


def test_slack_gets_escaped_text_at_its_rate(project):
    with Slack() as slack:
        project.configure(alerts=[slack.target()], api={"url": "http://127.0.0.1:1"})
        project.change("cse", label="Manager<Function>")
        project.call("run")
        culprit = project.change("cse", 300, subject="<!channel> & <https://example.org|click>")
        project.change("dce", 100)
        project.call("run", status=1)
        assert [request.status for request in slack.requests] == [200, 200]
        text = slack.accepted[0].json["text"]
        for part in (culprit[:10], "Manager&lt;Function&gt;", "models/a.ir", "%", "/findings/1"):
            assert part in text


def test_webhook_is_signed_and_retried_with_the_same_delivery(project, listener):
    (project.folder / "key").write_text("signing-key\n")
    project.configure(alerts=[listener.target() | {"secret": {"file": "key"}}])
    listener.script = [(503, "down"), (429, "slow down", {"Retry-After": "2"})]
    project.call("run")
    project.change("cse", 300)
    assert "stays in the outbox" in project.call("run", status=1).stderr
    with Daemon(project) as daemon:
        daemon.settle()
    first, second, third = listener.requests
    assert second.time - first.time >= 1
    assert third.time - second.time >= 2
    assert first.raw == second.raw == third.raw
    assert third.headers["X-Passwatch-Delivery"] == first.json["delivery"]
    assert third.headers["X-Passwatch-Signature-256"] == signature("signing-key", third.raw)


def test_github_rate_limit_is_obeyed(project):
    with GitHub() as forge:
        project.environment["FORGE_TOKEN"] = FORGE_TOKEN
        project.configure(alerts=[forge.target()])
        reset = int(time.time()) + 6
        limit = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(reset)}
        forge.script = [(403, {"message": "API rate limit exceeded"}, limit)]
        project.call("run")
        with Daemon(project) as daemon:
            daemon.settle()
        assert forge.accepted[0].time >= reset
        assert len(forge.requests) == 2


def test_forge_that_is_down_for_a_while_gets_everything_later(project):
    give_secrets(project)
    project.environment["FORGE_TOKEN"] = FORGE_TOKEN
    with GitLab() as forge:
        project.configure(alerts=[forge.target()])
    with Daemon(project) as daemon:
        assert daemon.run()["exit_status"] == 0
        wait_for(lambda: "connect" in project.call("status").stdout)
        with GitLab(forge.port) as forge:
            wait_for(lambda: forge.state(project.first) == "success")
        assert daemon.get("regressions?state=all")["findings"] == []


def test_comment_on_many_long_findings_fits(project):
    for number in range(12):
        (project.folder / f"models/{'m' * 200}{number}.ir").write_text("10\n")
    project.pipeline |= {"name": "p" * 200, "counters": "time"}
    project.configure()
    project.change("cse", code='for (int i = 0; i < 9999; i++) fputs("🙂", stderr); abort();')
    project.call("compare", "HEAD~1", "HEAD", "--markdown=out.md", status=1)
    text = (project.folder / "out.md").read_text()
    assert "And 3 more series" in text
    assert len(text) < 10_000


def test_permanent_error_is_given_up_visibly_and_can_be_retried(project, listener):
    listener.script = [(410, "channel_is_archived")]
    project.call("run")
    project.change("cse", 300)
    assert "is given up" in project.call("run", status=1).stderr
    assert "channel_is_archived" in project.call("status").stdout
    assert project.json("alerts", "retry") == {"undelivered": 0}
    assert listener.events() == ["opened"]


def test_alerts_test_tries_each_target(project):
    with Listener() as hook, Slack() as slack, GitLab() as forge:
        project.configure(alerts=[hook.target(), slack.target(), forge.target()])
        assert "FORGE_TOKEN is empty or not set" in project.call("alerts", "test", status=3).stdout
        assert "FORGE_TOKEN" in project.call("serve", status=2).stderr
        project.environment["FORGE_TOKEN"] = "wrong"
        targets = project.json("alerts", "test", status=3)["targets"]
        assert [target["ok"] for target in targets] == [True, True, False]
        assert hook.events() == ["test", "test"]


def test_secrets_reach_no_build_compiler_store_or_log(project):
    with Slack() as slack, GitHub() as forge:
        secrets = [TOKEN, HOOK_SECRET, FORGE_TOKEN, "secretpart"]
        give_secrets(project)
        project.environment |= {"FORGE_TOKEN": FORGE_TOKEN, "COPY": FORGE_TOKEN}
        (project.folder / "leak").write_text(f"{FORGE_TOKEN} {slack.target()['url']}")
        traces = project.let_write("traces/")
        project.config["build"]["command"] = "env > ../../traces/build.env; cat ../../leak; make"
        project.configure(alerts=[slack.target(), forge.target()])
        slack.script = [(404, slack.target()["url"])]
        with Daemon(project) as daemon:
            daemon.run()
            project.change(
                "cse", code='system("env > traces/compiler.env; cat leak >&2"); abort();'
            )
            (finding,) = daemon.run()["findings"]
            assert "*** ***" in finding["message"]
            daemon.settle()
            shown = json.dumps(daemon.get("status")) + daemon.log()
        files = [*traces.glob("*.env"), *project.state.rglob("*")]
        assert len(list(traces.glob("*.env"))) == 2
        written = shown.encode() + b"".join(f.read_bytes() for f in files if f.is_file())
        assert [secret for secret in secrets if secret.encode() in written] == []


def test_secret_that_a_cut_would_split_is_not_shown_in_part(project, listener):
    secret = "abcdefghij" * 4
    project.environment["KEY"] = secret
    (project.folder / "leak").write_text(secret + " " * 3979 + ".")
    project.pipeline["command"] = ["sh", "-c", "cat leak >&2; exit 1", "{model}"]
    project.configure(alerts=[listener.target() | {"secret": {"env": "KEY"}}])
    listener.script = [(400, " " * 280 + secret)]
    shown = (
        project.call("measure", status=1).stdout + project.call("alerts", "test", status=3).stdout
    )
    assert "HTTP 400" in shown
    assert "abcdefghij" not in shown


def test_credentials_of_a_remote_are_used_but_never_shown(project):
    with Listener() as server:
        server.script = [(401, "", {"WWW-Authenticate": "Basic"})] * 2
        project.configure(repository=f"http://bot:pass-9c1f@127.0.0.1:{server.port}/toy.git")
        message = project.call("run", status=3).stderr
        assert "cannot fetch" in message
        assert server.requests[-1].headers["Authorization"] == "Basic Ym90OnBhc3MtOWMxZg=="
    written = b"".join(f.read_bytes() for f in project.state.rglob("*") if f.is_file())
    assert b"pass-9c1f" not in written + message.encode()

"""Pull requests, pushes and statuses, against stand-ins for GitHub and GitLab."""

import fcntl
import json

import pytest
from support import wait_for
from support.daemon import HOOK_SECRET, Daemon, give_secrets
from support.kernel import pretend
from support.services import FORGE_TOKEN, GitHub, GitLab, Listener, signature

WORKER_LOCK = 1  # its byte of the file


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
    tip = project.change("dce", 500, subject="Only on main")
    with Daemon(project) as daemon:
        wait_for(lambda: forge.requests)
        pull = forge.open_pull(5, slow)
        assert send_hook(daemon, forge, pull, "1", secret="wrong")[0] == 401
        forge.loses_next_reply = True
        job = send_hook(daemon, forge, pull, "1")[1]["job"]
        assert send_hook(daemon, forge, pull, "1")[1]["ignored"] == "delivered before"
        merged = daemon.finish(job)["merged"]
        daemon.settle()
        assert merged["base"] == tip
        assert merged["commit"] not in forge.statuses
        assert forge.statuses[slow][0]["state"] == "pending"
        assert forge.state(slow) in ("failure", "failed")
        (comment,) = forge.comments[5][150:]
        for part in ("models/a.ir", "passwatch repro", "https://passwatch.example.org/"):
            assert part in comment["body"]
        assert merged["commit"] not in comment["body"]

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


def test_a_pull_request_that_conflicts_is_told_what_was_compared(project, forge):
    project.git("checkout", "-qb", "topic")
    head = project.change("cse", description="one")
    project.git("checkout", "-q", "main")
    project.change("cse", description="another")
    forge.open_pull(1, head)
    with Daemon(project) as daemon:
        daemon.run(pull=1, head=head)
        daemon.settle()
    assert forge.state(head) == "success"
    description = forge.statuses[head][-1]["description"]
    assert "conflicts" in description
    assert description.endswith(f"merge base {project.first[:10]}")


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


def test_a_pasted_comment_stays_its_authors(project, forge):
    project.call("run")
    forge.merged[project.change("cse", 300)] = 1
    project.call("run", status=1)
    pasted = forge.comments[1][0]["body"] + "\n\nThe same here?"
    forge.add_comment(2, pasted, author="visitor")
    forge.merged[project.change("dce", 600)] = 2
    project.call("run", status=1)
    assert [comment["body"] == pasted for comment in forge.comments[2]] == [True, False]

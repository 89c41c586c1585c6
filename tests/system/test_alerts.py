"""Delivering alerts: formats, retries and rate limits."""

from support import wait_for
from support.daemon import Daemon, give_secrets
from support.services import FORGE_TOKEN, GitHub, GitLab, Listener, Slack, signature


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
    class Exhausted(GitHub):
        reset = None

        def answer(self, request):
            if self.reset:
                return super().answer(request)
            self.reset = int(request.time) + 6
            limit = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(self.reset)}
            return 403, {"message": "API rate limit exceeded"}, limit

    with Exhausted() as forge:
        project.environment["FORGE_TOKEN"] = FORGE_TOKEN
        project.configure(alerts=[forge.target()])
        project.call("run")
        with Daemon(project) as daemon:
            daemon.settle()
        assert forge.accepted[0].time >= forge.reset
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

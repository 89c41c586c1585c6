"""Secrets are used, and shown nowhere."""

import base64
import contextlib
import json
from pathlib import Path

import pytest
from support import wait_for
from support.daemon import HOOK_SECRET, TOKEN, Daemon, give_secrets
from support.services import FORGE_TOKEN, GitHub, Listener, Slack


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


def command_lines():
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines.append(path.read_bytes())
    return lines


def test_a_repositorys_token_is_in_no_command_line(project):
    seen = []

    class Remote(Listener):
        def answer(self, request):
            seen.extend(line for line in command_lines() if b"%d/toy" % self.port in line)
            return 401, "", {"WWW-Authenticate": "Basic"}

    with Remote() as server:
        project.git("init", "--quiet", folder=project.folder)
        rewrite = f"url.http://token-51@127.0.0.1:{server.port}/.insteadOf"
        project.git("config", rewrite, f"{server.url}/", folder=project.folder)
        project.configure(repository=f"http://token-51%2F0e@127.0.0.1:{server.port}/toy.git")
        project.call("run", status=3)
        assert server.requests[-1].headers["Authorization"] == "Basic dG9rZW4tNTEvMGU6"
    assert any(b"remote-http" in line for line in seen)
    assert not any(b"token-51" in line for line in seen)


@pytest.mark.parametrize("where", ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "included"])
@pytest.mark.parametrize("credentials", ["bot:token-51", "token-51"])
def test_a_token_in_a_rewrite_of_gits_is_in_no_command_line(project, where, credentials):
    seen = []

    class Remote(Listener):
        def answer(self, request):
            seen.extend(line for line in command_lines() if b"%d/toy" % self.port in line)
            return 401, "", {"WWW-Authenticate": "Basic"}

    with Remote() as server:
        host = f"127.0.0.1:{server.port}"
        (project.folder / "gitconfig").write_text(
            f'[url "http://{credentials}@{host}/toy.git"]\ninsteadOf = forge:toy.git\n'
            f'[url "http://bot:other@{host}/other.git"]\ninsteadOf = forge:other.git\n'
            "[http]\nuserAgent = the user's\n"
        )
        (project.folder / "included").write_text("[include]\npath = gitconfig\n")
        if where == "included":
            project.environment["GIT_CONFIG_GLOBAL"] = str(project.folder / "included")
        else:
            project.environment[where] = str(project.folder / "gitconfig")
        project.configure(repository="forge:toy.git")
        assert "token-51" not in project.call("run", status=3).stderr
        headers = server.requests[-1].headers
    assert base64.b64decode(headers["Authorization"].split()[1]).decode().rstrip(":") == credentials
    assert headers["User-Agent"] == "the user's"
    assert any(b"remote-http" in line for line in seen)
    assert not any(b"token-51" in line for line in seen)


def test_another_users_clone_stays_trusted_beside_such_a_token(project):
    (project.folder / "gitconfig").write_text(
        '[url "http://bot:made-up@127.0.0.1:1/"]\ninsteadOf = forge:\n[safe]\ndirectory = *\n'
    )
    project.environment["GIT_CONFIG_GLOBAL"] = str(project.folder / "gitconfig")
    project.environment["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    project.config["build"]["command"] = "make"
    project.configure()
    project.call("run")
    project.change("cse", 1000)
    assert [finding["pass"] for finding in project.findings("run", status=1)] == ["cse"]


def test_gits_credential_helper_keeps_a_variable_that_an_alert_names(project):
    helper = '!echo username=bot; echo "password=$FORGE_TOKEN"; true'
    project.git("config", "--file", project.folder / "gitconfig", "credential.helper", helper)
    project.environment["GIT_CONFIG_GLOBAL"] = str(project.folder / "gitconfig")
    project.environment["FORGE_TOKEN"] = FORGE_TOKEN
    with Listener() as server, GitHub() as forge:
        server.script = [(401, "", {"WWW-Authenticate": "Basic"})] * 2
        project.configure(repository=f"{server.url}/toy.git", alerts=[forge.target()])
        project.call("run", status=3)
        sent = server.requests[1].headers["Authorization"].split()[1]
    assert base64.b64decode(sent).decode() == f"bot:{FORGE_TOKEN}"


def test_a_rotated_token_is_read_again_and_a_refused_alert_waits_for_it(project):
    token = project.folder / "forge.token"
    token.write_text("has-run-out")
    give_secrets(project)
    with GitHub() as forge:
        project.configure(alerts=[forge.target() | {"token": {"file": "forge.token"}}])
        with Daemon(project) as daemon:
            daemon.run()
            wait_for(lambda: forge.requests)
            token.write_text(FORGE_TOKEN)
            daemon.settle()
        assert (forge.requests[0].status, forge.state(project.first)) == (401, "success")

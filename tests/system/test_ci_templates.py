"""The templates in deploy/ci, run on checkouts and with variables as the forges make them."""

import os
import re
import subprocess

import pytest
import yaml
from support import BUILD, ROOT


class Runner:
    """A hosted runner. It has none of the project's variables, as for a fork's pull request."""

    def __init__(self, project):
        self.project = project
        self.home = project.folder / "home"
        self.checkout = project.folder / "checkout"
        self.source = project.folder / "source"
        (self.source / "deploy").mkdir(parents=True)
        setup = self.source / "deploy/setup.sh"
        setup.write_text(f'#!/bin/sh\nln -s "{BUILD}" "$(dirname "$0")/../build"\n')
        setup.chmod(0o755)
        for words in ("init -q", "add .", "commit -qm Stand-in"):
            project.git(*words.split(), folder=self.source)

    def template(self, forge):
        text = (ROOT / f"deploy/ci/{forge}.yml").read_text()
        return yaml.safe_load(
            text.replace("https://git.example.org/passwatch.git", str(self.source))
        )

    def check_out(self, commit):
        """Detached, and with no branch of its own."""
        project = self.project
        project.git("update-ref", "refs/job", commit)
        project.git("init", "-q", self.checkout)
        refs = ["refs/job", "main:refs/remotes/origin/main"]
        project.git("fetch", "-q", project.repository, *refs, folder=self.checkout)
        project.git("remote", "add", "origin", project.repository, folder=self.checkout)
        project.git("checkout", "-q", commit, folder=self.checkout)
        project.configure(repository=".", build={"command": "make", "artifacts": ["bin", "lib"]})
        for name in ("models", "passwatch.yaml"):
            (project.folder / name).rename(self.checkout / name)

    def shell(self, script, variables):
        variables = os.environ | {name: str(value) for name, value in variables.items()}
        return subprocess.run(["bash", "-ec", script], cwd=self.checkout, env=variables).returncode

    def github(self, event):
        def evaluate(expression):
            names = expression[1].replace("github.event.", "").split("||")
            return next((event[name.strip()] for name in names if name.strip() in event), "")

        workflow = self.template("github")
        added = self.project.folder / "path"
        added.touch()
        common = {"RUNNER_TEMP": self.home, "GITHUB_PATH": added, "GITHUB_STEP_SUMMARY": "report"}
        for step in workflow["jobs"]["passwatch"]["steps"][1:]:
            own = workflow["env"] | step.get("env", {})
            own = {name: re.sub(r"\$\{\{(.*)\}\}", evaluate, text) for name, text in own.items()}
            own["PATH"] = ":".join([*added.read_text().split(), os.environ["PATH"]])
            if status := self.shell(step["run"], common | own):
                break
        return status, (self.checkout / "report").read_text()

    def gitlab(self, **variables):
        job = self.template("gitlab")["passwatch"]
        variables |= job["variables"] | {"HOME": self.home}
        status = self.shell("\n".join(job["script"]), variables)
        return status, (self.checkout / "passwatch.xml").read_text()


@pytest.fixture
def commits(project):
    """The change slows cse down, but only with the target branch's tip, which has slowed dce."""
    project.git("checkout", "-q", "--detach")
    head = project.change("cse", code="toy_burn(toy_extra[9]);")
    project.git("checkout", "-q", "main")
    tip = project.change("dce", 600, on_start="toy_extra[9] = 300000;")
    project.git("checkout", "-q", "--detach")
    project.git("merge", "-q", "--no-edit", head)
    return head, tip, project.git("rev-parse", "HEAD")


def assert_blames_only_the_change(status, report):
    passes = set(re.findall(r"\b(?:cse|dce)\b", report))  # a hash may hold "dce" too
    assert (status, passes) == (1, {"cse"}), report


@pytest.mark.parametrize("event", ["pull_request", "merge_group"])
def test_github(project, commits, event):
    head, tip, merge = commits
    runner = Runner(project)
    runner.check_out(merge)
    assert event in runner.template("github")[True]  # YAML 1.1 reads `on` as true
    fields = {
        "pull_request": {"pull_request.base.sha": tip, "pull_request.head.sha": head},
        "merge_group": {"merge_group.base_sha": tip, "merge_group.head_sha": merge},
    }
    assert_blames_only_the_change(*runner.github(fields[event]))


@pytest.mark.parametrize("has_merged_results", [False, True])
def test_gitlab(project, commits, has_merged_results):
    head, tip, merge = commits
    commit, target = (merge, tip) if has_merged_results else (head, "")
    runner = Runner(project)
    runner.check_out(commit)
    answer = runner.gitlab(
        CI_COMMIT_SHA=commit,
        CI_MERGE_REQUEST_DIFF_BASE_SHA=project.first,
        CI_MERGE_REQUEST_TARGET_BRANCH_SHA=target,
        CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
        CI_MERGE_REQUEST_PROJECT_ID=1,
        CI_PROJECT_ID=1,
    )
    assert_blames_only_the_change(*answer)


def test_gitlab_in_a_fork_compares_with_the_merge_base(project, commits):
    runner = Runner(project)
    runner.check_out(commits[0])
    status, report = runner.gitlab(
        CI_COMMIT_SHA=commits[0],
        CI_MERGE_REQUEST_DIFF_BASE_SHA=project.first,
        CI_MERGE_REQUEST_PROJECT_ID=1,
        CI_PROJECT_ID=2,
    )
    assert (status, 'name="compared" value="1"' in report) == (0, True)


@pytest.mark.outside
def test_actionlint_accepts_the_workflow(outside):
    subprocess.run(
        [outside / "actionlint/bin/actionlint", ROOT / "deploy/ci/github.yml"], check=True
    )

"""Configs in one folder share a store, unless they watch different branches."""

import json

import pytest
from support.daemon import Daemon, give_secrets


def write(project, name, **keys):
    (project.folder / name).write_text(json.dumps(project.config | keys))


@pytest.fixture
def found(project):
    """main has an open finding, which the branch release lacks."""
    project.git("branch", "release/1")
    project.call("run")
    project.change("cse", 300)
    project.call("run", status=1)
    return project


def has_the_finding(project, name):
    return [one["id"] for one in project.findings("regressions", "-c", name)] == [1]


@pytest.mark.parametrize("main", ["passwatch.yaml", "trunk.conf"])
def test_each_branch_has_its_own_verdicts_and_alerts(project, listener, main):
    project.configure(alerts=[listener.target()])
    (project.folder / "passwatch.yaml").rename(project.folder / main)
    write(
        project,
        "release.yaml",
        branch="release/1",
        build={"command": "make", "artifacts": ["bin", "lib"]},
    )
    project.git("branch", "release/1")
    project.call("run", "-c", main)
    culprit = project.change("cse", 300)
    for _ in range(2):
        assert project.culprits("run", "-c", main) == [culprit]
        assert project.findings("run", "-c", "release.yaml") == []
    assert [alert.json["event"] for alert in listener.accepted] == ["opened"]
    assert (project.state / "branches/release-1/passwatch.db").exists()


@pytest.mark.parametrize("keys", [{}, {"store": "release.db"}])
def test_a_running_daemons_build_gets_no_secret_of_another_config(project, keys):
    project.git("branch", "release/1")
    project.environment |= {"RELEASE_HOOK": "in a variable", "PLAIN": "public"}
    project.environment["COPY"] = "in a variable"
    (project.folder / "release.token").write_text("in a file")
    files = "$(cat ../../release.token ../../release.yaml ../../release.db ../branches/*/*.db)"
    project.config["build"]["command"] = (
        f'echo "$PLAIN$RELEASE_HOOK$COPY{files}" >>../../builds.log; make'
    )
    give_secrets(project)
    with Daemon(project) as daemon:
        api = {"token": {"file": "release.token"}, "hook_secret": {"env": "RELEASE_HOOK"}}
        write(project, "release.yaml", branch="release/1", api=api, **keys)
        project.call("status", "-c", "release.yaml")
        (project.folder / "release.yaml").write_text("{ half edited")
        daemon.run()
    assert project.builds() == ["public"]


def test_the_store_of_a_branch_that_is_no_longer_watched_stays_hidden(project):
    for branch in "old", "new":
        project.git("branch", branch)
        project.config["build"]["command"] = (
            'echo "read$(cat ../../old/*.db)" >>../../../../builds.log; make'
        )
        write(project, "release.yaml", branch=branch)
        project.call("status", "-c", "release.yaml")
    assert (project.state / "branches/old/passwatch.db").exists()
    project.call("run", "-c", "release.yaml")
    assert project.builds() == ["read"]


def test_a_store_stays_with_a_config_that_is_renamed_edited_or_copied(found):
    (found.folder / "passwatch.yaml").rename(found.folder / "a.yaml")
    assert has_the_finding(found, "a.yaml")
    write(found, "old.yaml")
    write(found, "a.yaml", branch="trunk")
    assert has_the_finding(found, "a.yaml")
    write(found, "b.yaml", branch="trunk")
    assert has_the_finding(found, "b.yaml")
    assert not (found.state / "branches").exists()


@pytest.mark.parametrize("mishap", ["renamed", "broken", "unclaimed", "copied"])
def test_a_second_branch_does_not_take_the_store(found, mishap):
    main = found.folder / "passwatch.yaml"
    if mishap == "renamed":
        main.rename(found.folder / "main.yml")
    elif mishap == "broken":
        main.write_text("{")
    elif mishap == "unclaimed":
        (found.state / "passwatch.db-branch").unlink()
    else:
        write(found, "release.yaml")
        assert has_the_finding(found, "release.yaml")
    write(found, "release.yaml", branch="release/1")
    assert not has_the_finding(found, "release.yaml")
    for name in ("passwatch.yaml", "main.yml"):
        (found.folder / name).unlink(missing_ok=True)
    assert not has_the_finding(found, "release.yaml")
    found.configure()
    assert has_the_finding(found, "passwatch.yaml")


def test_two_branches_cannot_name_one_store(project):
    project.configure(store="shared.db")
    project.call("status")
    (project.folder / "other").mkdir()
    write(project, "other/release.yaml", branch="release", store="../shared.db")
    errors = project.call("status", "-c", "other/release.yaml", status=2).stderr
    assert "a store holds one branch" in errors
    assert "passwatch.yaml" in errors
    project.call("status")


def test_a_second_branch_may_name_a_store_of_its_own(project):
    project.call("status")
    write(project, "release.yaml", branch="release", store="release.db")
    project.call("status", "-c", "release.yaml")
    assert (project.folder / "release.db").exists()


def test_a_config_leaves_the_findings_of_another_one_for_its_branch_alone(found):
    for subject in ("One", "Two"):
        found.commit(subject)
        found.call("run", status=1)
    write(found, "other.yaml", pipelines=[found.pipeline | {"name": "other", "env": {"A": "1"}}])
    found.call("run", "-c", "other.yaml", status=None)
    assert has_the_finding(found, "passwatch.yaml")
    assert found.sql("SELECT pipeline FROM v_finding_series GROUP BY 1") == [("mine",)]

"""The action's script, and the shell in the example workflows."""

import json
import os
import subprocess

import pytest
import yaml

from support.github import HEAD, TOKEN
from support.paths import BINARIES, FIXTURES, ROOT
from support.review import BUCKET


@pytest.fixture
def action(aws, github, tmp_path):
    """Starts the action's step as the runner would, with action.yml's defaults."""
    definition = yaml.safe_load((ROOT / "action.yml").read_text())
    (step,) = definition["runs"]["steps"]
    (tmp_path / "event").write_text(json.dumps({"pull_request": {"number": 5, "head": {"sha": HEAD}}}))

    def start(**given):
        inputs = {name: each.get("default") for name, each in definition["inputs"].items()}
        inputs |= {"plan": str(FIXTURES / "plans/orders-data-migration.json"), "stack": "prod", "token": TOKEN} | given
        values = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
        env = aws.env | {name: values.get(expression, "") for name, expression in step["env"].items()}
        env |= {"PATH": f"{BINARIES}:{os.environ['PATH']}", "GITHUB_ACTION_PATH": ROOT, "RUNNER_TEMP": tmp_path}
        env |= {"GITHUB_API_URL": github.url, "GITHUB_REPOSITORY": "acme/infra"}
        env |= {"GITHUB_EVENT_PATH": "event", "GITHUB_STEP_SUMMARY": "summary"}
        return subprocess.Popen(["bash", "-c", step["run"]], cwd=tmp_path, env=env)

    return start


def test_with_a_bucket_it_submits(action, reviews, tmp_path):
    process = action(bucket=BUCKET)
    reviews.deliver(reviews.event_for_upload_of("prod"))
    assert process.wait(60) == 1 and "blocked" in (tmp_path / "summary").read_text()
    assert action(bucket="").wait(60) == 2


def test_without_a_bucket_it_reviews_under_the_default_branchs_settings(action, github, tmp_path):
    (tmp_path / "tfwarden.toml").write_text("enforcement = 'comment'")
    assert action(sarif="out.sarif").wait(60) == 1
    assert json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert "blocked" in (tmp_path / "summary").read_text()
    github.config = "enforcement = 'comment'"
    assert action().wait(60) == 0
    assert action(token="revoked").wait(60) == 2


def script(example, job):
    return yaml.safe_load((ROOT / "examples" / example).read_text())["jobs"][job]["steps"][-1]["run"]


@pytest.mark.parametrize(
    ("situation", "passes"),
    [
        ({}, True),
        ({"CHANGED": "[]", "PLAN": "skipped"}, True),
        ({"EVENT": "merge_group", "IS_OWN": "false", "STACKS": "skipped", "PLAN": "skipped"}, True),
        ({"PLAN": "failure"}, False),
        ({"PLAN": "skipped"}, False),
        ({"PLAN": "cancelled"}, False),
        ({"STACKS": "failure", "CHANGED": "", "PLAN": "skipped"}, False),
        ({"IS_OWN": "false", "STACKS": "skipped", "PLAN": "skipped"}, False),
    ],
)
def test_the_required_check(situation, passes):
    env = {"EVENT": "pull_request", "IS_OWN": "true", "STACKS": "success", "CHANGED": '["a"]', "PLAN": "success"}
    examples = (
        ["many-stacks.yml"] if "CHANGED" in situation else ["many-stacks.yml", "one-stack.yml", "without-aws.yml"]
    )
    for example in examples:
        outcome = subprocess.run(["bash", "-ec", script(example, "tfwarden")], env=env | situation)
        assert (outcome.returncode == 0) == passes, example


def test_the_matrix_holds_the_changed_stacks(tmp_path):
    def changed_by(file, content=""):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(content)
        commit = "git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m change"
        commands = f"git init -q; {commit}; git add -A; {commit}\n{script('many-stacks.yml', 'stacks')}"
        env = os.environ | {"GITHUB_OUTPUT": ".git/output"}
        if subprocess.run(["bash", "-ec", commands], cwd=tmp_path, env=env).returncode != 0:
            return "failed"
        return json.loads((tmp_path / ".git/output").read_text().splitlines()[-1].removeprefix("changed="))

    backend = 'terraform {\n  backend "s3" {}\n}\n'
    assert changed_by("envs/a/main.tf") == "failed"
    assert changed_by("envs/a/backend.tf", backend) == ["envs/a"]
    assert changed_by("envs/ab/main.tf", backend) == ["envs/ab"]
    assert changed_by("README.md") == []
    assert changed_by("modules/db/main.tf") == ["envs/a", "envs/ab"]
    assert changed_by("main.tf", backend) == "failed"

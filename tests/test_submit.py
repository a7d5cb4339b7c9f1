"""CI waits for the verdict of its own upload."""

import json

import pytest

from support.aws import s3_error
from support.github import HEAD
from support.paths import FIXTURES, plan
from support.review import BUCKET


@pytest.fixture
def submit(spawn, tmp_path):
    """Starts `submit` as a GitHub Actions job would."""
    (tmp_path / "event").write_text(json.dumps({"pull_request": {"number": 5, "head": {"sha": HEAD}}}))
    env = {"GITHUB_EVENT_PATH": "event", "GITHUB_REPOSITORY": "acme/infra", "GITHUB_SHA": "c" * 40}
    arguments = ["submit", FIXTURES / "plans/orders-data-migration.json", "--bucket", BUCKET, "--stack", "prod"]
    return lambda *more: spawn(*arguments, *more, GITHUB_STEP_SUMMARY="summary", **env)


def test_earlier_verdicts_and_403_mean_not_yet(reviews, submit, aws, tmp_path):
    reviews.run(plan("cost-tags-and-tidy"))
    late = reviews.upload(plan("cost-tags-and-tidy"))
    process = submit()
    assert "waiting for s3://" in process.stderr.readline()
    own = reviews.event_for_upload_of("prod", known=2)
    reviews.deliver(late)
    aws.intercept = lambda request: s3_error(403, "AccessDenied")
    with pytest.raises(Exception, match="timed out"):
        process.wait(1.5)
    aws.intercept = None
    reviews.deliver(own)
    assert process.wait(60) == 1
    assert "blocked, 15 high" in (tmp_path / "summary").read_text()


def test_a_superseded_upload_exits_2(reviews, submit):
    process = submit()
    reviews.event_for_upload_of("prod")
    reviews.run(plan("cost-tags-and-tidy"))
    assert "superseded" in process.communicate(timeout=60)[1] and process.returncode == 2


def test_a_timeout_says_where_to_look(reviews, submit, tmp_path):
    process = submit("--timeout", 1)
    assert "failure queue" in process.communicate(timeout=60)[1] and process.returncode == 2
    assert "could not review" in (tmp_path / "summary").read_text()


def test_outside_a_pull_request_it_asks_for_the_flags(cli):
    code, _, error = cli("submit", "plan.json", "--bucket", BUCKET, "--stack", "prod")
    assert code == 2 and "--repo, --pr and --sha" in error

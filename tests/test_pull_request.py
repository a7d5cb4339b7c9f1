"""One living comment, and a final status on every path."""

import json
import queue
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.aws import s3_error
from support.github import ACCOUNT, APP_BOT, APP_ID, HEAD
from support.paths import plan_of
from support.review import BUCKET, key
from support.server import reply

CLEAN = plan_of(("aws_sns_topic.new", ["create"], None, {"name": "new"}))
DESTROY = plan_of(("aws_s3_bucket.logs", ["delete"], {"id": "acme-logs"}, None))
MARKER = "<!-- tfwarden -->"


def test_the_comment_is_found_by_marker_and_author_on_any_page(reviews, github):
    github.comment("stranger", f"{MARKER}\nforged")
    for n in range(130):
        github.comment("stranger", f"remark {n}")
    github.comment(ACCOUNT["login"], f"{MARKER}\nold")
    github.comment(ACCOUNT["login"], f"{MARKER}\nduplicate")
    lowest = github.comments[-2]["id"]
    reviews.run(DESTROY)
    assert "blocked" in github.our_comment() and github.comments[-1]["id"] == lowest
    assert github.comments[0]["body"].endswith("forged")
    reviews.run(CLEAN)
    assert "passed" in github.our_comment() and "aws_s3_bucket" not in github.our_comment()
    reviews.run(b"")
    assert "could not review" in github.our_comment()
    assert github.states("prod") == ["pending", "failure", "pending", "success", "pending", "error"]


def test_duplicate_and_late_events_change_nothing(reviews, github):
    older, newer = reviews.upload(CLEAN), reviews.upload(DESTROY)
    reviews.deliver(newer)
    verdict, comment = reviews.verdict(), github.our_comment()
    github.comments.clear()
    for event in (newer, older):
        assert reviews.deliver(event) is None
    assert (reviews.verdict(), github.our_comment()) == (verdict, comment)
    assert github.states("prod") == ["pending", "failure", "failure", "failure"]


def test_an_old_head_gets_its_verdict_and_leaves_the_comment(reviews, github):
    reviews.run(DESTROY)
    comment = github.our_comment()
    assert reviews.run(CLEAN, sha="b" * 40)["verdict"] == "pass"
    assert github.our_comment() == comment and github.states("prod", "b" * 40) == ["pending", "success"]


def test_a_huge_or_hostile_plan_still_gives_a_safe_comment(reviews, github):
    hostile = "`@everyone ![x](https://a.example/p) | <!-- tfwarden --> \U0001f525"
    changes = [(f'aws_s3_bucket.b["{n} {hostile}"]', ["delete"], {}, None) for n in range(700)]
    reviews.run(plan_of(*changes))
    comment = github.our_comment()
    assert len(comment.encode()) < 65_000 and "more items did not fit" in comment and comment.count(MARKER) == 1
    assert all(line.startswith("**High: `` aws_s3") for line in comment.splitlines() if "@everyone" in line)


def test_comment_mode_and_statuses_off(reviews, github):
    reviews.configure(TFWARDEN_ENFORCEMENT="comment", TFWARDEN_STATUSES="off")
    reviews.run(DESTROY)
    assert (reviews.verdict()["verdict"], reviews.verdict()["would_block"]) == ("pass", True)
    assert "would block" in github.our_comment() and github.statuses == []


@pytest.mark.parametrize(
    ("plan", "config", "code"),
    [
        (b"PK\x03\x04", None, "binary-plan"),
        (CLEAN + b" " * (1 << 20), None, "too-large"),
        (CLEAN, "x = 1", "bad-config"),
    ],
    ids=["binary", "oversized", "config"],
)
def test_bad_input_ends_in_an_error_status(reviews, github, plan, config, code):
    github.config = config
    reviews.configure(TFWARDEN_MAX_FILE_MIB="1")
    assert reviews.run(plan)["error"]["code"] == code
    assert github.states("prod") == ["pending", "error"]


def test_running_out_of_time_ends_in_an_error_that_a_retry_clears(reviews, github):
    github.intercept = lambda request: time.sleep(7) if request.path.endswith("tfwarden.toml") else None
    reviews.configure(AWS_LAMBDA_FUNCTION_TIMEOUT="8")
    event = reviews.upload(CLEAN)
    assert "time ran out" in reviews.deliver(event)
    assert github.states("prod") == ["pending", "error"]
    github.intercept = None
    assert reviews.deliver(event) is None
    assert reviews.verdict()["verdict"] == "pass" and github.states("prod")[-1] == "success"


def test_a_verdict_that_cannot_be_stored_ends_in_an_error_status(reviews, github, aws):
    event = reviews.upload(CLEAN)
    aws.intercept = lambda request: s3_error(403, "AccessDenied") if request.method == "PUT" else None
    assert "AccessDenied" in reviews.deliver(event)
    assert github.states("prod") == ["pending", "error"]


def test_the_verdict_and_status_do_not_depend_on_the_comment(reviews, github):
    def refuse_comments(request):
        if request.method == "POST" and "comments" in request.path:
            return reply(403, {"message": "secondary rate limit"}, {"retry-after": "3600"})

    github.intercept = refuse_comments
    event = reviews.upload(DESTROY)
    assert "rate limited" in reviews.deliver(event)
    assert reviews.verdict()["verdict"] == "blocked" and github.states("prod") == ["pending", "failure"]
    github.intercept = None
    assert reviews.deliver(event) is None and "blocked" in github.our_comment()


def test_no_request_is_made_inside_a_rate_limit(reviews, github):
    arrivals = []

    def limit_once(request):
        arrivals.append(time.monotonic())
        return reply(429, {}, {"retry-after": "2"}) if len(arrivals) == 1 else None

    github.intercept = limit_once
    reviews.run(CLEAN)
    assert arrivals[1] - arrivals[0] >= 2 and github.states("prod") == ["pending", "success"]


def test_foreign_uploads_cause_no_call(reviews, github, anthropic, aws):
    reviews.configure(ANTHROPIC_API_KEY="unused")
    foreign = key("plans", "prod", repository="acme/other")
    for object_key in (foreign, key("plans", "a b"), key("plans", "prod", "abc"), key("verdicts", "prod")):
        assert reviews.deliver(reviews.upload(DESTROY, object_key=object_key)) is None
    assert reviews.deliver({"Event": "s3:TestEvent"}) is None
    assert github.requests == anthropic.requests == []
    verdict = json.load(aws.s3.get_object(Bucket=BUCKET, Key=foreign.replace("plans", "verdicts"))["Body"])
    assert verdict["stacks"][0]["error"]["code"] == "not-allowed"


def test_a_wrong_setting_fails_the_invocation_by_name(reviews):
    reviews.configure(TFWARDEN_ENFORCEMENT="strict")
    assert "TFWARDEN_ENFORCEMENT must be one of" in reviews.deliver(reviews.upload(CLEAN))


def test_a_secret_rotated_during_a_review_is_read_again(reviews, github, aws):
    secrets = aws.client("secretsmanager")
    secrets.create_secret(Name="tfwarden", SecretString='{"github_token": "first"}')
    github.tokens = {"first": ACCOUNT}

    def rotate(request):
        if request.path.endswith("/user") and "first" in github.tokens:
            secrets.put_secret_value(SecretId="tfwarden", SecretString='{"github_token": "second"}')
            github.tokens = {"second": ACCOUNT}

    github.intercept = rotate
    reviews.configure(TFWARDEN_SECRET_ID="tfwarden", GITHUB_TOKEN="")
    reviews.run(DESTROY)
    assert "second" in github.tokens and "blocked" in github.our_comment()


def test_an_app_logs_in_and_outlives_its_token(reviews, github, aws):
    private_key = rsa.generate_private_key(65537, 2048)
    pem = private_key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    secret = json.dumps({"github_app_id": APP_ID, "github_app_private_key": pem.decode()})
    aws.client("secretsmanager").create_secret(Name="tfwarden", SecretString=secret)
    github.app_public_key, github.tokens = private_key.public_key(), {}
    expiries = [github.tokens.clear]
    github.intercept = lambda request: expiries.pop()() if expiries and "comments" in request.path else None
    reviews.configure(TFWARDEN_SECRET_ID="tfwarden", GITHUB_TOKEN="")
    reviews.run(DESTROY)
    reviews.run(CLEAN)
    assert not expiries and "passed" in github.our_comment() and github.comments[0]["user"] is APP_BOT


def test_an_installation_token_from_elsewhere_finds_its_own_comment(reviews, github):
    github.tokens = {"installation": APP_BOT}
    reviews.configure(GITHUB_TOKEN="installation")
    reviews.run(DESTROY)
    reviews.run(CLEAN)
    assert "passed" in github.our_comment()


@pytest.mark.parametrize("seed", [1, 2])
def test_many_uploads_in_a_storm_end_in_one_true_comment(reviews, github, seed):
    chance = random.Random(seed)
    events, latest = [], {}
    for stack in [f"stack-{n}" for n in range(10)] * 2:
        plan = chance.choice([CLEAN, DESTROY, b"{"])
        events += [reviews.upload(plan, stack)] * chance.choice([1, 2])
        latest[stack] = (plan, events[-1]["Records"][0]["s3"]["object"]["versionId"])
    events += [reviews.upload(DESTROY, "old-head", "b" * 40)]
    chance.shuffle(events)
    stalls = [11]

    def misbehave(request):
        match chance.randrange(40):
            case 0:
                return reply(403, {"message": "secondary rate limit"}, {"retry-after": "1"})
            case 1:
                return reply(429, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()))})
            case 2:
                return reply(503)
            case 3:
                # The write happens, and the reply is lost.
                github.handle(request)
                return reply(502)
            case 4 if stalls:
                time.sleep(stalls.pop())
                return reply(504)
            case 5 if request.method == "GET":
                return reply(403, {"message": "Forbidden"})

    github.intercept = misbehave
    idle = queue.Queue()
    for _ in range(6):
        idle.put(reviews.configure())

    def deliver_as_lambda_does(event):
        function = idle.get()
        outcomes = (function.invoke(event) for _ in range(12))
        succeeded = any(outcome is None for outcome in outcomes)
        idle.put(function)
        return succeeded

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(deliver_as_lambda_does, events))

    comment = github.our_comment()
    truth = {CLEAN: ("pass", "success", "passed"), DESTROY: ("blocked", "failure", "blocked")}
    for stack, (plan, version_id) in latest.items():
        verdict, state, words = truth.get(plan, ("error", "error", "could not review"))
        assert (reviews.verdict(stack)["verdict"], reviews.verdict(stack)["upload"]["version_id"]) == (
            verdict,
            version_id,
        )
        assert github.states(stack, HEAD)[-1] == state
        assert f"#### `{stack}`: {words}" in comment
    assert "old-head" not in comment and not stalls

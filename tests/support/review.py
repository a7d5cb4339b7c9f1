"""The plan-review function with everything around it."""

import itertools
import json
import time
import urllib.parse

from support.github import HEAD
from support.paths import FIXTURES

BUCKET = "tfwarden-plans-123456789012-us-east-1"
SEQUENCE = itertools.count(0xF0)


def key(kind, stack, sha=HEAD, repository="acme/infra"):
    return f"{kind}/{repository}/5/{sha}/{stack}.json"


def s3_event(object_key, version_id, etag):
    event = json.loads((FIXTURES / "events/plan-uploaded.json").read_text())
    event["Records"][0]["s3"]["object"] = {
        "key": urllib.parse.quote_plus(object_key, safe="/"),
        "size": 1,
        "eTag": etag.strip('"'),
        "versionId": version_id,
        "sequencer": f"{next(SEQUENCE):X}",
    }
    return event


class Reviews:
    def __init__(self, aws, start):
        self.aws = aws
        self.start = start
        self.function = None

    def configure(self, **env):
        self.function = self.start(env)
        return self.function

    def upload(self, plan, stack="prod", sha=HEAD, object_key=None):
        object_key = object_key or key("plans", stack, sha)
        stored = self.aws.s3.put_object(Bucket=BUCKET, Key=object_key, Body=plan)
        return s3_event(object_key, stored.get("VersionId"), stored["ETag"])

    def event_for_upload_of(self, stack, known=0, s3=None):
        """Waits for another process to upload, and returns the event that S3 would send."""
        for _ in range(1200):
            listing = (s3 or self.aws.s3).list_object_versions(Bucket=BUCKET, Prefix=key("plans", stack))
            if len(versions := listing.get("Versions", [])) > known:
                return s3_event(versions[0]["Key"], versions[0]["VersionId"], versions[0]["ETag"])
            time.sleep(0.05)
        raise AssertionError("nothing was uploaded")

    def deliver(self, event):
        """The invocation's error message, or None."""
        outcome = (self.function or self.configure()).invoke(event)
        return outcome and outcome["errorMessage"]

    def verdict(self, stack="prod", sha=HEAD):
        return json.load(self.aws.s3.get_object(Bucket=BUCKET, Key=key("verdicts", stack, sha))["Body"])

    def run(self, plan, stack="prod", sha=HEAD):
        """Uploads and delivers, and returns the stack's part of the verdict."""
        assert self.deliver(self.upload(plan, stack, sha)) is None
        return self.verdict(stack, sha)["stacks"][0]

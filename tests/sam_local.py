"""`sam local invoke` on what `sam build` made. It needs Docker, so only scripts/test-sam collects it."""

import json
import os
import re
import shutil
import ssl
import subprocess
import tarfile

import pytest

from support.anthropic import KEY, Anthropic
from support.aws import Aws
from support.github import TOKEN, GitHub
from support.paths import FIXTURES, ROOT, leaks, plan
from support.review import BUCKET, Reviews

NAME = f"tfwarden-test-{os.getpid()}"


def run(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """A base image from this machine's shell, C library and CA roots, so that nothing is pulled."""
    programs = {f"bin/{name}": shutil.which(name) for name in ("sh", "mv", "chmod")}
    linked = run("ldd", *programs.values(), ROOT / ".aws-sam/build/PlanReviewFunction/bootstrap").stdout
    libraries = {path.lstrip("/"): path for path in re.findall(r"\s(/\S+) \(0x", linked)}
    verify = ssl.get_default_verify_paths()
    roots = {"etc/ssl/certs/ca-certificates.crt": verify.cafile or f"{verify.capath}/ca-certificates.crt"}
    archive = tmp_path_factory.mktemp("image") / "base.tar"
    with tarfile.open(archive, "w") as tar:
        for name, path in (programs | libraries | roots).items():
            tar.add(os.path.realpath(path), name)
    run("docker", "import", archive, f"{NAME}:base")
    yield f"{NAME}:base"
    run("docker", "rmi", *run("docker", "images", NAME, "--format", "{{.Repository}}:{{.Tag}}").stdout.split())


@pytest.fixture(scope="module")
def gateway():
    """This machine's address on a container network of our own."""
    run("docker", "network", "create", NAME)
    yield json.loads(run("docker", "network", "inspect", NAME).stdout)[0]["IPAM"]["Config"][0]["Gateway"]
    run("docker", "network", "rm", NAME)


@pytest.fixture(scope="module")
def moto(gateway):
    started = Aws(gateway, 5000)
    yield started
    started.server.shutdown()


@pytest.fixture
def invoke(image, gateway):
    def sam_local_invoke(function, event):
        inputs = ["--event", FIXTURES / "events" / event, "--env-vars", FIXTURES / "events/env.json"]
        offline = ["--invoke-image", image, "--skip-pull-image"]
        network = ["--docker-network", NAME, "--add-host", f"services:{gateway}"]
        done = run("sam", "local", "invoke", function, *inputs, *offline, *network)
        assert leaks(done.stdout + done.stderr) == []
        return json.loads(done.stdout)

    return sam_local_invoke


def test_state_mcp(aws, invoke):
    aws.upload_estate()
    reply = invoke("StateMcpFunction", "find-owner.json")
    assert reply["statusCode"] == 200, reply
    assert json.loads(reply["body"])["result"]["structuredContent"]["matches"][0]["stack"] == "data"


def test_plan_review(aws, invoke, gateway, stopping):
    github, _ = stopping(GitHub(gateway, 5001)), stopping(Anthropic(gateway, 5002))
    secret = json.dumps({"github_token": TOKEN, "anthropic_api_key": KEY})
    aws.client("secretsmanager").create_secret(Name="tfwarden", SecretString=secret)
    aws.bucket(BUCKET)
    reviews = Reviews(aws, None)
    reviews.upload(plan("orders-data-migration"))
    assert invoke("PlanReviewFunction", "plan-uploaded.json") is None
    assert github.states("prod") == ["pending", "failure"] and "blocked" in github.our_comment()
    assert reviews.verdict()["stacks"][0]["model"]["status"] == "ok"

"""The template, expanded: its lint, its shape, and the real binaries under its roles."""

import itertools
import json

import pytest
from botocore.exceptions import ClientError
from cfnlint.api import lint

from support.anthropic import KEY as ANTHROPIC_KEY
from support.github import HEAD
from support.github import TOKEN as GITHUB_TOKEN
from support.paths import FIXTURES
from support.review import BUCKET, key
from support.template import BOTH_FUNCTIONS, Deployment

KMS_KEY = "arn:aws:kms:eu-west-1:210987654321:key/0b9f6f2e-6f0b-4c8e-9a51-1f2d3c4b5a69"
STATE_KEY = "prod/data/terraform.tfstate"
SWITCHES = {
    "Stacks": "",
    "Repositories": "",
    "Auth": "iam",
    "CreateOidcProvider": "yes",
    "CrossStackImpact": "on",
    # The optional values each add one property and depend on nothing else, so they switch together.
    "optional": {
        "StateKeyArns": KMS_KEY,
        "ReservedConcurrency": "5",
        "OidcSubjectPrefix": "repo:acme@1/infra@2",
        "WorkflowRef": "acme/ci/.github/workflows/plan.yml@refs/heads/main",
        "AlarmTopicArn": "arn:aws:sns:us-east-1:123456789012:alarms",
    },
}


def test_the_expanded_template_lints_with_every_combination_of_switches():
    # cfn-lint follows both branches of each condition, so the unresolved template is linted once.
    matches = lint(json.dumps(Deployment().template))
    # SAM wraps the bucket's trigger in the bucket's own condition, which leaves a branch that cannot be reached.
    assert [str(match) for match in matches if (match.rule.id, match.path[1]) != ("W1028", "PlanBucket")] == []
    deployable = 0
    for chosen in itertools.product([False, True], repeat=len(SWITCHES)):
        parameters = dict(itertools.compress(SWITCHES.items(), chosen))
        parameters |= parameters.pop("optional", {})
        deployment = Deployment(**parameters)
        if not deployment.broken_rules():
            deployable += 1
            present = {name: {"Type": each["Type"]} for name, each in deployment.present.items()}
            resources = {name: present[name] | {"Properties": deployment.resources[name]} for name in present}
            errors = [match for match in lint(json.dumps({"Resources": resources})) if match.rule.id.startswith("E")]
            assert [str(match) for match in errors] == [], parameters
    assert deployable == 32


def test_either_function_deploys_alone():
    assert set(Deployment(Stacks="").outputs) == {"PlanBucket", "CiRoleArn", "SecretArn", "FailureQueueUrl"}
    assert set(Deployment(Repositories="").outputs) == {"StateUrl", "StateRoleArn"}
    assert "StateLocations" in Deployment(StateLocations="").broken_rules()[0]


def test_the_state_role_can_only_read_under_its_prefixes():
    statements = Deployment(StateLocations="one:prod/,two:", StateKeyArns=KMS_KEY).statements("StateRole")
    assert [(each["Action"], each["Resource"], each.get("Condition")) for each in statements] == [
        (["s3:GetObject", "s3:GetObjectVersion"], ["arn:aws:s3:::one/prod/*", "arn:aws:s3:::two/*"], None),
        ("s3:ListBucketVersions", "arn:aws:s3:::one", {"StringLike": {"s3:prefix": "prod/*"}}),
        ("s3:ListBucketVersions", "arn:aws:s3:::two", {"StringLike": {"s3:prefix": "*"}}),
        ("kms:Decrypt", [KMS_KEY], {"StringLike": {"kms:ViaService": "s3.*.amazonaws.com"}}),
        (["logs:CreateLogStream", "logs:PutLogEvents"], Deployment().reference("StateLogs.Arn"), None),
    ]


def test_the_url_has_both_permissions_under_either_kind_of_authentication():
    bearer, iam = Deployment().resources, Deployment(Auth="iam").resources
    assert (bearer["StateMcpFunctionUrl"]["AuthType"], iam["StateMcpFunctionUrl"]["AuthType"]) == ("NONE", "AWS_IAM")
    assert bearer["PublicUrlPermission"]["FunctionUrlAuthType"] == "NONE"
    assert bearer["PublicInvokePermission"]["InvokedViaFunctionUrl"] is True
    assert not [each for each in iam.values() if each.get("Principal") == "*"]
    actions = [each["Action"] for each in iam["CallerPolicy"]["PolicyDocument"]["Statement"]]
    assert actions == ["lambda:InvokeFunctionUrl", "lambda:InvokeFunction"]


def test_the_ci_role_trusts_one_repositorys_pull_requests():
    def claims(**parameters):
        (trust,) = Deployment(**parameters).resources["CiRole"]["AssumeRolePolicyDocument"]["Statement"]
        return {name.split(":")[1]: value for name, value in trust["Condition"]["StringEquals"].items()}

    assert claims() == {"aud": "sts.amazonaws.com", "sub": "repo:acme/infra:pull_request"}
    pinned = claims(**SWITCHES["optional"])
    assert pinned["sub"] == "repo:acme@1/infra@2:pull_request" and pinned["job_workflow_ref"].startswith("acme/ci/")


def test_the_plan_bucket_keeps_plans_briefly_and_to_the_reviewer():
    deployment = Deployment()
    bucket = deployment.resources["PlanBucket"]
    (trigger,) = bucket["NotificationConfiguration"]["LambdaConfigurations"]
    assert trigger["Filter"]["S3Key"]["Rules"] == [{"Name": "prefix", "Value": "plans/"}]
    plans = bucket["LifecycleConfiguration"]["Rules"][0]
    assert (plans["Prefix"], plans["ExpirationInDays"], plans["NoncurrentVersionExpiration"]) == (
        "plans/",
        "1",
        {"NoncurrentDays": 1},
    )
    assert all(bucket["PublicAccessBlockConfiguration"].values())
    tls, reads, writes = deployment.resources["PlanBucketPolicy"]["PolicyDocument"]["Statement"]
    assert {tls["Effect"], reads["Effect"], writes["Effect"]} == {"Deny"}
    assert tls["Condition"] == {"Bool": {"aws:SecureTransport": "false"}}
    assert (
        reads["Condition"]
        == writes["Condition"]
        == {"ArnNotEquals": {"aws:PrincipalArn": deployment.reference("ReviewRole.Arn")}}
    )


@pytest.fixture
def roles(aws, reviews):
    """Each role's credentials, with moto enforcing their policies."""
    aws.upload_estate()
    aws.s3.put_object(Bucket="acme-tfstate", Key="hr/terraform.tfstate", Body=b"{}")
    secret = json.dumps({"github_token": GITHUB_TOKEN, "anthropic_api_key": ANTHROPIC_KEY})
    deployment, iam, keys = Deployment(), aws.client("iam"), {}
    aws.client("secretsmanager").create_secret(Name="tfwarden", SecretString=secret)
    for role in ("StateRole", "ReviewRole", "CiRole"):
        trust = json.dumps(deployment.resources[role]["AssumeRolePolicyDocument"])
        arn = iam.create_role(RoleName=role, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        policy = json.dumps({"Version": "2012-10-17", "Statement": deployment.statements(role)})
        # moto checks every call outside S3 against the resource *.
        iam.put_role_policy(
            RoleName=role, PolicyName="own", PolicyDocument=policy.replace(deployment.reference("Secret"), "*")
        )
        given = aws.client("sts").assume_role(RoleArn=arn, RoleSessionName="test")["Credentials"]
        keys[role] = {
            "AWS_ACCESS_KEY_ID": given["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": given["SecretAccessKey"],
            "AWS_SESSION_TOKEN": given["SessionToken"],
        }
    aws.control("reset-auth", b"0")
    return keys


def test_the_binaries_do_their_whole_job_under_the_roles(roles, aws, serve, reviews, spawn, github):
    agent = serve(BOTH_FUNCTIONS["Stacks"] + ",hr=s3://acme-tfstate/hr/terraform.tfstate", **roles["StateRole"])
    assert agent.call("state_summary", stack="data")["complete"]
    assert agent.call("recent_changes", stack="data", since_serial=7)["removed"]
    lookup = agent.call("find_by_cloud_id", cloud_id="sg-4b210509424022064")
    assert lookup["matches"] and lookup["unreadable"][0]["reason"].startswith("denied")

    reviews.configure(TFWARDEN_SECRET_ID="tfwarden", GITHUB_TOKEN="", **roles["ReviewRole"])
    where = ["--bucket", BUCKET, "--stack", "prod", "--repo", "acme/infra", "--pr", 5, "--sha", HEAD]
    submit = spawn("submit", FIXTURES / "plans/orders-data-migration.json", *where, **roles["CiRole"])
    reviewer = aws.client("s3", roles["ReviewRole"])
    assert reviews.deliver(reviews.event_for_upload_of("prod", s3=reviewer)) is None
    assert submit.wait(60) == 1 and github.states("prod") == ["pending", "failure"]
    assert reviewer.list_objects_v2(Bucket=BUCKET, Prefix="answers/")["KeyCount"] == 1


def test_the_roles_are_denied_everything_else(roles, aws):
    aws.client("s3", roles["CiRole"]).put_object(Bucket=BUCKET, Key=key("plans", "prod"))
    for role, action, bucket, object_key in [
        ("StateRole", "put_object", "acme-tfstate", STATE_KEY),
        ("StateRole", "delete_object", "acme-tfstate", STATE_KEY),
        ("StateRole", "put_object", "acme-tfstate", STATE_KEY + ".tflock"),
        ("StateRole", "get_object", "acme-tfstate", "hr/terraform.tfstate"),
        ("StateRole", "get_object", BUCKET, key("plans", "prod")),
        ("ReviewRole", "get_object", "acme-tfstate", STATE_KEY),
        ("ReviewRole", "put_object", BUCKET, key("plans", "prod")),
        ("CiRole", "get_object", BUCKET, key("plans", "prod")),
        ("CiRole", "put_object", BUCKET, key("verdicts", "prod")),
        ("CiRole", "put_object", BUCKET, "answers/forged.json"),
        ("CiRole", "put_object", BUCKET, key("plans", "prod", repository="acme/other")),
    ]:
        with pytest.raises(ClientError, match="AccessDenied"):
            getattr(aws.client("s3", roles[role]), action)(Bucket=bucket, Key=object_key)

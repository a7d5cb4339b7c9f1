"""Expands template.yaml with SAM's translator, and resolves it as CloudFormation would."""

import re

import boto3
from samcli.yamlhelper import yaml_parse
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator

from support.paths import ROOT
from support.state import TOKEN, digest

ACCOUNT = "123456789012"
BOTH_FUNCTIONS = {
    "Stacks": "*=s3://acme-tfstate/prod/*/terraform.tfstate",
    "StateLocations": "acme-tfstate:prod/",
    "TokenSha256": digest(TOKEN),
    "Repositories": "acme/infra,acme/other",
}
NO_VALUE = object()


def expand(parameters):
    template = yaml_parse((ROOT / "template.yaml").read_text())
    template["Globals"]["Function"]["CodeUri"] = "s3://artifacts/code.zip"
    for name, value in parameters.items():
        assert re.fullmatch(template["Parameters"][name].get("AllowedPattern", ".*"), value), name
        template["Parameters"][name]["Default"] = value
    session = boto3.Session(region_name="us-east-1")
    return Translator({}, Parser(), boto_session=session).translate(template, parameter_values={})


class Deployment:
    """The resources and outputs that a set of parameters gives."""

    def __init__(self, **parameters):
        self.template = expand(BOTH_FUNCTIONS | parameters)
        self.values = {name: str(each["Default"]) for name, each in self.template["Parameters"].items()}
        self.values |= {"AWS::AccountId": ACCOUNT, "AWS::Region": "us-east-1", "AWS::NoValue": NO_VALUE}
        self.present = {name: each for name, each in self.template["Resources"].items() if self.applies(each)}
        self.resources = {name: self.resolve(each.get("Properties", {})) for name, each in self.present.items()}
        self.outputs = {n: self.resolve(o["Value"]) for n, o in self.template["Outputs"].items() if self.applies(o)}

    def applies(self, item):
        return "Condition" not in item or self.resolve({"Condition": item["Condition"]})

    def broken_rules(self):
        rules = [rule for rule in self.template["Rules"].values() if self.resolve(rule.get("RuleCondition", True))]
        return [a["AssertDescription"] for rule in rules for a in rule["Assertions"] if not self.resolve(a["Assert"])]

    def statements(self, role):
        return [each for policy in self.resources[role]["Policies"] for each in policy["PolicyDocument"]["Statement"]]

    def reference(self, name):
        if name in self.values:
            return self.values[name]
        resource, _, attribute = name.partition(".")
        # A reference to a resource that its condition leaves out fails here, as it would in a deployment.
        kind = self.present[resource]["Type"].split("::")[1].lower()
        if kind == "s3":
            return "arn:aws:s3:::" * bool(attribute) + self.resolve(self.present[resource]["Properties"]["BucketName"])
        if kind == "iam":
            return f"arn:aws:iam::{ACCOUNT}:role/{resource}"
        return f"arn:aws:{kind}:us-east-1:{ACCOUNT}:{resource}"

    def resolve(self, node):
        if isinstance(node, list):
            return [item for item in map(self.resolve, node) if item is not NO_VALUE]
        if not isinstance(node, dict):
            return node
        match list(node.items()):
            case [("Ref", name)]:
                return self.reference(name)
            case [("Fn::GetAtt", parts)]:
                return self.reference(".".join(parts))
            case [("Condition", str(name))]:
                return self.resolve(self.template["Conditions"][name])
            case [("Fn::If", [condition, yes, no])]:
                return self.resolve(yes if self.resolve({"Condition": condition}) else no)
            case [("Fn::Sub", form)]:
                text, names = (form, {}) if isinstance(form, str) else (form[0], self.resolve(form[1]))
                return re.sub(
                    r"\$\{(.+?)}",
                    lambda found: names[found[1]] if found[1] in names else self.reference(found[1]),
                    text,
                )
            case [(name, arguments)] if name.startswith("Fn::"):
                return FUNCTIONS[name](*self.resolve(arguments))
        resolved = {key: self.resolve(value) for key, value in node.items()}
        return {key: value for key, value in resolved.items() if value is not NO_VALUE}


FUNCTIONS = {
    "Fn::Equals": lambda one, other: str(one) == str(other),
    "Fn::Not": lambda condition: not condition,
    "Fn::And": lambda *conditions: all(conditions),
    "Fn::Or": lambda *conditions: any(conditions),
    "Fn::Join": lambda separator, parts: separator.join(parts),
    "Fn::Split": lambda separator, text: text.split(separator),
    "Fn::Select": lambda index, items: items[index],
}

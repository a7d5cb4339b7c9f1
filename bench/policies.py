"""Times tfwarden and conftest on the same policies and plans, as whole processes.

usage: python bench/policies.py [TFWARDEN]

TFWARDEN is the release build by default. conftest comes from PATH, or from CONFTEST.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import inputs
import measure
from table import goal, heading, row

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = {"examples/policies": "v1", "fixtures/policies/v1": "v1", "fixtures/policies/v0": "v0"}
# Those of tests/conftest_agreement.py.
PLANS = sorted(path for name in ("plans", "plans-2", "incidents") for path in (inputs.FIXTURES / name).glob("*.json"))
GOAL = 5


class Race(NamedTuple):
    results: int
    ours: float
    theirs: float


def answer(command: list[object]) -> tuple[int, str]:
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    return run.returncode, run.stdout


def race(tfwarden: Path, conftest: str, folder: str, plan: Path) -> Race:
    policies = ROOT / folder
    ours: list[object] = [tfwarden, "review", plan, "--policy", policies, "--format", "json"]
    theirs: list[object] = [conftest, "test", plan, "--policy", policies, "--data", policies, "--all-namespaces"]
    theirs += ["--rego-version", FOLDERS[folder], "--output", "json"]
    (our_code, our_output), (their_code, their_output) = answer(ours), answer(theirs)

    # A fast wrong answer would be no result.
    found = sum(finding["rule"].startswith("policy/") for finding in json.loads(our_output)["stacks"][0]["findings"])
    expected = sum(len(each.get(kind, [])) for each in json.loads(their_output) for kind in ("failures", "warnings"))
    if our_code > 1 or found != expected:
        sys.exit(f"{folder} on {plan.name}: tfwarden exits {our_code} with {found} results; conftest has {expected}")

    our_time = measure.process(*ours, exit_code=our_code).seconds
    their_time = measure.process(*theirs, exit_code=their_code).seconds
    return Race(found, our_time, their_time)


def print_sum(policies: str, plans: str, races: list[Race]) -> None:
    ours, theirs = sum(each.ours for each in races), sum(each.theirs for each in races)
    ratios = [each.theirs / each.ours for each in races]
    spread = f", from {min(ratios):.1f} to {max(ratios):.1f}" if len(races) > 1 else ""
    faster = goal(f"{theirs / ours:.1f}{spread}", theirs / ours >= GOAL)
    row(policies, plans, str(sum(each.results for each in races)), measure.show(ours), measure.show(theirs), faster)


def table(tfwarden: Path) -> None:
    conftest = shutil.which(os.environ.get("CONFTEST", "conftest"))
    if not conftest:
        sys.exit("This needs conftest: put it on PATH, or name it in CONFTEST. conda-forge has it.")
    heading("Policies", "Plans", "Results", "tfwarden, with its own rules", "conftest", "Times faster")
    with tempfile.TemporaryDirectory() as scratch:
        large = inputs.write(Path(scratch) / "1000-changes.json", inputs.plan(1000))
        for name, plans in [(f"{len(PLANS)} fixtures", PLANS), ("1,000 changes", [large])]:
            races = {folder: [race(tfwarden, conftest, folder, plan) for plan in plans] for folder in FOLDERS}
            for folder, of_folder in races.items():
                print_sum(f"`{folder}`", name, of_folder)
            print_sum("All three", name, [each for of_folder in races.values() for each in of_folder])


if __name__ == "__main__":
    table(Path(sys.argv[1]).resolve() if sys.argv[1:] else measure.TFWARDEN)

"""Where the fixtures and the built binaries are."""

import json
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
BINARIES = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"


def plan(name):
    return (FIXTURES / "plans" / f"{name}.json").read_bytes()


def plan_of(*changes):
    """A plan from (address, actions, before, after)."""
    listed = [{"address": a, "change": {"actions": b, "before": c, "after": d}} for a, b, c, d in changes]
    return json.dumps({"format_version": "1.2", "resource_changes": listed}).encode()


def canaries():
    return {line for path in FIXTURES.glob("*/canaries.txt") for line in path.read_text().splitlines() if line}


def leaks(text):
    """The planted secrets of which `text` holds even the start."""
    return sorted(canary for canary in canaries() if canary[:20] in text)

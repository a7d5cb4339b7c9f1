#![no_main]

use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (before, after) = text.split_once('|').unwrap_or((text, text));
    let side = |policy: &str| json!({"name": "it", "assume_role_policy": policy, "inline_policy": [{"policy": policy}]});
    let change = json!({"actions": ["update"], "before": side(before), "after": side(after)});
    let plan = json!({"resource_changes": [{"address": "aws_iam_role.it", "change": change}]});
    let report = tfwarden_fuzz::review(plan.to_string().as_bytes());
    assert!(before != after || report.stacks[0].findings.is_empty());
});

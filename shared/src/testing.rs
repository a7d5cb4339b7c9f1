//! Helpers for this crate's tests.

use std::sync::Arc;

use proptest::test_runner::{Config as Cases, RngSeed};
use serde_json::{Value, json};

use crate::report::Report;
use crate::review::{Options, Review};
use crate::{Config, Enforcement};

pub(crate) fn fixture(path: &str) -> String {
    std::fs::read_to_string(format!("{}/../fixtures/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub(crate) fn seeded(cases: u32) -> Cases {
    Cases { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Cases::default() }
}

pub(crate) fn reviews(plan: impl AsRef<[u8]>, config: &str) -> Vec<Review> {
    let config = Arc::new(Config::parse(config.as_bytes()).unwrap());
    let options = Options {
        stack: "prod/data".parse().unwrap(),
        config,
        today: "2027-01-15".parse().unwrap(),
        for_services: true,
    };
    Review::of_file(plan.as_ref(), &options)
}

pub(crate) fn finish(reviews: Vec<Review>) -> Report {
    Report::new(reviews.into_iter().map(|review| review.finish(Enforcement::Gate)).collect())
}

pub(crate) fn report(plan: impl AsRef<[u8]>, config: &str) -> Report {
    finish(reviews(plan, config))
}

/// A change whose action follows from which side is null.
pub(crate) fn change(address: &str, before: Value, after: Value) -> Value {
    let action = match (before.is_null(), after.is_null()) {
        (true, _) => "create",
        (_, true) => "delete",
        _ if before == after => "no-op",
        _ => "update",
    };
    json!({"address": address, "change": {"actions": [action], "before": before, "after": after}})
}

pub(crate) fn plan(changes: &[Value]) -> String {
    json!({"format_version": "1.2", "resource_changes": changes}).to_string()
}

use std::sync::Arc;

use shared::Enforcement;
use shared::report::Report;
use shared::review::{Options, Review};

/// Reviews a plan and renders it in every format.
pub fn review(plan: &[u8]) -> Report {
    let (stack, today) = ("fuzz".parse().unwrap(), "2027-01-01".parse().unwrap());
    let reviews = Review::of_file(plan, &Options { stack, config: Arc::default(), today, for_services: true });
    let report = Report::new(reviews.into_iter().map(|review| review.finish(Enforcement::Gate)).collect());
    assert!(report.to_markdown().len() <= 65_000);
    assert!(!report.to_terminal().contains('\u{1b}') && !report.to_sarif().is_empty());
    assert_eq!(Report::from_json(report.to_json().as_bytes()).unwrap().verdict, report.verdict);
    report
}

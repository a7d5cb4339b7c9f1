//! One plan's review: the rules first, then what the model and the state endpoint add, then the verdict.

mod approval;
#[cfg(test)]
mod approval_tests;
mod brief;
#[cfg(test)]
mod change_tests;
mod changes;
mod fingerprint;
mod impact;
mod judgement;
mod ledger;
mod mentions;
mod policies;
#[cfg(test)]
mod policy_tests;
mod released;
mod reopen;
#[cfg(test)]
mod reopen_tests;
#[cfg(test)]
mod rule_tests;
mod run;
mod stories;
#[cfg(test)]
mod tests;
mod waivers;

use std::collections::HashMap;
use std::sync::Arc;

use chrono::NaiveDate;

pub use self::approval::Approval;
pub use self::brief::Brief;
use self::fingerprint::Digests;
pub use self::impact::Doomed;
#[doc(hidden)]
pub use self::impact::{Lookup, OutsideUser, Question};
use self::waivers::Waivers;
use crate::plan::{Plan, PlanError};
use crate::redact::Redactor;
use crate::report::{ModelReport, ModelStatus, ReleasedFinding, Severity, StackReport, Waived};
use crate::rules::Wording;
use crate::rules::raised::MODEL_REVIEW;
use crate::sources::Locations;
use crate::{Config, StackName, Text, plan, policy, text};

#[derive(Clone)]
pub struct Options {
    pub stack: StackName,
    pub config: Arc<Config>,
    /// Waivers expire against this date.
    pub today: NaiveDate,
    /// Whether to prepare [`Review::briefs`] and [`Review::doomed`], which takes redacting every change.
    pub for_services: bool,
}

/// A review whose rules have run, and whose verdict is still open.
pub struct Review {
    report: StackReport,
    options: Options,
    waivers: Waivers,
    redactor: Arc<Redactor>,
    /// What is known of each address that has, or may get, a finding.
    subjects: HashMap<Text, Subject>,
    /// The head commit, once whoever applies approvals has named it.
    commit: Option<Text>,
    /// The findings of a verdict that an earlier release stored for that commit.
    released: Vec<ReleasedFinding>,
    briefs: Vec<Brief>,
    doomed: Vec<Doomed>,
    lookups: Vec<Lookup>,
    locations: Option<Locations>,
}

#[derive(Default)]
struct Subject {
    /// The address with its real keys, which only patterns in `tfwarden.toml` are matched against.
    real_address: Option<String>,
    digests: Digests,
    /// The highest severity that a rule gave, before a team's settings.
    ruled: Option<Severity>,
    /// Whether its `unknown-value` finding stands, once it has one.
    unknown_stands: Option<bool>,
}

impl Review {
    /// Runs the rules on every plan in a file. A file that is no plan gives one review, which holds the error.
    pub fn of_file(bytes: &[u8], options: &Options) -> Vec<Self> {
        let text = match plan::decode(bytes) {
            Ok(text) => text,
            Err(error) => return Self::of_plans(&[Err(error)], options),
        };
        std::thread::scope(|scope| {
            // The policies run beside the rules, so a review takes the longer of the two and not their sum.
            let running = policies::start(scope, &text, &options.config);
            let plans = plan::read(&text, &options.config.redaction).unwrap_or_else(|error| vec![Err(error)]);
            let mut reviews = Self::of_plans(&plans, options);
            if let [only] = &mut reviews[..] {
                only.locations = Locations::in_upload(bytes);
            }
            if let Some(running) = running {
                running.finish(&plans, &mut reviews);
            }
            // Freeing a large plan takes a while, and the report need not wait for it.
            rayon::spawn(move || drop(plans));
            reviews
        })
    }

    fn of_plans(plans: &[Result<Plan, PlanError>], options: &Options) -> Vec<Self> {
        // Where plans come several in one stream, nothing says which stack is which.
        let takes_waivers = plans.len() == 1;
        let mut reviews = Vec::new();
        for (plan, number) in plans.iter().zip(1usize..) {
            let name = if number == 1 { text!("{}", options.stack) } else { text!("{}#{}", options.stack, number) };
            let mut review = Self::new(name, options, takes_waivers);
            match plan {
                Ok(plan) => review.run_rules(plan),
                Err(error) => review.report.fail(error.code(), Text::of_error(error)),
            }
            reviews.push(review);
        }
        reviews
    }

    fn new(name: Text, options: &Options, takes_waivers: bool) -> Self {
        Self {
            report: StackReport { settings: options.config.digests(&options.stack), ..StackReport::new(name) },
            options: options.clone(),
            waivers: Waivers::new(options, takes_waivers),
            redactor: Arc::new(Redactor::shapes_only()),
            subjects: HashMap::new(),
            commit: None,
            released: Vec::new(),
            briefs: Vec::new(),
            doomed: Vec::new(),
            lookups: Vec::new(),
            locations: None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.report.error.is_some()
    }

    /// What the model should see, riskiest first.
    pub fn briefs(&self) -> &[Brief] {
        &self.briefs
    }

    /// Adds a model's finding, unless it would repeat a rule's or bring back one that the team set aside.
    pub fn add_model_finding(&mut self, address: &Text, severity: Severity, note: &str) {
        if self.subjects.get(address).is_some_and(|subject| subject.ruled >= Some(severity)) {
            return;
        }
        // A team that waives its own policy on tags has not accepted whatever else the model sees there.
        let mut of_rules = self.report.waived.iter().filter(|waived| !policy::is_id(waived.finding.rule.as_str()));
        let waived = of_rules.find(|waived| waived.finding.address == *address).cloned();
        let stands = self
            .record(address, &MODEL_REVIEW, severity, Wording::new(self.redactor.prose(note).capped(300)))
            .is_some();
        // It may be the waived finding at a higher severity, or a new one. So it stays visible, and does not block.
        if let Some(waived) = waived.filter(|_| stands) {
            self.report.waived.extend(self.report.findings.pop().map(|finding| Waived { finding, ..waived }));
        }
    }

    pub fn set_model_report(&mut self, model: ModelReport) {
        let reason = model.reason.clone().unwrap_or_default();
        let did_not_run = matches!(model.status, ModelStatus::Off | ModelStatus::Partial | ModelStatus::Failed);
        if self.options.config.model.required && did_not_run && !self.has_failed() {
            self.report.fail(
                "model-failed",
                text!(
                    "the model review did not run in full, and tfwarden.toml requires it: {}; re-run the job",
                    reason
                ),
            );
        }
        if model.status == ModelStatus::Partial {
            self.add_not_checked(&text!("({})", Text::count(model.not_reviewed, "change")), &MODEL_REVIEW, reason);
        }
        self.report.model = model;
    }

    pub fn add_note(&mut self, note: Text) {
        self.report.notes.push(note);
    }
}

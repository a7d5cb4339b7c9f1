//! The rules. Each is one file with its metadata, its explanation and its check, and one line in [`RULES`].

mod admin_policy;
mod audit_off;
mod backups_off;
mod context;
mod disruptive_delete;
mod docs;
mod drift_overwritten;
mod encryption_off;
mod force_destroy_on;
mod iam_escalation;
mod iam_service_wildcard;
mod iam_wildcard;
mod instance_replace;
mod open_function_url;
mod protected_resource;
mod protection_off;
mod public_bucket;
mod public_database;
mod public_policy;
mod public_snapshot;
pub(crate) mod raised;
mod safeguard;
mod stateful_destroy;
mod stateful_forget;
#[cfg(test)]
mod tests;
mod unknown_action;
mod world_open_ingress;

pub(crate) use self::context::Context;
pub use self::docs::{explain_rule, list_rules, rule_reference};
use crate::Text;
use crate::plan::Change;
use crate::report::Severity;

pub(crate) const RULES: [&Rule; 26] = [
    &stateful_destroy::RULE,
    &protected_resource::RULE,
    &world_open_ingress::RULE,
    &iam_wildcard::RULE,
    &iam_escalation::RULE,
    &admin_policy::RULE,
    &public_policy::RULE,
    &public_bucket::RULE,
    &public_database::RULE,
    &public_snapshot::RULE,
    &open_function_url::RULE,
    &audit_off::RULE,
    &raised::MODEL_REVIEW,
    &protection_off::RULE,
    &backups_off::RULE,
    &encryption_off::RULE,
    &force_destroy_on::RULE,
    &iam_service_wildcard::RULE,
    &stateful_forget::RULE,
    &disruptive_delete::RULE,
    &instance_replace::RULE,
    &unknown_action::RULE,
    &raised::UNKNOWN_VALUE,
    &raised::CROSS_STACK_IMPACT,
    &drift_overwritten::RULE,
    &raised::INCOMPLETE_PLAN,
];

pub(crate) struct Rule {
    pub(crate) id: &'static str,
    /// The highest severity that the rule gives.
    pub(crate) severity: Severity,
    pub(crate) summary: &'static str,
    pub(crate) reports: &'static str,
    pub(crate) ignores: &'static str,
    pub(crate) blind_spot: &'static str,
    /// Called for each managed resource that changes.
    pub(crate) check: fn(&Change<'_>, &Context<'_>) -> Outcome,
}

pub(crate) fn find(id: &str) -> Option<&'static Rule> {
    RULES.into_iter().find(|rule| rule.id == id)
}

/// A change can be both a hazard and partly unknown.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) hazard: Option<Hazard>,
    /// What could not be judged, such as "policy is unknown until apply".
    pub(crate) unchecked: Option<Text>,
}

impl Outcome {
    fn clean() -> Self {
        Self::default()
    }

    /// Adds "not checked" if the author set one of these attributes to something unknown until apply.
    fn or_pending(mut self, change: &Change<'_>, paths: &[&'static str]) -> Self {
        let pending = || {
            paths
                .iter()
                .find(|path| change.verb.writes() && change.is_pending(path))
                .map(|path| unknown_until_apply(path))
        };
        self.unchecked = self.unchecked.or_else(pending);
        self
    }
}

fn unknown_until_apply(path: &'static str) -> Text {
    crate::text!("{} stays unknown until apply", path)
}

impl From<Option<Hazard>> for Outcome {
    fn from(hazard: Option<Hazard>) -> Self {
        Self { hazard, unchecked: None }
    }
}

impl From<Hazard> for Outcome {
    fn from(hazard: Hazard) -> Self {
        Some(hazard).into()
    }
}

/// A rule's facts, before a team's settings and waivers apply.
pub(crate) struct Hazard {
    pub(crate) severity: Severity,
    /// What happens. It reads on from the address.
    pub(crate) note: Text,
    pub(crate) cause: Option<Text>,
    pub(crate) risk: Option<Text>,
    pub(crate) fix: Option<Text>,
    pub(crate) moved_to: Option<Text>,
}

impl Hazard {
    pub(crate) fn new(severity: Severity, note: Text) -> Self {
        Self { severity, note, cause: None, risk: None, fix: None, moved_to: None }
    }

    pub(crate) fn cause(self, cause: Text) -> Self {
        Self { cause: Some(cause), ..self }
    }

    pub(crate) fn risk(self, risk: Text) -> Self {
        Self { risk: Some(risk), ..self }
    }

    pub(crate) fn fix(self, fix: Text) -> Self {
        Self { fix: Some(fix), ..self }
    }
}

/// What every rule's file needs.
mod prelude {
    pub(super) use super::{Context, Hazard, Outcome, Rule};
    pub(super) use crate::plan::{Change, Verb};
    pub(super) use crate::raw::Node;
    pub(super) use crate::report::Severity::{High, Low, Medium};
    pub(super) use crate::{Text, text};
}

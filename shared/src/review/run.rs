//! Runs the rules over a plan.

use super::Review;
use super::brief::{self, Brief, Doomed};
use crate::plan::{Change, Entry, Plan, PlanError, Verb};
use crate::report::{self, Action, Severity};
use crate::rules::raised::{INCOMPLETE_PLAN, UNKNOWN_VALUE};
use crate::rules::{Context, Hazard, RULES, Rule};
use crate::{Text, text};

/// Stands where an address would, for a finding about the plan as a whole.
const WHOLE_PLAN: &str = "(plan)";

fn action(entry: &Entry<'_>) -> Option<Action> {
    Some(match entry.verb {
        Verb::Keep if entry.is_import() => Action::Import,
        Verb::Keep => return entry.moved_from.as_ref().map(|_| Action::Move),
        Verb::Create => Action::Create,
        Verb::Update => Action::Update,
        Verb::Delete => Action::Delete,
        Verb::Replace => Action::Replace,
        Verb::Forget | Verb::ForgetAndCreate => Action::Forget,
        Verb::Unknown => Action::Other,
    })
}

impl Review {
    pub(super) fn run_rules(mut self, plan: Plan<'_>) -> Result<Self, PlanError> {
        self.list_changes(&plan)?;
        let config = self.options.config.clone();
        let context = Context::new(&plan, &config)?;
        // A deposed object shares its address with the current one, and both go into one fingerprint.
        for entries in plan.entries.chunk_by(|a, b| a.address == b.address) {
            let changing = entries.iter().filter(|entry| entry.verb != Verb::Keep);
            let changes = changing.map(|entry| Change::open(&plan, entry)).collect::<Result<Vec<_>, _>>()?;
            if !changes.is_empty() {
                self.judge(&plan.show(&entries[0].address), &changes, &context);
            }
        }
        if plan.is_incomplete {
            let hazard = Hazard::new(Severity::Low, text!("is incomplete, so some objects have no planned action"))
                .fix(text!("plan again without -target, or after this apply"));
            self.record(&text!("{}", WHOLE_PLAN), &INCOMPLETE_PLAN, hazard);
        }
        for address in &plan.deferred {
            self.add_not_checked(address, &INCOMPLETE_PLAN, text!("its change is deferred to a later plan"));
        }
        for address in &plan.invocations {
            self.add_not_checked(
                address,
                &UNKNOWN_VALUE,
                text!("the apply invokes this action, and the plan does not show its effects"),
            );
        }
        self.briefs.sort_by_key(Brief::rank);
        drop(context);
        self.redactor = plan.redactor;
        Ok(self)
    }

    fn list_changes(&mut self, plan: &Plan<'_>) -> Result<(), PlanError> {
        let changes = plan.entries.iter().filter_map(|entry| {
            Some(report::Change {
                action: action(entry)?,
                address: plan.show(&entry.address),
                moved_from: entry.moved_from.as_ref().map(|from| plan.show(from)),
                imported: entry.is_import(),
                deposed: entry.deposed.is_some(),
                recreated: entry.verb == Verb::ForgetAndCreate,
            })
        });
        self.report.changes = changes.collect();
        for entry in &plan.drift {
            // A first refresh reports every null that became an empty list.
            let drift = Change::open(plan, entry)?;
            if entry.verb != Verb::Update || drift.before().changed_attributes(drift.after()).next().is_some() {
                self.report.drift.push(plan.show(&entry.address));
            }
        }
        self.report.deferred.clone_from(&plan.deferred);
        self.report.action_invocations.clone_from(&plan.invocations);
        Ok(())
    }

    /// Judges the changes at one address.
    fn judge(&mut self, address: &Text, changes: &[Change<'_>], context: &Context<'_>) {
        let mut hazards: Vec<(&Rule, Hazard)> = Vec::new();
        let mut unchecked: Vec<(&Rule, Text)> = Vec::new();
        for (rule, change) in RULES.into_iter().flat_map(|rule| changes.iter().map(move |change| (rule, change))) {
            let outcome = (rule.check)(change, context);
            let is_first = hazards.last().is_none_or(|(last, _)| last.id != rule.id);
            hazards.extend(outcome.hazard.filter(|_| is_first).map(|hazard| (rule, hazard)));
            let is_on = self.options.config.severity(rule.id, rule.severity).is_some();
            unchecked.extend(outcome.unchecked.filter(|_| is_on).map(|reason| (rule, reason)));
        }
        if self.options.for_services || !hazards.is_empty() || !unchecked.is_empty() {
            self.facts.insert(address.clone(), brief::facts(changes));
        }
        if self.options.for_services {
            let found: Vec<Text> = hazards
                .iter()
                .map(|(rule, hazard)| text!("{} {}: {}", hazard.severity.name(), rule.id, hazard.note))
                .collect();
            self.briefs.extend(changes.iter().filter_map(|change| Brief::of(change, address, action(change)?, &found)));
            self.doomed.extend(changes.iter().find_map(|change| Doomed::of(change, address)));
        }
        for (rule, hazard) in hazards {
            let highest = self.ruled.entry(address.clone()).or_insert(hazard.severity);
            *highest = hazard.severity.max(*highest);
            self.record(address, rule, hazard);
        }
        if !unchecked.is_empty() {
            self.record_unchecked(address, unchecked);
        }
    }

    fn record_unchecked(&mut self, address: &Text, unchecked: Vec<(&Rule, Text)>) {
        let severity = if self.options.config.block_unchecked { Severity::High } else { Severity::Medium };
        let hazard = Hazard::new(severity, text!("could not be checked"))
            .cause(Text::list(unchecked.iter().map(|(_, reason)| reason), 4))
            .fix(text!("apply what it depends on first, or build the value from names that are already known"));
        self.record_unknown(address, hazard);
        unchecked.into_iter().for_each(|(rule, reason)| self.add_not_checked(address, rule, reason));
    }
}

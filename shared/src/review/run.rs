//! Runs the rules over a plan.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::brief::Brief;
use super::judgement::{Judgement, Statement};
use super::stories::Cause;
use super::{Lookup, Review, changes};
use crate::plan::Plan;
use crate::report::Severity;
use crate::rules::raised::{INCOMPLETE_PLAN, UNCLASSIFIED_TYPE, UNKNOWN_VALUE};
use crate::rules::{Context, Rule, Wording};
use crate::{Text, text};

/// Stands where an address would, for a finding about the plan as a whole.
const WHOLE_PLAN: &str = "(plan)";

impl Review {
    pub(super) fn run_rules(&mut self, plan: &Plan) {
        self.redactor = plan.presenter.redactor.clone();
        let config = self.options.config.clone();
        let context = Context::new(plan, config.team_facts());
        let judge = |changes| Judgement::of(changes, &context, &self.options);
        let by_address = plan.changes.par_chunk_by(|a, b| a.address == b.address);
        // The first rules wait while the pictures are compared, and the differences keep the other cores busy then.
        let (judgements, listed): (Vec<_>, _) =
            rayon::join(|| by_address.filter_map(judge).collect(), || changes::list(plan, config.diff));
        self.report.changes = listed;
        self.list_the_rest(&context);
        let mut causes = BTreeMap::new();
        for judgement in judgements {
            self.record_judgement(judgement, &mut causes);
        }
        self.tell_stories(causes, &context);
        self.note_what_is_left_out(&context);
        if self.options.for_services {
            self.look_up_outputs(plan);
        }
        self.briefs.sort_by_key(Brief::rank);
    }

    fn record_judgement(&mut self, judgement: Judgement, causes: &mut BTreeMap<Cause, Vec<usize>>) {
        let Judgement { address, subject, statements, unchecked, unclassified, for_services } = judgement;
        self.subjects.insert(address.clone(), subject);
        self.briefs.extend(for_services.briefs);
        self.doomed.extend(for_services.doomed);
        self.lookups.extend(for_services.question.map(|question| Lookup { address: address.clone(), question }));
        for Statement { rule, severity, wording, cause, path, moved_to } in statements {
            let position = self.report.findings.len();
            let Some(finding) = self.record(&address, rule, severity, wording) else { continue };
            (finding.path, finding.moved_to) = (path, moved_to);
            if let Some(cause) = cause {
                causes.entry(cause).or_default().push(position);
            }
        }
        if !unchecked.is_empty() {
            self.record_unchecked(&address, unchecked);
        }
        if let Some(type_name) = unclassified {
            let reason = text!("it is destroyed, and the catalogue does not know what {} holds or serves", type_name);
            self.add_not_checked(&address, &UNCLASSIFIED_TYPE, reason);
        }
    }

    fn record_unchecked(&mut self, address: &Text, unchecked: Vec<(&Rule, Text)>) {
        let severity = if self.options.config.block_unchecked { Severity::High } else { Severity::Medium };
        let wording = Wording::new(text!("could not be checked"))
            .cause(Text::list(unchecked.iter().map(|(_, reason)| reason), 4))
            .fix("apply what it depends on first, or build the value from names that are already known");
        self.record_unknown(address, severity, wording);
        unchecked.into_iter().for_each(|(rule, reason)| self.add_not_checked(address, rule, reason));
    }

    fn note_what_is_left_out(&mut self, context: &Context<'_>) {
        let (plan, whole) = (context.plan, text!("{}", WHOLE_PLAN));
        if plan.is_incomplete {
            let wording = Wording::new(text!("is incomplete, so some objects have no planned action"))
                .fix("plan again without -target, or after this apply");
            self.record(&whole, &INCOMPLETE_PLAN, Severity::Low, wording);
        }
        if context.untraced_flows() > 0 {
            let reason = text!(
                "{} past the limit were not traced; split the stack",
                Text::count(context.untraced_flows(), "connection")
            );
            self.add_not_checked(&whole, &UNKNOWN_VALUE, reason);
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
    }
}

//! Turns what a team's policies said into findings.

use std::collections::{BTreeSet, HashMap};
use std::thread::{Scope, ScopedJoinHandle};

use rayon::prelude::*;
use serde_json::value::RawValue;

use super::fingerprint::{self, Digests};
use super::mentions::{Addresses, Mention, Target};
use super::{Review, Subject};
use crate::plan::{Plan, PlanError, Verb};
use crate::policy::{self, Definition, Evaluation, Outcome, PolicyError, Said};
use crate::redact::Echoes;
use crate::report::{NotChecked, Severity};
use crate::rules::{Context, Speaker, Wording};
use crate::{Config, Text, text};

const WHOLE_PLAN: &str = "(plan)";
const MAX_MESSAGE_CHARACTERS: usize = 1000;

/// The policies at work on a file.
pub(super) struct Running<'scope> {
    thread: ScopedJoinHandle<'scope, Result<Evaluation, PolicyError>>,
    text: &'scope str,
}

/// `None` when the team has no policies.
pub(super) fn start<'scope>(
    scope: &'scope Scope<'scope, '_>,
    text: &'scope str,
    config: &'scope Config,
) -> Option<Running<'scope>> {
    if config.policies.is_none() && config.policy_settings().folder.is_none() {
        return None;
    }
    let run = move || config.policies.as_ref().ok_or(PolicyError::NotLoaded)?.run(text, config.policy_settings());
    Some(Running { thread: scope.spawn(run), text })
}

impl Running<'_> {
    pub(super) fn finish(self, plans: &[Result<Plan, PlanError>], reviews: &mut [Review]) {
        let evaluation = self.thread.join().unwrap_or(Err(PolicyError::Stopped { place: None }));
        let mut sources = serde_json::Deserializer::from_str(self.text).into_iter::<&RawValue>();
        for (position, (plan, review)) in plans.iter().zip(reviews).enumerate() {
            let source =
                if plans.len() == 1 { Some(self.text) } else { sources.next().and_then(|raw| Some(raw.ok()?.get())) };
            let Ok(plan) = plan else { continue };
            let added = evaluation.as_ref().map_err(Clone::clone).and_then(|evaluation| {
                let (outcomes, source) =
                    evaluation.plans.get(position).zip(source).ok_or(PolicyError::UnreadablePlan)?;
                review.add_outcomes(plan, source, &evaluation.definitions, outcomes)
            });
            if let Err(error) = added {
                review.report.fail(error.code(), error.shown(&review.redactor));
            }
        }
    }
}

/// One result, redacted.
struct Breach<'e> {
    definition: &'e Definition,
    id: Text,
    severity: Severity,
    address: Text,
    /// The plan has no change at the address, so no fact of the fingerprint is about it.
    is_unplaced: bool,
    message: Text,
}

/// A result as the policy gave it.
struct RawBreach<'e> {
    definition: &'e Definition,
    severity: Severity,
    message: &'e str,
    address: Option<&'e str>,
}

/// The addresses in a result's message, and the one that it is about.
struct Placed<'p> {
    mentions: Vec<Mention<'p>>,
    target: Option<Target<'p>>,
}

impl<'p> Placed<'p> {
    fn of(result: &RawBreach<'_>, addresses: &Addresses<'p>) -> Self {
        let mentions = addresses.within(result.message);
        let target = match result.address {
            Some(given) => addresses.exactly(given),
            None => mentions.first().map(|mention| mention.target),
        };
        Self { mentions, target }
    }
}

fn echoes_in<'p>(results: &[RawBreach<'_>], plan: &'p Plan, source: &str) -> Option<Echoes<'p>> {
    let said = results.iter().flat_map(|result| [Some(result.message), result.address]).flatten();
    let changes = plan.changes.iter().chain(&plan.drift);
    let sides = changes.flat_map(|change| [change.old.as_deref(), change.new.as_deref()]).flatten();
    let bystanders = plan.before.items().chain(plan.after.items()).filter(|item| plan.change(item.id).is_none());
    Echoes::find(&plan.presenter.redactor, source, sides.chain(bystanders.map(|item| item.resource())), said)
}

fn subject<'p>(target: Target<'p>, context: &Context<'p>) -> Subject {
    // The rules leave out what does not change, and the fingerprint must not depend on who came first.
    let changes = target.changes();
    let any_changes = changes.iter().any(|change| change.verb != Verb::Keep);
    let counted = changes.iter().filter(|change| change.verb != Verb::Keep || !any_changes);
    let speakers: Vec<_> = counted.map(|change| Speaker::new(context.plan, change)).collect();
    Subject {
        real_address: Some(target.address().to_string()),
        digests: Digests::for_policies(&speakers, context),
        ..Subject::default()
    }
}

impl Review {
    fn add_outcomes(
        &mut self,
        plan: &Plan,
        source: &str,
        definitions: &[Definition],
        outcomes: &[Outcome],
    ) -> Result<(), PolicyError> {
        self.note_unknown_ids(definitions);
        let mut results = Vec::new();
        for outcome in outcomes {
            let definition = definitions.get(outcome.definition).ok_or(PolicyError::Stopped { place: None })?;
            let (id, usual) = (definition.id(), if definition.only_warns { Severity::Medium } else { Severity::High });
            let Some(severity) = self.options.config.severity(&self.options.stack, id.as_str(), usual) else {
                continue;
            };
            match &outcome.said {
                Said::Result { message, address } => {
                    results.push(RawBreach { definition, severity, message, address: address.as_deref() });
                }
                Said::Excepted => self.note_once(text!("an exception in the policies switches off {}", id)),
                Said::NoMessages => self.add_doubt(definition),
            }
        }
        if !results.is_empty() {
            let breaches = self.redact(plan, source, &results)?;
            self.record_breaches(&breaches);
        }
        Ok(())
    }

    fn redact<'e>(
        &mut self,
        plan: &Plan,
        source: &str,
        results: &[RawBreach<'e>],
    ) -> Result<Vec<Breach<'e>>, PolicyError> {
        let addresses = Addresses::of(plan);
        let placed: Vec<Placed<'_>> = results.par_iter().map(|result| Placed::of(result, &addresses)).collect();
        let targets = placed.iter().filter_map(|placed| placed.target);
        let (echoes, ()) = rayon::join(|| echoes_in(results, plan, source), || self.introduce(targets, plan));
        let echoes = echoes.ok_or(PolicyError::UnreadablePlan)?;

        let redact = |(result, Placed { mentions, target }): (&RawBreach<'e>, Placed<'_>)| {
            let address = match (target, result.address) {
                (Some(target), _) => plan.show(target.address()),
                (None, Some(given)) => echoes.remove(given, &[]).capped(200),
                (None, None) => text!("{}", WHOLE_PLAN),
            };
            let shown: Vec<_> =
                mentions.iter().map(|mention| (mention.span.clone(), plan.show(mention.target.address()))).collect();
            Breach {
                definition: result.definition,
                id: result.definition.id(),
                severity: result.severity,
                address,
                is_unplaced: target.is_none(),
                message: echoes.remove(result.message, &shown),
            }
        };
        let mut breaches: Vec<Breach<'e>> = results.par_iter().zip(placed).map(redact).collect();
        // The policies sorted them by their raw text, which the report's order must not give away.
        breaches.sort_by(|a, b| a.key().cmp(&b.key()));
        Ok(breaches)
    }

    /// Makes sure that each address has the facts of a fingerprint, which it lacks if no rule spoke of it.
    fn introduce<'p>(&mut self, targets: impl Iterator<Item = Target<'p>>, plan: &'p Plan) {
        let shown = targets.map(|target| (plan.show(target.address()), target));
        let new: HashMap<Text, Target<'p>> =
            shown.filter(|(address, _)| !self.subjects.contains_key(address)).collect();
        let context = Context::new(plan, self.options.config.team_facts());
        self.subjects.par_extend(new.into_par_iter().map(|(address, target)| (address, subject(target, &context))));
    }

    fn record_breaches(&mut self, breaches: &[Breach<'_>]) {
        let mut seen: HashMap<_, usize> = HashMap::new();
        for breach in breaches {
            let Breach { definition, id, severity, address, is_unplaced, message } = breach;
            let note = text!("breaks a policy: {}", message.clone().capped(MAX_MESSAGE_CHARACTERS));
            let wording = Wording::new(note).cause(text!("the rule at {}", definition.place.shown()));
            let mut finding = self.finding(address, id.clone(), *severity, wording);
            let ordinal = seen.entry(breach.key()).or_default();
            finding.fingerprint = fingerprint::of_policy_result(&finding.fingerprint, message, *ordinal);
            *ordinal += 1;
            // In both cases a later commit could change what matters, and leave the fingerprint as it is.
            finding.bound_to_commit |= *is_unplaced || Echoes::hid_part_of(message);
            self.file(finding);
        }
    }

    fn add_doubt(&mut self, definition: &Definition) {
        let (address, rule) = (text!("{}", WHOLE_PLAN), definition.id());
        let reason = text!(
            "the rule at {}, holds but gives no set of messages; write it with `contains`, or rename it",
            definition.place.shown()
        );
        if self.options.config.block_unchecked {
            let wording = Wording::new(text!("could not be checked")).cause(reason.clone());
            self.record_unknown(&address, Severity::High, wording);
        }
        self.report.not_checked.push(NotChecked { address, rule, reason });
    }

    /// `tfwarden.toml` is read before the policies, so a misspelt id can be noticed only here.
    fn note_unknown_ids(&mut self, definitions: &[Definition]) {
        let ids: Vec<Text> = definitions.iter().map(Definition::id).collect();
        let names: BTreeSet<&str> = ids.iter().flat_map(|id| policy::names_of(id.as_str())).collect();
        for rule in self.options.config.tuned_rules(&self.options.stack) {
            if policy::is_id(rule.id()) && !names.contains(rule.id()) {
                self.report
                    .notes
                    .push(text!("tfwarden.toml sets the severity of {}, which is no policy", rule.shown()));
            }
        }
    }

    fn note_once(&mut self, note: Text) {
        if !self.report.notes.contains(&note) {
            self.add_note(note);
        }
    }
}

impl Breach<'_> {
    fn key(&self) -> (&Text, &Text, &Text) {
        (&self.address, &self.id, &self.message)
    }
}

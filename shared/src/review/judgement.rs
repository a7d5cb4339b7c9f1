//! What the rules make of the changes at one address. It depends on no other address's, so all are made at once.

use super::brief::Brief;
use super::fingerprint::Digests;
use super::impact::{self, Doomed, Question};
use super::stories::{self, Cause};
use super::{Options, Subject};
use crate::Text;
use crate::plan::{Change, Verb};
use crate::report::Severity;
use crate::rules::{CHECKS, Context, Hazard, Rule, Speaker, Wording};

pub(super) struct Judgement {
    pub(super) address: Text,
    pub(super) subject: Subject,
    pub(super) statements: Vec<Statement>,
    /// Each rule that could not decide, with its reason.
    pub(super) unchecked: Vec<(&'static Rule, Text)>,
    /// The type, if it is destroyed and nothing says what it holds or serves.
    pub(super) unclassified: Option<Text>,
    pub(super) for_services: ForServices,
}

/// A finding before a team's settings and waivers.
pub(super) struct Statement {
    pub(super) rule: &'static Rule,
    pub(super) severity: Severity,
    pub(super) wording: Wording,
    pub(super) cause: Option<Cause>,
    pub(super) path: Option<Text>,
    pub(super) moved_to: Option<Text>,
}

/// What the model and the state endpoint are told.
#[derive(Default)]
pub(super) struct ForServices {
    pub(super) briefs: Vec<Brief>,
    pub(super) doomed: Option<Doomed>,
    pub(super) question: Option<Question>,
}

/// What one rule found.
pub(super) struct Found<'s, 'p> {
    pub(super) rule: &'static Rule,
    pub(super) hazard: Hazard,
    pub(super) speaker: &'s Speaker<'p>,
    pub(super) wording: Wording,
}

impl Judgement {
    /// A deposed object shares its address with the current one. `None` if there is nothing to say of either.
    pub(super) fn of<'p>(changes: &'p [Change], context: &Context<'p>, options: &Options) -> Option<Self> {
        let changing = changes.iter().filter(|change| change.verb != Verb::Keep);
        let speakers: Vec<Speaker<'_>> = changing.map(|change| Speaker::new(context.plan, change)).collect();
        let real_address = &speakers.first()?.change.address;
        let is_on = |rule: &Rule| options.config.severity(&options.stack, rule.id, rule.severity).is_some();
        let mut found: Vec<Found<'_, 'p>> = Vec::new();
        let mut unchecked = Vec::new();
        for check in CHECKS {
            for speaker in &speakers {
                let outcome = (check.run)(speaker.change, context);
                let is_first = found.last().is_none_or(|last| last.rule.id != check.rule.id);
                if let Some(hazard) = outcome.hazard.filter(|_| is_first) {
                    found.push(Found { rule: check.rule, wording: speaker.say(&hazard), hazard, speaker });
                }
                if let Some(doubt) = outcome.unchecked.filter(|_| is_on(check.rule)) {
                    unchecked.push((check.rule, speaker.doubt(&doubt)));
                }
            }
        }
        let is_unclassified =
            speakers.iter().any(|speaker| speaker.change.destroys() && !context.knows_type_of(speaker.change));
        if !options.for_services && found.is_empty() && unchecked.is_empty() && !is_unclassified {
            return None;
        }
        let address = context.plan.show(real_address);
        let subject = Subject {
            real_address: Some(real_address.to_string()),
            digests: Digests::of(&speakers, context),
            ruled: found.iter().map(|found| found.hazard.severity).max(),
            unknown_stands: None,
        };
        let mut for_services = ForServices::default();
        if options.for_services {
            for_services.briefs = speakers.iter().filter_map(|speaker| Brief::of(speaker, &address, &found)).collect();
            (for_services.doomed, for_services.question) = impact::about_users(&address, &speakers, &found, context);
        }
        Some(Self {
            address,
            subject,
            statements: found.into_iter().map(|found| found.into_statement(context)).collect(),
            unchecked,
            unclassified: is_unclassified.then(|| real_address.shown_without_keys().type_name()),
            for_services,
        })
    }
}

impl Found<'_, '_> {
    fn into_statement(self, context: &Context<'_>) -> Statement {
        let (Self { rule, hazard, speaker, wording }, plan) = (self, context.plan);
        let id = speaker.change.id;
        let path = hazard.path.as_ref().or(speaker.change.forcing_attributes.first());
        Statement {
            rule,
            severity: hazard.severity,
            cause: stories::cause_of(id, &hazard.fact, rule.id, &wording.note, context),
            wording,
            path: path.map(|path| speaker.label(path)),
            moved_to: context.renames.new_of(id).and_then(|new| plan.address(new)).map(|new| plan.show(new)),
        }
    }
}

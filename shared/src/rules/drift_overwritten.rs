use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "drift-overwritten",
    severity: Low,
    summary: "The apply overwrites a change that was made outside Terraform.",
    reports: "attributes that drifted and that this plan changes again, and objects that were deleted outside and are now recreated.",
    ignores: "drift that the apply leaves alone, which the report only counts.",
    blind_spot: "a plan made with `-refresh=false` shows no drift.",
    check,
};

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let Some(entry) = context.drift.get(&change.address).filter(|_| change.verb.writes()) else {
        return Outcome::clean();
    };
    let Ok(drift) = Change::open(change.plan, entry) else {
        return Outcome { hazard: None, unchecked: Some(text!("its drift cannot be read")) };
    };
    let is_overwritten =
        |name: &&str| !change.is_unknown(name) && !change.before().get(name).same_as(change.after().get(name));
    let overwritten: Vec<&str> = drift.before().changed_attributes(drift.after()).filter(is_overwritten).collect();
    let note = match drift.verb {
        Verb::Delete => text!("was deleted outside Terraform, and will be recreated"),
        _ if overwritten.is_empty() => return Outcome::clean(),
        _ => text!(
            "overwrites an outside change to {}",
            Text::list(overwritten.iter().map(|name| change.plan.redactor.label(name)), 4)
        ),
    };
    Hazard::new(Low, note).fix(text!("if that was deliberate, put it in the configuration")).into()
}

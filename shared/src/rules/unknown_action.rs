use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "unknown-action",
    severity: Medium,
    summary: "The plan does something to a resource that tfwarden does not know.",
    reports: "any list of actions that Terraform and OpenTofu do not write today. One that includes `delete` is also judged as a delete.",
    ignores: "data sources and ephemeral resources.",
    blind_spot: "the other rules may misread what such an action does.",
    check,
};

fn check(change: &Change<'_>, _: &Context<'_>) -> Outcome {
    let hazard = (change.verb == Verb::Unknown).then(|| {
        let actions =
            Text::list(change.actions().into_iter().map(|action| change.plan.redactor.prose(action).capped(40)), 4);
        Hazard::new(Medium, text!("has actions that tfwarden does not know: [{}]", actions))
            .fix(text!("read this part of the plan yourself, and upgrade tfwarden"))
    });
    hazard.into()
}

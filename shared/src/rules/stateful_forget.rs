use super::context::stateful;
use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "stateful-forget",
    severity: Medium,
    summary: "Something that holds data or keys is dropped from state but kept.",
    reports: "a `removed` block or `destroy = false` on a type that `stateful-destroy` covers.",
    ignores: "forgotten resources that hold no data.",
    blind_spot: "it cannot see whether another stack imports the object.",
    check,
};

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    if !change.forgets() || stateful::loss(change, context.config).is_none() {
        return Outcome::clean();
    }
    let risk = match change.verb {
        Verb::ForgetAndCreate => text!("the data stays in the old object, unmanaged, and the new one starts empty"),
        _ => text!("the data stays, but nothing manages it any more"),
    };
    Hazard::new(Medium, text!("will be dropped from state, and kept in the cloud"))
        .risk(risk)
        .fix(text!("import it into the stack that takes it over"))
        .into()
}

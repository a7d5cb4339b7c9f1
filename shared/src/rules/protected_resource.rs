use super::context::{fate, why_destroyed};
use super::prelude::*;
use crate::pattern::glob_matches;

pub(super) const RULE: Rule = Rule {
    id: "protected-resource",
    severity: High,
    summary: "A resource that the team protects is deleted, replaced or forgotten.",
    reports: "addresses and tags listed under `[protected]`, by the tags and the address from before the plan too.",
    ignores: "updates in place.",
    blind_spot: "one change can remove the tag or move the resource, and a later one delete it.",
    check,
};

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let protected = &context.config.protected;
    let addresses = [Some(&change.address), change.moved_from.as_ref()].into_iter().flatten();
    let mut spellings = addresses.flat_map(|address| [change.plan.show(address).to_string(), address.without_keys()]);
    let is_protected = (change.destroys() || change.forgets())
        && (protected.tags.iter().any(|tag| change.before().has_tag(tag))
            || spellings.any(|address| protected.addresses.iter().any(|glob| glob_matches(glob, &address))));
    if !is_protected {
        return Outcome::clean();
    }
    let hazard = match change.destroys() {
        true => Hazard::new(High, text!("is protected, and {}", fate(change))).cause(why_destroyed(change)),
        false => Hazard::new(High, text!("is protected, and will be dropped from state")),
    };
    hazard.fix(text!("undo the change, or have it approved or waived")).into()
}

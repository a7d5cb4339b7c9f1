//! Rules that the review raises itself. They are listed so that teams can explain, tune and waive them like the others.

use super::prelude::*;

fn never(_: &Change<'_>, _: &Context<'_>) -> Outcome {
    Outcome::clean()
}

pub(crate) const UNKNOWN_VALUE: Rule = Rule {
    id: "unknown-value",
    severity: Medium,
    summary: "A value that a rule needs is unknown until apply.",
    reports: "a configured policy, CIDR, port or switch that another rule could not judge, or a policy that is not \
        JSON. The report lists it as not checked, and `block_unchecked` makes it high.",
    ignores: "values that the provider computes because none is configured.",
    blind_spot: "on a new resource, a `dynamic` block whose `for_each` is unknown, since the plan's configuration leaves those out.",
    check: never,
};

pub(crate) const INCOMPLETE_PLAN: Rule = Rule {
    id: "incomplete-plan",
    severity: Low,
    summary: "The plan leaves some objects out.",
    reports: "a plan that Terraform calls incomplete, as with `-target` or deferred changes.",
    ignores: "plans from versions that do not say whether they are complete.",
    blind_spot: "OpenTofu gives no sign of `-target`.",
    check: never,
};

pub(crate) const CROSS_STACK_IMPACT: Rule = Rule {
    id: "cross-stack-impact",
    severity: Medium,
    summary: "Other stacks still hold the id of something that is deleted or replaced.",
    reports: "the resources of other stacks that hold the id or ARN. It needs the state endpoint.",
    ignores: "users in the same stack, which Terraform updates itself.",
    blind_spot: "stacks that the endpoint's token may not see, and users that Terraform does not manage.",
    check: never,
};

pub(crate) const MODEL_REVIEW: Rule = Rule {
    id: "model-review",
    severity: High,
    summary: "The model saw a risk that no rule reported.",
    reports: "irreversible data operations, network exposure, privilege escalation, deletion of shared resources and \
        replacements that have dependents, at the severity that the model gives.",
    ignores: "addresses that a rule reported at the same or a higher severity, or whose finding was waived.",
    blind_spot: "the model is not deterministic, and it sees no hidden value, description or tag.",
    check: never,
};

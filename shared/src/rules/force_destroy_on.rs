use super::context::stateful;
use super::prelude::*;
use super::safeguard::{self, Switch};

pub(super) const RULE: Rule = Rule {
    id: "force-destroy-on",
    severity: Medium,
    summary: "Force-destroy is switched on.",
    reports: "`force_destroy` or `force_delete` turning true on a stateful resource, and a secret's recovery window going to zero.",
    ignores: "new resources that start that way, and types that hold no data.",
    blind_spot: "a resource that has had it on from the start.",
    check,
};

pub(super) const SWITCHES: [Switch; 3] =
    [Switch::off("force_destroy"), Switch::off("force_delete"), Switch::on("recovery_window_in_days")];

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    if stateful::loss(change, context.config).is_none() {
        return Outcome::clean();
    }
    safeguard::switched_off(change, &SWITCHES, || {
        Hazard::new(Medium, text!("can now be destroyed with its contents"))
            .risk(text!("a later delete succeeds at once, where it used to be refused or delayed"))
            .fix(text!("leave it as it was until the delete itself is due"))
    })
}

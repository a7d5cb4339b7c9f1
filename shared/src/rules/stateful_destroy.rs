use super::context::{fate, stateful, why_destroyed};
use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "stateful-destroy",
    severity: High,
    summary: "Something that holds data or keys, a VPC or a Kubernetes cluster is deleted or replaced.",
    reports: "databases, warehouses, caches, search domains, buckets, tables, volumes, file systems, queues, streams, \
        keys, secrets, registries, user pools, hosted zones, snapshots and backup vaults on AWS, the main Azure and \
        Google Cloud data stores, and the types in `stateful_types`. When a create looks like the same object, it \
        prints the `moved` block.",
    ignores: "moves, imports, and resources with `skip_destroy`.",
    blind_spot: "data on an instance's own disks, and the removal of `prevent_destroy`, which a plan does not show.",
    check,
};

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    let is_destroyed = change.destroys() && !change.before().get("skip_destroy").is_true();
    let Some(loss) = stateful::loss(change, context.config).filter(|_| is_destroyed) else {
        return dropped_replica(change).into();
    };
    let moved_to = context.renames.get(&change.address).filter(|_| change.deposed.is_none()).cloned();
    let fix = match change.verb {
        _ if moved_to.is_some() => "this looks like a rename, so add a moved block",
        _ if change.deposed.is_some() => "check that the current object has taken over before the old one goes",
        Verb::Replace => "undo the change, or create the new one beside it and migrate first",
        _ => "back it up first, or keep it with a removed block that sets destroy = false",
    };
    let hazard = Hazard::new(High, text!("{}", fate(change)))
        .cause(why_destroyed(change))
        .risk(text!("you lose {}{}", loss, final_snapshot(change.before())))
        .fix(text!("{}", fix));
    Hazard { moved_to, ..hazard }.into()
}

fn dropped_replica(change: &Change<'_>) -> Option<Hazard> {
    let regions = |side: Node<'_>| {
        side.all("replica.region_name").into_iter().filter_map(Node::str).map(str::to_owned).collect::<Vec<_>>()
    };
    if change.type_name() != "aws_dynamodb_table"
        || change.verb != Verb::Update
        || change.is_unknown("replica.region_name")
    {
        return None;
    }
    let region = regions(change.before()).into_iter().find(|region| !regions(change.after()).contains(region))?;
    let hazard = Hazard::new(High, text!("will have its replica in {} destroyed", change.quote(&region)));
    Some(hazard.risk(text!("clients in that region lose their table")).fix(text!("move them to another region first")))
}

/// A delete runs with the settings from before the plan.
fn final_snapshot(before: Node<'_>) -> &'static str {
    let has = |wanted: &str| before.entries().any(|(name, _)| name == wanted);
    let skips = before.get("skip_final_snapshot").bool().or(before.get("skip_final_backup").bool());
    let name = ["final_snapshot_identifier", "final_snapshot_name"].into_iter().find(|name| has(name));
    let is_taken = skips
        .map(|skips| !skips)
        .or(before.get("final_snapshot").bool())
        .or(name.map(|name| before.get(name).str().is_some()));
    match is_taken {
        Some(true) => "; a final snapshot is taken",
        Some(false) => "; no final snapshot is taken",
        None => "",
    }
}

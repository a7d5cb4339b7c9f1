use super::context::{fate, why_destroyed};
use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "instance-replace",
    severity: Medium,
    summary: "An instance is replaced or terminated.",
    reports: "EC2, Spot and Lightsail instances, and the members of an Aurora, DocumentDB or Neptune cluster, whose data stays in the cluster.",
    ignores: "launch templates, and updates in place.",
    blind_spot: "instances that an Auto Scaling group or a node group rolls by itself.",
    check,
};

const SERVERS: &str = "aws_instance aws_spot_instance_request aws_lightsail_instance aws_sagemaker_notebook_instance";
const CLUSTER_MEMBERS: &str = "aws_rds_cluster_instance aws_docdb_cluster_instance aws_neptune_cluster_instance";

fn check(change: &Change<'_>, _: &Context<'_>) -> Outcome {
    let risk = match change.destroys() {
        true if change.is_any_of(SERVERS) => text!("it goes down, and what is on its own disks is lost"),
        true if change.is_any_of(CLUSTER_MEMBERS) => text!("its connections drop, and the cluster may fail over"),
        _ => return Outcome::clean(),
    };
    Hazard::new(Medium, text!("{}", fate(change)))
        .cause(why_destroyed(change))
        .risk(risk)
        .fix(text!("drain it first, or undo the change"))
        .into()
}

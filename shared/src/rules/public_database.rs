use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "public-database",
    severity: High,
    summary: "A database is made publicly accessible.",
    reports: "`publicly_accessible` turning true, or true on a new resource, for RDS, Redshift, Neptune, DMS, MQ, \
        Timestream and Lightsail, and `public_connectivity` on a Neptune graph.",
    ignores: "a database that was already public.",
    blind_spot: "its security groups may still keep everyone out.",
    check,
};

const SWITCHES: [&str; 2] = ["publicly_accessible", "public_connectivity"];

fn check(change: &Change<'_>, _: &Context<'_>) -> Outcome {
    if !change.verb.writes() || !change.type_name().starts_with("aws_") || change.type_name() == "aws_m2_environment" {
        return Outcome::clean();
    }
    let switched =
        SWITCHES.into_iter().find(|name| change.after().get(name).is_true() && !change.before().get(name).is_true());
    let hazard = switched.map(|name| {
        Hazard::new(High, text!("gets a public address"))
            .cause(text!("{} is now true", name))
            .risk(text!("only its security groups stand between the internet and the data"))
            .fix(text!("keep it private, and reach it through a VPN or a bastion"))
    });
    Outcome::from(hazard).or_pending(change, &SWITCHES)
}

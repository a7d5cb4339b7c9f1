use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "open-function-url",
    severity: High,
    summary: "A Lambda Function URL has no authentication.",
    reports: "`authorization_type` becoming `NONE`, or `NONE` on a new URL.",
    ignores: "a URL that was already open.",
    blind_spot: "the function may check callers itself; waive the finding if it does.",
    check,
};

fn check(change: &Change<'_>, context: &Context<'_>) -> Outcome {
    if change.type_name() != "aws_lambda_function_url" || !change.verb.writes() {
        return Outcome::clean();
    }
    let is_open = |side: Node<'_>| side.get("authorization_type").str() == Some("NONE");
    let was_open = is_open(change.before()) && !context.is_retargeted(change);
    let hazard = (is_open(change.after()) && !was_open).then(|| {
        Hazard::new(High, text!("lets anyone on the internet invoke the function"))
            .cause(text!("authorization_type is NONE"))
            .fix(text!("use AWS_IAM, or put an authorizer in front of the function"))
    });
    Outcome::from(hazard).or_pending(change, &["authorization_type"])
}

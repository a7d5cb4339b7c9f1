use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use plan_review::{FailureCode, Reviewer};
use shared::report::{Report, StackReport};
use shared::{Config, Enforcement, StackName};

use crate::checkout::Checkout;
use crate::error::CommandError;
use crate::exit::Exit;
use crate::output::{self, Format};
use crate::{actions, files};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Output of `terraform show -json PLANFILE`, or - for stdin
    #[arg(required = true, value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// The stack's name, which waivers match [default: the file's name, or its folder for plan.json]
    #[arg(long, value_name = "NAME", value_parser = stack_name)]
    stack: Option<StackName>,
    /// The root module's folder, for files and lines [default: the stack's name or the plan's folder, if it has .tf files]
    #[arg(long, value_name = "DIR")]
    module_dir: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also write the job summary, annotations and the step's outputs
    #[arg(long)]
    github_actions: bool,
    /// [default: ./tfwarden.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A folder of Rego policies and their data [default: the one that tfwarden.toml names]
    #[arg(long, value_name = "DIR")]
    policy: Option<PathBuf>,
    /// Report what would block, but pass
    #[arg(long)]
    comment_only: bool,
    /// Also ask Claude about the redacted changes. Without ANTHROPIC_API_KEY or TFWARDEN_BEDROCK_MODEL, the report says "rules only"
    #[arg(long)]
    with_model: bool,
    /// Look up other stacks' use of what is destroyed. The token is TFWARDEN_STATE_TOKEN
    #[arg(long, value_name = "URL")]
    state_url: Option<String>,
}

/// Takes a folder as a shell completes it.
pub(crate) fn stack_name(name: &str) -> Result<StackName, shared::StackNameError> {
    name.trim_start_matches("./").trim_end_matches('/').parse()
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, CommandError> {
    let names = match arguments.stack {
        Some(_) if arguments.plans.len() > 1 => {
            return Err(CommandError::OneNameForManyPlans);
        }
        Some(name) => vec![name],
        None => stack_names(&arguments.plans)?,
    };
    let config = files::config_for_review(arguments.config.as_deref(), arguments.policy.as_deref())?;
    if arguments.module_dir.is_some() && arguments.plans.len() > 1 {
        return Err(CommandError::OneModuleForManyPlans);
    }
    let reviewer = Reviewer::from_env(arguments.with_model, arguments.state_url.as_deref())?;
    let enforcement = if arguments.comment_only { Enforcement::Comment } else { host::env::enforcement()? };
    let mut stacks = Vec::new();
    for (path, name) in arguments.plans.iter().zip(&names) {
        let checkout = Checkout::find(arguments.module_dir.as_deref(), name, path)?;
        stacks.extend(review_file(&reviewer, path, checkout.as_ref(), name, &config, enforcement).await);
    }
    let mut report = Report::new(stacks);
    report.files_url = actions::files_url();
    if arguments.github_actions {
        actions::write_summary(&report);
        actions::write_annotations_and_outputs(&report);
    }
    output::report(&report, arguments.format)?;
    Ok(report.verdict.into())
}

pub(crate) async fn review_file(
    reviewer: &Reviewer,
    path: &Path,
    checkout: Option<&Checkout>,
    name: &StackName,
    config: &Arc<Config>,
    enforcement: Enforcement,
) -> Vec<StackReport> {
    let plan = files::read(path);
    let locations = plan.as_ref().ok().zip(checkout).map(|(plan, checkout)| plan.find_locations(checkout));
    let mut stacks = match plan {
        Ok(plan) => match reviewer.review_file(plan, name, config).await {
            Ok(reviews) => reviews.into_iter().map(|review| review.finish(enforcement)).collect(),
            Err(reason) => vec![FailureCode::Internal.report(name, reason)],
        },
        Err(CommandError::Size(error)) => vec![FailureCode::TooLarge.report(name, error)],
        Err(error) => vec![FailureCode::Unreadable.report(name, error)],
    };
    if let (Some(locations), [only]) = (&locations, &mut stacks[..]) {
        only.locate(locations);
    }
    // Code scanning needs a path inside the repository. For any other, SARIF points at the stack's name.
    if path.is_relative() && path != Path::new("-") {
        for stack in &mut stacks {
            stack.plan_file = Some(files::show(path));
        }
    }
    stacks
}

/// Each file's short name, or every file's whole path if two would share one.
pub(crate) fn stack_names(paths: &[PathBuf]) -> Result<Vec<StackName>, CommandError> {
    let joined = |path: &Path| {
        path.components()
            .filter(|part| matches!(part, Component::Normal(_)))
            .map(|part| part.as_os_str().to_string_lossy())
            .collect::<Vec<_>>()
            .join("/")
    };
    let short = |path: &PathBuf| match (
        path.file_stem().unwrap_or_default().to_string_lossy().as_ref(),
        path.parent().map(joined).unwrap_or_default(),
    ) {
        ("-", _) => "stdin".to_owned(),
        ("plan" | "tfplan", folder) if path.is_relative() && !folder.is_empty() => folder,
        (stem, _) => stem.to_owned(),
    };
    let mut names: Vec<String> = paths.iter().map(short).collect();
    if names.iter().map(|name| name.to_lowercase()).collect::<std::collections::HashSet<_>>().len() < names.len() {
        names = paths.iter().map(|path| joined(&path.with_extension(""))).collect();
    }
    names.iter().map(|name| StackName::from_path(name).map_err(|_| CommandError::NoStackName)).collect()
}

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use plan_review::Reviewer;
use shared::report::{Report, StackReport, Verdict};
use shared::{Config, Enforcement, StackName, Text, text};

use crate::io;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Output of `terraform show -json PLANFILE`, or - for stdin
    #[arg(required = true, value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// The stack's name, which waivers match [default: the file's name, or its folder for plan.json]
    #[arg(long, value_name = "NAME", value_parser = stack_name)]
    stack: Option<StackName>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// [default: ./tfwarden.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Report what would block, but pass
    #[arg(long)]
    comment_only: bool,
    /// Also ask Claude about the redacted changes. Without ANTHROPIC_API_KEY, the report says "rules only"
    #[arg(long)]
    with_model: bool,
    /// Look up other stacks' use of what is destroyed. The token is TFWARDEN_STATE_TOKEN
    #[arg(long, value_name = "URL")]
    state_url: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Markdown,
    Json,
    Sarif,
}

/// Takes a folder as a shell completes it.
pub(crate) fn stack_name(name: &str) -> Result<StackName, shared::StackNameError> {
    name.trim_start_matches("./").trim_end_matches('/').parse()
}

/// Prints the report, and gives its exit code.
pub(crate) fn conclude(report: &Report, format: Format) -> Result<u8, Text> {
    io::print(match format {
        Format::Text => report.to_terminal(),
        Format::Markdown => report.to_markdown(),
        Format::Json => report.to_json(),
        Format::Sarif => report.to_sarif(),
    })?;
    // The report may be going into a file, and the reason for exit 2 belongs where a person looks.
    if !matches!(format, Format::Text) {
        report.stacks.iter().for_each(|stack| {
            stack.error.iter().for_each(|error| eprintln!("error: {}: {}", stack.stack, error.message))
        });
    }
    Ok(match report.verdict {
        Verdict::Pass => 0,
        Verdict::Blocked => 1,
        Verdict::Error => crate::EXIT_ERROR,
    })
}

pub(crate) async fn run(arguments: Arguments) -> Result<u8, Text> {
    let names = match arguments.stack {
        Some(_) if arguments.plans.len() > 1 => {
            return Err(text!("--stack names one plan; leave it out, or review each plan on its own"));
        }
        Some(name) => vec![name],
        None => stack_names(&arguments.plans)?,
    };
    let config = io::config(arguments.config.as_deref())?;
    let reviewer = Reviewer::from_env(arguments.with_model, arguments.state_url.as_deref())?;
    let enforcement = if arguments.comment_only { Enforcement::Comment } else { host::env::enforcement()? };
    let mut stacks = Vec::new();
    for (path, name) in arguments.plans.iter().zip(&names) {
        stacks.extend(review_file(&reviewer, path, name, &config, enforcement).await);
    }
    conclude(&Report::new(stacks), arguments.format)
}

pub(crate) async fn review_file(
    reviewer: &Reviewer,
    path: &Path,
    name: &StackName,
    config: &Arc<Config>,
    enforcement: Enforcement,
) -> Vec<StackReport> {
    let reviews = match io::read(path) {
        Ok(plan) => reviewer.review(plan, name, config).await.map_err(|reason| ("internal", reason)),
        Err(reason) => Err((if reason.as_str().starts_with("too large") { "too-large" } else { "unreadable" }, reason)),
    };
    let mut stacks: Vec<StackReport> = match reviews {
        Ok(reviews) => reviews.into_iter().map(|review| review.finish(enforcement)).collect(),
        Err((code, reason)) => vec![StackReport::failed(name, code, reason)],
    };
    // Code scanning needs a path inside the repository. For any other, SARIF points at the stack's name.
    stacks
        .iter_mut()
        .filter(|_| path.is_relative() && path != Path::new("-"))
        .for_each(|stack| stack.plan_file = Some(io::show(path)));
    stacks
}

/// Each file's short name, or every file's whole path if two would share one.
pub(crate) fn stack_names(paths: &[PathBuf]) -> Result<Vec<StackName>, Text> {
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
    names
        .iter()
        .map(|name| {
            StackName::from_path(name)
                .map_err(|_| text!("a file's name makes no stack name; name a plan file, and pass --stack"))
        })
        .collect()
}

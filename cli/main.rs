//! The `tfwarden` command: the same libraries as the two functions, from a terminal.

mod actions;
mod check;
mod checkout;
mod comment;
mod error;
mod eval;
mod exit;
mod explain;
mod fetch_policies;
mod files;
mod output;
mod query;
mod render;
mod review;
mod serve;
mod submit;
mod token;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use host::logging::{self, Style};

use crate::error::CommandError;
use crate::exit::Exit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Reviews Terraform plans and answers questions about Terraform state, without showing a secret.
#[derive(Parser)]
#[command(name = "tfwarden", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

// Deferred, so that no command pays for describing the others, or the tools.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Review plans. Exits 0 on a pass, 1 when blocked, 2 when a plan could not be reviewed
    Review(review::Arguments),
    /// Apply approvals to JSON reports, and keep the one comment on GitHub or GitLab. Exits as review does
    Comment(comment::Arguments),
    /// Upload a plan to the deployed reviewer, and wait for its verdict. Exits as review does
    Submit(submit::Arguments),
    /// Serve the state tools to a local MCP client
    Serve(serve::Arguments),
    /// Call one state tool. Exits 2 on a tool error
    Query(query::Arguments),
    /// List the rules, or explain one
    Explain(explain::Arguments),
    /// Measure precision and recall on a folder of plans with a labels.tsv
    Eval(eval::Arguments),
    /// Try the configured stacks and endpoint, and say what to fix. Writes nothing
    Check(check::Arguments),
    /// Make a bearer token, and print it with its SHA-256
    Token,
    /// For the action: copy the policies that a tfwarden.toml names from the default branch
    #[command(hide = true)]
    FetchPolicies(fetch_policies::Arguments),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    // A review waits for its policies, so their process starts no runtime and reads no arguments.
    if rego::is_worker() {
        rego::run_worker();
    }
    match Arguments::parse().command {
        command @ Command::Review(_) => run_on_this_thread(command),
        command => run_on_every_core(command),
    }
}

/// A review's work is on other threads anyway, and it can be over in a few milliseconds.
#[tokio::main(flavor = "current_thread")]
async fn run_on_this_thread(command: Command) -> ExitCode {
    run_and_exit(command).await
}

#[tokio::main]
async fn run_on_every_core(command: Command) -> ExitCode {
    run_and_exit(command).await
}

async fn run_and_exit(command: Command) -> ExitCode {
    let code = run(command).await.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        Exit::Error
    });
    // Returning would wait for any thread that still reads stdin.
    std::process::exit(code as i32)
}

async fn run(command: Command) -> Result<Exit, CommandError> {
    logging::init(Style::Terminal)?;
    match command {
        Command::Review(arguments) => review::run(arguments).await,
        Command::Comment(arguments) => comment::run(arguments).await,
        Command::Submit(arguments) => submit::run(arguments).await,
        Command::Serve(arguments) => serve::run(arguments).await,
        Command::Query(arguments) => query::run(arguments).await,
        Command::Explain(arguments) => explain::run(arguments),
        Command::Eval(arguments) => eval::run(arguments).await,
        Command::Check(arguments) => check::run(arguments).await,
        Command::FetchPolicies(arguments) => fetch_policies::run(arguments).await,
        Command::Token => token::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tfwarden", &mut script);
            output::unchecked(script).map(|()| Exit::Success)
        }
    }
}

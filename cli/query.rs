use std::mem::ManuallyDrop;

use plan_review::StateEndpoint;
use serde_json::{Map, Value};
use shared::{Text, text};
use state_mcp::Server;

use crate::serve::Sources;
use crate::{io, render};

#[derive(clap::Args)]
#[command(after_help = help())]
pub(crate) struct Arguments {
    /// One of the tools below
    tool: String,
    /// The tool's arguments
    #[arg(value_name = "KEY=VALUE")]
    arguments: Vec<String>,
    /// Print the structured result
    #[arg(long)]
    json: bool,
    /// Ask the deployed endpoint, with TFWARDEN_STATE_TOKEN [default: TFWARDEN_STATE_URL, if no stacks are configured]
    #[arg(long, value_name = "URL", conflicts_with = "entries")]
    state_url: Option<String>,
    #[command(flatten)]
    sources: Sources,
}

fn help() -> String {
    format!(
        "Tools. Each also takes limit=N, and cursor=C for the next page.\n\n{}",
        state_mcp::describe_tools().replace("### ", "")
    )
}

pub(crate) async fn run(arguments: Arguments) -> Result<u8, Text> {
    let pair = |argument: &String| argument.split_once('=').map(|(key, value)| (key.to_owned(), Value::from(value)));
    let given: Option<Map<String, Value>> = arguments.arguments.iter().map(pair).collect();
    let given = given.ok_or(text!(
        "write each argument as KEY=VALUE, such as cloud_id=sg-0123abcd; `tfwarden query --help` lists them"
    ))?;
    let from_env = || host::env::var("TFWARDEN_STATE_URL").filter(|_| !arguments.sources.are_configured());
    let result = match arguments.state_url.clone().or_else(from_env) {
        Some(url) => StateEndpoint::from_env(&url)?.call(&arguments.tool, given.into()).await?,
        // The process ends next, so a large state is not worth freeing.
        None => ManuallyDrop::new(Server::from_env(&arguments.sources.entries)?).call(&arguments.tool, given).await?,
    };
    io::print(if arguments.json { format!("{result:#}\n") } else { render::for_a_person(&result) })?;
    Ok(0)
}

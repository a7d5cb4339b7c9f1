use shared::{Text, text};

use crate::io;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A rule's id, such as stateful-destroy
    rule: Option<String>,
    /// Print the whole rule reference
    #[arg(long, conflicts_with = "rule")]
    markdown: bool,
}

pub(crate) fn run(arguments: Arguments) -> Result<u8, Text> {
    io::print(match arguments.rule {
        Some(id) => shared::explain_rule(&id).ok_or(text!("there is no such rule; `tfwarden explain` lists them"))?,
        None if arguments.markdown => shared::rule_reference(),
        None => shared::list_rules(),
    })?;
    Ok(0)
}

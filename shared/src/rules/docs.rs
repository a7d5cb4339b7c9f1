//! `tfwarden explain` and the rule reference, from the rules themselves.

use super::{RULES, Rule, find};

/// One line for each rule.
pub fn list_rules() -> String {
    RULES.iter().map(|rule| format!("{:<22}{:<8}{}\n", rule.id, rule.severity.name(), rule.summary)).collect()
}

pub fn explain_rule(id: &str) -> Option<String> {
    let Rule { id, severity, summary, reports, ignores, blind_spot, .. } = find(id)?;
    Some(format!(
        "{id} ({})\n{summary}\n\nReports: {reports}\n\nIgnores: {ignores}\n\nBlind spot: {blind_spot}\n",
        severity.name()
    ))
}

/// The page `docs/rules.md`.
pub fn rule_reference() -> String {
    let mut page = "# Rules\n\n<!-- Made by `tfwarden explain --markdown`. Edit the rule's file instead. -->\n\n\
        A review judges what the change introduces. A risk that was there before, and is no wider now, is no finding.\n\
        High findings block; medium and low ones only comment. [Configuration](configuration.md) changes a rule's severity.\n"
        .to_owned();
    for Rule { id, severity, summary, reports, ignores, blind_spot, .. } in RULES {
        page += &format!(
            "\n## {id}\n\n**{}.** {summary}\n\n- Reports: {reports}\n- Ignores: {ignores}\n- Blind spot: {blind_spot}\n",
            severity.title()
        );
    }
    page
}

//! The report for a terminal: findings first, and the verdict last, next to the prompt.

use super::{Action, Report, Source, StackReport};

impl Report {
    pub fn to_terminal(&self) -> String {
        let mut sections: Vec<String> = self.stacks.iter().map(stack).collect();
        if self.stacks.len() > 1 {
            sections.push(format!("{} stacks: {}\n", self.stacks.len(), self.headline()));
        }
        // CI runners obey `##[command]` anywhere in a line.
        sections.join("\n").replace("##[", "## [")
    }
}

fn stack(report: &StackReport) -> String {
    let mut paragraphs: Vec<Vec<String>> = Vec::new();
    for finding in report.shown_findings() {
        let separator = if finding.source == Source::Model { ", says the model:" } else { "" };
        let mut lines = vec![format!(
            "{}[{}] {}{separator} {}",
            finding.severity.name(),
            finding.rule,
            finding.address,
            finding.note
        )];
        lines.extend(finding.details().map(|(label, text)| format!("  {label:<7}{text}")));
        lines.extend(finding.moved_block().into_iter().flatten().map(|line| format!("         {line}")));
        lines.extend(finding.blocks().then(|| format!("  fingerprint {}", finding.fingerprint)));
        paragraphs.push(lines);
    }
    paragraphs.push(
        report
            .not_checked
            .iter()
            .map(|item| format!("not checked[{}] {}: {}", item.rule, item.address, item.reason))
            .collect(),
    );
    let waived = report
        .waived
        .iter()
        .map(|item| format!("{} [{}] {}: {}", item.grounds(), item.finding.rule, item.finding.address, item.reason));
    paragraphs.push(waived.collect());

    // Routine changes are only counted. These are the ones that a reader would not expect.
    let unusual = report.changes.iter().filter(|change| {
        change.remarks().is_some() || matches!(change.action, Action::Forget | Action::Import | Action::Other)
    });
    let mut context: Vec<String> = unusual
        .map(|change| {
            format!(
                "{:<8}{}{}",
                change.action.name(),
                change.address,
                change.remarks().map(|text| format!(" ({text})")).unwrap_or_default()
            )
        })
        .collect();
    context.extend(report.drift.iter().map(|address| format!("drift   {address}")));
    context.extend(report.notes.iter().map(|note| format!("note    {note}")));
    paragraphs.push(context);

    let mut ending = Vec::from_iter(report.model_line().map(|line| line.to_string()));
    match &report.error {
        Some(error) => ending.push(format!("error[{}] {}", error.code, error.message)),
        None => ending.push(format!("Plan: {}", report.tally())),
    }
    ending.push(format!("{}: {}", report.stack, report.headline()));
    paragraphs.push(ending);
    paragraphs
        .iter()
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("\n") + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

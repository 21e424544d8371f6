//! `tickwood check` and `tickwood explain`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use tickwood::Severity;
use tickwood_analysis::check::{Finding, RULES, check_files};

use crate::exit::tell;
use crate::run::Format;
use crate::source::Reading;
use crate::{Exit, Out, Problem};

fn rule_names() -> PossibleValuesParser {
    PossibleValuesParser::new(RULES.iter().map(|rule| rule.name))
}

/// Finds likely mistakes in trees. Hints do not fail the command
#[derive(Args)]
#[command(after_help = "Examples:
  tickwood check trees/
  tickwood check navigate.xml --models nav2_tree_nodes.xml --allow round-robin-wrap")]
pub(crate) struct Check {
    /// Files, and folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Leave out a rule. In a file, _allow="RULE" does that for one node and its children
    #[arg(long, value_name = "RULE", value_parser = rule_names(), hide_possible_values = true)]
    allow: Vec<String>,
    /// Leave out the hints
    #[arg(long)]
    no_hints: bool,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Check {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let mut findings = check_files(&self.paths, &self.reading.empty_project()?)?;
        findings.retain(|found| {
            !(self.allow.iter().any(|rule| rule == found.rule)
                || self.no_hints && found.severity == Severity::Hint)
        });
        let count = |severity| findings.iter().filter(|found| found.severity == severity).count();
        let exit = match findings.iter().map(|found| found.severity).max() {
            None | Some(Severity::Hint) => Exit::Yes,
            Some(Severity::Warning) => Exit::No,
            Some(Severity::Error) => Exit::Error,
        };
        let printed = findings.iter().try_for_each(|found| match self.format {
            Format::Text => writeln!(out, "{}\n", found.render(true)),
            Format::Json => found.write_json(out),
        });
        exit.unless_output_failed(printed.and_then(|()| out.flush()))?;
        if let Some(first) = findings.iter().find(|found| found.rule == Finding::LOAD_ERROR) {
            tell(
                "error",
                &format!(
                    "not every tree loads; in {}, {}",
                    first.diagnostic.file(),
                    first.diagnostic.message()
                ),
            );
        }
        if matches!(self.format, Format::Text) && !findings.is_empty() {
            let counts = [Severity::Error, Severity::Warning, Severity::Hint]
                .map(|severity| (severity.name(), count(severity)));
            let counts = counts
                .iter()
                .filter(|(_, count)| *count > 0)
                .map(|(name, count)| crate::counted(*count, name));
            tell(
                "found",
                &format!("{}; `tickwood explain RULE` says more", counts.collect::<Vec<_>>().join(", ")),
            );
        }
        Ok(exit)
    }
}

/// Says what a rule of `check` finds and why, or lists the rules
#[derive(Args)]
#[command(after_help = "Example:\n  tickwood explain stale-guard")]
pub(crate) struct Explain {
    /// A rule's name
    #[arg(value_parser = rule_names(), hide_possible_values = true)]
    rule: Option<String>,
}

impl Explain {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        match RULES.iter().find(|rule| Some(rule.name) == self.rule.as_deref()) {
            Some(rule) => writeln!(out, "{}", rule.explanation)?,
            None => RULES.iter().try_for_each(|rule| {
                writeln!(out, "{:<20}{}", rule.name, rule.explanation.lines().next().unwrap_or_default())
            })?,
        }
        Ok(Exit::Yes)
    }
}

//! Finds likely mistakes in trees, with no leaf code: `tickwood check`.
//!
//! ```
//! use tickwood::{Project, Registry};
//! use tickwood_analysis::check::check_tree;
//!
//! let mut project = Project::new();
//! project.add_xml("tree", "<Fallback><AlwaysSuccess/><Dock/></Fallback>")?;
//! let findings = check_tree(&*Registry::<()>::new().outline(&project, None)?);
//! assert_eq!(findings[0].rule, "unreachable");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod behavior;
mod facts;
mod files;
mod names;
mod rules;
mod texts;

use std::io::{self, Write};

use access::Accesses;
use facts::Facts;
pub use files::check_files;
pub use rules::RULES;
use tickwood::outline::{NodeRef, Outline};
use tickwood::{Diagnostic, Severity};

/// One kind of mistake.
#[non_exhaustive]
pub struct Rule {
    /// What `_allow` and `tickwood explain` call it.
    pub name: &'static str,
    /// What it finds, in its first line; then why, with examples.
    pub explanation: &'static str,
    check: fn(&mut Lint<'_>),
}

/// One likely mistake.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The name of its [`Rule`], or [`Self::LOAD_ERROR`].
    pub rule: &'static str,
    /// A hint may well be meant, or rests on a guess.
    pub severity: Severity,
    /// What is wrong, and where.
    pub diagnostic: Diagnostic,
    /// The node of the tree that was checked, unless that did not load.
    pub node: Option<tickwood::outline::NodeId>,
}

impl Finding {
    /// The rule of whatever keeps a tree from loading.
    pub const LOAD_ERROR: &str = "load-error";

    /// The text that `tickwood check` prints.
    pub fn render(&self, color: bool) -> String {
        self.diagnostic.render(self.severity, Some(self.rule), color)
    }

    /// Writes the line that `tickwood check --format json` prints.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let found = &self.diagnostic;
        let line = serde_json::json!({
            "rule": self.rule,
            "severity": self.severity.name(),
            "file": found.file(),
            "line": found.line().unwrap_or(1),
            "column": found.column().unwrap_or(1),
            "message": found.message(),
            "help": found.help(),
        });
        writeln!(out, "{line}")
    }
}

/// Applies every rule to a tree, and gives the findings in the order of their files.
pub fn check_tree(outline: &Outline) -> Vec<Finding> {
    let (facts, accesses) = (Facts::of_each(outline), access::by_entry(outline));
    let mut lint = Lint {
        outline,
        facts: &facts,
        accesses: &accesses,
        rule: "",
        findings: Vec::new(),
        places: Default::default(),
    };
    for rule in RULES {
        lint.rule = rule.name;
        (rule.check)(&mut lint);
    }
    tidy(lint.findings)
}

/// A subtree that is called twice has its findings once.
fn tidy(mut findings: Vec<Finding>) -> Vec<Finding> {
    fn place(finding: &Finding) -> impl Ord + use<'_> {
        let found = &finding.diagnostic;
        (found.file(), found.line(), found.column(), finding.rule, found.message())
    }
    findings.sort_by(|a, b| place(a).cmp(&place(b)).then(b.severity.cmp(&a.severity)));
    findings.dedup_by(|a, b| place(a) == place(b));
    findings
}

/// An element, and one of its attributes.
type Place = ((u32, u32), Option<String>);

/// One rule at work on one tree.
struct Lint<'a> {
    outline: &'a Outline,
    facts: &'a [Facts],
    accesses: &'a Accesses<'a>,
    rule: &'static str,
    findings: Vec<Finding>,
    places: hashbrown::HashSet<(Place, &'static str, Severity)>,
}

impl<'a> Lint<'a> {
    fn facts(&self, node: NodeRef<'_>) -> Facts {
        self.facts[node.id().index()]
    }

    /// The nodes for which a question from [`behavior`] holds.
    fn nodes_that(&self, holds: fn(NodeRef<'_>) -> bool) -> impl Iterator<Item = NodeRef<'a>> + use<'a> {
        self.outline.nodes().filter(move |node| holds(*node))
    }

    /// Reports a node, or one of its attributes, unless it or its parent allows the rule.
    fn report(
        &mut self,
        severity: Severity,
        (node, attribute): (NodeRef<'_>, Option<&str>),
        message: String,
        help: impl Into<String>,
    ) {
        let is_allowed =
            [node].into_iter().chain(node.parent()).flat_map(allowed).any(|name| name == self.rule);
        if !is_allowed
            && self.places.insert(((node.source_key(), attribute.map(str::to_owned)), self.rule, severity))
        {
            let diagnostic = node.diagnostic(attribute, message).with_help(help);
            self.findings.push(Finding { rule: self.rule, severity, diagnostic, node: Some(node.id()) });
        }
    }
}

fn allowed(node: NodeRef<'_>) -> impl Iterator<Item = &str> {
    node.attribute("_allow").unwrap_or_default().split([' ', ',', ';']).filter(|name| !name.is_empty())
}

fn warning_if(is_sure: bool) -> Severity {
    if is_sure { Severity::Warning } else { Severity::Hint }
}

/// A node's name, as messages give it.
fn name(node: NodeRef<'_>) -> String {
    tickwood::quote(node.name())
}

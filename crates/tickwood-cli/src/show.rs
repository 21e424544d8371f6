//! `tickwood show`.

use std::io::Write;

use clap::{Args, ValueEnum};
use tickwood_analysis::show;

use crate::source::Source;
use crate::{Exit, Out, Problem};

/// Prints a tree, with its subtrees expanded
#[derive(Args)]
#[command(after_help = "Examples:
  tickwood show examples/delivery.xml
  tickwood show project.btproj --tree Dock --format mermaid")]
pub(crate) struct Show {
    #[command(flatten)]
    source: Source,
    /// How to print it
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Mermaid,
}

impl Show {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let outline = self.source.outline()?;
        match self.format {
            Format::Text => write!(out, "{outline}"),
            Format::Json => show::write_json(&outline, out),
            Format::Mermaid => show::write_mermaid(&outline, out),
        }?;
        Ok(Exit::Yes)
    }
}

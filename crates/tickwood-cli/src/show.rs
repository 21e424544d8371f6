//! `tickwood show`.

use std::io::Write;

use clap::{Args, ValueEnum};
use tickwood_analysis::show;
use tickwood_monitor::{Direction, write_svg};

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
    /// Which way an SVG grows from its root [default: the one that fits a screen better]
    #[arg(long)]
    direction: Option<Growth>,
    /// Put each node's #number before it, for scenarios, tests and properties
    #[arg(long)]
    numbers: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Mermaid,
    Svg,
}

#[derive(Clone, Copy, ValueEnum)]
enum Growth {
    Down,
    Right,
}

impl Show {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        if self.direction.is_some() && !matches!(self.format, Format::Svg) {
            return Err(Problem::Other("`--direction` has no effect without `--format svg`".into()));
        }
        if self.numbers && !matches!(self.format, Format::Text) {
            return Err(Problem::Other("`--numbers` has no effect but on text; JSON always has them".into()));
        }
        let outline = self.source.outline()?;
        match self.format {
            Format::Text if self.numbers => write!(out, "{outline:#}"),
            Format::Text => write!(out, "{outline}"),
            Format::Json => show::write_json(&outline, out),
            Format::Mermaid => show::write_mermaid(&outline, out),
            Format::Svg => {
                let direction = self
                    .direction
                    .map(|growth| if let Growth::Down = growth { Direction::Down } else { Direction::Right });
                write_svg(&outline, direction, out)
            }
        }?;
        Ok(Exit::Yes)
    }
}

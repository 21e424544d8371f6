//! `tickwood test`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use tickwood::Printable;
use tickwood_analysis::testing::{Outcome, find_tests, run_test, write_junit};

use crate::output::{Content, Output};
use crate::source::Reading;
use crate::{Exit, Out, Problem};

/// Runs scenario files that name a tree and say what it must do
#[derive(Args)]
#[command(after_help = "Examples:
  tickwood test examples
  tickwood test tests/ --junit results.xml")]
pub(crate) struct Test {
    /// Scenario files, and folders of them
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Test {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let base = self.reading.empty_project()?;
        let tests = find_tests(&self.paths)?;
        let inputs: Vec<_> = tests.iter().chain(&self.reading.models).map(PathBuf::as_path).collect();
        let junit = self.junit.map(|path| Output::claim(&path, Content::TestResults, &inputs)).transpose()?;
        let outcomes: Vec<_> = tests.iter().map(|path| run_test(path, &base)).collect();
        if let Some(junit) = junit {
            let mut xml = Vec::new();
            write_junit(&outcomes, &mut xml)?;
            junit.write_bytes(&xml)?;
        }
        let exit =
            if outcomes.iter().all(|outcome| outcome.failures.is_empty()) { Exit::Yes } else { Exit::No };
        exit.unless_output_failed(print(&outcomes, out))
    }
}

fn print(outcomes: &[Outcome], out: &mut Out) -> io::Result<()> {
    let verdict = |passed| if passed { "\x1b[32mok\x1b[0m" } else { "\x1b[31mFAILED\x1b[0m" };
    let name = |outcome: &Outcome| Printable(&outcome.path.to_string_lossy()).to_string();
    writeln!(out, "running {}", crate::counted(outcomes.len(), "test"))?;
    for outcome in outcomes {
        writeln!(out, "test {} ... {}", name(outcome), verdict(outcome.failures.is_empty()))?;
    }
    let failed: Vec<_> = outcomes.iter().filter(|outcome| !outcome.failures.is_empty()).collect();
    for outcome in &failed {
        writeln!(out, "\n---- {} ----\n{}", name(outcome), outcome.story)?;
        outcome
            .failures
            .iter()
            .flat_map(|failure| failure.lines())
            .try_for_each(|line| writeln!(out, "{}", Printable(line)))?;
    }
    let passed = outcomes.len() - failed.len();
    writeln!(out, "\ntest result: {}. {passed} passed; {} failed", verdict(failed.is_empty()), failed.len())?;
    out.flush()
}

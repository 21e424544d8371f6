//! `tickwood run`.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tickwood::{Answer, Registry};
use tickwood_analysis::{Narrator, Scenario, Simulation, Tick};

use crate::exit::tell;
use crate::source::{Source, pair, typed};
use crate::{Exit, Out, Problem};

/// Ticks a tree on virtual time, with scripted leaves
#[derive(Args)]
#[command(after_help = "Examples:
  tickwood run examples/detour.xml --scenario examples/detour.toml
  tickwood run tree.xml --leaf IsClear=FFS --leaf Detour=RRRS --set tries=2
  tickwood run tree.xml --leaf 'IsClear=F, S from tick 3' --leaf 'Detour=S after 2s'")]
pub(crate) struct Run {
    #[command(flatten)]
    source: Source,
    /// A .toml or .json file that says what the leaves answer
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Answers for a leaf, by #number, name or type: S, F or R for each call
    #[arg(long, value_name = "LEAF=ANSWERS", value_parser = pair)]
    leaf: Vec<(String, String)>,
    /// An entry's value before the first tick
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,
    /// The known node to run in place of an unknown one with children
    #[arg(long, value_name = "UNKNOWN=KNOWN", value_parser = pair)]
    stand_in: Vec<(String, String)>,
    /// Stop after this tick, starting the tree again whenever it ends
    #[arg(long, value_name = "N")]
    ticks: Option<NonZeroU64>,
    /// Milliseconds between ticks [default: 10]
    #[arg(long, value_name = "MS")]
    period_ms: Option<f64>,
    /// How to print the ticks
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

impl Run {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let mut simulation =
            self.scenario()?.start(&Registry::new(), &self.source.project()?, self.source.tree.as_deref())?;
        simulation.notes().iter().for_each(|note| tell("note", note));
        let mut printer = Printer::new(self.format, out);
        let played = play(&mut simulation, &mut printer);
        printer.finish()?;
        played?;
        if simulation.is_capped() {
            tell(
                "note",
                &format!(
                    "the tree is still RUNNING at the cap of {} ticks; `--ticks` goes further",
                    Simulation::<()>::TICK_CAP
                ),
            );
        }
        Ok(if simulation.instance().last_answer() == Some(Answer::Failure) { Exit::No } else { Exit::Yes })
    }

    fn scenario(&self) -> Result<Scenario, Problem> {
        let mut scenario = self.scenario.as_ref().map_or(Ok(Scenario::new()), Scenario::open)?;
        scenario =
            self.leaf.iter().try_fold(scenario, |scenario, (leaf, answers)| scenario.leaf(leaf, answers))?;
        scenario = self.set.iter().fold(scenario, |scenario, (key, text)| scenario.set(key, typed(text)));
        scenario.stand_ins.extend(self.stand_in.iter().cloned());
        scenario.ticks = self.ticks.or(scenario.ticks);
        scenario.period_ms = self.period_ms.or(scenario.period_ms);
        Ok(scenario)
    }
}

fn play(simulation: &mut Simulation<()>, printer: &mut Printer<'_>) -> Result<(), Problem> {
    while !simulation.is_over() {
        let number = simulation.instance().ticks() + 1;
        let tick =
            simulation.tick(&mut ()).map_err(|error| Problem::Other(format!("in tick {number}, {error}")))?;
        printer.print(&tick)?;
    }
    Ok(())
}

pub(crate) struct Printer<'a> {
    /// `None` for JSON.
    narrator: Option<Narrator>,
    out: &'a mut Out,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(format: Format, out: &'a mut Out) -> Self {
        Self { narrator: matches!(format, Format::Text).then(Narrator::default), out }
    }

    pub(crate) fn print<C: 'static>(&mut self, tick: &Tick<'_, C>) -> std::io::Result<()> {
        match &mut self.narrator {
            Some(narrator) => narrator.tell(tick, self.out),
            None => tick.write_json(self.out),
        }
    }

    pub(crate) fn finish(&mut self) -> std::io::Result<()> {
        self.narrator.as_mut().map_or(Ok(()), |narrator| narrator.finish(self.out))?;
        self.out.flush()
    }
}

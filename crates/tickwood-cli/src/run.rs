//! `tickwood run`.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tickwood::{Answer, Observer, Registry, Snapshot};
use tickwood_analysis::{Narrator, Scenario, Simulation, Tick};
use tickwood_monitor::Recorder;

use crate::exit::tell;
use crate::output::create_recording;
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
    /// Save a snapshot after every tick
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a snapshot
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Record the run, for `replay`
    #[arg(long, value_name = "FILE.mcap")]
    record: Option<PathBuf>,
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
        let saved = self.resume.as_ref().map(Snapshot::open).transpose()?;
        let mut scenario = self.scenario(saved.as_ref())?;
        // `--ticks` says where this run stops, and not where one that resumes it does.
        let note = scenario.to_json();
        scenario.ticks = self.ticks.or(scenario.ticks);
        let (nodes, project, tree) = (Registry::new(), self.source.project()?, self.source.tree.as_deref());
        let mut simulation = match &saved {
            Some(snapshot) => scenario.resume(&nodes, &project, tree, snapshot),
            None => scenario.start(&nodes, &project, tree),
        }?;
        simulation.notes().iter().for_each(|note| tell("note", note));
        if simulation.is_over() {
            let tick = simulation.instance().ticks();
            tell("note", &format!("the saved run ended with tick {tick}; a larger `--ticks` goes further"));
        }
        let mut recorder = match &self.record {
            Some(path) => Some(Recorder::new(create_recording(path)?, simulation.instance())?.lossless()),
            None => None,
        };
        let mut printer = Printer::new(self.format, out);
        let played = self.play(&mut simulation, &mut recorder, &mut printer, &note);
        let printed = printer.finish();
        recorder.map_or(Ok(()), Recorder::finish)?;
        printed?;
        played?;
        if simulation.is_capped() {
            let cap = Simulation::<()>::TICK_CAP;
            tell(
                "note",
                &format!("the tree is still RUNNING at the cap of {cap} ticks; `--ticks` goes further"),
            );
        }
        Ok(if simulation.instance().last_answer() == Some(Answer::Failure) { Exit::No } else { Exit::Yes })
    }

    /// A save has the scenario that it was made with, which counts unless another is given.
    fn scenario(&self, saved: Option<&Snapshot>) -> Result<Scenario, Problem> {
        let noted = || saved.and_then(|saved| Scenario::from_json(saved.note()).ok()).unwrap_or_default();
        let mut scenario = self.scenario.as_ref().map_or_else(|| Ok(noted()), Scenario::open)?;
        scenario =
            self.leaf.iter().try_fold(scenario, |scenario, (leaf, answers)| scenario.leaf(leaf, answers))?;
        let before = scenario.blackboard.clone();
        scenario = self.set.iter().fold(scenario, |scenario, (key, text)| scenario.set(key, typed(text)));
        if saved.is_some() && scenario.blackboard != before && scenario.blackboard != noted().blackboard {
            return Err(Problem::Other(
                "`--set` gives a value before the first tick, which a resumed run is past; use an event"
                    .into(),
            ));
        }
        scenario.stand_ins.extend(self.stand_in.iter().cloned());
        scenario.period_ms = self.period_ms.or(scenario.period_ms);
        Ok(scenario)
    }

    fn play(
        &self,
        simulation: &mut Simulation<()>,
        observer: &mut dyn Observer,
        printer: &mut Printer<'_>,
        note: &str,
    ) -> Result<(), Problem> {
        while !simulation.is_over() {
            let number = simulation.instance().ticks() + 1;
            let tick = simulation.tick_observed(&mut (), observer);
            let tick = tick.map_err(|error| Problem::Other(format!("in tick {number}, {error}")))?;
            printer.print(&tick)?;
            if let Some(path) = &self.save {
                // A kill may then repeat a tick's line, but cannot lose one.
                printer.out.flush()?;
                let outline = tick.instance.tree().outline();
                tick.instance.snapshot()?.with_source(outline).with_note(note).save(path)?;
            }
        }
        Ok(())
    }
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

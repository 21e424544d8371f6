//! `tickwood run`.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum};
use tickwood::outline::Outline;
use tickwood::{Answer, Observer, Project, Registry, Snapshot};
use tickwood_analysis::{Narrator, Scenario, Simulation, Tick};
use tickwood_monitor::{Publisher, Recorder};
use tickwood_signals::has_signal;

use crate::exit::tell;
use crate::interrupt::{hold_signals, sleep_until};
use crate::output::{Content, Output};
use crate::source::{Scripting, Source};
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
    #[command(flatten)]
    scripting: Scripting,
    /// Stop after this tick, starting the tree again whenever it ends
    #[arg(long, value_name = "N")]
    ticks: Option<NonZeroU64>,
    /// Save a snapshot after every tick
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a snapshot
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Record the run, for `replay`
    #[arg(long, value_name = "FILE.mcap")]
    record: Option<PathBuf>,
    /// Serve the run to Groot2 and `view --connect`, on loopback unless an address is given
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = address)]
    groot2: Option<SocketAddr>,
    /// Wait for each tick's time on the real clock
    #[arg(long)]
    realtime: bool,
    /// How to print the ticks
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or_else(|_| text.parse()).map_err(|_| "expected a port, or an address such as 0.0.0.0:1667")
}

impl Run {
    pub(crate) fn execute(self, out: &mut Out) -> Result<Exit, Problem> {
        let saved = self.resume.as_ref().map(Snapshot::open).transpose()?;
        let mut scenario = self.scripting.scenario(saved.as_ref())?;
        scenario.tree_id = self.source.tree.clone().or(scenario.tree_id);
        // `--ticks` says where this run stops, and not where one that resumes it does.
        let note = scenario.to_json();
        scenario.ticks = self.ticks.or(scenario.ticks);
        let (nodes, mut project, tree) =
            (Registry::new(), self.source.project()?, scenario.tree_id.as_deref());
        if let (Some(snapshot), None) = (&saved, self.source.reading.round_robin) {
            keep_round_robin_meaning(&mut project, &scenario, snapshot);
        }
        let mut simulation = match &saved {
            Some(snapshot) => scenario.resume(&nodes, &project, tree, snapshot),
            None => scenario.start(&nodes, &project, tree),
        }?;
        let outline = simulation.instance().tree().outline();
        self.scripting.check_leaves_count(&scenario, outline)?;
        let (save, record) = self.claim_outputs(&project, outline)?;
        simulation.notes().iter().for_each(|note| tell("note", note));
        if simulation.is_over() {
            let tick = simulation.instance().ticks();
            tell("note", &format!("the saved run ended with tick {tick}; a larger `--ticks` goes further"));
        }
        let publisher =
            self.groot2.map(|address| Publisher::bind_to(address, simulation.instance())).transpose()?;
        if let Some(publisher) = &publisher {
            let advice = if self.realtime {
                ""
            } else {
                "; without `--realtime`, the run may be over before anyone looks"
            };
            tell("note", &format!("publishing on {}{advice}", publisher.address()));
        }
        let _watch = hold_signals();
        let mut recorder = match record {
            Some(output) => Some(output.record(simulation.instance())?.lossless()),
            None => None,
        };
        let mut printer = Printer::new(self.format, out);
        let played =
            self.play(&mut simulation, &mut (&mut recorder, publisher), &mut printer, save.as_ref(), &note);
        let printed = printer.finish();
        recorder.map_or(Ok(()), Recorder::finish)?;
        printed?;
        let has_error = played?;
        if simulation.is_capped() {
            let cap = Simulation::<()>::TICK_CAP;
            tell(
                "note",
                &format!("the tree is still RUNNING at the cap of {cap} ticks; `--ticks` goes further"),
            );
        }
        Ok(match simulation.instance().last_answer() {
            _ if has_error => Exit::Error,
            Some(Answer::Failure) => Exit::No,
            _ => Exit::Yes,
        })
    }

    /// Those of `--save` and `--record`. The snapshot of `--resume` is the one input that may be saved over.
    fn claim_outputs(
        &self,
        project: &Project,
        tree: &Outline,
    ) -> Result<(Option<Output>, Option<Output>), Problem> {
        let inputs: Vec<_> = self.source.inputs(project).chain(self.scripting.scenario.as_deref()).collect();
        let claim = |path: &Option<PathBuf>, content| {
            path.as_ref().map(|path| Output::claim(path, content, &inputs)).transpose()
        };
        let save = claim(&self.save, Content::SnapshotOf(tree))?;
        let record = claim(&self.record, Content::Recording)?;
        if let (Some(save), Some(record)) = (&save, &record) {
            save.check_apart_from(record)?;
        }
        Ok((save, record))
    }

    /// Says whether a tick ended in an error. After that or a signal, only the clean-ups go on, and nothing is saved.
    fn play(
        &self,
        simulation: &mut Simulation<()>,
        observer: &mut dyn Observer,
        printer: &mut Printer<'_>,
        save: Option<&Output>,
        note: &str,
    ) -> Result<bool, Problem> {
        let (mut due, mut has_error, mut is_stopped) = (Instant::now(), false, false);
        while !simulation.is_over() {
            let must_stop = || !is_stopped && (has_error || has_signal());
            if self.realtime && !must_stop() {
                unless_signalled(printer.out.flush())?;
                sleep_until(due);
            }
            let number = simulation.instance().ticks() + 1;
            let ticked = if must_stop() {
                is_stopped = true;
                simulation.stop(&mut (), observer).map(|()| None)
            } else {
                due = due.checked_add(simulation.period()).unwrap_or(due);
                simulation.tick_observed(&mut (), observer).map(Some)
            };
            match ticked {
                Ok(Some(tick)) => unless_signalled(printer.print(&tick))?,
                Ok(None) => {}
                Err(error) => {
                    printer.print_error(number, &error.to_string())?;
                    simulation
                        .missing_entries_note()
                        .filter(|_| !has_error)
                        .inspect(|note| tell("note", note));
                    has_error = true;
                }
            }
            if let Some(output) = save.filter(|_| !is_stopped && !has_error) {
                // A kill may then repeat a tick's line, but cannot lose one.
                printer.out.flush()?;
                let (instance, outline) = (simulation.instance(), simulation.instance().tree().outline());
                instance.snapshot()?.with_source(outline).with_note(note).save(output.path())?;
            }
        }
        Ok(has_error)
    }
}

/// The signal may have ended the reader of a pipe too, and the recording must still get its clean-ups.
fn unless_signalled(printed: std::io::Result<()>) -> std::io::Result<()> {
    if has_signal() { Ok(()) } else { printed }
}

/// A run goes on with the meaning that it began with, which is the one that makes its snapshot fit the tree.
fn keep_round_robin_meaning(project: &mut Project, scenario: &Scenario, snapshot: &Snapshot) {
    let fits = |project: &Project| {
        let outline = scenario.outline(&Registry::<()>::new(), project, scenario.tree_id.as_deref());
        outline.is_ok_and(|outline| snapshot.check_tree(&outline).is_ok())
    };
    if !fits(project)
        && let Some(wraps) =
            [true, false].into_iter().find(|&wraps| fits(project.clone().wrap_round_robins(wraps)))
    {
        project.wrap_round_robins(wraps);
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

    pub(crate) fn print_error(&mut self, tick: u64, error: &str) -> std::io::Result<()> {
        self.finish()?;
        tell("error", &format!("in tick {tick}, {error}"));
        Ok(())
    }

    pub(crate) fn finish(&mut self) -> std::io::Result<()> {
        self.narrator.as_mut().map_or(Ok(()), |narrator| narrator.finish(self.out))?;
        self.out.flush()
    }
}

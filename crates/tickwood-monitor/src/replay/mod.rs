//! Runs the real engine on the answers in a recording.

mod against;
mod exact;
mod question;
mod stage;

pub use against::Difference;
use exact::Exact;
use stage::{Cue, Stage};
use tickwood::observer::LeafCall;
use tickwood::outline::{NodeId, NodeRef};
use tickwood::{Answer, Instance, Observer, Registry, Status, TickError};
use tickwood_analysis::{Tick, Trace};

use crate::recording::{Act, Author, Event, Step};
use crate::{Ending, Error, Recording};

/// Runs a recorded tree again, with none of its leaves' code, and checks that it does what was recorded.
///
/// ```no_run
/// use tickwood::Registry;
/// use tickwood_monitor::{Played, Recording, Replay};
///
/// let mut replay = Replay::new(Recording::open("run.mcap")?, &Registry::new())?;
/// while let Some(played) = replay.tick(&mut ())? {
///     if let Played::Tick(tick) = played {
///         println!("{}", tick.calls());
///     }
/// }
/// println!("{}", replay.ending());
/// # Ok::<(), tickwood_monitor::Error>(())
/// ```
pub struct Replay<C> {
    recording: Recording,
    nodes: Registry<C>,
    instance: Instance<C>,
    stage: Stage<Exact>,
    trace: Trace,
    /// The last tick before a gap.
    gap: Option<u64>,
}

/// One tick of a [`Replay`].
pub enum Played<'a, C> {
    /// It gave an answer.
    Tick(Tick<'a, C>),
    /// The tick with this number, or a halt just before it, ended in this error.
    Error(u64, String),
}

/// Collects the changes of status, to hold them against the recorded ones.
#[derive(Default)]
struct Changes(Vec<(NodeId, Status)>);

impl Observer for Changes {
    fn status_changed(&mut self, node: NodeRef<'_>, _: Status, to: Status) {
        self.0.push((node.id(), to));
    }
}

impl<C: 'static> Replay<C> {
    /// `nodes` supplies the tree's custom control nodes, and the [storable](Registry::storable) types that those
    /// read. Its leaves are not used.
    pub fn new(mut recording: Recording, nodes: &Registry<C>) -> Result<Self, Error> {
        let lacks = |name: &&str| nodes.names().all(|known| known != *name);
        if let Some(name) = recording.source.custom_controls().find(lacks) {
            let name = tickwood::quote(name);
            let problem = format!(
                "its tree has the custom node {name}, whose logic is not recorded; replay it with \
                 `tickwood_monitor::Replay` and a registry that has that node"
            );
            return Err(Error::in_file(&recording.path, problem));
        }
        let (stage, staged) = Stage::new(Exact::default(), &recording.source, nodes);
        let tree = staged.compile(&recording.source.project()?)?;
        recording.read_for(tree.outline().clone());
        let (instance, nodes) = (tree.instance(), nodes.clone());
        Ok(Self { recording, nodes, instance, stage, trace: Trace::default(), gap: None })
    }

    /// Plays the next tick, and what the host did before it. `None` is the [end](Self::ending).
    ///
    /// Only custom control nodes get `world`.
    pub fn tick(&mut self, world: &mut C) -> Result<Option<Played<'_, C>>, Error> {
        self.trace.clear();
        while let Some(step) = self.next_step()? {
            match (self.play(&step, world)?, step.act) {
                (_, Act::Tick(Ok(_)) | Act::CleanUp(None)) => {
                    return Ok(Some(Played::Tick(self.trace.of(&self.instance))));
                }
                (_, Act::Tick(Err(error)) | Act::CleanUp(Some(error))) => {
                    return Ok(Some(Played::Error(step.tick, error.message)));
                }
                (Some(error), _) => return Ok(Some(Played::Error(step.tick + 1, error.to_string()))),
                (None, _) => {}
            }
        }
        Ok(None)
    }

    /// The instance that is being ticked.
    pub fn instance(&self) -> &Instance<C> {
        &self.instance
    }

    /// Once there are no more ticks, whether that was the whole run.
    pub fn ending(&self) -> Ending {
        self.gap.map_or_else(|| self.recording.ending(), Ending::Dropped)
    }

    /// Plays one step of any kind, and says whether it could.
    #[cfg(feature = "viewer")]
    pub(crate) fn advance(&mut self) -> bool
    where
        C: Default,
    {
        self.trace.clear();
        matches!(self.next_step(), Ok(Some(step)) if self.play(&step, &mut C::default()).is_ok())
    }

    fn next_step(&mut self) -> Result<Option<Step>, Error> {
        if self.gap.is_some() {
            return Ok(None);
        }
        let step = self.recording.next_step()?;
        self.gap = step.as_ref().filter(|step| matches!(step.act, Act::Gap(_))).map(|gap| gap.tick);
        Ok(step.filter(|_| self.gap.is_none()))
    }

    /// Gives the error that the step ended in, if any.
    fn play(&mut self, step: &Step, world: &mut C) -> Result<Option<TickError>, Error> {
        for event in &step.events {
            match *event {
                Event::Write(Author::Host, entry, ref value) => self.instance.set_value(entry, value.clone()),
                Event::Timer(node, deadline) => _ = self.instance.set_deadline(node, deadline, &mut ()),
                _ => {}
            }
        }
        self.stage.prompter().cues = Cue::all(&step.events, self.instance.tree().outline());
        let mut changes = Changes::default();
        let result = perform(step, &mut self.instance, world, &mut (&mut self.trace, &mut changes));
        let result = result.map_err(|problem| Error::in_file(&self.recording.path, problem))?;
        self.play_the_rest(step, world, &mut changes);
        let mismatch = self.missed_call().or_else(|| self.mismatch(step, &result, &changes));
        let Some(mismatch) = mismatch else { return Ok(result.err()) };
        let problem = format!(
            "at tick {}, the tree does not do what was recorded: {mismatch}. Did the recorder observe every tick \
             and halt?",
            step.tick
        );
        Err(Error::in_file(&self.recording.path, problem))
    }

    /// Stand-ins have no issue step and stop at once. So what happened there is played now: the writes, and the
    /// errors, each round of which halts the tree.
    fn play_the_rest(&mut self, step: &Step, world: &mut C, changes: &mut Changes) {
        let is_halt_due = self.instance.last_answer().is_some();
        let mut failed = Vec::from_iter(step.act.error().filter(|_| is_halt_due).map(|error| error.node));
        loop {
            let mut prompter = self.stage.prompter();
            while let Some(cue) = prompter.cues.pop_front_if(|cue| !cue.is_asked_for()) {
                failed.extend((cue.call == Some(LeafCall::Error)).then_some(cue.leaf));
                prompter.log(None, &cue);
                cue.writes.into_iter().for_each(|(entry, value)| self.instance.set_value(entry, value));
            }
            drop(prompter);
            self.instance.catch_up(world, &failed, &mut (&mut self.trace, &mut *changes));
            if std::mem::take(&mut failed).is_empty() {
                return;
            }
        }
    }

    fn missed_call(&mut self) -> Option<String> {
        let (mut prompter, outline) = (self.stage.prompter(), self.instance.tree().outline());
        let missed = prompter.cues.front().map(|cue| format!("{:?} is not called", outline.node(cue.leaf)));
        prompter.mismatch.take().or(missed)
    }

    fn mismatch(&self, step: &Step, result: &Performed, changes: &Changes) -> Option<String> {
        let recorded = step.events.iter().filter_map(|event| match *event {
            Event::Status(node, status) => Some((node, status)),
            _ => None,
        });
        match (&step.act, result) {
            (act, _) if act.is_tick() && self.instance.ticks() != step.tick => {
                Some("ticks are missing".into())
            }
            (Act::Tick(Ok(_)) | Act::CleanUp(None), Err(error)) => {
                Some(format!("it ends in an error, {error}"))
            }
            (Act::Tick(Ok(answer)), Ok(other)) if Some(*answer) != *other => {
                Some("its answer differs".into())
            }
            _ => (!recorded.eq(changes.0.iter().copied())).then(|| "its statuses differ".into()),
        }
    }
}

/// A tick's answer; `None` for any other step.
type Performed = Result<Option<Answer>, TickError>;

/// Does to an instance what the host did in this step, apart from its writes.
fn perform<C: 'static>(
    step: &Step,
    instance: &mut Instance<C>,
    world: &mut C,
    observer: &mut impl Observer,
) -> Result<Performed, tickwood::SnapshotError> {
    Ok(match &step.act {
        Act::Tick(_) => instance.tick_observed(world, step.time, observer).map(Some),
        Act::CleanUp(_) => instance.poll_stopping(world, step.time, observer).map(|_| None),
        Act::Halt { reset } => {
            instance.set_time(step.time);
            let halt = if *reset { Instance::reset_observed } else { Instance::halt_observed };
            halt(instance, world, observer).map(|()| None)
        }
        Act::Restore(sketch) => {
            *instance = instance.tree().restore(sketch, sketch.time())?;
            Ok(None)
        }
        Act::Between | Act::Gap(_) => Ok(None),
    })
}

//! Plays a scenario on the real engine, on virtual time.

use std::collections::BTreeMap;
use std::time::Duration;

use tickwood::outline::{EntryId, NodeId, Outline};
use tickwood::{Answer, Instance, Observer, Project, Registry, Snapshot, Value};

use crate::error::hint;
use crate::host_entries::read_before_written;
use crate::json::Json;
use crate::scenario::compile;
use crate::selection::select;
use crate::trace::Happening;
use crate::{Error, Event, Scenario, Tick, Trace};

/// One run of a tree through a [`Scenario`].
pub struct Simulation<C> {
    instance: Instance<C>,
    period: Duration,
    last_tick: Option<u64>,
    /// How many ticks it had had when it began, and the time of the next.
    origin: (u64, Duration),
    /// Sorted by tick. The blackboard's first values are an event too.
    events: Vec<Change>,
    trace: Trace,
    notes: Vec<String>,
    /// The entries that the tree reads before anything in it writes them.
    host_entries: Vec<EntryId>,
    is_stopped: bool,
}

struct Change {
    before_tick: u64,
    set: Vec<(EntryId, Value)>,
    expire: Vec<NodeId>,
    halt: bool,
}

impl<C: 'static> Simulation<C> {
    /// Where a run ends if neither the scenario nor the tree ends it.
    pub const TICK_CAP: u64 = 10_000;

    pub(crate) fn new(
        scenario: &Scenario,
        nodes: &Registry<C>,
        project: &Project,
        tree: Option<&str>,
    ) -> Result<Self, Error> {
        let scenario = scenario.variant(nodes, project, tree)?;
        let first = Event { set: scenario.blackboard.clone(), ..Event::before(std::num::NonZeroU64::MIN) };
        let events = || std::iter::once(&first).chain(&scenario.events);
        let mut project = scenario.adapt(project);
        let keys = events().flat_map(|event| event.set.keys());
        keys.filter(|key| !key.contains('/')).for_each(|key| _ = project.declare_entry(key));
        let (tree, casting) = compile(&scenario, nodes, &project, tree)?;
        let outline = tree.outline();

        let mut notes = Vec::new();
        if !casting.unscripted_leaves.is_empty() {
            notes.push(format!(
                "these leaves have no answers, and succeed: {}",
                casting.unscripted_leaves.join(", ")
            ));
        }
        notes.extend(misspelt_keys(outline));
        notes.extend(crate::round_robin_note(outline));
        let mut events = events().map(|event| resolve(event, outline)).collect::<Result<Vec<_>, _>>()?;
        events.sort_by_key(|event| event.before_tick);
        let (period, last_tick) = (scenario.period()?, scenario.ticks.map(u64::from));
        let (instance, origin) = (tree.instance(), (0, Duration::ZERO));
        let host_entries = read_before_written(outline, |leaf, port| scenario.writes_to(leaf, port));
        let trace = Trace::default();
        Ok(Self {
            instance,
            period,
            last_tick,
            origin,
            events,
            trace,
            notes,
            host_entries,
            is_stopped: false,
        })
    }

    pub(crate) fn going_on_from(mut self, snapshot: &Snapshot) -> Result<Self, Error> {
        self.instance = self.instance.tree().restore(snapshot, snapshot.time())?;
        if self.instance.ticks() > 0 {
            self.origin = (self.instance.ticks(), snapshot.time().saturating_add(self.period));
        }
        Ok(self)
    }

    /// What the user should hear once: leaves without answers, entries that look misspelt, and what was assumed.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Lists all the entries that the host must set and has not. A tick's error names only the first that is read.
    pub fn missing_entries_note(&self) -> Option<String> {
        const SHOWN: usize = 100;
        let outline = self.instance.tree().outline();
        let mut missing = self.host_entries.iter().filter(|entry| self.instance.value(**entry).is_none());
        let quoted = |entry: &EntryId| tickwood::quote(&outline.entry(*entry).path());
        let mut list = missing.by_ref().take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
        if let more @ 1.. = missing.count() {
            list += &format!(" and {more} more");
        }
        (!list.is_empty()).then(|| {
            format!(
                "the host must set these entries, with `--set KEY=VALUE` or a scenario's `blackboard`: {list}"
            )
        })
    }

    /// The instance that is being ticked.
    pub fn instance(&self) -> &Instance<C> {
        &self.instance
    }

    /// The same, to change it between ticks.
    pub fn instance_mut(&mut self) -> &mut Instance<C> {
        &mut self.instance
    }

    /// The virtual time between ticks.
    pub fn period(&self) -> Duration {
        self.period
    }

    /// Whether the scenario's last tick has come; or, if it has none, the cap, or the end of the tree and of the
    /// clean-ups that outlive it.
    pub fn is_over(&self) -> bool {
        self.last_tick.is_some_and(|last| self.instance.ticks() >= last)
            || self.has_tree_ended() && !self.instance.is_cleaning_up()
            || self.is_capped()
    }

    fn has_tree_ended(&self) -> bool {
        let has_finished = self.instance.last_answer().is_some_and(|answer| answer != Answer::Running);
        self.is_stopped || self.last_tick.is_none() && has_finished
    }

    /// Whether the run is over only because of [`Self::TICK_CAP`].
    pub fn is_capped(&self) -> bool {
        let is_running =
            self.instance.last_answer() == Some(Answer::Running) || self.instance.is_cleaning_up();
        self.last_tick.is_none()
            && is_running
            && self.instance.ticks().saturating_sub(self.origin.0) >= Self::TICK_CAP
    }

    /// Ends the run early, and halts the tree unless an error has. The ticks that are left are for its clean-ups.
    pub fn stop(&mut self, world: &mut C, observer: &mut dyn Observer) -> Result<(), Error> {
        self.is_stopped = true;
        self.trace.clear();
        match self.instance.last_answer() {
            Some(Answer::Running) => {
                Ok(self.instance.halt_observed(world, &mut (&mut self.trace, observer))?)
            }
            _ => Ok(()),
        }
    }

    /// Halts the tree, and gives its clean-ups and slow stops all the virtual time that they may take. The result is
    /// the first error.
    pub fn shut_down(&mut self, world: &mut C) -> Result<(), Error> {
        let mut result = self.instance.halt(world);
        for _ in 0..Self::TICK_CAP {
            if !self.instance.is_stopping() {
                break;
            }
            let now = self.instance.now().saturating_add(self.period);
            result = result.and(self.instance.poll_stopping(world, now, &mut ()).map(drop));
        }
        Ok(result?)
    }

    /// Plays the events that are due, and one tick.
    pub fn tick(&mut self, world: &mut C) -> Result<Tick<'_, C>, Error> {
        self.tick_observed(world, &mut ())
    }

    /// The same, for an observer too.
    pub fn tick_observed(
        &mut self,
        world: &mut C,
        observer: &mut dyn Observer,
    ) -> Result<Tick<'_, C>, Error> {
        // What `stop` did is told with the next tick.
        if self.trace.events.last() != Some(&Happening::TreeHalted) || !self.is_stopped {
            self.trace.clear();
        }
        let is_for_clean_ups = self.has_tree_ended() && self.instance.is_cleaning_up();
        self.is_stopped &= is_for_clean_ups;
        let (done, observers) = (self.instance.ticks(), &mut (&mut self.trace, observer));
        let due = self.events.iter().skip(self.events.partition_point(|event| event.before_tick <= done));
        for event in due.take_while(|event| event.before_tick == done + 1) {
            event.set.iter().try_for_each(|(entry, value)| self.instance.set(*entry, value.clone()))?;
            event
                .expire
                .iter()
                .for_each(|&node| _ = self.instance.set_deadline(node, Duration::ZERO, observers));
            if event.halt && !is_for_clean_ups {
                self.instance.halt_observed(world, observers)?;
            }
        }
        let elapsed = self.period.as_nanos() * u128::from(done.saturating_sub(self.origin.0));
        let now = u64::try_from(self.origin.1.as_nanos() + elapsed).map(Duration::from_nanos);
        let now =
            now.map_err(|_| Error::Input("virtual time cannot pass 584 years; shorten `period_ms`".into()))?;
        match is_for_clean_ups {
            true => _ = self.instance.poll_stopping(world, now, observers)?,
            false => _ = self.instance.tick_observed(world, now, observers)?,
        }
        Ok(self.last_tick())
    }

    /// The last tick, even if it ended in an error.
    pub(crate) fn last_tick(&self) -> Tick<'_, C> {
        self.trace.of(&self.instance)
    }

    /// Ticks until the run [is over](Self::is_over), and gives the last answer.
    pub fn run(&mut self, world: &mut C) -> Result<Answer, Error> {
        loop {
            let answer = self.tick(world)?.answer();
            if self.is_over() {
                return Ok(answer);
            }
        }
    }
}

fn resolve(event: &Event, outline: &Outline) -> Result<Change, Error> {
    let mut expire = Vec::new();
    for key in &event.expire {
        expire.extend(select(outline, key)?);
    }
    Ok(Change {
        before_tick: event.before_tick.get(),
        set: entries(&event.set, outline)?,
        expire,
        halt: event.halt,
    })
}

pub(crate) fn entries(
    values: &BTreeMap<String, Json>,
    outline: &Outline,
) -> Result<Vec<(EntryId, Value)>, Error> {
    values.iter().map(|(path, value)| Ok((find_entry(outline, path)?, value.0.clone()))).collect()
}

/// `path` is a key of the main tree, or a subtree's, such as `Door::3/tries`.
pub(crate) fn find_entry(outline: &Outline, path: &str) -> Result<EntryId, Error> {
    let in_subtree = || outline.entries().find(|entry| path.ends_with(entry.key()) && entry.path() == path);
    outline.main_entry(path).or_else(in_subtree).map(|entry| entry.id()).ok_or_else(|| {
        let hint = hint(path, outline.main_entries().map(|entry| entry.key()));
        Error::Input(format!("the tree has no entry `{path}`{hint}"))
    })
}

/// Entries that only the scenario names, when the tree has one with a similar key.
fn misspelt_keys(outline: &Outline) -> impl Iterator<Item = String> {
    outline.main_entries().filter(|entry| !entry.is_used()).take(100).filter_map(|entry| {
        let hint = hint(
            entry.key(),
            outline.main_entries().filter(|entry| entry.is_used()).map(|entry| entry.key()),
        );
        (!hint.is_empty() && entry.key().chars().count() > 2)
            .then(|| format!("no node uses the entry `{}`{hint}", entry.key()))
    })
}

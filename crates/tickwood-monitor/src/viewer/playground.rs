//! A tree to play with. What the user does becomes a scenario, which is simulated again from its start.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tickwood::outline::{NodeRef, Origin, Outline};
use tickwood::{Answer, Project, Registry, Value};
use tickwood_analysis::json::Json;
use tickwood_analysis::{Event, Scenario, Simulation};

use super::scene::Scene;
use super::timeline::Frame;
use crate::Error;
use crate::diagram::place;

/// Going back to change something takes time in proportion to this.
const MOST_TICKS: usize = 100_000;

type Load = Box<dyn Fn() -> Result<(Project, Scenario), Error> + Send>;

pub(super) struct Playground {
    load: Load,
    tree: Option<String>,
    /// Each file, with its time and size when it was read.
    watched: Vec<(PathBuf, Option<(SystemTime, u64)>)>,
    project: Project,
    base: Scenario,
    /// Each with the tick that it comes before, in order.
    edits: Vec<(u64, Edit)>,
    /// `None` if the tree can be shown but not run.
    simulation: Option<Simulation<()>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Edit {
    /// The name finds the leaf again if the file changes.
    Answer {
        node: usize,
        name: String,
        answer: String,
    },
    Set {
        path: String,
        text: String,
    },
    Halt,
}

impl Edit {
    fn replaces(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Answer { node, .. }, Self::Answer { node: other, .. }) => node == other,
            (Self::Set { path, .. }, Self::Set { path: other, .. }) => path == other,
            _ => self == other,
        }
    }
}

fn stamp(path: &PathBuf) -> Option<(SystemTime, u64)> {
    std::fs::metadata(path).ok().and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())))
}

pub(super) fn is_scripted(node: NodeRef<'_>) -> bool {
    node.kind().is_leaf()
        && node.origin() == Origin::Unknown
        && !node.ancestors().any(NodeRef::is_replaced_call)
}

impl Playground {
    pub(super) fn open(
        files: Vec<PathBuf>,
        tree: Option<String>,
        load: Load,
        scene: &mut Scene,
    ) -> Result<Self, Error> {
        let watched = files.into_iter().map(|path| (path, None)).collect();
        let (project, base) = (Project::new(), Scenario::new());
        let mut playground = Self { load, tree, watched, project, base, edits: Vec::new(), simulation: None };
        playground.reload(scene).map(|()| playground)
    }

    /// A file that does not load leaves the old tree on show, with the error.
    pub(super) fn reload_if_changed(&mut self, scene: &mut Scene) {
        if self.watched.iter().any(|(path, seen)| stamp(path) != *seen)
            && let Err(error) = self.reload(scene)
        {
            scene.notice = Some(error.to_string());
        }
    }

    fn reload(&mut self, scene: &mut Scene) -> Result<(), Error> {
        self.watched.iter_mut().for_each(|(path, seen)| *seen = stamp(path));
        let (project, base) = (self.load)()?;
        for file in project.files().map(PathBuf::from) {
            if self.watched.iter().all(|(path, _)| *path != file) {
                self.watched.push((file.clone(), stamp(&file)));
            }
        }
        let outline = base.outline(&Registry::<()>::new(), &project, self.tree.as_deref())?;
        let frames = scene.timeline.last();
        (self.project, self.base) = (project, base);
        scene.show_outline(&outline);
        let before = self.edits.len();
        self.edits.retain_mut(|(_, edit)| match edit {
            Edit::Answer { node, name, .. } => {
                find_leaf(&outline, *node, name).map(|leaf| *node = place(leaf)).is_some()
            }
            Edit::Set { path, .. } => {
                !path.contains('/') || outline.entries().any(|entry| entry.path() == *path)
            }
            Edit::Halt => true,
        });
        let lost = (self.edits.len() < before)
            .then(|| "Changes to leaves and entries that are gone were dropped.".to_owned());
        scene.notice = self
            .play_again(frames, scene)
            .map_or_else(|error| Some(format!("It cannot run: {error}")), |()| lost);
        Ok(())
    }

    pub(super) fn can_run(&self) -> bool {
        self.simulation.is_some()
    }

    /// The scenario with the edits, for a run that ends with that tick.
    pub(super) fn scenario(&self, outline: &Outline, last_tick: Option<u64>) -> Result<Scenario, Error> {
        let mut scenario =
            self.base.variant(&Registry::<()>::new(), &self.project, self.tree.as_deref())?.into_owned();
        for (tick, edit) in
            self.edits.iter().filter(|(tick, _)| last_tick.is_none_or(|last| *tick <= last + 1))
        {
            let mut event = Event::before(NonZeroU64::new(*tick).unwrap_or(NonZeroU64::MIN));
            match edit {
                Edit::Answer { node, answer, .. } => {
                    let leaf = outline.numbered(node.saturating_add(1)).filter(|leaf| is_scripted(*leaf));
                    let leaf = leaf.ok_or_else(|| {
                        Error::Other("only a leaf without logic of its own can be answered for".into())
                    })?;
                    scenario.answer_from(
                        leaf,
                        *tick,
                        answer.parse::<Answer>().map_err(|problem| Error::Other(problem.into()))?,
                    )?;
                    continue;
                }
                Edit::Set { path, text } => _ = event.set.insert(path.clone(), Json(Value::typed(text))),
                Edit::Halt => event.halt = true,
            }
            scenario.events.push(event);
        }
        // What the file expected may not hold any more, and its paths do not hold in another folder.
        (scenario.expect, scenario.tree, scenario.tree_id, scenario.with, scenario.models) =
            Default::default();
        scenario.ticks = last_tick.and_then(NonZeroU64::new);
        Ok(scenario)
    }

    /// The edits that come before the tick after this frame's.
    pub(super) fn waiting(&self, frame: &Frame) -> impl Iterator<Item = &Edit> {
        let next = frame.tick.unwrap_or(0) + 1;
        self.edits.iter().filter(move |(tick, _)| *tick == next).map(|(_, edit)| edit)
    }

    /// Makes an edit for the tick after this frame, or with `undo`, takes it back. Later frames and edits are dropped.
    pub(super) fn edit(
        &mut self,
        frame: usize,
        edit: Edit,
        undo: bool,
        scene: &mut Scene,
    ) -> Result<(), Error> {
        let (next, frames, before) =
            (scene.timeline.frame(frame).tick.unwrap_or(0) + 1, scene.timeline.last(), self.edits.clone());
        if let (Edit::Set { path, text }, Some(simulation)) = (&edit, &self.simulation) {
            let tree = simulation.instance().tree();
            let entry = tree.outline().entries().find(|entry| entry.path() == *path);
            let entry = entry.ok_or_else(|| Error::Other("the tree has no such entry".into()))?;
            tree.instance()
                .set(entry.id(), Value::typed(text))
                .map_err(|error| Error::Other(error.to_string()))?;
        }
        self.edits.retain(|(tick, other)| *tick < next || *tick == next && !edit.replaces(other));
        self.edits.extend((!undo).then_some((next, edit)));
        self.play_again(frame, scene).inspect_err(|_| {
            self.edits = before;
            _ = self.play_again(frames, scene);
        })
    }

    /// Drops the run and the edits.
    pub(super) fn restart(&mut self, scene: &mut Scene) -> Result<(), Error> {
        self.edits.clear();
        self.play_again(0, scene)
    }

    fn play_again(&mut self, frames: usize, scene: &mut Scene) -> Result<(), Error> {
        self.simulation = None;
        let Some(outline) = scene.outline.clone() else { return Ok(()) };
        let mut scenario = self.scenario(&outline, None)?;
        // As in the scenario that is saved from here, each step ticks the tree, even after its end.
        scenario.ticks = Some(NonZeroU64::MAX);
        let simulation = scenario.start(&Registry::new(), &self.project, self.tree.as_deref())?;
        let outline = simulation.instance().tree().outline();
        scene.rewind(outline);
        for (key, value) in &scenario.blackboard {
            outline.main_entry(key).into_iter().for_each(|entry| scene.write(entry.id(), Some(&value.0)));
        }
        scene.timeline.backdate_entries();
        self.simulation = Some(simulation);
        (0..frames).try_for_each(|_| self.step(scene))
    }

    pub(super) fn step(&mut self, scene: &mut Scene) -> Result<(), Error> {
        let simulation =
            self.simulation.as_mut().ok_or_else(|| Error::Other("the tree cannot run".into()))?;
        if scene.timeline.last() >= MOST_TICKS {
            return Err(Error::Other("the playground stops at 100,000 ticks".into()));
        }
        let error = simulation.tick_observed(&mut (), scene).err();
        let instance = simulation.instance();
        if let Some(failure) = instance.failure() {
            scene.timeline.set_reason(place(failure.node), failure.reason);
        }
        let frame = Frame {
            tick: Some(instance.ticks()),
            time: instance.now(),
            answer: instance.last_answer().filter(|_| error.is_none()),
            remark: error.map(|error| format!("error: {error}").into()),
            ..Frame::default()
        };
        scene.timeline.end_frame(frame, |node| {
            instance.memory_index(instance.tree().outline().numbered(node + 1)?.id())
        });
        Ok(())
    }
}

fn find_leaf<'a>(outline: &'a Outline, node: usize, name: &str) -> Option<NodeRef<'a>> {
    let is_it = |leaf: &NodeRef<'_>| leaf.name() == name && is_scripted(*leaf);
    outline.numbered(node + 1).filter(is_it).or_else(|| {
        let mut alike = outline.nodes().filter(is_it);
        alike.next().filter(|_| alike.next().is_none())
    })
}

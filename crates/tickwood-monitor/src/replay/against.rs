//! Finds the first tick at which an edited tree would have done something else.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;
use tickwood::outline::{EntryId, NodeId, NodeRef, Outline};
use tickwood::{Answer, Call, Instance, Outcome, Printable, Project};

use super::question::Question;
use super::stage::{Cue, Method, Prompter, Stage};
use super::{Performed, Replay, perform};
use crate::Error;
use crate::recording::{Act, Author, Event, Step};

/// Where an edited tree first parts from a recording.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The tick in which, or in a halt before which, it does.
    pub tick: u64,
    /// The tree's time then.
    pub time: Duration,
    /// The calls that both trees make first.
    pub shared: Vec<String>,
    /// What the recorded tree did next.
    pub recorded: String,
    /// What the edited one does.
    pub edited: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;
        writeln!(
            f,
            "the edited tree first differs in tick {} at {}",
            self.tick,
            tickwood_analysis::time(self.time)
        )?;
        let last = &self.shared[self.shared.len().saturating_sub(SHOWN)..];
        last.iter().try_for_each(|call| writeln!(f, "  both:      {call}"))?;
        write!(f, "  recorded:  {}\n  edited:    {}", self.recorded, self.edited)
    }
}

impl<C: 'static> Replay<C> {
    /// Plays the whole recording on a tree of `edited` too; `None` asks for its main one.
    ///
    /// The two are alike while they call the same actions in the same order with the same inputs, and give the
    /// same answers. Leaves are told apart by name and type. The edited tree may leave conditions out or ask them in
    /// another order, but one that was not asked in that tick has no known answer, and so is a difference.
    pub fn against(
        &mut self,
        edited: &Project,
        tree: Option<&str>,
        world: &mut C,
    ) -> Result<Option<Difference>, Error> {
        let recorded = self.instance.tree().outline().clone();
        let mut project = edited.clone();
        project.borrow_models(&self.recording.source.project()?).suggest_main(recorded.id());
        recorded.main_entries().for_each(|entry| _ = project.declare_entry(entry.key()));
        let (stage, nodes) = Stage::new(Rival::new(recorded.clone()), &self.recording.source, &self.nodes);
        let tree = tree.map_or_else(|| nodes.compile(&project), |id| nodes.compile_tree(&project, id))?;
        stage.prompter().pair_with(tree.outline());
        let mut instance = tree.instance();
        while let Some(step) = self.next_step()? {
            self.stage.prompter().played = Some(Vec::new());
            let failed = self.play(&step, world)?.is_some();
            stage.prompter().begin(self.stage.prompter().played.take().unwrap_or_default());
            stage.prompter().do_as_the_host(&step, &mut instance);
            if matches!(step.act, Act::Restore(_)) && step.tick == 0 {
                // Before the first tick there is nothing to restore but entries.
                for (entry, twin) in &stage.prompter().entries {
                    self.instance
                        .value(*entry)
                        .into_iter()
                        .for_each(|value| instance.set_value(*twin, Some(value.clone())));
                }
                continue;
            }
            let mut result = perform(&step, &mut instance, world, &mut ()).map_err(|_| {
                let problem = "it begins in the middle of a run, so another tree cannot take up its state";
                Error::in_file(&self.recording.path, problem)
            })?;
            // Stand-ins have no issue step and stop at once, so errors from there do not come by themselves.
            if step.act.error().is_some() && result.is_ok() {
                result = instance.halt(world).map(|()| None);
            }
            if let Some(difference) = stage.prompter().end(&step, failed, &result, &mut instance) {
                return Ok(Some(difference));
            }
        }
        Ok(None)
    }
}

/// Answers the edited tree's leaves from what the recorded tree's did in the same step.
struct Rival {
    recorded: Arc<Outline>,
    /// The edited tree's nodes and entries, by the recorded one's.
    nodes: HashMap<NodeId, NodeId>,
    entries: HashMap<EntryId, EntryId>,
    actions: VecDeque<(Question, Cue)>,
    /// The last answer to each stays.
    conditions: HashMap<Question, VecDeque<Cue>>,
    /// Issue steps, and actions that were stopping.
    unasked: Vec<Cue>,
    shared: Vec<(Question, Option<Answer>)>,
    /// The first call that the recording has no answer for.
    stray: Option<Question>,
}

impl Rival {
    fn new(recorded: Arc<Outline>) -> Self {
        let (nodes, entries, actions, conditions) = Default::default();
        Self {
            recorded,
            nodes,
            entries,
            actions,
            conditions,
            unasked: Vec::new(),
            shared: Vec::new(),
            stray: None,
        }
    }

    /// The third `Timeout` of one tree is taken for the third of the other.
    fn pair_with(&mut self, edited: &Outline) {
        let mut alike: HashMap<_, VecDeque<_>> = HashMap::new();
        edited
            .nodes()
            .for_each(|node| alike.entry((node.name(), node.type_name())).or_default().push_back(node.id()));
        for node in self.recorded.nodes() {
            let twin = alike.get_mut(&(node.name(), node.type_name())).and_then(VecDeque::pop_front);
            self.nodes.extend(twin.map(|twin| (node.id(), twin)));
        }
        let places: HashMap<_, _> = edited
            .entries()
            .map(|entry| ((entry.scope().map(NodeRef::id), entry.key()), entry.id()))
            .collect();
        for entry in self.recorded.entries() {
            let scope =
                entry.scope().map_or(Some(None), |call| self.nodes.get(&call.id()).copied().map(Some));
            let twin = scope.and_then(|scope| places.get(&(scope, entry.key())));
            self.entries.extend(twin.map(|twin| (entry.id(), *twin)));
        }
    }

    fn begin(&mut self, played: Vec<(Option<Question>, Cue)>) {
        self.conditions.clear();
        self.shared.clear();
        for (question, cue) in played {
            match question {
                Some(question) if question.is_condition() => {
                    self.conditions.entry(question).or_default().push_back(cue)
                }
                Some(question) => self.actions.push_back((question, cue)),
                None => self.unasked.push(cue),
            }
        }
    }

    fn do_as_the_host<C: 'static>(&self, step: &Step, instance: &mut Instance<C>) {
        for event in &step.events {
            match event {
                Event::Write(Author::Host, entry, value) if let Some(twin) = self.entries.get(entry) => {
                    instance.set_value(*twin, value.clone());
                }
                Event::Timer(node, deadline) if let Some(twin) = self.nodes.get(node) => {
                    instance.set_deadline(*twin, *deadline, &mut ());
                }
                _ => {}
            }
        }
    }

    /// Where a recorded leaf's write goes: through the port of the same name, which may name another key now.
    fn target(&self, cue: &Cue, entry: EntryId, leaf: NodeRef<'_>) -> Option<EntryId> {
        let ports = self.recorded.node(cue.leaf).ports().filter(|port| port.entry.id() == entry);
        match ports.min_by_key(|port| port.direction.is_some_and(|direction| !direction.writes())) {
            Some(port) => leaf.ports().find(|twin| twin.name == port.name).map(|twin| twin.entry.id()),
            None => self.entries.get(&entry).copied(),
        }
    }

    fn end<C: 'static>(
        &mut self,
        step: &Step,
        failed: bool,
        result: &Performed,
        instance: &mut Instance<C>,
    ) -> Option<Difference> {
        let outline = instance.tree().outline().clone();
        for cue in std::mem::take(&mut self.unasked) {
            for (entry, value) in &cue.writes {
                let target =
                    self.nodes.get(&cue.leaf).and_then(|leaf| self.target(&cue, *entry, outline.node(*leaf)));
                target.into_iter().for_each(|target| instance.set_value(target, value.clone()));
            }
        }
        let (recorded_end, is_same_end) = match &step.act {
            Act::Tick(Ok(answer)) => {
                (format!("answer {answer}"), matches!(result, Ok(Some(other)) if other == answer))
            }
            Act::Tick(Err(error)) | Act::CleanUp(Some(error)) => {
                (format!("an error, {}", Printable(&error.message)), !matches!(result, Ok(Some(_))))
            }
            _ => ("no more calls".into(), failed == result.is_err()),
        };
        let edited = match (self.stray.take(), result) {
            (None, _) if is_same_end && self.actions.is_empty() => return None,
            (Some(question), _) if question.is_condition() => {
                format!("{question}, whose answer then is not recorded")
            }
            (Some(question), _) => question.to_string(),
            (None, Ok(Some(answer))) => format!("answer {answer}"),
            (None, Ok(None)) => "no more calls".into(),
            (None, Err(error)) => format!("an error, {}", Printable(&error.to_string())),
        };
        let told = |question: &Question, answer: Option<Answer>| match answer {
            Some(answer) => format!("{question}: {answer}"),
            None => question.to_string(),
        };
        Some(Difference {
            tick: step.tick + u64::from(!step.act.is_tick()),
            time: step.time,
            shared: self.shared.iter().map(|(question, answer)| told(question, *answer)).collect(),
            recorded: self
                .actions
                .front()
                .map_or(recorded_end, |(question, cue)| told(question, cue.answer())),
            edited,
        })
    }
}

impl Prompter for Rival {
    fn prompt(&mut self, method: Method, call: &mut Call<'_>) -> Outcome {
        let question = Question::of(method, call);
        let cue = match self.conditions.get_mut(&question) {
            _ if self.stray.is_some() => None,
            Some(answers) if answers.len() > 1 => answers.pop_front(),
            Some(answers) => answers.front().cloned(),
            None => self.actions.pop_front_if(|(asked, _)| *asked == question).map(|(_, cue)| cue),
        };
        let Some(cue) = cue else {
            self.stray.get_or_insert(question);
            return Err("the recording has no such call".into());
        };
        self.nodes.insert(cue.leaf, call.node().id());
        for (entry, value) in &cue.writes {
            self.target(&cue, *entry, call.node())
                .into_iter()
                .for_each(|target| call.set_value(target, value.clone()));
        }
        self.shared.push((question, cue.answer()));
        cue.outcome()
    }
}

//! What is on show, wherever it comes from.

use std::sync::Arc;

use hashbrown::HashMap;
use tickwood::observer::{LeafCall, Writer};
use tickwood::outline::{EntryId, EntryRef, NodeRef, Outline};
use tickwood::{Answer, Observer, Status, Value};
use tickwood_analysis::check::{Finding, check_tree};

use super::timeline::Timeline;
use crate::diagram::{Diagram, place};

pub(super) struct Scene {
    pub(super) title: String,
    /// It goes up whenever the tree is another, so that the page asks for that again.
    pub(super) version: u64,
    pub(super) timeline: Timeline,
    /// Only a tree that Tickwood compiled has these.
    pub(super) outline: Option<Arc<Outline>>,
    pub(super) findings: Vec<Finding>,
    /// What the user must know: a file that does not load, or a robot that is away.
    pub(super) notice: Option<String>,
    /// The timeline's entries, by the outline's.
    entries: HashMap<EntryId, usize>,
}

impl Scene {
    pub(super) fn new(title: String) -> Self {
        let timeline = Timeline::new(Arc::default());
        Self {
            title,
            version: 0,
            timeline,
            outline: None,
            findings: Vec::new(),
            notice: None,
            entries: HashMap::new(),
        }
    }

    pub(super) fn show_diagram(&mut self, diagram: Diagram) {
        (self.timeline, self.version) = (Timeline::new(Arc::new(diagram)), self.version + 1);
    }

    pub(super) fn show_outline(&mut self, outline: &Arc<Outline>) {
        self.show_diagram(Diagram::of(outline));
        self.findings = check_tree(outline);
        self.rewind(outline);
    }

    /// Forgets the run. `outline` is a compilation of the tree that is on show.
    pub(super) fn rewind(&mut self, outline: &Arc<Outline>) {
        (self.timeline, self.outline) = (Timeline::new(self.timeline.diagram.clone()), Some(outline.clone()));
        self.entries =
            outline.entries().map(|entry| (entry.id(), self.timeline.entry(&entry.path()))).collect();
        outline.entries().for_each(|entry| self.write(entry.id(), entry.initial_value()));
        self.timeline.backdate_entries();
    }

    pub(super) fn write(&mut self, entry: EntryId, value: Option<&Value>) {
        let shown = |value: &Value| match value.plain() {
            Value::Text(_) => format!("\"{}\"", value.abridged()),
            Value::Real(real) => format!("{real:?}"),
            _ => value.abridged(),
        };
        if let Some(&place) = self.entries.get(&entry) {
            self.timeline.write(place, value.map(shown));
        }
    }
}

/// A playground's ticks come this way, and so do a recording's.
impl Observer for Scene {
    fn status_changed(&mut self, node: NodeRef<'_>, _: Status, to: Status) {
        self.timeline.set_status(place(node), to);
    }

    fn answered(&mut self, node: NodeRef<'_>, answer: Answer) {
        if answer == Answer::Skipped {
            self.timeline.skip(place(node))
        } else {
            self.timeline.tick(place(node))
        }
    }

    fn called(&mut self, leaf: NodeRef<'_>, call: LeafCall) {
        if let LeafCall::Check(answer) | LeafCall::Start(answer) | LeafCall::Resume(answer) = call {
            self.answered(leaf, answer);
            self.timeline.set_reason(place(leaf), None);
        }
    }

    fn failed_because(&mut self, leaf: NodeRef<'_>, reason: &str) {
        self.timeline.set_reason(place(leaf), Some(reason));
    }

    fn entry_written(&mut self, _: Writer<'_>, entry: EntryRef<'_>, value: Option<&Value>) {
        self.write(entry.id(), value);
    }
}

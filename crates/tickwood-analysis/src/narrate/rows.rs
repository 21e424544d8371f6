//! Draws the part of a tree that one tick touched.

use anstyle::AnsiColor;
use hashbrown::HashMap;
use tickwood::observer::LeafCall;
use tickwood::outline::{Branches, NodeId, NodeRef, Row};
use tickwood::{Answer, Instance, Printable, Status};
use unicode_width::UnicodeWidthStr;

use super::{DIM, paint, painted};
use crate::Tick;
use crate::trace::Happening;

#[derive(Clone, Copy, PartialEq)]
enum Deed {
    Answered(Answer),
    Started(Answer),
    Halted,
}

#[derive(Default)]
struct Part {
    /// Each with how often it happened in a row.
    deeds: Vec<(Deed, usize)>,
    /// The first child that was ticked, or that a ticked node is beneath.
    first_child: Option<usize>,
    /// How many children this row stands for, which memory passed over.
    passed_over: usize,
    /// It was not ticked, but its clean-up was.
    is_cleaning_up: bool,
}

impl Part {
    fn add(&mut self, deed: Deed) {
        match self.deeds.last_mut() {
            Some((last, count)) if *last == deed => *count += 1,
            _ => self.deeds.push((deed, 1)),
        }
    }
}

pub(super) fn tell<C: 'static>(tick: &Tick<'_, C>) -> String {
    let outline = tick.instance.tree().outline();
    let mut parts: HashMap<NodeId, Part> = HashMap::new();
    let mut held: HashMap<NodeId, Status> = HashMap::new();
    let (mut text, mut starting, mut answered) = (String::new(), None, Vec::new());
    for event in &tick.trace.events {
        match *event {
            Happening::Called(id, LeafCall::Start(_)) => starting = Some(id),
            Happening::Answered(id, answer) => {
                let deed =
                    if starting.take() == Some(id) { Deed::Started(answer) } else { Deed::Answered(answer) };
                parts.entry(id).or_default().add(deed);
                answered.push(outline.node(id));
            }
            Happening::Halted(id) => parts.entry(id).or_default().add(Deed::Halted),
            Happening::Cleared(id, status) => _ = held.entry(id).or_insert(status),
            Happening::TreeHalted => {
                // Memory had no part in what a halt ticked.
                answered.clear();
                text = format!("  {}\n", paint(DIM, "the tree was halted before this tick"))
            }
            Happening::Called(..)
            | Happening::Started(_)
            | Happening::Written(_)
            | Happening::CleanUpsTicked => {}
        }
    }
    answered.into_iter().for_each(|node| mark_path(&mut parts, node, tick.instance));
    for id in Vec::from_iter(parts.keys().copied()) {
        add_ancestors(&mut parts, outline.node(id));
    }
    mark_passed_over(&mut parts, tick.instance);

    let mut nodes: Vec<_> = parts.keys().map(|&id| outline.node(id)).collect();
    nodes.sort_unstable_by_key(|node| node.number());
    let rows = Branches::new(nodes.into_iter()).map(|Row { branches, node }| {
        let part = &parts[&node.id()];
        let label =
            if part.passed_over > 1 { format!("({} children)", part.passed_over) } else { node.to_string() };
        let status = held.get(&node.id()).copied().unwrap_or_else(|| tick.instance.status(node.id()));
        (branches + &label, remarks(part, node, status, tick.instance))
    });
    let rows: Vec<_> = rows.collect();
    let width = rows.iter().map(|(label, _)| label.width()).filter(|width| *width <= 72).max().unwrap_or(0);
    for (label, remarks) in rows {
        text.extend(["  ", &label, &" ".repeat(width.saturating_sub(label.width()) + 2), &remarks, "\n"]);
    }
    if let Some(failure) = tick.instance.failure().filter(|failure| failure.reason.is_some()) {
        text += &format!("  {}\n", Printable(&failure.to_string()));
    }
    text
}

fn mark_path<C: 'static>(parts: &mut HashMap<NodeId, Part>, mut node: NodeRef<'_>, instance: &Instance<C>) {
    while let Some(parent) = node.parent() {
        let part = parts.entry(parent.id()).or_default();
        part.is_cleaning_up = part.deeds.is_empty() && instance.status(parent.id()) != Status::Running;
        if part.first_child.is_some() || part.is_cleaning_up {
            break;
        }
        (part.first_child, node) = (Some(node.position()), parent);
    }
}

/// Connects a clean-up that outlives a halt to the root.
fn add_ancestors(parts: &mut HashMap<NodeId, Part>, mut node: NodeRef<'_>) {
    while let Some(parent) = node.parent().filter(|parent| !parts.contains_key(&parent.id())) {
        parts.insert(parent.id(), Part::default());
        node = parent;
    }
}

fn mark_passed_over<C: 'static>(parts: &mut HashMap<NodeId, Part>, instance: &Instance<C>) {
    const MOST_LISTED: usize = 4;
    let with_memory = parts.iter().filter(|(id, _)| instance.memory_index(**id).is_some());
    let resumed: Vec<_> = with_memory.filter_map(|(&id, part)| Some((id, part.first_child?))).collect();
    for (parent, first_ticked) in resumed {
        let earlier = instance.tree().outline().node(parent).children().take(first_ticked);
        let untouched: Vec<_> =
            earlier.map(|child| child.id()).filter(|id| !parts.contains_key(id)).collect();
        let (listed, each) =
            if untouched.len() > MOST_LISTED { (1, untouched.len()) } else { (untouched.len(), 1) };
        parts.extend(
            untouched[..listed].iter().map(|&id| (id, Part { passed_over: each, ..Part::default() })),
        );
    }
}

fn remarks<C: 'static>(part: &Part, node: NodeRef<'_>, held: Status, instance: &Instance<C>) -> String {
    const MOST_DEEDS: usize = 6;
    let memory = AnsiColor::Blue.on_default();
    if part.passed_over > 0 {
        let remembered = if part.passed_over == 1 && held.is_finished() {
            format!(" (remembered {held})")
        } else {
            String::new()
        };
        return paint(memory, format!("passed over{remembered}"));
    }
    let deed = |&(deed, count): &(Deed, usize)| {
        let text = match deed {
            Deed::Started(Answer::Running) => format!("started, {}", painted(Answer::Running)),
            Deed::Answered(answer) | Deed::Started(answer) => painted(answer),
            Deed::Halted => paint(AnsiColor::Magenta.on_default(), "halted"),
        };
        if count > 1 { format!("{text} x{count}") } else { text }
    };
    let mut deeds: Vec<_> = part.deeds.iter().take(MOST_DEEDS).map(deed).collect();
    match part.deeds.last() {
        // Memory let the tick start beneath it.
        None if instance.status(node.id()) == Status::Running => deeds.push(painted(Answer::Running)),
        None if part.is_cleaning_up => {
            return paint(AnsiColor::Magenta.on_default(), "cleaning up after its halt");
        }
        None => return paint(DIM, "not ticked"),
        Some(last) if part.deeds.len() > MOST_DEEDS => deeds.extend(["...".into(), deed(last)]),
        Some(_) => {}
    }
    let index = instance
        .memory_index(node.id())
        .filter(|&index| index > 0 || instance.status(node.id()) == Status::Running);
    deeds.join(", ") + &index.map(|index| paint(memory, format!("  index {index}"))).unwrap_or_default()
}

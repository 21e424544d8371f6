//! Shows a snapshot file by itself, with none of the code that wrote it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value as JsonValue, json};
use tickwood::outline::{Branches, NodeRef, Outline, Row};
use tickwood::snapshot::format::{Node, Run};
use tickwood::{Answer, Printable, Snapshot};

use crate::json::{Json, of_stored};
use crate::{Error, time};

/// A snapshot together with the tree in it.
pub struct Inspection {
    snapshot: Snapshot,
    outline: Arc<Outline>,
    /// By path. `null` is unset.
    entries: BTreeMap<String, JsonValue>,
}

impl Inspection {
    /// Compiles the snapshot's tree, which a file has and a snapshot in memory does not.
    pub fn new(snapshot: Snapshot) -> Result<Self, Error> {
        let source =
            snapshot.source().ok_or_else(|| Error::Input("the snapshot has no tree in it".into()))?;
        let outline = source.outline(tickwood::Registry::<()>::new())?;
        let mut entries = BTreeMap::new();
        for entry in snapshot.state().entries.iter().filter(|entry| entry.private == 0) {
            let owner = outline.numbered(entry.owner as usize);
            let path =
                owner.map_or_else(|| entry.key.clone(), |call| format!("{}/{}", call.path(), entry.key));
            entries.insert(
                path,
                entry.value.as_ref().map_or(JsonValue::Null, |value| of_stored(value, &outline)),
            );
        }
        Ok(Self { snapshot, outline, entries })
    }

    /// Writes the tree with its statuses, memory and timers, and then the entries.
    pub fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let (state, answer) =
            (self.snapshot.state(), self.snapshot.last_answer().map_or("IDLE", Answer::name));
        writeln!(out, "after tick {} at {}: {answer}", state.ticks, time(self.snapshot.time()))?;
        for Row { branches, node } in Branches::new(self.outline.nodes()) {
            write!(
                out,
                "  {branches}{node}{}",
                self.stored(node).map(|stored| remarks(node, stored)).unwrap_or_default()
            )?;
            match self.clean_up_time(node) {
                Some(left) => {
                    writeln!(out, " [cleaning up after its halt, {} left]", time(Duration::from_nanos(left)))
                }
                None => writeln!(out),
            }?;
        }
        if let Some((node, Some(reason))) = self.failure() {
            writeln!(out, "  {} failed: {}", Printable(&node.path()), Printable(reason))?;
        }
        self.entries.iter().try_for_each(|(path, value)| match value {
            JsonValue::Null => writeln!(out, "  {} is unset", Printable(path)),
            value => writeln!(out, "  {} = {}", Printable(path), Printable(&value.to_string())),
        })
    }

    /// Writes one object, whose `nodes` lists every node in pre-order.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let node = |node: NodeRef<'_>| {
            let stored = self.stored(node);
            json!({
                "number": node.number(),
                "name": node.name(),
                "status": stored.map_or("IDLE", status),
                "index": stored.and_then(|stored| stored.index),
                "memory": memory(node, stored),
                "timer_ns": stored.and_then(|stored| stored.timer_ns).or(self.clean_up_time(node)),
                "restarts": stored.is_some_and(|stored| stored.run == Some(Run::Restart)),
            })
        };
        let shown = json!({
            "tick": self.snapshot.state().ticks,
            "time_ns": self.snapshot.state().time_ns,
            "status": self.snapshot.last_answer().map_or("IDLE", Answer::name),
            "failure": self.failure().map(|(node, reason)| json!({"node": node.number(), "reason": reason})),
            "nodes": self.outline.nodes().map(node).collect::<Vec<_>>(),
            "blackboard": self.entries,
        });
        writeln!(out, "{shown}")
    }

    fn stored(&self, node: NodeRef<'_>) -> Option<&Node> {
        let nodes = &self.snapshot.state().nodes;
        nodes.binary_search_by_key(&node.number(), |stored| stored.number as usize).ok().map(|at| &nodes[at])
    }

    fn clean_up_time(&self, node: NodeRef<'_>) -> Option<u64> {
        let mut clean_ups = self.snapshot.state().clean_ups.iter();
        clean_ups.find(|clean_up| clean_up.owner as usize == node.number()).map(|clean_up| clean_up.timer_ns)
    }

    fn failure(&self) -> Option<(NodeRef<'_>, Option<&str>)> {
        let (number, reason) = self.snapshot.state().failure.as_ref()?;
        Some((self.outline.numbered(*number as usize)?, reason.as_deref()))
    }
}

fn status(node: &Node) -> &'static str {
    node.status.map_or("IDLE", |reply| Answer::from(reply).name())
}

/// Every field of a node's memory, by name. A snapshot leaves out a memory that is all zeros.
fn memory(node: NodeRef<'_>, stored: Option<&Node>) -> BTreeMap<String, Json> {
    let mut words = stored.map(|stored| stored.memory.clone()).unwrap_or_default();
    words.resize(node.description().memory.len(), 0);
    node.read_memory(&words).map(|(name, value)| (name.to_owned(), Json(value))).collect()
}

fn remarks(described: NodeRef<'_>, node: &Node) -> String {
    let left = |left| format!("{} left", time(Duration::from_nanos(left)));
    let mut notes = Vec::from_iter(node.index.map(|index| format!("index {index}")));
    for ((name, value), word) in described.read_memory(&node.memory).zip(&node.memory) {
        let note = format!("{} {value}", Printable(name));
        // Most nodes that have an index keep it in a field of that name.
        if *word != 0 && !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes.extend(node.timer_ns.map(left));
    if node.run == Some(Run::Restart) {
        notes.push("starts again".to_owned());
    }
    let notes = if notes.is_empty() { String::new() } else { format!(" [{}]", notes.join(", ")) };
    if node.status.is_some() { format!(": {}{notes}", status(node)) } else { notes }
}

//! Chrome's trace event format.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tickwood::description::{Flow, Walk};
use tickwood::outline::{NodeKind, NodeRef, Outline};
use tickwood::{Status, Value};

use super::status_changes;
use crate::recording::{Act, Event, Step};

pub(super) struct Trace<'a, W> {
    outline: Arc<Outline>,
    out: &'a mut W,
    /// By node.
    nodes: Vec<Lane>,
    now: Duration,
}

#[derive(Clone, Default)]
struct Lane {
    /// Slices on one track must nest, so each child that runs beside its siblings starts one, named by its number.
    track: usize,
    running_since: Option<Duration>,
    last_result: Status,
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl<'a, W: Write> Trace<'a, W> {
    pub(super) fn begin(outline: Arc<Outline>, out: &'a mut W) -> io::Result<Self> {
        let name =
            json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": outline.id_or_default()}});
        write!(out, "{{\"traceEvents\": [\n{name}")?;
        let nodes = vec![Lane::default(); outline.nodes().len()];
        let mut trace = Self { outline: outline.clone(), out, nodes, now: Duration::ZERO };
        for node in outline.nodes() {
            let shared = node.parent().filter(|parent| node.position() == 0 || !runs_several(*parent));
            let track = shared.map_or(node.number(), |parent| trace.nodes[parent.id().index()].track);
            trace.nodes[node.id().index()].track = track;
            if shared.is_none() {
                trace.write(
                    json!({"ph": "M", "tid": track, "name": "thread_name", "args": {"name": node.name()}}),
                )?;
            }
        }
        Ok(trace)
    }

    pub(super) fn add(&mut self, step: &Step, now: Duration) -> io::Result<()> {
        self.now = now;
        let (outline, ts) = (self.outline.clone(), microseconds(now));
        status_changes(step, &outline)
            .into_iter()
            .try_for_each(|(id, to)| self.change(outline.node(id), to))?;
        for event in &step.events {
            if let Event::Write(_, entry, value) = event
                && let Some(number) =
                    value.as_ref().and_then(Value::as_real).filter(|number| number.is_finite())
            {
                self.write(json!({"ph": "C", "ts": ts, "name": outline.entry(*entry).path(), "args": {"value": number}}))?;
            }
        }
        let mark = match &step.act {
            act if let Some(error) = act.error() => format!("error: {}", error.message),
            Act::Gap(dropped) => format!("{dropped} steps were dropped"),
            _ => return Ok(()),
        };
        self.write(json!({"ph": "i", "s": "p", "ts": ts, "tid": 1, "name": mark}))
    }

    pub(super) fn end(mut self) -> io::Result<()> {
        let outline = self.outline.clone();
        outline.nodes().rev().try_for_each(|node| self.end_run(node, "RUNNING").map(drop))?;
        writeln!(self.out, "\n]}}")
    }

    fn change(&mut self, node: NodeRef<'_>, to: Status) -> io::Result<()> {
        if to == Status::Running {
            self.nodes[node.id().index()].running_since = Some(self.now);
            return Ok(());
        }
        let has_slice = self.end_run(node, if to == Status::Idle { "halted" } else { to.name() })?;
        if has_slice || to == Status::Idle || !node.kind().is_leaf() {
            return Ok(());
        }
        // A guard that is asked on every tick gets a mark only when its answer changes.
        let lane = &mut self.nodes[node.id().index()];
        if std::mem::replace(&mut lane.last_result, to) == to && node.kind() == NodeKind::Condition {
            return Ok(());
        }
        let (track, ts, args) =
            (lane.track, microseconds(self.now), json!({"result": to.name(), "node": node.number()}));
        self.write(json!({"ph": "i", "s": "t", "ts": ts, "tid": track, "name": node.name(), "args": args}))
    }

    /// Says whether the run took any time, and so has a slice.
    fn end_run(&mut self, node: NodeRef<'_>, result: &str) -> io::Result<bool> {
        let lane = &mut self.nodes[node.id().index()];
        let Some(since) = lane.running_since.take().filter(|since| *since < self.now) else {
            return Ok(false);
        };
        let (track, args) = (lane.track, json!({"result": result, "node": node.number()}));
        let (ts, length) = (microseconds(since), microseconds(self.now - since));
        self.write(
            json!({"ph": "X", "ts": ts, "dur": length, "tid": track, "name": node.name(), "args": args}),
        )?;
        Ok(true)
    }

    fn write(&mut self, mut event: Json) -> io::Result<()> {
        event["pid"] = 1.into();
        write!(self.out, ",\n{event}")
    }
}

fn runs_several(parent: NodeRef<'_>) -> bool {
    let behavior = &parent.description().behavior;
    match (behavior.flow, behavior.walk) {
        // A clean-up can outlive its parent, and so cannot nest in it.
        (Flow::CleanUp, _) => true,
        (_, Some(walk)) => !matches!(walk, Walk::Resume(_) | Walk::Reactive),
        (Flow::Switch, None) => false,
        (flow, None) => flow == Flow::Unknown || parent.children().len() > 1,
    }
}

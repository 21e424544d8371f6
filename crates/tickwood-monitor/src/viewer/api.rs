//! What the page can ask, and the answers. None of it reads or writes a file that the page names.

use hashbrown::HashSet;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tickwood_analysis::time;

use super::picture::{Picture, strip};
use super::playground::{Edit, Playground, is_scripted};
use super::scene::Scene;
use crate::Error;
use crate::diagram::{Direction, Family, Layout, Node};

pub(super) struct Session {
    pub(super) scene: Scene,
    pub(super) mode: Mode,
}

pub(super) enum Mode {
    Playground(Box<Playground>),
    Recording,
    Live,
}

/// A `frame` that is not given, or is not there, is the last one.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub(super) enum Request {
    Tree,
    Layout {
        folded: Vec<usize>,
        direction: Option<Direction>,
    },
    Node {
        node: usize,
    },
    /// With `advance`, a playground first ticks until it has that frame, a few ticks at most.
    State {
        frame: Option<usize>,
        strip: usize,
        #[serde(default)]
        advance: bool,
    },
    History {
        frame: Option<usize>,
        path: String,
    },
    Edit {
        frame: Option<usize>,
        edit: Edit,
        #[serde(default)]
        undo: bool,
    },
    Restart,
    Scenario {
        frame: Option<usize>,
    },
}

impl Session {
    pub(super) fn answer(&mut self, request: Request) -> Result<Json, Error> {
        let scene = &mut self.scene;
        let within = |frame: Option<usize>, scene: &Scene| {
            frame.unwrap_or(usize::MAX).clamp(scene.timeline.first, scene.timeline.last())
        };
        match (request, &mut self.mode) {
            (Request::Tree, _) => Ok(tree(scene)),
            (Request::Layout { folded, direction }, _) => {
                let folded: HashSet<_> = folded.into_iter().collect();
                Ok(json!(Layout::new(&scene.timeline.diagram, direction, |node| folded.contains(&node))))
            }
            (Request::Node { node }, mode) => details(scene, node, mode),
            (Request::State { frame, strip, advance }, mode) => {
                if let Mode::Playground(playground) = mode {
                    playground.reload_if_changed(scene);
                    let missing = frame
                        .filter(|_| advance)
                        .map_or(0, |frame| frame.saturating_sub(scene.timeline.last()));
                    for _ in 0..missing.min(1000) {
                        playground.step(scene)?;
                        if scene.timeline.frame(scene.timeline.last()).answer
                            != Some(tickwood::Answer::Running)
                        {
                            break;
                        }
                    }
                }
                Ok(state(scene, mode, within(frame, scene), strip))
            }
            (Request::History { frame, path }, _) => Ok(history(scene, within(frame, scene), &path)),
            (Request::Edit { frame, edit, undo }, Mode::Playground(playground)) => {
                playground.edit(within(frame, scene), edit, undo, scene).map(|()| Json::Null)
            }
            (Request::Restart, Mode::Playground(playground)) => {
                playground.restart(scene).map(|()| Json::Null)
            }
            (Request::Scenario { frame }, Mode::Playground(playground))
                if let Some(outline) = &scene.outline =>
            {
                let last_tick = scene.timeline.frame(within(frame, scene)).tick;
                Ok(playground.scenario(outline, last_tick)?.to_toml()?.into())
            }
            _ => Err(Error::Other("only a playground can be changed".into())),
        }
    }
}

fn state(scene: &Scene, mode: &Mode, frame: usize, strip_width: usize) -> Json {
    let timeline = &scene.timeline;
    let (name, can_run, waiting) = match mode {
        Mode::Playground(playground) => {
            ("playground", playground.can_run(), playground.waiting(timeline.frame(frame)).collect())
        }
        Mode::Recording => ("recording", false, Vec::new()),
        Mode::Live => ("live", false, Vec::new()),
    };
    json!({
        "mode": name,
        "title": scene.title,
        "version": scene.version,
        "notice": scene.notice,
        "can_run": can_run,
        "first": timeline.first,
        "last": timeline.last(),
        "strip": strip(timeline, strip_width),
        "frame": Picture::of(timeline, frame),
        "waiting": waiting,
    })
}

fn tree(scene: &Scene) -> Json {
    let node = |(place, node): (usize, &Node)| {
        let family = match node.family {
            Family::Remembers => "memory",
            Family::Reactive => "reactive",
            Family::Other => "",
        };
        json!({
            "parent": node.parent,
            "name": node.name,
            "type": node.type_name,
            "kind": node.kind.tag(),
            "family": family,
            "scripted": scene.outline.as_ref().and_then(|outline| outline.numbered(place + 1)).is_some_and(is_scripted),
        })
    };
    // A subtree that is called twice has a finding once, and it is marked in both places.
    let mut places: hashbrown::HashMap<_, Vec<_>> = hashbrown::HashMap::new();
    let outline = scene.outline.as_ref().filter(|_| !scene.findings.is_empty());
    outline
        .iter()
        .flat_map(|outline| outline.nodes())
        .for_each(|node| places.entry(node.source_key()).or_default().push(node.number() - 1));
    let findings = scene.findings.iter().map(|finding| {
        let nodes =
            finding.node.zip(outline).and_then(|(id, outline)| places.get(&outline.node(id).source_key()));
        json!({
            "nodes": nodes.map_or(&[][..], Vec::as_slice),
            "rule": finding.rule,
            "severity": finding.severity.name(),
            "message": finding.diagnostic.message(),
            "help": finding.diagnostic.help(),
        })
    });
    let nodes: Vec<_> = scene.timeline.diagram.nodes.iter().enumerate().map(node).collect();
    json!({"version": scene.version, "nodes": nodes, "findings": findings.collect::<Vec<_>>()})
}

fn details(scene: &Scene, place: usize, mode: &Mode) -> Result<Json, Error> {
    let node = scene
        .timeline
        .diagram
        .nodes
        .get(place)
        .ok_or_else(|| Error::Other("there is no such node".into()))?;
    let compiled = scene.outline.as_ref().and_then(|outline| outline.numbered(place + 1));
    let port = |(name, text): &(String, String)| {
        let entry = compiled
            .and_then(|node| node.ports().find(|port| port.name == name))
            .map(|port| port.entry.path());
        json!({"name": name, "text": text, "entry": entry})
    };
    let answers = match (mode, compiled.filter(|leaf| is_scripted(*leaf))) {
        (Mode::Playground(playground), Some(leaf)) => playground
            .scenario(leaf.outline(), None)
            .ok()
            .map(|scenario| String::from(scenario.script_for(leaf).answers)),
        _ => None,
    };
    Ok(json!({
        "ports": node.attributes.iter().map(port).collect::<Vec<_>>(),
        "source": compiled.map(|node| json!({"file": node.file(), "line": node.line(), "text": node.opening_tag()})),
        "answers": answers,
    }))
}

/// An entry's last changes, newest first.
fn history(scene: &Scene, frame: usize, path: &str) -> Json {
    let timeline = &scene.timeline;
    let changes =
        timeline.entries.iter().filter(|(other, _)| other == path).flat_map(|(_, log)| log.until(frame));
    let change = |(number, value): &(usize, Option<String>)| {
        let frame = timeline.frame(*number.max(&timeline.first));
        json!({"frame": number, "tick": frame.tick, "time": time(frame.time), "value": value})
    };
    changes.rev().take(20).map(change).collect()
}

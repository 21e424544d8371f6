//! A user's node with the description of a built-in one gets the same findings and the same picture.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use proptest::prelude::*;
use tickwood::control::{Control, Node, Step};
use tickwood::description::{Description, Direction, NodeKind, Role};
use tickwood::outline::{NodeId, Origin, Outline};
use tickwood::ports::{Binder, Port, PortList};
use tickwood::{Answer, InOut, Input, Outcome, Output, Ports, Registry, Severity, Value};
use tickwood_analysis::check::{RULES, check_tree};

use crate::{project, random_trees, seeded};

static BUILT_IN: LazyLock<Registry<()>> = LazyLock::new(Registry::new);

/// Spelt backwards, so that no part of a tag gives a twin away. Doing it twice gives the tag.
fn twin_name(tag: &str) -> String {
    let reversed: String = tag.chars().rev().collect();
    reversed.strip_suffix('X').map_or_else(|| format!("X{reversed}"), str::to_owned)
}

thread_local! {
    /// `Ports::declare` takes no argument, so the ports of the next twin wait for it here.
    static NEXT_PORTS: RefCell<PortList> = const { RefCell::new(Vec::new()) };
}

struct TwinPorts;

impl Ports for TwinPorts {
    fn declare() -> PortList {
        NEXT_PORTS.take()
    }

    fn bind(binder: &mut Binder<'_, '_>) -> Option<Self> {
        let description = BUILT_IN.description(&twin_name(binder.type_name())).unwrap();
        for (index, port) in description.ports.iter().enumerate() {
            match (description.behavior.role_of(port.name()), port.direction()) {
                (Some(Role::Test | Role::Effect), _) => {
                    _ = <tickwood::ports::Code<bool> as Port>::bind(binder, index)?
                }
                (_, Direction::In) => _ = <Input<Value> as Port>::bind(binder, index)?,
                (_, Direction::Out) => _ = <Output<Value> as Port>::bind(binder, index)?,
                (_, Direction::InOut) => _ = <InOut<Value> as Port>::bind(binder, index)?,
            }
        }
        Some(Self)
    }
}

/// Lints and pictures tick nothing, so a twin needs no logic.
struct Hollow<const MOST_CHILDREN: usize>;

impl<const MOST_CHILDREN: usize> Control<()> for Hollow<MOST_CHILDREN> {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = 1..=MOST_CHILDREN;

    fn enter(&self, (): &mut (), _: &mut Node<'_, ()>) -> Outcome<Step> {
        unreachable!()
    }

    fn answered(&self, (): &mut (), _: &mut Node<'_, ()>, _: usize, _: Answer) -> Outcome<Step> {
        unreachable!()
    }
}

fn add_twin(nodes: &mut Registry<()>, name: &str, description: &Description) {
    NEXT_PORTS.set(description.ports.clone());
    let registered = match description.kind {
        NodeKind::Condition => nodes.condition_with(name, |_, _: &TwinPorts, _| Ok(true)),
        NodeKind::Instant => nodes.instant_with(name, |_, _: &TwinPorts, _| Ok(true)),
        NodeKind::Action => nodes.action_with(name, |_, _: &TwinPorts, _| Ok(true)),
        NodeKind::Decorator => nodes.control(name, |TwinPorts| Ok(Hollow::<1>)),
        NodeKind::Control | NodeKind::SubTree => nodes.control(name, |TwinPorts| Ok(Hollow::<100>)),
    };
    registered.behavior(description.behavior.clone());
}

/// The tree as it is, and with a twin in place of each built-in node.
fn both(xml: &str) -> [Arc<Outline>; 2] {
    static TWINS: LazyLock<Registry<()>> = LazyLock::new(|| {
        let mut nodes = Registry::new();
        for tag in BUILT_IN.names() {
            add_twin(&mut nodes, &twin_name(tag), BUILT_IN.description(tag).unwrap());
        }
        nodes
    });
    let mut renamed = with_braces(xml);
    for tag in BUILT_IN.names() {
        for (before, after) in [("<", " "), ("<", ">"), ("<", "/"), ("</", ">")] {
            let twin = twin_name(tag);
            renamed = renamed.replace(&format!("{before}{tag}{after}"), &format!("{before}{twin}{after}"));
        }
    }
    let twins = TWINS.outline(&project(&renamed), None).unwrap();
    assert!(twins.nodes().all(|node| node.origin() != Origin::BuiltIn || node.kind() == NodeKind::SubTree));
    [BUILT_IN.outline(&project(xml), None).unwrap(), twins]
}

/// Only built-in ports take a key without braces.
fn with_braces(xml: &str) -> String {
    let mut parts: Vec<_> = xml.split('"').map(str::to_owned).collect();
    for at in 1..parts.len() {
        if parts[at - 1].ends_with("key=") || parts[at - 1].ends_with(" entry=") {
            parts[at] = format!("{{{}}}", parts[at].trim_matches(['{', '}']));
        }
    }
    parts.join("\"")
}

/// Which release of Nav2 a tree is for says nothing of a user's node, so that rule is left out.
fn findings(outline: &Outline) -> Vec<(Option<NodeId>, &'static str, Severity)> {
    let all = check_tree(outline).into_iter().filter(|found| found.rule != "round-robin-wrap");
    let mut all: Vec<_> = all.map(|found| (found.node, found.rule, found.severity)).collect();
    all.sort();
    all
}

fn icons(outline: &Outline) -> Vec<String> {
    let mut svg = Vec::new();
    tickwood_monitor::write_svg(outline, None, &mut svg).unwrap();
    let svg = String::from_utf8(svg).unwrap();
    svg.split("href=\"#icon-").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

#[test]
fn twins_get_the_findings_of_each_rules_examples() {
    for rule in RULES {
        let (bad, good) = rule.explanation.split_once("Flagged:").unwrap().1.split_once("Better:").unwrap();
        for xml in [bad, good] {
            let [built_in, twins] = both(xml);
            assert_eq!(findings(&built_in), findings(&twins), "{xml}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn twins_get_the_findings_and_icons_of_random_trees(root in random_trees::tree(3, 20)) {
        let [built_in, twins] = both(&root.to_xml(""));
        prop_assert_eq!(findings(&built_in), findings(&twins));
        prop_assert_eq!(icons(&built_in), icons(&twins));
    }
}

/// Adds each line of Rust under `path` that has a built-in tag as the whole of a string.
fn find_tags(path: &Path, found: &mut Vec<String>) {
    if path.is_dir() {
        for entry in path.read_dir().unwrap() {
            find_tags(&entry.unwrap().path(), found);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let text = std::fs::read_to_string(path).unwrap();
        let code = text.split("#[cfg(test)]").next().unwrap();
        for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
            // In the XML of an example, a string follows an `=`.
            let without_xml = line.replace("=\"", "");
            if BUILT_IN.names().any(|tag| without_xml.contains(&format!("\"{tag}\""))) {
                found.push(format!("{}: {line}", path.display()));
            }
        }
    }
}

#[test]
fn no_tool_knows_a_built_in_node_by_its_tag() {
    let (crates, mut found) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates"), Vec::new());
    for tool in ["analysis", "cli", "monitor", "python"] {
        let source = crates.join(format!("tickwood-{tool}/src"));
        assert!(source.is_dir());
        find_tags(&source, &mut found);
    }
    assert_eq!(found, [""; 0], "ask the node's description instead");
}

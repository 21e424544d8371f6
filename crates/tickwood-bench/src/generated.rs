//! Trees of any size, over the benchmark's leaves.

use std::io::Write;

use tempfile::NamedTempFile;
use tickwood::builder::{Node, leaf, node, sequence};

pub(crate) fn file(root: &str) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("there is a folder for temporary files");
    write!(file, r#"<root BTCPP_format="4"><BehaviorTree ID="Main">{root}</BehaviorTree></root>"#)
        .expect("the disk has room");
    file
}

/// The XML of `root`, without a `<root>` and a `<BehaviorTree>` around it.
pub(crate) fn xml(root: &Node) -> String {
    let whole = root.to_xml("Main");
    let lines: Vec<_> = whole.lines().map(str::trim_start).collect();
    lines[2..lines.len() - 2].join("\n")
}

/// A running action under that many sequences.
pub(crate) fn chain(depth: usize) -> Node {
    (0..depth).fold(leaf("Busy"), |child, _| sequence([leaf("Ok"), child]))
}

/// A tree of exactly that many nodes, the same on every run.
pub(crate) fn random(nodes: usize) -> Node {
    grow(nodes, &mut fastrand::Rng::with_seed(nodes as u64))
}

fn grow(nodes: usize, random: &mut fastrand::Rng) -> Node {
    const CONTROLS: [&str; 6] =
        ["Sequence", "Sequence", "Fallback", "ReactiveSequence", "ParallelAll", "Parallel"];
    if nodes == 1 {
        return leaf(["Ok", "Ok", "Ok", "Step", "Step", "No"][random.usize(..6)]);
    } else if nodes == 2 || random.usize(..5) == 0 {
        return node(
            ["ForceSuccess", "ForceSuccess", "Inverter"][random.usize(..3)],
            [grow(nodes - 1, random)],
        );
    }
    let count = random.usize(2..=6).min(nodes - 1);
    let children: Vec<_> = (0..count).map(|child| grow((nodes - 1 + child) / count, random)).collect();
    node(CONTROLS[random.usize(..CONTROLS.len())], children)
}

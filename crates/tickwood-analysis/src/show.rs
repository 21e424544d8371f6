//! A tree as JSON and as a Mermaid chart. For text, an [`Outline`] is `Display`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use tickwood::outline::{NodeKind, NodeRef, Origin, Outline};

#[derive(Serialize)]
struct Shown<'a> {
    tree: &'a str,
    #[serde(serialize_with = "each_node")]
    nodes: &'a Outline,
}

#[derive(Serialize)]
struct ShownNode<'a> {
    number: usize,
    parent: Option<usize>,
    name: &'a str,
    r#type: &'a str,
    kind: &'static str,
    known: bool,
    attributes: BTreeMap<&'a str, &'a str>,
    file: &'a str,
    line: usize,
}

fn each_node<S: Serializer>(outline: &&Outline, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(outline.nodes().map(|node| ShownNode {
        number: node.number(),
        parent: node.parent().map(NodeRef::number),
        name: node.name(),
        r#type: node.type_name(),
        kind: node.kind().tag(),
        known: node.origin() != Origin::Unknown,
        attributes: node.attributes().collect(),
        file: node.file(),
        line: node.line(),
    }))
}

/// Writes one object, whose `nodes` lists every node in pre-order.
pub fn write_json(outline: &Outline, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Shown { tree: outline.id(), nodes: outline })?;
    writeln!(out)
}

/// Writes a Mermaid flowchart.
pub fn write_mermaid(outline: &Outline, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "flowchart TD")?;
    for node in outline.nodes() {
        let (open, close) = match node.kind() {
            NodeKind::Condition => ("([", "])"),
            NodeKind::Instant | NodeKind::Action => ("(", ")"),
            NodeKind::Decorator => ("{{", "}}"),
            NodeKind::Control => ("[", "]"),
            NodeKind::SubTree => ("[[", "]]"),
        };
        let edge = node.parent().map(|parent| format!("n{} --> ", parent.number())).unwrap_or_default();
        writeln!(out, "    {edge}n{}{open}\"{}\"{close}", node.number(), mermaid_text(&node.to_string()))?;
    }
    Ok(())
}

/// Anything that Mermaid or HTML might read as markup becomes a character code.
fn mermaid_text(text: &str) -> String {
    let is_plain = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || matches!(c, ' ' | '(' | ')' | ',');
    let is_inner_underscore =
        |at: usize| text[at..].starts_with('_') && text[..at].ends_with(char::is_alphanumeric);
    let encode = |(at, c): (usize, char)| {
        if is_plain(c) || is_inner_underscore(at) { c.into() } else { format!("#{};", u32::from(c)) }
    };
    text.char_indices().map(encode).collect()
}

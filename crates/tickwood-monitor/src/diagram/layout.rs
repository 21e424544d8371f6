//! Where each node of a diagram goes, and its outline. The page and `show --format svg` both draw this.
//!
//! Each branch gets a band of its own, so nothing overlaps, and folding one moves the rest without rearranging it.

use serde::{Deserialize, Serialize};
use tickwood::Printable;
use tickwood::description::Flow;
use tickwood::outline::NodeKind;
use unicode_width::UnicodeWidthChar;

use super::{Diagram, Node};

pub(super) const HEIGHT: i64 = 40;
/// Where the text starts, after the icon.
pub(super) const TEXT_LEFT: i64 = 34;
const TEXT_RIGHT: i64 = 16;
const LONGEST_TEXT: f64 = 230.0;

/// Which way a tree grows from its root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// As in textbooks.
    Down,
    /// Leaves are in a column, which suits large trees and long names.
    Right,
}

#[derive(Serialize)]
pub(crate) struct Layout {
    direction: Direction,
    pub(super) width: i64,
    pub(super) height: i64,
    /// In pre-order, without what is folded away.
    pub(super) boxes: Vec<Placed>,
}

#[derive(Serialize)]
pub(super) struct Placed {
    pub(super) node: usize,
    /// An index into `boxes`.
    parent: Option<usize>,
    pub(super) x: i64,
    pub(super) y: i64,
    pub(super) width: i64,
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) icon: &'static str,
    /// An SVG path, from the box's own corner.
    pub(super) outline: String,
    /// An SVG path from its parent.
    pub(super) edge: String,
}

impl Layout {
    /// Without a direction, it takes the one that fits a screen better.
    pub(crate) fn new(
        diagram: &Diagram,
        direction: Option<Direction>,
        is_folded: impl Fn(usize) -> bool,
    ) -> Self {
        let mut boxes: Vec<Placed> = Vec::new();
        // For each node, its box, if its children are shown.
        let mut open: Vec<Option<usize>> = Vec::with_capacity(diagram.nodes.len());
        for (place, node) in diagram.nodes.iter().enumerate() {
            let parent = node.parent.and_then(|parent| open[parent]);
            let is_shown = parent.is_some() || node.parent.is_none();
            open.push((is_shown && !is_folded(place)).then_some(boxes.len()));
            boxes.extend(is_shown.then(|| Placed::new(place, parent, node)));
        }
        let is_large = diagram.nodes.len() > 60;
        let mut fit = |direction| {
            let (width, height) = arrange(&mut boxes, direction, is_large);
            (1100.0 / width as f64).min(750.0 / height as f64).min(1.0)
        };
        let direction = direction.unwrap_or_else(|| match fit(Direction::Down) {
            down if down >= 0.8 || down > fit(Direction::Right) => Direction::Down,
            _ => Direction::Right,
        });
        let (width, height) = arrange(&mut boxes, direction, is_large);
        for index in 0..boxes.len() {
            boxes[index].edge = boxes[index]
                .parent
                .map(|parent| edge(&boxes[parent], &boxes[index], direction))
                .unwrap_or_default();
        }
        Self { direction, width, height, boxes }
    }
}

/// The room between a parent and its children.
const LEVEL_GAP: i64 = 44;

/// Gives the width and the height of it all. In a large tree that grows to the right, a parent is beside its first
/// child, since the middle of its children would be screens away from any of them.
fn arrange(boxes: &mut [Placed], direction: Direction, is_large: bool) -> (i64, i64) {
    /// Enough for a tag on a box's upper edge.
    const SIBLING_GAP: i64 = 16;
    let is_down = direction == Direction::Down;
    let size = |placed: &Placed| if is_down { (placed.width, HEIGHT) } else { (HEIGHT, placed.width) };
    // From the leaves up: how broad each band is, and where a box's middle and its children's bands are in it.
    let mut bands = vec![Band::default(); boxes.len()];
    for (index, placed) in boxes.iter().enumerate().rev() {
        let (band, half) = (&mut bands[index], (size(placed).0 + SIBLING_GAP) / 2);
        let over_children = band.first_and_last.map_or(0, |(first, last)| {
            band.breadth - if is_large && !is_down { first } else { (first + last) / 2 }
        });
        band.children_start = (half - over_children).max(0);
        band.middle = band.children_start + over_children;
        band.breadth = (band.children_start + band.breadth).max(band.middle + half);
        let Band { breadth, middle, .. } = *band;
        if let Some(parent) = placed.parent.map(|parent| &mut bands[parent]) {
            parent.breadth += breadth;
            let from_end = parent.breadth - middle;
            parent.first_and_last =
                Some((from_end, parent.first_and_last.map_or(from_end, |(_, last)| last)));
        }
    }
    // From the root down: where the next child's band starts, and its level.
    let (mut next, mut extent): (Vec<(i64, i64)>, _) = (Vec::with_capacity(boxes.len()), (0, 0));
    for (placed, band) in boxes.iter_mut().zip(&bands) {
        let (start, level) = placed.parent.map_or((0, 0), |parent| next[parent]);
        placed.parent.into_iter().for_each(|parent| next[parent].0 += band.breadth);
        let (breadth, depth) = size(placed);
        let across = start + band.middle - breadth / 2 - SIBLING_GAP / 2;
        (placed.x, placed.y) = if is_down { (across, level) } else { (level, across) };
        next.push((start + band.children_start, level + depth + LEVEL_GAP));
        extent = (extent.0.max(placed.x + placed.width), extent.1.max(placed.y + HEIGHT));
    }
    extent
}

#[derive(Clone, Copy, Default)]
struct Band {
    breadth: i64,
    middle: i64,
    children_start: i64,
    /// How far the middles of the first and the last child are from the end of the children's bands.
    first_and_last: Option<(i64, i64)>,
}

/// Out of the parent, along a rail that all its children share, and into the child, with round corners.
fn edge(parent: &Placed, child: &Placed, direction: Direction) -> String {
    let (from, to, start, end) = match direction {
        Direction::Down => {
            (parent.x + parent.width / 2, child.x + child.width / 2, parent.y + HEIGHT, child.y)
        }
        Direction::Right => (parent.y + HEIGHT / 2, child.y + HEIGHT / 2, parent.x + parent.width, child.x),
    };
    let at = |across: i64, along: i64| match direction {
        Direction::Down => format!("{across} {along}"),
        Direction::Right => format!("{along} {across}"),
    };
    let (rail, turn) = (start + LEVEL_GAP / 2, ((to - from) / 2).clamp(-8, 8));
    let leaving = format!(
        "M{}L{}Q{} {}",
        at(from, start),
        at(from, rail - turn.abs()),
        at(from, rail),
        at(from + turn, rail)
    );
    format!(
        "{leaving}L{}Q{} {}L{}",
        at(to - turn, rail),
        at(to, rail),
        at(to, rail + turn.abs()),
        at(to, end)
    )
}

impl Placed {
    fn new(place: usize, parent: Option<usize>, node: &Node) -> Self {
        let attributes =
            node.attributes.iter().take(8).map(|(name, value)| format!("{name}={}", head(value)));
        let type_name = (node.name != node.type_name).then(|| node.type_name.clone());
        let subtitle = type_name.into_iter().chain(attributes).collect::<Vec<_>>().join("  ");
        let (title, title_width) = fitted(&node.name, 13.5, LONGEST_TEXT);
        // Ports may be cut short, but the type says what the node is.
        let room = title_width.max(fitted(&node.type_name, 10.5, LONGEST_TEXT).1 + 12.0).max(110.0);
        let (subtitle, subtitle_width) = fitted(&subtitle, 10.5, room);
        // An even width keeps middles on whole pixels.
        let width = (TEXT_LEFT + title_width.max(subtitle_width).max(50.0) as i64 + TEXT_RIGHT + 1) & !1;
        let (icon, outline) = (icon(node), outline(node.kind, width));
        Self { node: place, parent, x: 0, y: 0, width, title, subtitle, icon, outline, edge: String::new() }
    }
}

/// More of a text than any box can show.
fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(400)]
}

/// The text, cut to `room`, and its width. Fonts differ, so the widths are those of a broad sans-serif one.
fn fitted(text: &str, font_size: f64, room: f64) -> (String, f64) {
    let (mut fitted, mut width) = (String::new(), 0.0);
    for letter in Printable(&head(text).replace(['\n', '\r', '\t'], " ")).to_string().chars() {
        let ems = match letter {
            'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '\'' | '!' | '|' => 0.32,
            'f' | 't' | 'r' | '(' | ')' | '-' | '/' => 0.42,
            'm' | 'w' | 'M' | 'W' | '@' => 0.93,
            'A'..='Z' | '=' | '<' | '>' | '+' => 0.72,
            _ => [0.0, 0.62, 1.0][letter.width().unwrap_or(0).min(2)],
        };
        if width + ems * font_size > room {
            return (fitted.trim_end().to_owned() + "…", width + font_size);
        }
        fitted.push(letter);
        width += ems * font_size;
    }
    (fitted, width)
}

fn icon(node: &Node) -> &'static str {
    match node.kind {
        NodeKind::Condition => "condition",
        NodeKind::Instant | NodeKind::Action => "action",
        NodeKind::Decorator => "decorator",
        NodeKind::SubTree => "subtree",
        NodeKind::Control => match node.flow {
            Flow::Sequence => "sequence",
            Flow::Fallback => "fallback",
            Flow::Parallel => "parallel",
            Flow::Unknown => guessed_icon(&node.type_name),
            _ => "control",
        },
    }
}

/// People name a control node of their own after the kind that it is like.
fn guessed_icon(type_name: &str) -> &'static str {
    let name = type_name.to_lowercase();
    ["sequence", "fallback", "parallel"].into_iter().find(|icon| name.contains(icon)).unwrap_or("control")
}

fn outline(kind: NodeKind, width: i64) -> String {
    let rounded = |r: i64| {
        let (across, down) = (width - 2 * r, HEIGHT - 2 * r);
        let corner = |dx, dy| format!("a{r} {r} 0 0 1 {dx} {dy}");
        let (top, bottom) = (
            format!("M{r} 0h{across}{}v{down}", corner(r, r)),
            format!("h-{across}{}v-{down}", corner(-r, -r)),
        );
        format!("{top}{}{bottom}{}z", corner(-r, r), corner(r, -r))
    };
    match kind {
        NodeKind::Condition => rounded(HEIGHT / 2),
        NodeKind::Instant | NodeKind::Action => rounded(9),
        NodeKind::Control => rounded(2),
        NodeKind::Decorator => format!("M9 0H{0}l9 20l-9 20H9l-9 -20z", width - 9),
        NodeKind::SubTree => format!("{}M5 0v{HEIGHT}M{} 0v{HEIGHT}", rounded(2), width - 5),
    }
}

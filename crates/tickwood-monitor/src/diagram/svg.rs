//! A tree as a picture that stands alone.

use std::io::{self, Write};

use tickwood::Printable;
use tickwood::outline::Outline;

use super::layout::{HEIGHT, Layout, TEXT_LEFT};
use super::{Diagram, Direction};

pub(crate) const ICONS: &str = include_str!("icons.svg");

/// Writes an SVG file. Without a direction, it takes the one that fits a screen better.
///
/// It has no style sheet and no script, so it can be put into any page.
pub fn write_svg(outline: &Outline, direction: Option<Direction>, out: &mut impl Write) -> io::Result<()> {
    const MARGIN: i64 = 16;
    let diagram = Diagram::of(outline);
    let layout = Layout::new(&diagram, direction, |_| false);
    let (width, height) = (layout.width + 2 * MARGIN, layout.height + 2 * MARGIN);
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif">
{ICONS}<rect width="{width}" height="{height}" fill="#fff"/>
<g transform="translate({MARGIN} {MARGIN})" fill="none" stroke-width="1.5" stroke-linecap="round" stroke-linejoin="round">"##
    )?;
    for placed in &layout.boxes {
        let name = text(&Printable(&diagram.nodes[placed.node].name).to_string());
        let (title, subtitle) = (text(&placed.title), text(&placed.subtitle));
        let title_y = if subtitle.is_empty() { HEIGHT / 2 + 5 } else { HEIGHT / 2 - 2 };
        let (fill, ink) = match placed.icon {
            "condition" => ("#f0f7ff", "#2563b8"),
            "action" => ("#f1faf4", "#1d7a46"),
            "decorator" => ("#fdf7ec", "#96630f"),
            _ => ("#f4f5f8", "#4a5468"),
        };
        if !placed.edge.is_empty() {
            write!(out, r##"<path d="{}" stroke="#aab2c0"/>"##, placed.edge)?;
        }
        writeln!(
            out,
            r##"<g transform="translate({} {})"><title>{name}</title><path d="{}" fill="{fill}" stroke="{ink}" stroke-width="1"/><use href="#icon-{}" x="12" y="12" stroke="{ink}"/><text x="{TEXT_LEFT}" y="{title_y}" font-size="13" fill="#1b2230">{title}</text><text x="{TEXT_LEFT}" y="32" font-size="10.5" fill="#5d677a">{subtitle}</text></g>"##,
            placed.x, placed.y, placed.outline, placed.icon
        )?;
    }
    writeln!(out, "</g>\n</svg>")
}

/// XML has no way to hold the last two.
fn text(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

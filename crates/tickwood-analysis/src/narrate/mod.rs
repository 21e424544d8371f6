//! Tells a run as text, for people who are learning or debugging a tree.

mod rows;

use std::hash::BuildHasher;
use std::io::{self, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use hashbrown::{DefaultHashBuilder, HashMap};
use tickwood::outline::{EntryId, NodeKind};
use tickwood::{Answer, Printable, Value};

use crate::Tick;
use crate::trace::Happening;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

fn painted(answer: Answer) -> String {
    let style = match answer {
        Answer::Success => AnsiColor::Green.on_default(),
        Answer::Failure => AnsiColor::Red.on_default(),
        Answer::Running => AnsiColor::Yellow.on_default(),
        Answer::Skipped => DIM,
    };
    paint(style, answer)
}

/// Writes what `tickwood run` prints. The text has terminal colours, which `anstream` can strip.
///
/// Identical ticks in a row are told once, and a tick like an earlier one refers to that one.
#[derive(Default)]
pub struct Narrator {
    is_untimed: bool,
    stretch: Option<Stretch>,
    /// The first tick with each story, by the story's hash.
    told: HashMap<u64, u64>,
    hasher: DefaultHashBuilder,
    /// The entries' values as last told.
    values: HashMap<EntryId, String>,
    /// The events of the last tick, if it changed no entry.
    last_events: Option<Vec<Happening>>,
}

/// Identical ticks in a row.
struct Stretch {
    first: (u64, Duration),
    last: (u64, Duration),
    /// `None` if only clean-ups were ticked.
    answer: Option<Answer>,
    story: String,
    started: Vec<String>,
}

impl Narrator {
    /// For runs in which time stands still.
    pub(crate) fn untimed() -> Self {
        Self { is_untimed: true, ..Self::default() }
    }

    /// Adds a tick. It is written once a different one follows, or at [`Self::finish`].
    pub fn tell<C: 'static>(&mut self, tick: &Tick<'_, C>, out: &mut impl Write) -> io::Result<()> {
        let moment = (tick.instance.ticks(), tick.instance.now());
        let answer = (!tick.is_for_clean_ups()).then(|| tick.answer());
        let changes = self.changes(tick);
        let repeats = changes.is_empty() && self.last_events.as_ref() == Some(&tick.trace.events);
        if !repeats {
            self.last_events = changes.is_empty().then(|| tick.trace.events.clone());
        }
        let story = (!repeats).then(|| rows::tell(tick) + &changes);
        match &mut self.stretch {
            Some(stretch) if story.as_ref().is_none_or(|story| *story == stretch.story) => {
                stretch.last = moment
            }
            _ => {
                self.finish(out)?;
                let starts = tick
                    .leaf_calls()
                    .filter(|(leaf, call, _)| *call == "start" && leaf.kind() != NodeKind::Condition);
                let started = starts.take(5).map(|(leaf, ..)| Printable(leaf.name()).to_string()).collect();
                self.stretch = Some(Stretch {
                    first: moment,
                    last: moment,
                    answer,
                    story: story.unwrap_or_default(),
                    started,
                });
            }
        }
        Ok(())
    }

    /// Writes the ticks that are still held back.
    pub fn finish(&mut self, out: &mut impl Write) -> io::Result<()> {
        /// A story this short is quicker to read again than to look up.
        const SHORT: usize = 6;
        let Some(Stretch { first, last, answer, story, started }) = self.stretch.take() else {
            return Ok(());
        };
        let when = match first.0 == last.0 {
            true if self.is_untimed => format!("tick {}", first.0),
            false if self.is_untimed => format!("ticks {}-{}, each", first.0, last.0),
            true => format!("tick {} at {}", first.0, time(first.1)),
            false => format!("ticks {}-{} at {} to {}, each", first.0, last.0, time(first.1), time(last.1)),
        };
        write!(out, "{}: {}", paint(BOLD, when), answer.map_or_else(|| "cleaning up".into(), painted))?;
        let earlier = *self.told.entry(self.hasher.hash_one(&story)).or_insert(first.0);
        if earlier == first.0 || story.lines().count() <= SHORT {
            return write!(out, "\n{story}");
        }
        let more = if started.len() == 5 { ", ..." } else { "" };
        let starts = if started.is_empty() {
            String::new()
        } else {
            format!(" (starts {}{more})", started.join(", "))
        };
        writeln!(out, ", like tick {earlier}{starts}")
    }

    /// A line for each entry whose value is not what it was.
    fn changes<C: 'static>(&mut self, tick: &Tick<'_, C>) -> String {
        let mut lines = String::new();
        let mut seen = hashbrown::HashSet::new();
        for event in &tick.trace.events {
            let Happening::Written(id) = *event else { continue };
            if !seen.insert(id) {
                continue;
            }
            let (entry, now) = (tick.instance.tree().outline().entry(id), tick.instance.value(id).map(shown));
            let before = self.values.remove(&id).or_else(|| entry.initial_value().map(shown));
            if now != before {
                let now = now.as_ref().map_or("is unset".into(), |now| format!("= {now}"));
                let was = before.map(|before| paint(DIM, format!(" (was {before})"))).unwrap_or_default();
                lines += &format!(
                    "  {} {now}{was}\n",
                    paint(AnsiColor::Cyan.on_default(), Printable(&entry.path()))
                );
            }
            self.values.extend(now.map(|now| (id, now)));
        }
        lines
    }
}

fn shown(value: &Value) -> String {
    const LONGEST: usize = 200;
    let text = match value.as_text() {
        Some(text) if text.len() > LONGEST => {
            return format!("{:?}... ({} bytes)", &text[..text.floor_char_boundary(LONGEST)], text.len());
        }
        _ => format!("{value:?}"),
    };
    Printable(&text).to_string()
}

/// A time as the commands print it: `250 ms`, `1.5 s`.
pub fn time(time: Duration) -> String {
    let milliseconds = time.as_micros() as f64 / 1e3;
    if milliseconds < 1000.0 {
        format!("{milliseconds} ms")
    } else {
        format!("{} s", (time.as_micros() / 100) as f64 / 1e4)
    }
}

//! Keeps a scene up with a Groot2 publisher, and finds that again when the robot restarts.

use std::io;
use std::sync::{Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use tickwood::{Status, Value};

use super::api::Session;
use super::files::{end_frame_of_statuses, status};
use super::scene::Scene;
use super::timeline::{Frame, Timeline};
use crate::diagram::Expanded;
use crate::groot2::WAS;
use crate::groot2::client::{Blackboards, Client};

const BETWEEN_POLLS: Duration = Duration::from_millis(40);
/// Entries cost the robot more than statuses do.
const POLLS_FOR_EACH_DUMP: u32 = 5;
const BETWEEN_TRIES: Duration = Duration::from_millis(500);
/// The older half of the timeline is forgotten when it takes this many bytes.
const HEAVIEST: usize = 128 << 20;

pub(super) struct Follower {
    pub(super) address: String,
    pub(super) session: Weak<Mutex<Session>>,
    pub(super) start: Instant,
}

impl Follower {
    /// Ends once the viewer is gone.
    pub(super) fn run(self) {
        while let Err(error) = self.follow() {
            let cause = match error.kind() {
                io::ErrorKind::UnexpectedEof => "it closed the connection".into(),
                io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => "it does not answer".into(),
                _ => error.to_string(),
            };
            if self
                .change(|scene| scene.notice = Some(format!("Waiting for {}: {cause}", self.address)))
                .is_none()
            {
                return;
            }
            std::thread::sleep(BETWEEN_TRIES);
        }
    }

    fn change(&self, change: impl FnOnce(&mut Scene)) -> Option<()> {
        change(&mut self.session.upgrade()?.lock().unwrap_or_else(PoisonError::into_inner).scene);
        Some(())
    }

    fn follow(&self) -> io::Result<()> {
        let mut client = Client::connect(&self.address)?;
        let Expanded { diagram, places, blackboards } =
            Expanded::read(&client.tree_xml()?).map_err(io::Error::other)?;
        self.change(|scene| {
            scene.notice = None;
            // What led up to a restart is worth keeping.
            if *scene.timeline.diagram == diagram {
                self.begin_again(&mut scene.timeline)
            } else {
                scene.show_diagram(diagram)
            }
        });
        let mut known: HashMap<u16, u8> = HashMap::new();
        for poll in (0..POLLS_FOR_EACH_DUMP).cycle() {
            let mut changes = client.statuses()?;
            changes.retain(|&(uid, byte)| {
                places.contains_key(&uid) && known.insert(uid, byte).unwrap_or(0) != byte
            });
            let dump = if poll == 0 { client.blackboards(&blackboards)? } else { None };
            let changed = self.change(|Scene { timeline, .. }| {
                changes.iter().for_each(|(uid, byte)| apply(timeline, places[uid], *byte));
                dump.into_iter().for_each(|dump| add_entries(timeline, &blackboards, dump));
                let root = known.iter().find(|(uid, _)| places[*uid] == 0).filter(|_| timeline.has_news());
                let finished = root.and_then(|(_, byte)| status(byte % WAS)?.answer());
                if timeline.has_news() {
                    end_frame_of_statuses(
                        timeline,
                        self.elapsed(),
                        finished.filter(|answer| answer.is_finished()),
                    );
                }
                if timeline.weight > HEAVIEST {
                    timeline.forget_older_half();
                }
            });
            if changed.is_none() {
                break;
            }
            std::thread::sleep(BETWEEN_POLLS);
        }
        Ok(())
    }

    fn begin_again(&self, timeline: &mut Timeline) {
        timeline.clear_all();
        let remark = Some("connected again".into());
        timeline.end_frame(Frame { time: self.elapsed(), remark, ..Frame::default() }, |_| None);
    }

    fn elapsed(&self) -> Duration {
        Duration::from_millis(self.start.elapsed().as_millis() as u64)
    }
}

/// A node that is IDLE again says what it was, which a poll may have missed.
fn apply(timeline: &mut Timeline, node: usize, byte: u8) {
    let Some(had) = status(byte % WAS) else { return };
    if timeline.status(node) != had {
        timeline.set_status(node, had);
    }
    if byte >= WAS {
        timeline.clear(node, had == Status::Running);
    }
}

fn add_entries(timeline: &mut Timeline, names: &[String], mut dump: Blackboards) {
    for (index, name) in names.iter().enumerate() {
        for (key, value) in dump.remove(name).flatten().unwrap_or_default() {
            let entry = timeline.entry(&if index == 0 { key } else { format!("{name}/{key}") });
            timeline.write(entry, (!value.is_null()).then(|| Value::new(value.to_string()).abridged()));
        }
    }
}

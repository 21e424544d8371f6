//! Makes a scene of a recording, or of a `.btlog`.

use std::path::Path;
use std::time::Duration;

use tickwood::{Instance, Observer, Registry, Status};

use super::scene::Scene;
use super::timeline::{Frame, Timeline};
use crate::diagram::{Expanded, place};
use crate::groot2::btlog;
use crate::recording::{Act, Event, Step};
use crate::{Ending, Error, Recording, Replay};

/// A longer run is shown up to where its timeline takes this many bytes.
const HEAVIEST: usize = 1 << 30;
const TOO_LONG: &str = "the run is too long to show whole; this is its first part";

pub(super) fn recording(path: &Path) -> Result<Scene, Error> {
    let (mut recording, mut scene) = (Recording::open(path)?, Scene::new(path.display().to_string()));
    scene.show_outline(&recording.outline().clone());
    // Only the engine knows the memory of a node that is not RUNNING, so it comes along for as far as it can.
    let mut replay = Replay::new(Recording::open(path)?, &Registry::new()).ok();
    scene.notice = loop {
        match recording.next_step() {
            Ok(Some(_)) if scene.timeline.weight > HEAVIEST => break Some(TOO_LONG.into()),
            Ok(Some(step)) => {
                replay.take_if(|replay| !replay.advance());
                add(&step, &mut scene, replay.as_ref().map(Replay::instance));
            }
            Ok(None) => {
                break Some(recording.ending())
                    .filter(|end| *end != Ending::Whole)
                    .map(|end| end.to_string());
            }
            Err(error) => break Some(error.to_string()),
        }
    };
    Ok(scene)
}

fn add(step: &Step, scene: &mut Scene, instance: Option<&Instance<()>>) {
    let Some(outline) = scene.outline.clone() else { return };
    for event in &step.events {
        match event {
            Event::Status(node, to) => scene.timeline.set_status(place(outline.node(*node)), *to),
            Event::Call(leaf, call) => scene.called(outline.node(*leaf), *call),
            Event::Reason(leaf, reason) => scene.failed_because(outline.node(*leaf), reason),
            Event::Write(_, entry, value) => scene.write(*entry, value.as_ref()),
            Event::Timer(..) => {}
        }
    }
    let (answer, remark) = match &step.act {
        Act::Between => return,
        Act::Tick(Ok(answer)) => (Some(*answer), None),
        Act::CleanUp(None) => (None, None),
        Act::Tick(Err(error)) | Act::CleanUp(Some(error)) => {
            (None, Some(format!("error: {}", error.message)))
        }
        Act::Halt { reset } => {
            (None, Some(format!("the tree was {}", if *reset { "reset" } else { "halted" })))
        }
        Act::Gap(dropped) => {
            (None, Some(format!("{dropped} steps were dropped here, so what follows may be wrong")))
        }
        Act::Restore(sketch) => {
            sketch
                .statuses(&outline)
                .for_each(|(node, to)| scene.timeline.set_status(place(outline.node(node)), to));
            for (entry, stored) in sketch.entries(&outline).into_iter().flatten() {
                scene.write(entry, stored.and_then(|stored| outline.load(stored).ok()).as_ref());
            }
            if step.tick == 0 {
                return scene.timeline.backdate_entries();
            }
            (sketch.last_answer(), Some("the run goes on from a saved state".to_owned()))
        }
    };
    let frame = Frame {
        tick: Some(step.tick),
        time: step.time,
        answer,
        remark: remark.map(Into::into),
        ..Frame::default()
    };
    scene.timeline.end_frame(frame, |node| instance?.memory_index(outline.numbered(node + 1)?.id()));
}

pub(super) fn btlog(path: &Path) -> Result<Scene, Error> {
    /// A log has no ticks. Changes this close together are taken to be of one.
    const PAUSE: Duration = Duration::from_micros(500);
    const LONGEST_FRAME: Duration = Duration::from_millis(5);
    let in_file = |problem: &dyn std::fmt::Display| Error::in_file(path, problem);
    if !std::fs::metadata(path).map_err(|error| in_file(&error))?.is_file() {
        return Err(in_file(&"this is not a file"));
    }
    let bytes = std::fs::read(path).map_err(|error| in_file(&error))?;
    let (xml, changes) = btlog::read(&bytes).map_err(|problem| in_file(&problem))?;
    let Expanded { diagram, places, .. } =
        Expanded::read(&String::from_utf8_lossy(xml)).map_err(|problem| in_file(&problem))?;
    let mut scene = Scene::new(path.display().to_string());
    scene.show_diagram(diagram);
    let (mut changes, mut began, mut answer) = (changes.peekable(), None, None);
    while let Some((time, uid, byte)) = changes.next() {
        let Some((&node, to)) = places.get(&uid).zip(status(byte)) else {
            scene.notice = Some(format!(
                "the log is damaged after {}",
                tickwood_analysis::time(scene.timeline.frame(scene.timeline.last()).time)
            ));
            break;
        };
        scene.timeline.set_status(node, to);
        answer = to.answer().filter(|_| node == 0).or(answer);
        let start = *began.get_or_insert(time);
        let is_far = |(next, ..): &(Duration, u16, u8)| {
            next.abs_diff(time) > PAUSE || next.abs_diff(start) > LONGEST_FRAME
        };
        if (node, to) == (0, Status::Idle) || changes.peek().is_none_or(is_far) {
            end_frame_of_statuses(
                &mut scene.timeline,
                start,
                answer.take().filter(|answer| answer.is_finished()),
            );
            began = None;
        }
        if scene.timeline.weight > HEAVIEST {
            scene.notice = Some(TOO_LONG.into());
            break;
        }
    }
    Ok(scene)
}

/// `finished` is the answer of a root that is IDLE again.
pub(super) fn end_frame_of_statuses(
    timeline: &mut Timeline,
    time: Duration,
    finished: Option<tickwood::Answer>,
) {
    let answer = timeline.status(0).answer().or(finished);
    timeline.end_frame(Frame { time, answer, ..Frame::default() }, |_| None);
}

/// SKIPPED, which is 4, leaves a node IDLE.
pub(super) fn status(byte: u8) -> Option<Status> {
    [Status::Idle, Status::Running, Status::Success, Status::Failure, Status::Idle]
        .get(usize::from(byte))
        .copied()
}

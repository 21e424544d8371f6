//! A recording in the formats of other tools.

mod chrome;

use std::io::{self, Write};
use std::time::Duration;

use tickwood::Status;
use tickwood::outline::NodeId;

use crate::groot2::btlog;
use crate::recording::{Act, Event, Step};
use crate::{Ending, Error, Recording};

impl Recording {
    /// Writes Chrome's JSON trace format, which Perfetto opens: a slice for each run of a node, a mark for each
    /// leaf that ends at once, and a counter for each entry that holds numbers.
    pub fn write_chrome_trace(mut self, out: &mut impl Write) -> Result<Ending, Error> {
        let mut trace = chrome::Trace::begin(self.outline().clone(), out).map_err(unwritable)?;
        let ending = self.each_step(|step, time| trace.add(step, time))?;
        trace.end().map(|()| ending).map_err(unwritable)
    }

    /// Writes a `.btlog` for Groot2, which has only the changes of status.
    pub fn write_btlog(mut self, out: &mut impl Write) -> Result<Ending, Error> {
        let outline = self.outline().clone();
        crate::groot2::check_size(&outline)?;
        btlog::write_head(&outline, self.start, out).map_err(unwritable)?;
        self.each_step(|step, time| {
            let changes = status_changes(step, &outline).into_iter();
            changes
                .map(|(node, to)| btlog::record(time, outline.node(node), to))
                .try_for_each(|record| out.write_all(&record))
        })
    }

    /// Hands over each step with its time since the first, which never goes back. A gap does not end this.
    pub(crate) fn each_step(
        &mut self,
        mut each: impl FnMut(&Step, Duration) -> io::Result<()>,
    ) -> Result<Ending, Error> {
        let (mut first, mut elapsed, mut gap) = (None, Duration::ZERO, None);
        while let Some(step) = self.next_step()? {
            match step.act {
                Act::Gap(_) => gap = gap.or(Some(step.tick)),
                Act::Between => {}
                _ => elapsed = elapsed.max(step.time.saturating_sub(*first.get_or_insert(step.time))),
            }
            each(&step, elapsed).map_err(unwritable)?;
        }
        Ok(gap.map_or(self.ending(), Ending::Dropped))
    }
}

/// A restore counts as changes too.
pub(crate) fn status_changes(step: &Step, outline: &tickwood::outline::Outline) -> Vec<(NodeId, Status)> {
    if let Act::Restore(sketch) = &step.act {
        return sketch.statuses(outline).collect();
    }
    let change = |event: &Event| if let Event::Status(node, to) = *event { Some((node, to)) } else { None };
    step.events.iter().filter_map(change).collect()
}

fn unwritable(error: io::Error) -> Error {
    Error::Other(format!("cannot write the output: {error}"))
}

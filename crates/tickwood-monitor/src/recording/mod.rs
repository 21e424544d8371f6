//! Recordings in MCAP. `docs/recordings.md` describes the format.

mod capture;
mod format;
mod notebook;
mod queue;
mod reader;
mod recorder;
mod step;
mod writer;

pub use reader::{Ending, Recording};
pub use recorder::{Progress, Recorder};
pub(crate) use step::{Act, Author, Event, Step, StepError};

//! Runs behavior trees without their leaves' code.
//!
//! A [`Scenario`] says what the leaves answer, and a [`Simulation`] ticks the real engine through it on
//! virtual time. Leaves that are registered stay real, so this is also how to unit-test a tree:
//!
//! ```
//! use tickwood::{Answer, Project, Registry};
//! use tickwood_analysis::Scenario;
//!
//! let mut nodes = Registry::new();
//! nodes.condition("BatteryOk", |battery: &mut f64| *battery > 0.2);
//! let mut project = Project::new();
//! project.add_xml("test", "<ReactiveSequence><BatteryOk/><Drive/></ReactiveSequence>")?;
//!
//! let mut simulation = Scenario::new().leaf("Drive", "R")?.start(&nodes, &project, None)?;
//! assert_eq!(simulation.tick(&mut 0.9)?.calls(), "BatteryOk:check:S Drive:start:R");
//! assert_eq!(simulation.tick(&mut 0.1)?.calls(), "BatteryOk:check:F Drive:halt");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assumptions;
pub mod check;
mod described;
mod error;
pub mod explore;
mod files;
mod host_entries;
pub mod inspect;
pub mod json;
mod narrate;
mod scenario;
mod selection;
pub mod show;
mod simulation;
pub mod testing;
mod trace;

pub use assumptions::round_robin_note;
pub use error::Error;
pub use narrate::{Narrator, time};
pub use scenario::{Answers, Event, LeafScript, Scenario};
pub use simulation::Simulation;
pub use trace::{Tick, Trace};

//! A behavior-tree engine for robots, games and simulations. It runs BehaviorTree.CPP's XML.
//!
//! ```
//! use std::time::Duration;
//! use tickwood::{Answer, Registry};
//!
//! struct Robot { battery: f64, position: u32 }
//!
//! let mut nodes = Registry::new();
//! nodes.condition("BatteryOk", |robot: &mut Robot| robot.battery > 0.2);
//! nodes.action("Drive", |robot| {
//!     robot.position += 1;
//!     if robot.position < 3 { Answer::Running } else { Answer::Success }
//! });
//! let tree = nodes.parse("<ReactiveSequence> <BatteryOk/> <Drive/> </ReactiveSequence>")?;
//!
//! let (mut instance, mut robot) = (tree.instance(), Robot { battery: 1.0, position: 0 });
//! while instance.tick(&mut robot, Duration::ZERO)? == Answer::Running {}
//! assert_eq!(robot.position, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Noun | What it is |
//! | --- | --- |
//! | the world | Your own struct. Every leaf gets it as `&mut`. |
//! | [`Registry`] | Your leaves, by name. It loads XML, or a tree from the [`builder`]. |
//! | [`Tree`] | A compiled tree, shared by all of its instances. |
//! | [`Instance`] | The state of one run: statuses, memory and entries. You tick it. |
//! | [`Runner`] | Owns an instance and the world, ticks on a clock, and halts when it is dropped. |
//! | [`Action`] | A leaf that sends commands and can be halted. Its [`Ports`] come from a derive. |
//!
//! # Features
//!
//! | Feature | Gives |
//! | --- | --- |
//! | `std` (default) | XML, the runner, snapshots, threaded actions, and panics as errors. Without it the crate is `no_std` + `alloc`, and trees come from the builder. |
//! | `rayon` | Ticking a [`Crowd`] on all cores. |
//! | `tracing` | An observer that logs. |

#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

extern crate alloc;
// So that the derives work in this crate too.
extern crate self as tickwood;

/// `main` prints the `Debug` form of an error, and these are written for people.
macro_rules! debug_as_display {
    ($($ty:ty),*) => {$(
        impl core::fmt::Debug for $ty {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(self, f)
            }
        }
    )*};
}

pub mod builder;
mod compile;
pub mod control;
mod crowd;
mod describe;
pub mod description;
mod diagnostic;
mod edition;
mod engine;
mod error;
mod error_kind;
mod evaluate;
mod fault;
mod instance;
mod leaves;
pub mod limits;
mod nodes;
pub mod observer;
pub mod outline;
pub mod ports;
mod registry;
#[cfg(feature = "std")]
pub mod runner;
pub mod script;
#[cfg(feature = "std")]
pub mod snapshot;
mod status;
mod suggest;
mod tree;
mod value;

pub use crowd::{Crowd, CrowdError};
#[cfg(feature = "std")]
pub use describe::read_text;
pub use describe::{Format, Model, ModelPort, Project};
pub use diagnostic::{Diagnostic, LoadError, Severity};
pub use engine::Call;
pub use error::{EntryError, TickError};
pub use error_kind::ErrorKind;
pub use fault::{Fault, Outcome, fail};
pub use instance::{Failure, Instance, Key, KeyFor, stepping};
#[cfg(feature = "std")]
pub use leaves::blocking;
pub use leaves::{Action, Cancel, CrashHook, Reply, Verdict};
pub use observer::Observer;
pub use ports::{InOut, Input, Output, Ports, Setting};
pub use registry::{Registered, Registry};
#[cfg(feature = "std")]
pub use runner::Runner;
#[cfg(feature = "std")]
pub use snapshot::{Snapshot, SnapshotError};
pub use status::{Answer, Status};
pub use suggest::{Printable, distance, nearest, quote};
/// Makes each field of a struct a port. See [the trait](trait@Ports) for an example.
///
/// A field's doc comment describes its port. `#[port(default = 0.5)]` gives it a default, as a number, a
/// boolean or text, and `#[port(name = "other")]` another name.
pub use tickwood_macros::Ports;
pub use tree::Tree;
pub use value::{Data, Literal, Object, Value};
#[doc(hidden)]
pub use {leaves::no_crash_hook, value::Member};

/// What `std`'s prelude would give, for builds without it.
mod prelude {
    pub(crate) use alloc::borrow::ToOwned;
    pub(crate) use alloc::boxed::Box;
    pub(crate) use alloc::string::{String, ToString};
    pub(crate) use alloc::sync::Arc;
    pub(crate) use alloc::vec::Vec;
    pub(crate) use alloc::{format, vec};

    pub(crate) use hashbrown::HashMap;
}

//! Hearing what a tree does.
//!
//! ```
//! use tickwood::outline::NodeRef;
//! use tickwood::{Observer, Registry, Status};
//!
//! #[derive(Default)]
//! struct Started(Vec<String>);
//!
//! impl Observer for Started {
//!     fn status_changed(&mut self, node: NodeRef, _from: Status, to: Status) {
//!         if to == Status::Running {
//!             self.0.push(node.name().to_owned());
//!         }
//!     }
//! }
//!
//! let mut instance = Registry::new().parse(r#"<Sequence><Sleep msec="5"/></Sequence>"#)?.instance();
//! let mut started = Started::default();
//! instance.tick_observed(&mut (), Default::default(), &mut started)?;
//! assert_eq!(started.0, ["Sequence", "Sleep"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use core::time::Duration;

use crate::outline::{EntryRef, NodeRef, Outline};
use crate::{Answer, Status, TickError, Value};

/// A call that the engine made on a leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeafCall {
    /// A condition or an instant action was ticked.
    Check(Answer),
    /// An action began a run.
    Start(Answer),
    /// A running action was ticked.
    Resume(Answer),
    /// An action sent its commands. For the catch of a halted `TryCatch`, this is reported after its `Halt`.
    Issue,
    /// A running action was halted.
    Halt,
    /// A halted action had not stopped by its deadline, and is no longer waited for. Unless it
    /// [may be abandoned](crate::Registered::abandon_after), an `Error` follows.
    Abandon,
    /// A call on the leaf ended in an error or a panic. A halt or an issue step is reported as well, afterwards.
    Error,
}

/// Who wrote an entry.
#[derive(Clone, Copy, Debug)]
pub enum Writer<'a> {
    /// The node's own logic.
    Node(NodeRef<'a>),
    /// One of the node's pre- or postconditions.
    Condition(NodeRef<'a>),
    /// The program around the tree, since the last tick.
    Host,
}

macro_rules! observer_trait {
    ($($(#[$doc:meta])* fn $event:ident($($name:ident: $ty:ty),*);)*) => {
        /// Hears what an instance does. What it leaves out costs nothing.
        ///
        /// `()` observes nothing, a pair is both of its observers, and an `Option` or a `Box` is its content.
        #[expect(unused_variables, reason = "the names document the events")]
        pub trait Observer {
            $($(#[$doc])* #[inline(always)] fn $event(&mut self, $($name: $ty),*) {})*

            /// Return `false` to save the cost of [`Self::entry_written`] and [`Self::failed_because`].
            #[inline(always)]
            fn wants_writes(&self) -> bool {
                true
            }

            /// Whether it is `()`, for which control nodes have a faster form.
            #[doc(hidden)]
            #[inline(always)]
            fn hears_nothing(&self) -> bool {
                false
            }

            /// Asked by [`Instance::step`](crate::Instance::step) before a node is ticked.
            #[inline(always)]
            fn pauses_before(&mut self, node: NodeRef<'_>) -> bool {
                false
            }
        }

        forward!([A: Observer, B: Observer] (A, B), |this| [&mut this.0, &mut this.1], this.0.wants_writes() || this.1.wants_writes(), this.0.hears_nothing() && this.1.hears_nothing(); $($(#[$doc])* $event($($name: $ty),*))*);
        forward!([O: Observer + ?Sized] &mut O, |this| [&mut **this], (**this).wants_writes(), (**this).hears_nothing(); $($(#[$doc])* $event($($name: $ty),*))*);
        forward!([O: Observer + ?Sized] alloc::boxed::Box<O>, |this| [&mut **this], (**this).wants_writes(), (**this).hears_nothing(); $($(#[$doc])* $event($($name: $ty),*))*);

        impl<O: Observer> Observer for Option<O> {
            $($(#[$doc])* #[inline(always)] fn $event(&mut self, $($name: $ty),*) {
                if let Some(inner) = self {
                    inner.$event($($name),*);
                }
            })*

            fn wants_writes(&self) -> bool {
                self.as_ref().is_some_and(O::wants_writes)
            }

            fn pauses_before(&mut self, node: NodeRef<'_>) -> bool {
                self.as_mut().is_some_and(|inner| inner.pauses_before(node))
            }
        }
    };
}

/// Implements `Observer` by handing each event to the listed parts.
macro_rules! forward {
    ([$($generics:tt)*] $outer:ty, |$this:ident| $parts:tt, $wants_writes:expr, $hears_nothing:expr; $($(#[$doc:meta])* $event:ident($($name:ident: $ty:ty),*))*) => {
        impl<$($generics)*> Observer for $outer {
            $($(#[$doc])* #[inline(always)] fn $event(&mut self, $($name: $ty),*) {
                let $this = self;
                forward!(@each $parts $event($($name),*));
            })*

            #[inline(always)]
            fn wants_writes(&self) -> bool {
                let $this = self;
                $wants_writes
            }

            #[inline(always)]
            fn hears_nothing(&self) -> bool {
                let $this = self;
                $hears_nothing
            }

            #[inline(always)]
            fn pauses_before(&mut self, node: NodeRef<'_>) -> bool {
                let $this = self;
                forward!(@any $parts pauses_before(node))
            }
        }
    };
    (@each [$($part:expr),*] $event:ident $arguments:tt) => { $(($part).$event $arguments;)* };
    (@any [$($part:expr),*] $question:ident $arguments:tt) => { $(($part).$question $arguments)||* };
}

observer_trait! {
    /// A tick begins. Ticks are numbered from 1.
    fn tick_started(tree: &Outline, number: u64, now: Duration);
    /// The tick is over, its issue step included. After an error, the halts have been reported too.
    fn tick_ended(tree: &Outline, result: Result<Answer, &TickError>);
    /// Between two ticks the tree has been halted, or with `reset`, reset.
    fn tree_halted(tree: &Outline, reset: bool, now: Duration);
    /// [Without a tick of the tree](crate::Instance::poll_stopping), the clean-ups that outlive a halt have had a
    /// tick of their own. After an error, the halts have been reported too.
    fn clean_ups_ticked(tree: &Outline, number: u64, now: Duration, error: Option<&TickError>);
    /// The instance is not a new one. It stands where this [sketch](crate::Instance::sketch) says.
    #[cfg(feature = "std")]
    fn restored(tree: &Outline, sketch: &crate::Snapshot);
    /// The host has [moved](crate::Instance::set_deadline) the end of a node's timer.
    fn timer_moved(node: NodeRef<'_>, deadline: Duration);
    /// A node's stored status changed. SKIPPED is never stored.
    fn status_changed(node: NodeRef<'_>, from: Status, to: Status);
    /// A node answered. Nodes that only wait for a running action are not ticked, and so don't answer.
    fn answered(node: NodeRef<'_>, answer: Answer);
    /// A leaf was called. What it wrote has been reported just before.
    fn called(leaf: NodeRef<'_>, call: LeafCall);
    /// A leaf gave a reason for the FAILURE that was reported just before.
    fn failed_because(leaf: NodeRef<'_>, reason: &str);
    /// A RUNNING node was halted, after its children.
    fn halted(node: NodeRef<'_>);
    /// An entry was written, or with `None`, unset.
    fn entry_written(writer: Writer<'_>, entry: EntryRef<'_>, value: Option<&Value>);
}

impl Observer for () {
    #[inline(always)]
    fn hears_nothing(&self) -> bool {
        true
    }

    #[inline(always)]
    fn wants_writes(&self) -> bool {
        false
    }
}

/// Logs to [`tracing`] under the target `tickwood`.
///
/// Errors are at the level ERROR, actions that did not stop in time at WARN, the starts, ends and halts of
/// actions at INFO, writes at DEBUG, and every change of status at TRACE.
#[cfg(feature = "tracing")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Tracing;

#[cfg(feature = "tracing")]
impl Observer for Tracing {
    fn tick_ended(&mut self, _: &Outline, result: Result<Answer, &TickError>) {
        if let Err(error) = result {
            tracing::error!(target: "tickwood", %error, "the tree was halted");
        }
    }

    fn clean_ups_ticked(&mut self, _: &Outline, _: u64, _: Duration, error: Option<&TickError>) {
        if let Some(error) = error {
            tracing::error!(target: "tickwood", %error, "the tree was halted");
        }
    }

    fn status_changed(&mut self, node: NodeRef<'_>, from: Status, to: Status) {
        tracing::trace!(target: "tickwood", ?node, %from, %to, "status");
    }

    fn called(&mut self, node: NodeRef<'_>, call: LeafCall) {
        match call {
            LeafCall::Start(answer) => tracing::info!(target: "tickwood", ?node, %answer, "started"),
            LeafCall::Resume(Answer::Running) | LeafCall::Check(_) | LeafCall::Issue | LeafCall::Error => {}
            LeafCall::Resume(answer) => tracing::info!(target: "tickwood", ?node, %answer, "ended"),
            LeafCall::Halt => tracing::info!(target: "tickwood", ?node, "halted"),
            LeafCall::Abandon => tracing::warn!(target: "tickwood", ?node, "did not stop in time"),
        }
    }

    fn entry_written(&mut self, _: Writer<'_>, entry: EntryRef<'_>, value: Option<&Value>) {
        tracing::debug!(target: "tickwood", key = entry.path(), ?value, "written");
    }

    fn wants_writes(&self) -> bool {
        tracing::enabled!(target: "tickwood", tracing::Level::DEBUG)
    }
}

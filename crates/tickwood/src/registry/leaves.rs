//! Registering each kind of leaf.

use super::{Registered, Registry};
use crate::leaves::{FutureAction, leaf_of, stateful};
use crate::outline::NodeKind;
use crate::prelude::*;
use crate::{Action, Call, Cancel, Outcome, Ports, Reply, Verdict};

impl<C: 'static> Registry<C> {
    /// Adds a condition: a question that is asked whenever it is ticked.
    pub fn condition<R: Verdict>(
        &mut self,
        name: &str,
        ask: impl Fn(&mut C) -> R + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.condition_with(name, move |world, (): &(), _| Ok(ask(world)))
    }

    /// Adds a condition with ports.
    ///
    /// ```
    /// use tickwood::{Input, Registry};
    /// # struct Robot { battery: f64 }
    ///
    /// let mut nodes = Registry::new();
    /// nodes
    ///     .condition_with("BatteryAbove", |robot: &mut Robot, level: &Input<f64>, call| {
    ///         Ok(robot.battery > level.get(call)?)
    ///     })
    ///     .ports(["level"]);
    /// nodes.parse(r#"<BatteryAbove level="0.2"/>"#)?;
    /// # Ok::<(), tickwood::LoadError>(())
    /// ```
    pub fn condition_with<P: Ports, R: Verdict>(
        &mut self,
        name: &str,
        ask: impl Fn(&mut C, &P, &mut Call<'_>) -> Outcome<R> + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.function(name, NodeKind::Condition, ask)
    }

    /// Adds an action that is over at once. It acts when it is ticked, so it is no place for motor commands.
    pub fn instant<R: Reply>(
        &mut self,
        name: &str,
        act: impl Fn(&mut C) -> R + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.instant_with(name, move |world, (): &(), _| Ok(act(world)))
    }

    /// Adds an instant action with ports.
    pub fn instant_with<P: Ports, R: Reply>(
        &mut self,
        name: &str,
        act: impl Fn(&mut C, &P, &mut Call<'_>) -> Outcome<R> + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.function(name, NodeKind::Instant, act)
    }

    /// Adds an action that does a bit of work on each tick, and answers RUNNING until it is done.
    ///
    /// A `bool` is SUCCESS or FAILURE, never "not yet". A closure that uses `?` names its result, as in
    /// `|robot| -> Outcome { ... }`.
    ///
    /// A halt just stops the calls. For anything that goes on by itself, use [`Self::stateful`].
    pub fn action<R: Reply>(
        &mut self,
        name: &str,
        work: impl Fn(&mut C) -> R + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.action_with(name, move |world, (): &(), _| Ok(work(world)))
    }

    /// Adds such an action with ports. [`Call::is_starting`] tells the first call of a run.
    pub fn action_with<P: Ports, R: Reply>(
        &mut self,
        name: &str,
        work: impl Fn(&mut C, &P, &mut Call<'_>) -> Outcome<R> + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.function(name, NodeKind::Action, work)
    }

    /// Adds an [`Action`]. `setup` runs at load, once for each node of this type, and gets the node's ports.
    ///
    /// An action that is nothing but its ports passes [`Ports::setup`]. One that needs more builds it here,
    /// such as a client from a [`Setting`](crate::Setting). An error becomes a load error.
    pub fn stateful<P: Ports, A: Action<C>>(
        &mut self,
        name: &str,
        setup: impl Fn(P) -> Outcome<A> + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.define(name, NodeKind::Action, move |ports| Ok(stateful(setup(ports)?, false)))
    }

    /// Adds an action that is a future. `make` is called, and the future first polled, in the issue step.
    ///
    /// The future is polled inside ticks and must not block. It cannot borrow the world, so clone what it
    /// needs. A halt drops it, unless it keeps the [`Cancel`]; an error that it returns while it is stopping
    /// is an error of the tree. Inside async code, use [`Runner::run_async`](crate::Runner::run_async).
    ///
    /// ```
    /// # use tickwood::{Cancel, Registry};
    /// # #[derive(Clone)] struct Base;
    /// # impl Base { async fn go(&self) {} async fn stop(&self) {} }
    /// # struct Robot { base: Base }
    /// async fn navigate(base: Base, cancel: Cancel) {
    ///     if cancel.unless_cancelled(base.go()).await.is_none() {
    ///         base.stop().await;
    ///     }
    /// }
    ///
    /// let mut nodes = Registry::new();
    /// nodes.future("Navigate", |robot: &mut Robot, cancel| navigate(robot.base.clone(), cancel));
    /// ```
    pub fn future<F>(
        &mut self,
        name: &str,
        make: impl Fn(&mut C, Cancel) -> F + Send + Sync + 'static,
    ) -> Registered<'_>
    where
        F: Future<Output: Reply + Send> + Send + 'static,
    {
        self.future_with(name, move |world, (): &(), _, cancel| Ok(make(world, cancel)))
    }

    /// Adds such an action with ports. `make` reads the inputs as they were when the action started, and
    /// the future returns the outputs, with [`Output::with`](crate::Output::with).
    pub fn future_with<P: Ports, F>(
        &mut self,
        name: &str,
        make: impl Fn(&mut C, &P, &Call<'_>, Cancel) -> Outcome<F> + Send + Sync + 'static,
    ) -> Registered<'_>
    where
        F: Future<Output: Reply + Send> + Send + 'static,
    {
        let make = Arc::new(make);
        self.stateful(name, move |ports: P| {
            let make = make.clone();
            Ok(FutureAction::new(move |world, call, cancel| make(world, &ports, call, cancel)))
        })
    }

    fn function<P: Ports, R: Reply>(
        &mut self,
        name: &str,
        kind: NodeKind,
        function: impl Fn(&mut C, &P, &mut Call<'_>) -> Outcome<R> + Send + Sync + 'static,
    ) -> Registered<'_> {
        let function = Arc::new(function);
        self.define(name, kind, move |ports: P| {
            let function = function.clone();
            Ok(leaf_of(
                kind,
                #[inline(always)]
                move |world: &mut C, call: &mut Call<'_>| function(world, &ports, call)?.deliver(call),
            ))
        })
    }
}

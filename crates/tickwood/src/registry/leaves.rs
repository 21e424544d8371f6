//! Registering each kind of leaf.

use core::marker::PhantomData;

use super::{Registered, Registry};
use crate::leaves::{Command, CrashHook, FutureAction, leaf_of, stateful};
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
    /// It acts when it is ticked, which is before the action that it displaces has stopped, and a halt just stops
    /// the calls. For anything that moves or goes on by itself, use [`Self::command`].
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

    /// Adds an action that sends a command and can be halted.
    ///
    /// `issue` sends it, once the actions that this one displaces have stopped. `resume` says on each later tick how it
    /// is going. `halt` stops it, and does not follow a SUCCESS or a FAILURE.
    ///
    /// ```
    /// use tickwood::{Answer, Registry};
    /// # struct Robot { speed: f64, has_arrived: bool }
    ///
    /// let mut nodes = Registry::new();
    /// nodes.command(
    ///     "Drive",
    ///     |robot: &mut Robot| robot.speed = 1.0,
    ///     |robot| if robot.has_arrived { Answer::Success } else { Answer::Running },
    ///     |robot| robot.speed = 0.0,
    /// );
    /// ```
    pub fn command<Issued: Reply, Resumed: Verdict, Halted: Reply>(
        &mut self,
        name: &str,
        issue: impl Fn(&mut C) -> Issued + Send + Sync + 'static,
        resume: impl Fn(&mut C) -> Resumed + Send + Sync + 'static,
        halt: impl Fn(&mut C) -> Halted + Send + Sync + 'static,
    ) -> Registered<'_> {
        self.command_with(
            name,
            move |world, (): &(), _| Ok(issue(world)),
            move |world, (), _| Ok(resume(world)),
            move |world, (), _| Ok(halt(world)),
        )
    }

    /// Adds such an action with ports.
    pub fn command_with<P: Ports, Issued: Reply, Resumed: Verdict, Halted: Reply>(
        &mut self,
        name: &str,
        issue: impl Fn(&mut C, &P, &mut Call<'_>) -> Outcome<Issued> + Send + Sync + 'static,
        resume: impl Fn(&mut C, &P, &mut Call<'_>) -> Outcome<Resumed> + Send + Sync + 'static,
        halt: impl Fn(&mut C, &P, &mut Call<'_>) -> Outcome<Halted> + Send + Sync + 'static,
    ) -> Registered<'_> {
        let steps = Arc::new((issue, resume, halt));
        self.stateful(name, move |ports: P| Ok(Command { ports, steps: steps.clone() }))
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
    ) -> Registered<'_, CrashHook<C, ()>>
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
    ) -> Registered<'_, CrashHook<C, P>>
    where
        F: Future<Output: Reply + Send> + Send + 'static,
    {
        let (make, hook) = (Arc::new(make), CrashHook::new());
        let shared = hook.share();
        let registered = self.stateful(name, move |ports: P| {
            Ok(FutureAction { ports, make: make.clone(), after_crash: shared.share(), future: PhantomData })
        });
        Registered(registered.0, hook)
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

//! What more can be said of a node type once it is registered.

use core::time::Duration;

use crate::leaves::CrashHook;
use crate::outline::NodeType;
use crate::prelude::*;
use crate::{Call, Outcome, Reply};

/// A node type that has just been registered, to say more about it.
pub struct Registered<'a, Hook = ()>(pub(super) &'a mut NodeType, pub(super) Hook);

impl<Hook> Registered<'_, Hook> {
    /// Names the ports of a closure that takes one port, or a tuple of them, in place of a derived struct.
    ///
    /// # Panics
    /// If there are not as many names as ports.
    #[track_caller]
    pub fn ports<const N: usize>(self, names: [&'static str; N]) -> Self {
        assert!(
            N == self.0.ports.len(),
            "`{}` has {} ports, but {N} names were given",
            self.0.name,
            self.0.ports.len()
        );
        self.0.ports.iter_mut().zip(names).for_each(|(port, name)| port.name = name.into());
        self
    }

    /// Describes the node, for [`Registry::models_xml`](crate::Registry::models_xml).
    pub fn doc(self, text: &str) -> Self {
        self.0.doc = text.to_owned();
        self
    }

    /// Sets how long a halted action may take to stop. The default is 5 seconds.
    ///
    /// Taking longer is an error that names the action, and the actions that waited for it never issue.
    pub fn stop_within(self, limit: Duration) -> Self {
        (self.0.stop_within, self.0.may_be_abandoned) = (limit, false);
        self
    }

    /// In place of [`Self::stop_within`], for an action whose stop need not be seen through: after this long it is
    /// dropped with no error, and the actions that waited for it go ahead.
    pub fn abandon_after(self, limit: Duration) -> Self {
        (self.0.stop_within, self.0.may_be_abandoned) = (limit, true);
        self
    }

    /// Names the things that the action's commands act on, such as `"arm"`.
    ///
    /// It then waits to issue only while something is stopping that shares one of them, or that names none.
    pub fn uses(self, resources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.resources = resources.into_iter().map(Into::into).collect();
        self
    }
}

impl<'a, C, P> Registered<'a, CrashHook<C, P>> {
    /// Gives a future a way to stop what a process that crashed left going.
    ///
    /// The future itself died with that process, and so cannot hear a halt. If the tree halts the action before it has
    /// started again, the future that `stop` makes runs in its place, and counts as stopping. Without this hook, that
    /// halt is an error that names the action.
    ///
    /// ```
    /// # #[derive(Clone)] struct Base;
    /// # impl Base { async fn go(self) {} async fn stop(self) {} }
    /// # let mut nodes = tickwood::Registry::new();
    /// nodes.future("Navigate", |base: &mut Base, _| base.clone().go()).after_crash(|base| base.clone().stop());
    /// ```
    pub fn after_crash<F>(self, stop: impl Fn(&mut C) -> F + Send + Sync + 'static) -> Registered<'a>
    where
        F: Future<Output: Reply> + Send + 'static,
    {
        self.after_crash_with(move |world, _, _| Ok(stop(world)))
    }

    /// The same, with the action's ports.
    pub fn after_crash_with<F>(
        self,
        stop: impl Fn(&mut C, &P, &Call<'_>) -> Outcome<F> + Send + Sync + 'static,
    ) -> Registered<'a>
    where
        F: Future<Output: Reply> + Send + 'static,
    {
        self.1.set(stop);
        Registered(self.0, ())
    }
}

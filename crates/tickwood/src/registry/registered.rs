//! What more can be said of a node type once it is registered.

use alloc::borrow::Cow;
use core::time::Duration;

use crate::control::Memory;
use crate::description::{Behavior, PortInfo};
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
            N == self.0.description.ports.len(),
            "`{}` has {} ports, but {N} names were given",
            self.0.name,
            self.0.description.ports.len()
        );
        self.0.description.ports.iter_mut().zip(names).for_each(|(port, name)| port.name = name.into());
        self
    }

    /// Describes the node, for [`Registry::models_xml`](crate::Registry::models_xml).
    pub fn doc(self, text: &str) -> Self {
        self.0.description.doc = text.to_owned();
        self
    }

    /// Says what the node does, for lints, proofs and pictures. It replaces what
    /// [`Control::behavior`](crate::control::Control::behavior) gave.
    pub fn behavior(self, behavior: Behavior) -> Self {
        self.0.description.behavior = behavior;
        self
    }

    /// Names the words of a memory that is a number or a tuple, in place of a derived struct.
    ///
    /// # Panics
    /// If there are not as many names as words.
    #[track_caller]
    pub fn memory(self, names: impl IntoIterator<Item = impl Into<Cow<'static, str>>>) -> Self {
        let names: Vec<_> = names.into_iter().collect();
        let (words, given) = (self.0.description.memory.len(), names.len());
        assert!(
            words == given,
            "`{}` has {words} words of memory, but {given} names were given",
            self.0.name
        );
        for (field, name) in self.0.description.memory.iter_mut().zip(names) {
            field.name = name.into();
        }
        self
    }

    pub(crate) fn memory_of<M: Memory>(self) -> Self {
        self.0.description.memory = (0..M::WORDS).map(M::field).collect();
        for field in self.0.description.memory.iter_mut().filter(|field| field.name.is_empty()) {
            field.name = "memory".into();
        }
        self
    }

    /// Lets a port load under the names that it had before.
    pub(crate) fn old_port_names(mut self, port: &str, old_names: &'static [&'static str]) -> Self {
        self.port_mut(port).old_names = old_names;
        self
    }

    /// Leaves the default of a port to `describe/round_robin.rs`.
    pub(crate) fn default_follows_nav2(mut self, port: &str) -> Self {
        self.port_mut(port).default_follows_nav2 = true;
        self
    }

    /// Marks a built-in node that release 0.1.0 did not have.
    pub(crate) fn after_first_edition(self) -> Self {
        self.0.is_in_first_edition = false;
        self
    }

    fn port_mut(&mut self, name: &str) -> &mut PortInfo {
        let index = self.0.description.port_index(name).expect("a built-in node names its own ports");
        &mut self.0.description.ports[index]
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

//! Trees whose nodes are not all registered: what simulators, linters and other languages stand on.

use super::{Registered, Registry};
use crate::compile::{UnknownNodes, compile};
use crate::leaves::stateful;
use crate::outline::{NodeKind, Origin, Outline};
use crate::ports::{Binder, PortList};
use crate::prelude::*;
use crate::{Action, LoadError, Outcome, Project};

impl<C: 'static> Registry<C> {
    /// Supplies every leaf that is not registered. A condition only ever gets [`Action::start`].
    ///
    /// Such a leaf is a condition if its tag or a model says so, and else an action.
    pub fn unknown_leaves<A: Action<C>>(
        &mut self,
        make: impl Fn(&mut Binder<'_, '_>) -> Outcome<A> + Send + Sync + 'static,
    ) -> &mut Self {
        self.unknown_leaves = Some(Arc::new(move |binder| {
            Ok(Some(stateful(make(binder)?, binder.kind() == NodeKind::Condition)))
        }));
        self
    }

    /// Gives a leaf type that the user registered other logic, keeping its kind and ports. Says whether
    /// there was one.
    pub fn replace_leaf<A: Action<C>>(
        &mut self,
        name: &str,
        make: impl Fn(&mut Binder<'_, '_>) -> Outcome<A> + Send + Sync + 'static,
    ) -> bool {
        let old = self.names.get(name).map(|&index| self.definitions[index].node_type.clone());
        let Some(old) = old.filter(|old| old.description.kind.is_leaf() && old.origin == Origin::Registered)
        else {
            return false;
        };
        self.stand_in_leaf(name, old.description.kind, old.description.ports.clone(), make);
        true
    }

    pub(crate) fn stand_in_leaf<A: Action<C>>(
        &mut self,
        name: &str,
        kind: NodeKind,
        ports: PortList,
        make: impl Fn(&mut Binder<'_, '_>) -> Outcome<A> + Send + Sync + 'static,
    ) {
        self.dynamic_leaf(name, kind, ports, move |binder| {
            binder.connect_all();
            make(binder).map(Some)
        });
    }

    /// Chooses, by its type, the known node that stands in for each unknown one with children.
    ///
    /// The text of an `Err` is the advice in the load error.
    pub fn unknown_parents(
        &mut self,
        choose: impl Fn(&str) -> Result<String, String> + Send + Sync + 'static,
    ) -> &mut Self {
        self.unknown_parents = Some(Arc::new(choose));
        self
    }

    /// Adds a leaf whose ports are known only at run time, as in a binding for another language.
    ///
    /// `make` binds them with [`Port::bind`](crate::ports::Port::bind), and gives `None` if one does.
    pub fn dynamic_leaf<A: Action<C>>(
        &mut self,
        name: &str,
        kind: NodeKind,
        ports: PortList,
        make: impl Fn(&mut Binder<'_, '_>) -> Outcome<Option<A>> + Send + Sync + 'static,
    ) -> Registered<'_> {
        let is_instant = kind != NodeKind::Action;
        self.add(
            name,
            kind,
            ports,
            Arc::new(move |binder| Ok(make(binder)?.map(|leaf| stateful(leaf, is_instant)))),
        )
    }

    /// Expands and checks a tree without needing logic for its nodes. `None` asks for the main tree.
    pub fn outline(&self, project: &Project, tree: Option<&str>) -> Result<Arc<Outline>, LoadError> {
        compile(self, project, tree, UnknownNodes::Accept).map(|program| program.outline)
    }
}

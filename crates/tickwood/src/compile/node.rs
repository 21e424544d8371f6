//! Gives one node its logic, from the registry or from whatever stands in for an unknown type.

use super::lookup::Meaning;
use super::{Compiler, Site, UnknownNodes, subtree};
use crate::describe::{Attribute, Element, Wrapping};
use crate::description::Description;
use crate::engine::Logic;
use crate::outline::{NodeKind, NodeType, Origin};
use crate::ports::{Binder, Given};
use crate::prelude::*;
use crate::registry::Make;
use crate::suggest::quote;
use crate::{Diagnostic, nodes};

const REGISTER_IT: &str = "register it before the tree is loaded";

impl<'p, C: 'static> Compiler<'p, C> {
    /// The index of the node's type, and its logic unless an error was reported.
    pub(super) fn logic(
        &mut self,
        document: usize,
        site: Site<'p>,
        meaning: &Meaning,
    ) -> (usize, Option<Logic<C>>) {
        let (element, project) = (site.element, self.lookup.project);
        let name = element.type_name().0;
        match *meaning {
            _ if element.is_long_form() && element.get("ID").is_none() => {
                self.report(element, |problem| problem(format!("`<{}>` needs an `ID`", element.tag())));
                (0, None)
            }
            Meaning::Defined(index) => (index, self.defined(document, site, index, false)),
            Meaning::MissingTree if !self.is_in_replaced_call && !self.is_replaced(site) => {
                let message = format!("there is no tree with the ID {}", quote(name));
                self.report(element, |problem| {
                    problem(message).suggesting(name, project.tree_ids()).with_help(
                        "if another file has it, add an `<include>`, or give its file or folder with `--with`",
                    )
                });
                (0, None)
            }
            Meaning::Call(_) | Meaning::MissingTree => {
                if subtree::has_bare_value(element) {
                    let what = "a subtree's value without braces";
                    self.ambiguities.check(&mut self.linker, self.registry, project, document, element, what);
                }
                let node_type = self.unknown_type(NodeKind::SubTree.tag(), NodeKind::SubTree);
                self.check_children(element, node_type);
                if self.is_replaced(site) || matches!(meaning, Meaning::MissingTree) {
                    return self.unknown_of_kind(document, site, NodeKind::Action);
                }
                (node_type, Some(nodes::subtree()))
            }
            Meaning::Unknown => self.unknown(document, site),
        }
    }

    /// Whether the project asks for an action in place of this subtree call.
    pub(super) fn is_replaced(&self, call: Site<'p>) -> bool {
        let keys = &self.lookup.project.replaced_calls;
        !keys.is_empty()
            && (keys.contains(call.element.type_name().0)
                || call.element.value("name").is_some_and(|name| keys.contains(name))
                || keys.contains(&format!("#{}", call.number)))
    }

    fn defined(
        &mut self,
        document: usize,
        site: Site<'p>,
        index: usize,
        stands_in: bool,
    ) -> Option<Logic<C>> {
        let (definition, element) = (&self.registry.definitions[index], site.element);
        let node_type = &*definition.node_type;
        self.check_children(element, index);
        if node_type.description.ports.iter().any(|port| port.name.is_empty()) {
            let message = format!("{} has ports without names", quote(&node_type.name));
            self.report(element, |problem| {
                problem(message).with_help("add `.ports([...])` where it is registered")
            });
            return None;
        }
        let description = &node_type.description;
        if let Some((port, _)) =
            description.behavior.roles.iter().find(|(port, _)| description.port(port).is_none())
        {
            let message = format!(
                "{} has no port {}, but its behavior gives that a role",
                quote(&node_type.name),
                quote(port)
            );
            self.report(element, |problem| problem(message).with_help("correct the name in `with_role`"));
            return None;
        }
        self.linker.match_ports(element, node_type, stands_in, &mut self.given);
        if let Some(port) = description.ports.iter().position(|port| port.default_follows_nav2) {
            self.supply_wrap_around(document, element, node_type, port);
        }
        self.make(site, node_type, &definition.make)
    }

    /// Gives a `RoundRobin` that leaves the port out the value that its Nav2 has.
    fn supply_wrap_around(
        &mut self,
        document: usize,
        element: Element<'p>,
        node_type: &NodeType,
        port: usize,
    ) {
        let wrap_around @ Given::Nothing = &mut self.given[port] else { return };
        let project = self.lookup.project;
        let wrapping = Wrapping::of(element.document, project.models.get(&node_type.name), project.edition);
        if wrapping.wraps {
            let span = element.span();
            *wrap_around = Given::Attribute(Attribute {
                name: "",
                value: "true",
                name_span: span,
                value_span: span,
                index: 0,
            });
        }
        if wrapping.is_assumed {
            let what = "a `RoundRobin` without `wrap_around`";
            self.ambiguities.check(&mut self.linker, self.registry, project, document, element, what);
        }
    }

    fn make(&mut self, site: Site<'p>, node_type: &NodeType, make: &Make<C>) -> Option<Logic<C>> {
        let mut binder = Binder { linker: &mut self.linker, site, node_type, given: &self.given };
        crate::fault::catch_panic(|| make(&mut binder)).flatten().unwrap_or_else(|fault| {
            let message = format!("{}: {fault}", quote(site.element.type_name().0));
            self.report(site.element, |problem| problem(message));
            None
        })
    }

    fn unknown(&mut self, document: usize, site: Site<'p>) -> (usize, Option<Logic<C>>) {
        let element = site.element;
        let model = self.lookup.project.models.get(element.type_name().0);
        self.linker.bind_unknown(site, model);
        let is = |kind| element.tag() == NodeKind::tag(kind) || model.is_some_and(|model| model.kind == kind);
        let kind = match element.children().count() {
            0 if is(NodeKind::Condition) => NodeKind::Condition,
            0 => NodeKind::Action,
            1 if !is(NodeKind::Control) => NodeKind::Decorator,
            _ => NodeKind::Control,
        };
        self.unknown_of_kind(document, site, kind)
    }

    fn unknown_of_kind(
        &mut self,
        document: usize,
        site: Site<'p>,
        kind: NodeKind,
    ) -> (usize, Option<Logic<C>>) {
        let (element, registry, name) = (site.element, self.registry, site.element.type_name().0);
        let node_type = self.unknown_type(name, kind);
        if self.unknown_nodes == UnknownNodes::Accept || self.is_in_replaced_call {
            return (node_type, Some(nodes::subtree()));
        }
        let mut advice = None;
        match (&registry.unknown_leaves, &registry.unknown_parents) {
            (Some(make), _) if kind.is_leaf() => {
                return (node_type, self.make(site, &self.types[node_type].clone(), make));
            }
            (_, Some(choose)) if !kind.is_leaf() => match choose(name) {
                Ok(stand_in) => match registry.names.get(&stand_in) {
                    Some(&index) => return (index, self.defined(document, site, index, true)),
                    None => advice = Some(format!("its stand-in, {}, is not known either", quote(&stand_in))),
                },
                Err(help) => advice = Some(help),
            },
            _ => {}
        }
        let (project, is_own_type) = (self.lookup.project, self.lookup.own_types.contains(name));
        self.report(element, |problem| {
            if is_own_type {
                let message =
                    format!("by its model, {} is the project's own node, not the built-in one", quote(name));
                return problem(message).with_help(advice.as_deref().unwrap_or(REGISTER_IT));
            }
            let known =
                registry.names.keys().map(String::as_str).chain(project.tree_ids()).chain(["SubTree"]);
            let meant = match name {
                "Retry" => "RetryUntilSuccessful",
                "Selector" | "Select" => "Fallback",
                "Invert" | "Not" => "Inverter",
                _ => name,
            };
            let problem = problem(format!("the node {} is not known", quote(name))).suggesting(meant, known);
            match advice {
                Some(advice) => problem.with_help(advice),
                None if problem.help().is_empty() => problem.with_help(REGISTER_IT),
                None => problem,
            }
        });
        (node_type, None)
    }

    fn unknown_type(&mut self, name: &'p str, kind: NodeKind) -> usize {
        *self.unknown_types.entry((name, kind)).or_insert_with(|| {
            let origin = if kind == NodeKind::SubTree { Origin::BuiltIn } else { Origin::Unknown };
            let description = match self.lookup.project.descriptions.get(name) {
                Some(stored) if stored.kind.is_leaf() == kind.is_leaf() && kind != NodeKind::SubTree => {
                    stored.clone()
                }
                _ => Description::new(kind),
            };
            self.types.push(Arc::new(NodeType::new(name, origin, description)));
            self.types.len() - 1
        })
    }

    fn check_children(&mut self, element: Element<'p>, node_type: usize) {
        let (allowed, count) = (&self.types[node_type].description.children, element.children().count());
        let wanted = match (*allowed.start(), *allowed.end()) {
            _ if allowed.contains(&count) => return,
            (0, 0) => "no children".into(),
            (1, 1) => "one child".into(),
            (1, usize::MAX) => "at least one child".into(),
            (least, usize::MAX) => format!("at least {least} children"),
            (least, most) if least == most => format!("{least} children"),
            (least, most) if least + 1 == most => format!("{least} or {most} children"),
            (least, most) => format!("{least} to {most} children"),
        };
        let message = format!("{} takes {wanted}, but has {count}", quote(element.type_name().0));
        self.report(element, |problem| problem(message));
    }

    fn report(
        &mut self,
        element: Element<'p>,
        describe: impl FnOnce(&dyn Fn(String) -> Diagnostic) -> Diagnostic,
    ) {
        let span = element.type_name().1;
        self.linker
            .problems
            .report_nth(element.document, span, usize::MAX, |here| describe(&|message| here.error(message)));
    }
}

//! Sorts a node's attributes into ports, pre- and postconditions, and editor notes.

use super::{Linker, Site, key_in};
use crate::describe::{Attribute, Element};
use crate::description::Role;
use crate::edition::Edition;
use crate::engine::{Conditions, Guard};
use crate::outline::{NodeType, Origin, PortPlace};
use crate::ports::Given;
use crate::prelude::*;
use crate::script::Script;
use crate::suggest::{distance, list, nearest, quote};
use crate::{Answer, Model, Project, Registry};

const RESERVED: [&str; 11] = [
    "_failureIf",
    "_successIf",
    "_skipIf",
    "_while",
    "_onlyIf",
    "_onStart",
    "_onSuccess",
    "_onFailure",
    "_onHalted",
    "_post",
    "_autoremap",
];

/// The attributes that are not `name`, `ID`, conditions or notes.
pub(super) fn ports_of(element: Element<'_>) -> impl Iterator<Item = Attribute<'_>> + Clone {
    element.attributes().filter(|found| !found.name.starts_with('_') && !matches!(found.name, "name" | "ID"))
}

fn reserved(edition: Edition) -> impl Iterator<Item = &'static str> {
    RESERVED.into_iter().filter(move |name| !edition.ignores(name))
}

fn is_reserved(name: &str, edition: Edition) -> bool {
    reserved(edition).any(|reserved| reserved == name)
}

/// Whether a file uses anything that only version 4 has.
fn has_v4_features<C: 'static>(element: Element<'_>, registry: &Registry<C>, edition: Edition) -> bool {
    let takes_script = |node_type: &NodeType| {
        let mut roles = node_type.description.behavior.roles.iter();
        node_type.origin == Origin::BuiltIn
            && roles.any(|(_, role)| matches!(role, Role::Test | Role::Effect))
    };
    element.document.elements().any(|element| {
        registry.node_type(element.type_name().0).is_some_and(takes_script)
            || element.attributes().any(|found| is_reserved(found.name, edition))
    })
}

/// The reserved attribute that `name` is nearly, but not quite.
fn near_miss(name: &str, edition: Edition) -> Option<&'static str> {
    let letters = |word: &str| {
        word.to_lowercase().replace('_', "").chars().collect::<alloc::collections::BTreeSet<_>>()
    };
    reserved(edition).find(|reserved| match distance(name, reserved) {
        0 => true,
        // `_pos`, `_pose` and `_cost` are plausible notes.
        1 => *reserved != "_post" || letters(name) == letters(reserved),
        2 => reserved.len() > 8,
        _ => false,
    })
}

impl<'p> Linker<'p> {
    /// Reports repeated attributes, and text that was not saved as UTF-8.
    pub(super) fn check_spelling(&mut self, element: Element<'p>) {
        let document = element.document;
        if element.attributes().len() > 1 {
            let mut names: Vec<_> =
                element.attributes().map(|found| (found.name, found.name_span.start)).collect();
            names.sort_unstable();
            for pair in names.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
                let (name, start) = (pair[1].0, pair[1].1 as usize);
                self.problems.report(
                    document,
                    crate::describe::Span::new(start..start + name.len()),
                    |here| here.error(format!("the attribute {} is given twice", quote(name))),
                );
            }
        }
        if document.garbled {
            let counts =
                |found: &Attribute<'_>| !found.name.starts_with('_') || RESERVED.contains(&found.name);
            let spans =
                element.attributes().filter(counts).flat_map(|found| [found.name_span, found.value_span]);
            for span in
                spans.chain([element.span()]).filter(|span| document.text[span.range()].contains('\u{fffd}'))
            {
                self.problems.report(document, span, |here| {
                    here.error("this text is not UTF-8").with_help("save the file in the encoding UTF-8")
                });
            }
        }
    }

    pub(super) fn conditions(&mut self, site: Site<'p>) -> Option<Box<Conditions>> {
        let mut scripts = Vec::new();
        for attribute in site.element.attributes().filter(|found| found.name.starts_with('_')) {
            match attribute.name {
                "_autoremap" | "__autoremap" => {}
                name if is_reserved(name, self.edition) && attribute.value.trim().is_empty() => {}
                name if is_reserved(name, self.edition) => {
                    let script = self.script(
                        site,
                        PortPlace::Attribute(attribute.index),
                        attribute.value_span,
                        attribute.value,
                    );
                    scripts.extend(script.map(|script| (name, script)));
                }
                name if let Some(meant) = near_miss(name, self.edition) => {
                    self.problems.report(site.element.document, attribute.name_span, |here| {
                        here.error(format!("there is no attribute {}", quote(name)))
                            .with_help(format!("did you mean `{meant}`?"))
                    });
                }
                _ => {}
            }
        }
        (!scripts.is_empty()).then(|| Box::new(self.compile_conditions(&scripts)))
    }

    fn compile_conditions(&mut self, scripts: &[(&str, Script)]) -> Conditions {
        let find = |name| scripts.iter().find(|(attribute, _)| *attribute == name).map(|(_, script)| script);
        let mut effect = |name| find(name).map(|script| self.effect(script));
        let mut conditions = Conditions {
            on_start: effect("_onStart"),
            on_success: effect("_onSuccess"),
            on_failure: effect("_onFailure"),
            on_halted: effect("_onHalted"),
            post: effect("_post"),
            ..Conditions::default()
        };
        for (name, refuses_if, answer) in [
            ("_failureIf", true, Answer::Failure),
            ("_successIf", true, Answer::Success),
            ("_skipIf", true, Answer::Skipped),
            ("_while", false, Answer::Skipped),
            ("_onlyIf", false, Answer::Skipped),
        ] {
            let Some(script) = find(name) else { continue };
            if name == "_while" {
                conditions.only_while = Some(conditions.guards.len());
            }
            conditions.guards.push(Guard { test: self.test(script), refuses_if, answer });
        }
        conditions
    }

    /// Finds the attribute for each of the type's ports. A stand-in has a `foreign` node's attributes.
    pub(super) fn match_ports(
        &mut self,
        element: Element<'p>,
        node_type: &NodeType,
        foreign: bool,
        given: &mut Vec<Given<'p>>,
    ) {
        let description = &node_type.description;
        given.clear();
        given.resize(description.ports.len(), Given::Nothing);
        let names = || description.ports.iter().map(|port| &*port.name);
        let index_of = |name: &str| description.port_index(name);
        for attribute in ports_of(element) {
            let (name, span) = (attribute.name, attribute.name_span);
            match index_of(name) {
                Some(index)
                    if attribute.value.trim().is_empty() && !description.ports[index].takes_empty_text() => {}
                Some(index) => match core::mem::replace(&mut given[index], Given::Attribute(attribute)) {
                    Given::Attribute(other) => self.problems.report(element.document, span, |here| {
                        here.error(format!("{} and {} are the same port", quote(other.name), quote(name)))
                    }),
                    Given::Nothing | Given::Misspelt => {}
                },
                None if foreign || attribute.value.is_empty() => {}
                None => {
                    if let Some(meant @ Given::Nothing) =
                        nearest(name, names()).and_then(index_of).map(|index| &mut given[index])
                    {
                        *meant = Given::Misspelt;
                    }
                    self.problems.report(element.document, span, |here| {
                        let problem = here.error(format!(
                            "{} has no port {}",
                            quote(element.type_name().0),
                            quote(name)
                        ));
                        let problem = problem.suggesting(name, names().chain(RESERVED).chain(["name"]));
                        match problem.help() {
                            [] if !description.ports.is_empty() => {
                                problem.with_help(format!("its ports are {}", list(names())))
                            }
                            _ => problem,
                        }
                    });
                }
            }
        }
    }

    /// Gives an entry to each `{key}` of a node whose ports are not known.
    pub(super) fn bind_unknown(&mut self, site: Site<'p>, model: Option<&Model>) {
        for attribute in ports_of(site.element) {
            if let Some(key) = key_in(attribute.value, attribute.name) {
                let direction = model.and_then(|model| model.port(attribute.name)).map(|port| port.direction);
                let entry = self.resolve(key, site);
                self.bind(site, PortPlace::Attribute(attribute.index), entry, direction);
                self.entries[entry.index()].is_written |= direction.is_none();
            }
        }
    }
}

/// Remembers which files without a `BTCPP_format` use features of version 4.
#[derive(Default)]
pub(super) struct Ambiguities(HashMap<usize, bool>);

impl Ambiguities {
    /// Refuses `what`, which means different things in the two formats, in a file that could be either.
    pub(super) fn check<C: 'static>(
        &mut self,
        linker: &mut Linker<'_>,
        registry: &Registry<C>,
        project: &Project,
        document: usize,
        element: Element<'_>,
        what: &str,
    ) {
        if project.documents[document].format.is_none()
            && *self.0.entry(document).or_insert_with(|| has_v4_features(element, registry, project.edition))
        {
            linker.problems.report(element.document, element.span(), |here| {
                here.error(format!("{what} means one thing in version 3 and another in version 4"))
                    .with_help(
                        "this file does not say which it is, and it uses scripts, guards or `_autoremap`",
                    )
                    .with_help("add `BTCPP_format=\"4\"` or `BTCPP_format=\"3\"` to its `<root>`")
            });
        }
    }
}

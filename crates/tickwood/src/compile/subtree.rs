//! Works out which keys a subtree call shares with its caller.

use super::attributes::ports_of;
use super::linker::{Scope, Sharing};
use super::{Linker, Site, key_in};
use crate::describe::Element;
use crate::outline::PortPlace;
use crate::prelude::*;
use crate::suggest::quote;
use crate::{Model, Value};

/// Whether a call has a value without braces, which is a key in version 3 and a literal in version 4.
pub(super) fn has_bare_value(call: Element<'_>) -> bool {
    call.tag() != "SubTreePlus"
        && ports_of(call).any(|port| !port.value.is_empty() && key_in(port.value, port.name).is_none())
}

impl<'p> Linker<'p> {
    pub(super) fn scope_of_call(&mut self, site: Site<'p>, model: Option<&Model>) -> Scope {
        let call = site.element;
        let sharing = match () {
            () if self.flag(call, "__shared_blackboard") => Sharing::All,
            () if self.flag(call, "_autoremap") | self.flag(call, "__autoremap") => Sharing::Public,
            () => Sharing::None,
        };
        let mut scope = Scope { call: Some(site.id), keys: HashMap::new(), sharing };
        let bare_values_are_keys = call.document.is_v3() && call.tag() != "SubTreePlus";
        for port in ports_of(call).filter(|port| !port.value.is_empty() && sharing != Sharing::All) {
            match key_in(port.value, port.name).or(bare_values_are_keys.then_some(port.value)) {
                Some(key) => {
                    let entry = self.resolve(key, site);
                    self.bind(site, PortPlace::Attribute(port.index), entry, None);
                    scope.keys.insert(port.name.into(), entry);
                }
                None => self.give(&mut scope, site, port.name, port.value),
            }
        }
        if sharing == Sharing::None {
            let ports = model.into_iter().flat_map(|model| &model.ports);
            let defaults = ports.filter_map(|port| Some((port.name.as_str(), port.default.as_deref()?)));
            // An empty value counts as absent, but a text port inside still reads it.
            let blanks = ports_of(call).map(|port| (port.name, ""));
            defaults.chain(blanks).for_each(|(name, value)| self.give(&mut scope, site, name, value));
        }
        scope
    }

    /// Gives the subtree the key `name`, unless it has it.
    fn give(&mut self, scope: &mut Scope, site: Site<'p>, name: &str, value: &str) {
        if !scope.keys.contains_key(name) {
            let entry = match key_in(value, name) {
                Some(key) => self.resolve(key, site),
                None => self.new_entry(name, Some(site.id), Some(Value::literal(value)), site),
            };
            scope.keys.insert(name.into(), entry);
        }
    }

    fn flag(&mut self, call: Element<'p>, name: &str) -> bool {
        let Some(attribute) = call.get(name) else { return false };
        let read = self.vocabulary.parse(attribute.value, &crate::value::DataType::of::<bool>());
        if let Err(expected) = &read {
            self.problems.report(call.document, attribute.value_span, |here| {
                here.error(format!("`{name}` cannot be {}: {expected}", quote(attribute.value)))
            });
        }
        read == Ok(Value::Bool(true))
    }
}

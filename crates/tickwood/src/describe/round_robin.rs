//! Decides what a `RoundRobin` without `wrap_around` means.
//!
//! Up to its release Kilted, Nav2's has no such port and always wraps around. Later ones stop after the last child
//! unless told otherwise. A tree does not say which Nav2 it is for.

use super::{Document, Model, Project};
use crate::edition::Edition;
use crate::prelude::*;

impl Project {
    /// Says whether a `RoundRobin` without `wrap_around` wraps, whatever the models and the files' versions suggest.
    ///
    /// It does in Nav2's Humble, Jazzy and Kilted, and does not in later releases.
    pub fn wrap_round_robins(&mut self, wraps: bool) -> &mut Self {
        self.round_robins_wrap = Some(wraps);
        for document in &mut self.documents {
            Arc::make_mut(document).round_robins_wrap = Some(wraps);
        }
        self
    }
}

pub(crate) struct Wrapping {
    pub(crate) wraps: bool,
    /// Whether that rests on nothing but the version of the file.
    pub(crate) is_assumed: bool,
}

impl Wrapping {
    /// The user's choice comes first, then the model of `RoundRobin`, then the file's version. No Nav2 that reads
    /// version 3 has the port, so a model that has it is not for such a file.
    pub(crate) fn of(document: &Document, model: Option<&Model>, edition: Edition) -> Self {
        let port = model.filter(|_| edition != Edition::First).map(|model| model.port("wrap_around"));
        let by_model = match port {
            Some(None) => Some(true),
            Some(Some(port)) if !document.is_v3() => Some(
                port.default.as_deref().is_some_and(|text| text == "1" || text.eq_ignore_ascii_case("true")),
            ),
            _ => None,
        };
        let known = document.round_robins_wrap.or(by_model);
        Self { wraps: known.unwrap_or(document.is_v3()), is_assumed: known.is_none() }
    }
}

//! A description, with what only the loader and the engine need to know of a type.

use core::time::Duration;

use super::Description;
use crate::prelude::*;

/// Where a node's logic comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Tickwood has it.
    BuiltIn,
    /// The user registered it.
    Registered,
    /// Nothing has that name, and something stands in for it.
    Unknown,
}

/// What all nodes with one tag have in common.
#[derive(Clone)]
pub(crate) struct NodeType {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) description: Description,
    /// If not, a tree that release 0.1.0 stored means a node of its own by this name.
    pub(crate) is_in_first_edition: bool,
    pub(crate) stop_within: Duration,
    /// Whether others go ahead once `stop_within` has passed. Otherwise that is an error.
    pub(crate) may_be_abandoned: bool,
    /// What its commands act on. With none, that may be anything.
    pub(crate) resources: Vec<String>,
}

impl NodeType {
    pub(crate) fn new(name: &str, origin: Origin, description: Description) -> Self {
        Self {
            name: name.to_owned(),
            origin,
            description,
            is_in_first_edition: true,
            stop_within: Duration::from_secs(5),
            may_be_abandoned: false,
            resources: Vec::new(),
        }
    }
}

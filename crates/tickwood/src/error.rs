//! The errors of a tree that has loaded.

use core::error::Error;
use core::fmt;

use crate::error_kind::ErrorKind;
use crate::fault::{BoxError, Fault};
use crate::outline::{NodeId, NodeRef};
use crate::prelude::*;

/// A node's error or panic, a failed script, or a port that could not be read.
///
/// By the time the caller has it, everything that was running has been halted, and the instance can be
/// ticked again.
pub struct TickError(Box<Details>);

struct Details {
    node: NodeId,
    path: String,
    file: String,
    line: usize,
    kind: ErrorKind,
    cause: BoxError,
    later: Vec<TickError>,
}

impl TickError {
    pub(crate) fn new(node: NodeRef<'_>, fault: Fault) -> Self {
        let (kind, cause) = fault.into_error();
        let (path, file, line) = (node.path(), node.file().to_owned(), node.line());
        Self(Box::new(Details { node: node.id(), path, file, line, kind, cause, later: Vec::new() }))
    }

    /// Keeps `error` in `first`, or beneath the error that is already there.
    pub(crate) fn keep(first: &mut Option<Self>, error: Self) {
        match first {
            Some(first) => first.add(error),
            None => *first = Some(error),
        }
    }

    pub(crate) fn add(&mut self, mut error: Self) {
        let later = core::mem::take(&mut error.0.later);
        self.0.later.extend([error].into_iter().chain(later));
    }

    /// This error, and then those that came up afterwards.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.0.later)
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The node at fault.
    pub fn node(&self) -> NodeId {
        self.0.node
    }

    /// The node's [path](NodeRef::path).
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// The node's line in its file, from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The error itself, which can be downcast to the type that the leaf returned.
    pub fn cause(&self) -> &(dyn Error + Send + Sync + 'static) {
        &*self.0.cause
    }

    /// Errors that came up afterwards, while the tree was being halted.
    pub fn while_halting(&self) -> &[TickError] {
        &self.0.later
    }
}

impl fmt::Display for TickError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;
        let Details { path, file, line, cause, later, .. } = &*self.0;
        write!(f, "{path} ({file}:{line}): {cause}")?;
        for error in later.iter().take(SHOWN) {
            write!(f, "\n  and while halting, {error}")?;
        }
        if later.len() > SHOWN {
            write!(f, "\n  and {} more", later.len() - SHOWN)?;
        }
        Ok(())
    }
}

impl Error for TickError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.cause.source()
    }
}

/// The host named an entry that the tree lacks, or gave or asked for the wrong type.
#[derive(Clone, PartialEq, Eq)]
pub struct EntryError(ErrorKind, String);

impl EntryError {
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self(kind, message)
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0
    }
}

impl fmt::Display for EntryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl Error for EntryError {}

debug_as_display!(TickError, EntryError);

//! A node together with its status, so that an index is checked once and not on every access.

use core::cell::Cell;

use super::Op;
use crate::Status;
use crate::outline::NodeId;

/// One node in one instance.
pub(super) struct Place<'a, C> {
    /// The op has this too. But where the next pass starts must not wait for a load that waits for where this one did.
    pub(super) id: NodeId,
    pub(super) op: &'a Op<C>,
    pub(super) status: &'a Cell<Status>,
}

impl<'a, C> Place<'a, C> {
    #[inline(always)]
    pub(super) fn new(op: &'a Op<C>, status: &'a Cell<Status>) -> Self {
        Self { id: op.shape.id, op, status }
    }
}

impl<C> Clone for Place<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Place<'_, C> {}

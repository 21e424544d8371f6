//! Nodes together with their statuses, so that the driver checks an index once and not on every access.

use core::cell::Cell;

use super::Op;
use crate::Status;
use crate::outline::NodeId;

/// One node in one instance.
pub(super) struct Place<'a, C> {
    pub(super) op: &'a Op<C>,
    pub(super) status: &'a Cell<Status>,
}

impl<C> Place<'_, C> {
    #[inline(always)]
    pub(super) fn id(self) -> NodeId {
        self.op.shape.id
    }
}

impl<C> Clone for Place<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Place<'_, C> {}

/// The children of one node in one instance.
pub(super) struct Children<'a, C> {
    pub(super) ops: &'a [Op<C>],
    pub(super) statuses: &'a [Cell<Status>],
}

impl<'a, C> Children<'a, C> {
    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Option<Place<'a, C>> {
        Some(Place { op: self.ops.get(index)?, status: self.statuses.get(index)? })
    }
}

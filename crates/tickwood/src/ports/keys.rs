//! The ports of built-in nodes that take a key or a script.

use super::{Binder, Direction, Port, PortInfo};
use crate::evaluate::{Effect, Test};
use crate::outline::EntryId;
use crate::prelude::*;
use crate::{Call, Value};

/// Names an entry to write, with or without braces.
pub(crate) struct KeyPort(pub(crate) EntryId);

impl Port for KeyPort {
    fn declare(name: &'static str) -> PortInfo {
        PortInfo::new::<Value>(name, Direction::Out)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        binder.key(index).map(Self)
    }
}

/// Names an entry whose writes a node waits for, with or without braces.
pub(crate) struct Watch {
    entry: EntryId,
    /// A private entry, with the count of writes that the node saw last.
    seen: EntryId,
}

impl Watch {
    /// Whether the entry was written since the last look.
    #[inline]
    pub(crate) fn look(&self, call: &mut Call<'_>) -> bool {
        if call.entry(self.entry).is_none() {
            return false;
        }
        let writes = call.state.entries[self.entry.index()].writes;
        match call.entry_slot(self.seen) {
            Some(Value::Int(seen)) => core::mem::replace(seen, writes) != writes,
            unseen => {
                *unseen = Some(Value::Int(writes));
                true
            }
        }
    }
}

impl Port for Watch {
    fn declare(name: &'static str) -> PortInfo {
        PortInfo::new::<Value>(name, Direction::In)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        let watch = Self { entry: binder.key(index)?, seen: binder.private_entry() };
        binder.linker.watches.push((watch.entry, watch.seen));
        Some(watch)
    }
}

impl Port for Effect {
    fn declare(name: &'static str) -> PortInfo {
        PortInfo::new::<String>(name, Direction::In)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        binder.script(index).map(|script| binder.linker.effect(&script))
    }
}

impl Port for Test {
    fn declare(name: &'static str) -> PortInfo {
        Effect::declare(name)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        binder.script(index).map(|script| binder.linker.test(&script))
    }
}

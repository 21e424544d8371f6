//! The ports of built-in nodes that take a key or a script.

use super::{Binder, Direction, Port, PortInfo};
use crate::outline::EntryId;
use crate::prelude::*;
use crate::script::Script;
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
    pub(crate) fn look(&self, call: &mut Call<'_>) -> bool {
        let is_set = call.entry(self.entry).is_some();
        let writes = Some(Value::Int(call.state.entries[self.entry.index()].writes));
        is_set && core::mem::replace(call.entry_slot(self.seen), writes.clone()) != writes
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

impl Port for Script {
    fn declare(name: &'static str) -> PortInfo {
        PortInfo::new::<String>(name, Direction::In)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        binder.script(index)
    }
}

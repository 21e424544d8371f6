//! Lists and queues of plain items, which the `Loop` nodes and tools walk without knowing their type.

use alloc::collections::VecDeque;

use super::{Object, Value};
use crate::prelude::*;

macro_rules! for_item_types {
    ($each:ident) => {
        $each!(Value, f64, i64, String, bool, i32, u32, f32, u64, usize)
    };
}
pub(super) use for_item_types;

impl Object {
    /// `None` if this is no list, and `Some(None)` past its end.
    pub(crate) fn item(&self, index: usize) -> Option<Option<Value>> {
        macro_rules! item {
            ($($item:ty),*) => {$(
                if let Some(list) = self.downcast_ref::<Vec<$item>>() {
                    return Some(list.get(index).cloned().map(Value::new));
                }
                if let Some(queue) = self.downcast_ref::<VecDeque<$item>>() {
                    return Some(queue.get(index).cloned().map(Value::new));
                }
            )*};
        }
        for_item_types!(item);
        None
    }

    pub(crate) fn is_queue(&self) -> bool {
        macro_rules! is_queue {
            ($($item:ty),*) => { $(self.as_any().is::<VecDeque<$item>>())||* };
        }
        for_item_types!(is_queue)
    }

    pub(crate) fn pop_front(&mut self) -> Option<Value> {
        let any = self.as_any_mut();
        macro_rules! pop {
            ($($item:ty),*) => {$(
                if let Some(queue) = any.downcast_mut::<VecDeque<$item>>() {
                    return queue.pop_front().map(Value::new);
                }
            )*};
        }
        for_item_types!(pop);
        None
    }
}

impl Value {
    /// The items of a `Vec` or `VecDeque` of numbers, booleans, texts or values.
    pub fn items(&self) -> Option<impl Iterator<Item = Value>> {
        let Self::Object(object) = self else { return None };
        object.item(0)?;
        Some((0..).map_while(|index| object.item(index)?))
    }
}

//! The built-in leaves.

use core::time::Duration;

use crate::ports::KeyPort;
use crate::prelude::*;
use crate::script::Script;
use crate::suggest::quote;
use crate::value::{Class, DataType};
use crate::{Action, Answer, Call, Input, Outcome, Ports, Value};

#[derive(Ports)]
pub(super) struct Code {
    /// The script.
    pub(super) code: Script,
}

#[derive(Ports)]
pub(super) struct SetBlackboard {
    /// The entry to write.
    output_key: KeyPort,
    /// A literal, or an entry to copy.
    value: Input<Value>,
}

impl SetBlackboard {
    pub(super) fn run(&self, call: &mut Call<'_>) -> Outcome<()> {
        let (target, value) = (self.output_key.0, self.value.borrow(call)?);
        let held_type =
            call.state.entries[target.index()].value.as_ref().and_then(|held| match held.plain() {
                Value::Bool(_) | Value::Int(_) | Value::Real(_) => Some(DataType::of::<f64>()),
                _ => None,
            });
        let declared = call.outline.entry(target).info().data_type.as_deref();
        let vocabulary = &call.outline.vocabulary;
        let converted = match (value.as_text(), declared, held_type) {
            (_, Some(declared), _) if declared.class != Class::Text => vocabulary.convert(&value, declared),
            // An entry that holds a number takes any number.
            (Some(text), _, Some(number)) => {
                vocabulary.number(text).map_or_else(|| vocabulary.parse(text, &number), Ok)
            }
            _ => Ok(value.clone().into_owned()),
        };
        let key = || quote(call.outline.entry(target).key());
        let value = converted.map_err(|expected| {
            format!("the entry {} cannot take {}: {expected}", key(), value.describe())
        })?;
        value.move_into(call.write(target));
        Ok(())
    }
}

#[derive(Ports)]
pub(super) struct UnsetBlackboard {
    /// The entry to empty.
    pub(super) key: KeyPort,
}

#[derive(Ports)]
pub(super) struct Sleep {
    /// Milliseconds until it succeeds.
    msec: Input<u64>,
}

impl<C> Action<C> for Sleep {
    type Run = ();
    const TIMED: bool = true;

    fn start(&self, world: &mut C, run: &mut (), call: &mut Call<'_>) -> Outcome {
        call.start_timer(Duration::from_millis(self.msec.get(call)?));
        self.resume(world, run, call)
    }

    fn issue(&self, _: &mut C, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn resume(&self, _: &mut C, (): &mut (), call: &mut Call<'_>) -> Outcome {
        Ok(if call.timer_expired() { Answer::Success } else { Answer::Running })
    }

    fn halt(&self, _: &mut C, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn issues(&self) -> bool {
        false
    }

    fn needs_polling(&self) -> bool {
        false
    }
}

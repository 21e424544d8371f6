//! The built-in leaves.

use core::time::Duration;

use super::decorators::Updated;
use crate::description::{Behavior, Flow, Role};
use crate::evaluate::{Effect, Test};
use crate::ports::KeyPort;
use crate::prelude::*;
use crate::suggest::quote;
use crate::value::{Class, DataType};
use crate::{Action, Answer, Call, ErrorKind, Fault, Input, Outcome, Ports, Registry, Value};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    let succeeds = || Behavior::new(Flow::Always(Answer::Success));
    nodes.instant("AlwaysSuccess", |_| true).behavior(succeeds());
    nodes.instant("AlwaysFailure", |_| false).behavior(Behavior::new(Flow::Always(Answer::Failure)));
    nodes
        .instant_with(
            "Script",
            #[inline(always)]
            |_, ports: &Script, call| ports.code.run(call),
        )
        .behavior(succeeds().with_role("code", Role::Effect));
    nodes
        .condition_with(
            "ScriptCondition",
            #[inline(always)]
            |_, ports: &ScriptCondition, call| ports.code.run(call),
        )
        .behavior(Behavior::new(Flow::Test).with_role("code", Role::Test));
    nodes
        .instant_with("SetBlackboard", |_, ports: &SetBlackboard, call| ports.run(call))
        .behavior(succeeds().with_role("output_key", Role::Target).with_role("value", Role::Source));
    nodes
        .instant_with("UnsetBlackboard", |_, ports: &UnsetBlackboard, call| {
            Ok(_ = call.write(ports.key.0).take())
        })
        .behavior(succeeds().with_role("key", Role::Cleared));
    nodes
        .condition_with("WasEntryUpdated", |_, ports: &Updated<false>, call| Ok(ports.entry.look(call)))
        .behavior(Behavior::new(Flow::Test).with_role("entry", Role::Watched));
    nodes.stateful("Sleep", Sleep::setup).behavior(succeeds().with_role("msec", Role::Delay));
}

#[derive(Ports)]
struct Script {
    /// The script.
    code: Effect,
}

#[derive(Ports)]
struct ScriptCondition {
    /// The script.
    code: Test,
}

#[derive(Ports)]
struct SetBlackboard {
    /// The entry to write.
    output_key: KeyPort,
    /// A literal, or an entry to copy.
    value: Input<Value>,
}

impl SetBlackboard {
    #[inline]
    fn run(&self, call: &mut Call<'_>) -> Outcome<()> {
        let target = self.output_key.0;
        // Text takes the place of text as it is, unless some port gives the entry a type.
        if let (Some(text @ Value::Text(_)), Some(Value::Text(_))) =
            (self.value.literal(), call.value(target))
            && call
                .outline
                .entry(target)
                .info()
                .data_type
                .as_ref()
                .is_none_or(|declared| declared.class == Class::Text)
        {
            text.copy_into(call.write(target));
            return Ok(());
        }
        self.convert_and_store(call)
    }

    fn convert_and_store(&self, call: &mut Call<'_>) -> Outcome<()> {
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
            Fault::new(
                ErrorKind::BadValue,
                format!("the entry {} cannot take {}: {expected}", key(), value.describe()),
            )
        })?;
        value.move_into(call.write(target));
        Ok(())
    }
}

#[derive(Ports)]
struct UnsetBlackboard {
    /// The entry to empty.
    key: KeyPort,
}

#[derive(Ports)]
struct Sleep {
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

//! Compiles statements, and says what an entry may take.

use super::operand::{Operand, for_each_kind, read};
use super::operators::{Number, apply, on_numbers};
use super::value::applied;
use super::{Closure, Evaluated, Keys, failure, name, unset_failure, value};
use crate::outline::{EntryId, Outline};
use crate::prelude::*;
use crate::script::{Assignment, Expr, Key, Operator};
use crate::value::Class;
use crate::{Call, Value};

pub(super) fn statements(statements: &[Expr]) -> Box<Closure<()>> {
    if let [only] = statements {
        return statement(only);
    }
    let statements: Box<[_]> = statements.iter().map(statement).collect();
    Box::new(move |call, keys| statements.iter().try_for_each(|statement| statement(call, keys)))
}

pub(super) fn statement(expr: &Expr) -> Box<Closure<()>> {
    let &Expr::Assign(key, how, ref value) = expr else {
        let value = value::compile(expr);
        return Box::new(move |call, keys| value(call, keys).map(drop));
    };
    match (how, &**value) {
        (Assignment::Update(operator), _) => {
            for_each_kind!(operand = value => update(key, operator, operand))
        }
        (_, Expr::Constant(Value::Text(text))) => set_text(key, how, text.clone()),
        (_, &Expr::Constant(Value::Bool(flag))) => set(key, how, flag),
        _ => for_each_kind!(operand = value => set(key, how, operand)),
    }
}

fn set(key: Key, how: Assignment, operand: impl Operand) -> Box<Closure<()>> {
    Box::new(move |call, keys| match operand.number(call, keys) {
        Ok(number) if replace_number(call, keys, key, |_| Some(number)) => Ok(()),
        number => assign_operand((key, how), &operand, number, call, keys),
    })
}

#[cold]
#[inline(never)]
fn assign_operand<O: Operand>(
    (key, how): (Key, Assignment),
    operand: &O,
    number: Result<Number, O::Rest>,
    call: &mut Call<'_>,
    keys: Keys<'_>,
) -> Evaluated<()> {
    let value = operand.value(number, call, keys)?;
    assign(call, keys.entry(key), how, value)
}

fn set_text(key: Key, how: Assignment, text: Arc<String>) -> Box<Closure<()>> {
    Box::new(move |call, keys| {
        let entry = keys.entry(key);
        let Some(Value::Text(held)) = call.entry_slot(entry) else {
            return assign(call, entry, how, Value::Text(text.clone()));
        };
        if !Arc::ptr_eq(held, &text) {
            *held = text.clone();
        }
        call.note_write(entry);
        Ok(())
    })
}

fn update(key: Key, operator: Operator, operand: impl Operand) -> Box<Closure<()>> {
    macro_rules! closure {
        ($operator:expr) => {
            Box::new(move |call, keys| match operand.number(call, keys) {
                Ok(right) if replace_number(call, keys, key, |held| on_numbers($operator, held, right)) => {
                    Ok(())
                }
                right => assign_operand((key, Assignment::Update($operator)), &operand, right, call, keys),
            })
        };
    }
    match operator {
        Operator::Add => closure!(Operator::Add),
        Operator::Subtract => closure!(Operator::Subtract),
        _ => closure!(operator),
    }
}

/// Replaces the number in a key's entry by what `change` makes of it, and says whether it could. A number of the same
/// kind passes the checks of [`assign`], unless the entry must be whole.
#[inline(always)]
fn replace_number(
    call: &mut Call<'_>,
    keys: Keys<'_>,
    key: Key,
    change: impl FnOnce(Number) -> Option<Number>,
) -> bool {
    let (outline, Some(&entry)) = (call.outline, keys.0.get(key.index())) else { return false };
    let takes_reals = || !is_whole(outline, entry) || outline.edition.has_loose_values();
    match keys.held(key, call) {
        Some(Value::Int(held)) => match change(Number::int(*held)) {
            Some(Number::Int(int)) => *held = int,
            _ => return false,
        },
        Some(Value::Real(held)) => match change(Number::real(*held)) {
            Some(Number::Real(bits)) if takes_reals() => *held = f64::from_bits(bits),
            _ => return false,
        },
        Some(Value::Bool(held)) => match change(Number::flag(*held)) {
            Some(Number::Bool(flag)) => *held = flag != 0,
            _ => return false,
        },
        _ => return false,
    }
    call.note_write(entry);
    true
}

fn assign(call: &mut Call<'_>, entry: EntryId, how: Assignment, mut value: Value) -> Evaluated<()> {
    if let Assignment::Update(operator) = how {
        let operand = call.outline.vocabulary.underlying(value);
        // Text grows in place.
        if let Some(held @ Value::Text(_)) = call.entry_slot(entry) {
            apply(operator, held, &operand).map_err(|problem| failure(call, problem))?;
            call.note_write(entry);
            return Ok(());
        }
        value = applied(operator, read(call, entry)?, operand, call)?;
    }
    value = fitted(call, entry, value).map_err(|problem| failure(call, problem))?;
    if how == Assignment::Set
        && !call.outline.entry(entry).info().named_by_port
        && call.entry(entry).is_none()
    {
        return Err(unset_failure(call, entry, "has no value yet; create it with `:=`"));
    }
    *call.write(entry) = Some(value);
    Ok(())
}

/// The value as the entry will hold it, unless it is of another kind than the entry's.
fn fitted(call: &Call<'_>, entry: EntryId, value: Value) -> Result<Value, String> {
    let vocabulary = &call.outline.vocabulary;
    // Editors write an empty value for a subtree port that the subtree is to fill.
    let is_blank = |held: &&Value| held.as_literal().is_some_and(|text| text.is_empty());
    let held = call.value(entry).filter(|held| !is_blank(held)).map(Value::plain);
    let is_number = |value: &Value| value.as_real().is_some();
    // An entry may hold a member of an enumeration, or its name.
    let is_name = |value: &Value| matches!(value, Value::Text(_)) || vocabulary.member(value).is_some();
    let fitted = match (held, &value) {
        (None, _) => Some(value.clone()),
        (Some(held), Value::Text(text)) if is_number(held) => Value::spelled(text),
        (Some(held), _) if is_number(held) => Some(vocabulary.underlying(value.clone())).filter(is_number),
        (Some(held), new) if is_name(held) && is_name(new) => Some(value.clone()),
        (Some(Value::Object(a)), Value::Object(b)) if a.as_any().type_id() == b.as_any().type_id() => {
            Some(value.clone())
        }
        _ => None,
    };
    let Some(fitted) = fitted else {
        let held = held.map(Value::describe).unwrap_or_default();
        return Err(format!("{} holds {held}, and cannot take {}", name(call, entry), value.describe()));
    };
    if !matches!(fitted, Value::Real(_)) || !is_whole(call.outline, entry) {
        return Ok(fitted);
    }
    let refusal = || format!("a port needs {} to be whole, so it cannot be {fitted}", name(call, entry));
    fitted.as_whole().map(Value::Int).ok_or_else(refusal)
}

#[inline(always)]
fn is_whole(outline: &Outline, entry: EntryId) -> bool {
    outline.entry(entry).info().data_type.as_ref().is_some_and(|data_type| data_type.class == Class::Whole)
}

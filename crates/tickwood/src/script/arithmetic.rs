//! What the operators do to values. Operands are [plain](Value::plain).

use core::cmp::Ordering;
use core::fmt::Write;

use super::lexer::Token;
use super::{Comparison, Operator};
use crate::prelude::*;
use crate::{Value, limits};

/// A script's error, boxed so that a result fits two registers.
pub(super) struct Refusal(pub(super) Box<Box<str>>);

pub(super) type Computed<T = Value> = Result<T, Refusal>;

#[cold]
pub(super) fn refuse<T>(message: core::fmt::Arguments<'_>) -> Computed<T> {
    Err(Refusal(Box::new(message.to_string().into())))
}

const TOLERANCE: f64 = f32::EPSILON as f64;

/// Replaces `left` with `left operator right`, so that a growing text is not copied.
#[inline(always)]
pub(super) fn apply(operator: Operator, left: &mut Value, right: &Value) -> Computed<()> {
    match (&mut *left, right) {
        (Value::Int(a), Value::Int(b)) if let Some(int) = on_wholes(operator, *a, *b) => *a = int,
        (Value::Real(a), Value::Real(b)) if let Some(real) = on_reals(operator, *a, *b) => *a = real,
        (Value::Real(a), Value::Int(b)) if let Some(real) = on_reals(operator, *a, *b as f64) => *a = real,
        _ => return apply_to_mixed(operator, left, right),
    }
    Ok(())
}

#[inline(always)]
fn on_wholes(operator: Operator, a: i64, b: i64) -> Option<i64> {
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::BitAnd => Some(a & b),
        Operator::BitOr => Some(a | b),
        Operator::BitXor => Some(a ^ b),
        Operator::Divide | Operator::Join => None,
    }
}

#[inline(always)]
fn on_reals(operator: Operator, a: f64, b: f64) -> Option<f64> {
    match operator {
        Operator::Add => Some(a + b),
        Operator::Subtract => Some(a - b),
        Operator::Multiply => Some(a * b),
        Operator::Divide => Some(a / b),
        _ => None,
    }
}

#[inline(never)]
fn apply_to_mixed(operator: Operator, left: &mut Value, right: &Value) -> Computed<()> {
    let symbol = || Token::Operator(operator).symbol();
    let is_text = |value: &Value| matches!(value, Value::Text(_));
    let is_real = |value: &Value| matches!(value, Value::Real(_));
    let is_object = |value: &Value| matches!(value, Value::Object(_));
    let wholes = left.as_whole().zip(right.as_whole());
    let result = match operator {
        Operator::Add if is_text(left) && is_text(right) => return join(left, right),
        Operator::Join if (is_text(left) || is_text(right)) && !is_object(left) && !is_object(right) => {
            return join(left, right);
        }
        Operator::Join => None,
        Operator::BitAnd | Operator::BitOr | Operator::BitXor => {
            wholes.and_then(|(a, b)| on_wholes(operator, a, b)).map(Value::Int)
        }
        _ => match wholes.filter(|_| !is_real(left) && !is_real(right)) {
            // An exact quotient stays whole, or large numbers would lose digits.
            Some((a, b)) if operator == Operator::Divide && a.checked_rem(b) == Some(0) => {
                Some(Value::Int(a / b))
            }
            Some((a, b)) if operator != Operator::Divide => match on_wholes(operator, a, b) {
                Some(int) => Some(Value::Int(int)),
                None => return refuse(format_args!("`{a} {} {b}` overflows 64 bits", symbol())),
            },
            _ => left
                .as_real()
                .zip(right.as_real())
                .and_then(|(a, b)| on_reals(operator, a, b))
                .map(Value::Real),
        },
    };
    match result {
        Some(result) => *left = result,
        None => {
            return refuse(format_args!(
                "`{}` cannot take {} and {}",
                symbol(),
                left.describe(),
                right.describe()
            ));
        }
    }
    Ok(())
}

fn join(left: &mut Value, right: &Value) -> Computed<()> {
    fn append(text: &mut String, value: &Value) {
        // Writing to a `String` cannot fail.
        _ = match value {
            Value::Bool(flag) => write!(text, "{}", u8::from(*flag)),
            other => write!(text, "{other}"),
        };
    }
    let length = |value: &Value| value.as_text().map_or(1, String::len);
    if length(left) + length(right) > limits::TEXT_BYTES {
        return refuse(format_args!("a script can build at most {} MiB of text", limits::TEXT_BYTES >> 20));
    }
    if let Value::Text(text) = left {
        append(Arc::make_mut(text), right);
    } else {
        let mut text = String::new();
        append(&mut text, left);
        append(&mut text, right);
        *left = Value::new(text);
    }
    Ok(())
}

#[inline(always)]
pub(super) fn compare(how: Comparison, left: &Value, right: &Value) -> Computed<bool> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Ok(holds(how, a.cmp(b))),
        (Value::Real(a), Value::Real(b)) => Ok(compare_reals(how, *a, *b)),
        // Every 32-bit number is exactly a real.
        (Value::Real(a), Value::Int(b)) if let Ok(b) = i32::try_from(*b) => {
            Ok(compare_reals(how, *a, b.into()))
        }
        _ => compare_mixed(how, left, right),
    }
}

#[inline(always)]
fn holds(how: Comparison, order: Ordering) -> bool {
    // One bit each for less, equal and greater, so that there is no branch.
    let accepted: u8 = match how {
        Comparison::Less => 0b001,
        Comparison::Equal => 0b010,
        Comparison::LessOrEqual => 0b011,
        Comparison::Greater => 0b100,
        Comparison::NotEqual => 0b101,
        Comparison::GreaterOrEqual => 0b110,
    };
    accepted >> (order as i8 + 1) & 1 == 1
}

#[inline(always)]
fn compare_reals(how: Comparison, a: f64, b: f64) -> bool {
    match how {
        Comparison::Equal | Comparison::NotEqual => {
            (a == b || (a - b).abs() <= TOLERANCE) == (how == Comparison::Equal)
        }
        _ => a.partial_cmp(&b).is_some_and(|order| holds(how, order)),
    }
}

#[inline(never)]
fn compare_mixed(how: Comparison, left: &Value, right: &Value) -> Computed<bool> {
    if let (Value::Text(a), Value::Text(b)) = (left, right) {
        return Ok(holds(how, a.cmp(b)));
    }
    let number =
        |value: &Value| value.as_text().map_or_else(|| Some(value.clone()), |text| Value::spelled(text));
    match number(left).zip(number(right)).and_then(|(a, b)| compare_numbers(how, &a, &b)) {
        Some(result) => Ok(result),
        None => {
            let symbol = Token::Compare(how).symbol();
            refuse(format_args!("`{symbol}` cannot compare {} with {}", left.describe(), right.describe()))
        }
    }
}

fn compare_numbers(how: Comparison, a: &Value, b: &Value) -> Option<bool> {
    match a.as_whole().zip(b.as_whole()) {
        Some((a, b)) => Some(holds(how, a.cmp(&b))),
        None => Some(compare_reals(how, a.as_real()?, b.as_real()?)),
    }
}

pub(crate) fn equal_numbers(a: &Value, b: &Value) -> bool {
    compare_numbers(Comparison::Equal, a, b) == Some(true)
}

#[inline(always)]
pub(super) fn truth(value: &Value) -> Computed<bool> {
    match *value {
        Value::Bool(flag) => Ok(flag),
        Value::Int(int) => Ok(int != 0),
        Value::Real(real) => Ok(real != 0.0),
        _ => refuse(format_args!("{} is not a condition; compare it with `==`", value.describe())),
    }
}

pub(super) fn negate(value: &Value) -> Computed {
    match (value, value.as_whole()) {
        (Value::Real(real), _) => Ok(Value::Real(-real)),
        (_, Some(i64::MIN)) => refuse(format_args!("`-({value})` overflows 64 bits")),
        (_, Some(int)) => Ok(Value::Int(-int)),
        (_, None) => refuse(format_args!("`-` cannot take {}", value.describe())),
    }
}

pub(super) fn complement(value: &Value) -> Computed {
    match value.as_whole() {
        Some(int) => Ok(Value::Int(!int)),
        None => refuse(format_args!("`~` needs a whole number, not {}", value.describe())),
    }
}

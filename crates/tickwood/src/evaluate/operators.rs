//! What the operators do to values. Operands are [plain](Value::plain).

use core::fmt::Write;

use crate::prelude::*;
use crate::script::{Comparison, Operator, Token};
use crate::{Value, limits};

/// A script's error.
type Computed<T = Value> = Result<T, String>;

/// A value that arithmetic can use. A boolean is 1 or 0.
///
/// Every variant holds a whole word, and a real its bits, because only then is the enum passed in registers.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Bool(u64),
    Int(i64),
    Real(u64),
}

impl Number {
    #[inline(always)]
    pub(super) fn int(int: i64) -> Self {
        Self::Int(int)
    }

    #[inline(always)]
    pub(super) fn flag(flag: bool) -> Self {
        Self::Bool(flag.into())
    }

    #[inline(always)]
    pub(super) fn real(real: f64) -> Self {
        Self::Real(real.to_bits())
    }

    #[inline(always)]
    pub(super) fn of(value: &Value) -> Option<Self> {
        Self::of_plain(value).or_else(|| Self::of_plain(value.plain()))
    }

    /// Like [`Self::of`], but `None` for a subtree's literal.
    #[inline(always)]
    pub(super) fn of_plain(value: &Value) -> Option<Self> {
        // Two tests in a row cost less than the jump table that one `match` becomes.
        if let Value::Int(int) = *value {
            return Some(Self::int(int));
        }
        if let Value::Real(real) = *value {
            return Some(Self::real(real));
        }
        if let Value::Bool(flag) = *value { Some(Self::flag(flag)) } else { None }
    }

    #[inline(always)]
    pub(super) fn is_true(self) -> bool {
        self.as_int().map_or_else(|| self.to_real() != 0.0, |int| int != 0)
    }

    #[inline(always)]
    fn as_int(self) -> Option<i64> {
        match self {
            Self::Bool(flag) => Some(flag.cast_signed()),
            Self::Int(int) => Some(int),
            Self::Real(_) => None,
        }
    }

    #[inline(always)]
    fn to_real(self) -> f64 {
        match self {
            Self::Bool(flag) => flag.cast_signed() as f64,
            Self::Int(int) => int as f64,
            Self::Real(bits) => f64::from_bits(bits),
        }
    }

    #[inline(always)]
    pub(super) fn value(self) -> Value {
        match self {
            Self::Bool(flag) => Value::Bool(flag != 0),
            Self::Int(int) => Value::Int(int),
            Self::Real(bits) => Value::Real(f64::from_bits(bits)),
        }
    }
}

const TOLERANCE: f64 = f32::EPSILON as f64;

/// `None` for an overflow, and for operands that the operator does not take.
#[inline(always)]
pub(super) fn on_numbers(operator: Operator, a: Number, b: Number) -> Option<Number> {
    match (operator, a.as_int(), b.as_int()) {
        (Operator::Add, Some(a), Some(b)) => a.checked_add(b).map(Number::int),
        (Operator::Add, ..) => Some(Number::real(a.to_real() + b.to_real())),
        (Operator::Subtract, Some(a), Some(b)) => a.checked_sub(b).map(Number::int),
        (Operator::Subtract, ..) => Some(Number::real(a.to_real() - b.to_real())),
        (Operator::Multiply, Some(a), Some(b)) => a.checked_mul(b).map(Number::int),
        (Operator::Multiply, ..) => Some(Number::real(a.to_real() * b.to_real())),
        _ => divide_or_mask(operator, a, b),
    }
}

#[inline(never)]
fn divide_or_mask(operator: Operator, a: Number, b: Number) -> Option<Number> {
    let wholes = || a.value().as_whole().zip(b.value().as_whole());
    match (operator, a.as_int(), b.as_int()) {
        // An exact quotient stays whole, or large numbers would lose digits.
        (Operator::Divide, Some(a), Some(b)) if a.checked_rem(b) == Some(0) => Some(Number::int(a / b)),
        (Operator::Divide, ..) => Some(Number::real(a.to_real() / b.to_real())),
        (Operator::BitAnd, ..) => wholes().map(|(a, b)| Number::int(a & b)),
        (Operator::BitOr, ..) => wholes().map(|(a, b)| Number::int(a | b)),
        (Operator::BitXor, ..) => wholes().map(|(a, b)| Number::int(a ^ b)),
        _ => None,
    }
}

/// Replaces `left` with `left operator right`, so that a growing text is not copied.
pub(super) fn apply(operator: Operator, left: &mut Value, right: &Value) -> Computed<()> {
    let symbol = || Token::Operator(operator).symbol();
    let is_text = |value: &Value| matches!(value, Value::Text(_));
    let is_object = |value: &Value| matches!(value, Value::Object(_));
    match (operator, Number::of(left).zip(Number::of(right))) {
        (_, Some((a, b))) if let Some(result) = on_numbers(operator, a, b) => {
            *left = result.value();
            Ok(())
        }
        (Operator::Add | Operator::Subtract | Operator::Multiply, Some(_)) => {
            Err(format!("`{left} {} {right}` overflows 64 bits", symbol()))
        }
        (Operator::Add, _) if is_text(left) && is_text(right) => join(left, right),
        (Operator::Join, None) if !is_object(left) && !is_object(right) => join(left, right),
        _ => Err(format!("`{}` cannot take {} and {}", symbol(), left.describe(), right.describe())),
    }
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
        return Err(format!("a script can build at most {} MiB of text", limits::TEXT_BYTES >> 20));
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

pub(super) fn compare(how: Comparison, left: &Value, right: &Value) -> Computed<bool> {
    let number = |value: &Value| match value {
        Value::Text(text) => Number::of(&Value::spelled(text)?),
        other => Number::of(other),
    };
    match (left, right) {
        (Value::Text(a), Value::Text(b)) => Ok(holds(how, a, b)),
        _ if let (Some(a), Some(b)) = (number(left), number(right)) => Ok(compare_numbers(how, a, b)),
        _ => Err(format!(
            "`{}` cannot compare {} with {}",
            Token::Compare(how).symbol(),
            left.describe(),
            right.describe()
        )),
    }
}

#[inline(always)]
pub(super) fn compare_numbers(how: Comparison, a: Number, b: Number) -> bool {
    /// Past this, reals skip whole numbers.
    const EXACT: u64 = 1 << 53;
    match (a.as_int(), b.as_int()) {
        (Some(a), Some(b)) => holds(how, a, b),
        (Some(int), _) | (_, Some(int)) if int.unsigned_abs() > EXACT => compare_large(how, a, b),
        _ if matches!(how, Comparison::Equal | Comparison::NotEqual) => {
            let (a, b) = (a.to_real(), b.to_real());
            holds(how, a == b || (a - b).abs() <= TOLERANCE, true)
        }
        _ => holds(how, a.to_real(), b.to_real()),
    }
}

#[inline(always)]
fn compare_large(how: Comparison, a: Number, b: Number) -> bool {
    core::hint::cold_path();
    // If the reals tie, the real one is whole, and at most 2^63.
    let wide = |number: Number| match number {
        Number::Real(_) if number.to_real() >= i64::MAX as f64 => i128::from(i64::MAX) + 1,
        _ => number.as_int().unwrap_or(number.to_real() as i64).into(),
    };
    if a.to_real() == b.to_real() {
        holds(how, wide(a), wide(b))
    } else {
        holds(how, a.to_real(), b.to_real())
    }
}

#[inline(always)]
fn holds<T: PartialOrd>(how: Comparison, a: T, b: T) -> bool {
    match how {
        Comparison::Equal => a == b,
        Comparison::NotEqual => a != b,
        Comparison::Less => a < b,
        Comparison::LessOrEqual => a <= b,
        Comparison::Greater => a > b,
        Comparison::GreaterOrEqual => a >= b,
    }
}

pub(crate) fn equal_numbers(a: &Value, b: &Value) -> bool {
    Number::of(a).zip(Number::of(b)).is_some_and(|(a, b)| compare_numbers(Comparison::Equal, a, b))
}

pub(super) fn truth(value: &Value) -> Computed<bool> {
    Number::of(value)
        .map(Number::is_true)
        .ok_or_else(|| format!("{} is not a condition; compare it with `==`", value.describe()))
}

pub(super) fn negate(value: &Value) -> Computed {
    match (value, value.as_whole()) {
        (Value::Real(real), _) => Ok(Value::Real(-real)),
        (_, Some(i64::MIN)) => Err(format!("`-({value})` overflows 64 bits")),
        (_, Some(int)) => Ok(Value::Int(-int)),
        (_, None) => Err(format!("`-` cannot take {}", value.describe())),
    }
}

pub(super) fn complement(value: &Value) -> Computed {
    match value.as_whole() {
        Some(int) => Ok(Value::Int(!int)),
        None => Err(format!("`~` needs a whole number, not {}", value.describe())),
    }
}

//! The kinds of operand that a closure is made for. Reading a key or a constant number costs it no call.

use super::operators::Number;
use super::{Closure, Evaluated, Keys, unset_failure, value};
use crate::outline::EntryId;
use crate::prelude::*;
use crate::script::{Expr, Key};
use crate::{Call, Value};

pub(super) trait Operand: Send + Sync + 'static {
    /// Evaluates it once. The `Err` has the result if that is no number or boolean.
    fn number(&self, call: &mut Call<'_>, keys: Keys<'_>) -> Result<Number, Evaluated<Value>>;

    fn value(&self, call: &mut Call<'_>, keys: Keys<'_>) -> Evaluated<Value> {
        self.number(call, keys).map_or_else(|other| other, |number| Ok(number.value()))
    }
}

#[inline(always)]
fn as_number(evaluated: Evaluated<Value>) -> Result<Number, Evaluated<Value>> {
    match evaluated.as_ref().ok().and_then(Number::of) {
        Some(number) => {
            // It owns nothing, and this spares the call of a destructor.
            core::mem::forget(evaluated);
            Ok(number)
        }
        None => Err(evaluated),
    }
}

/// The value of an entry as a script sees it.
#[cold]
pub(super) fn read(call: &mut Call<'_>, entry: EntryId) -> Evaluated<Value> {
    match call.entry(entry) {
        Some(value) => Ok(value.plain().clone()),
        None => Err(unset_failure(call, entry, "has no value")),
    }
}

impl Operand for Key {
    #[inline(always)]
    fn number(&self, call: &mut Call<'_>, keys: Keys<'_>) -> Result<Number, Evaluated<Value>> {
        let entry = keys.entry(*self);
        match call.value(entry).and_then(Number::of) {
            Some(number) => Ok(number),
            None => as_number(read(call, entry)),
        }
    }
}

impl Operand for i64 {
    #[inline(always)]
    fn number(&self, _: &mut Call<'_>, _: Keys<'_>) -> Result<Number, Evaluated<Value>> {
        Ok(Number::int(*self))
    }
}

impl Operand for f64 {
    #[inline(always)]
    fn number(&self, _: &mut Call<'_>, _: Keys<'_>) -> Result<Number, Evaluated<Value>> {
        Ok(Number::real(*self))
    }
}

impl Operand for Box<Closure<Value>> {
    #[inline(always)]
    fn number(&self, call: &mut Call<'_>, keys: Keys<'_>) -> Result<Number, Evaluated<Value>> {
        as_number(self(call, keys))
    }
}

pub(super) enum AnyOperand {
    Key(Key),
    Int(i64),
    Real(f64),
    Other(Box<Closure<Value>>),
}

impl AnyOperand {
    pub(super) fn of(expr: &Expr) -> Self {
        match expr {
            Expr::Read(key) => Self::Key(*key),
            Expr::Constant(Value::Int(int)) => Self::Int(*int),
            Expr::Constant(Value::Real(real)) => Self::Real(*real),
            other => Self::Other(value::compile(other)),
        }
    }
}

/// Makes `$body` once for each kind of operand, with `$name` bound to one of that kind.
macro_rules! for_each_kind {
    ($name:ident = $expr:expr => $body:expr) => {
        match $crate::evaluate::operand::AnyOperand::of($expr) {
            $crate::evaluate::operand::AnyOperand::Key($name) => $body,
            $crate::evaluate::operand::AnyOperand::Int($name) => $body,
            $crate::evaluate::operand::AnyOperand::Real($name) => $body,
            $crate::evaluate::operand::AnyOperand::Other($name) => $body,
        }
    };
}

pub(super) use for_each_kind;

/// Evaluates two operands in order. The `Err` has their values if they are not both numbers.
#[inline(always)]
pub(super) fn both_numbers(
    (left, right): (&impl Operand, &impl Operand),
    call: &mut Call<'_>,
    keys: Keys<'_>,
) -> Result<(Number, Number), Evaluated<(Value, Value)>> {
    #[cold]
    fn after(
        left: Evaluated<Value>,
        right: &dyn Operand,
        call: &mut Call<'_>,
        keys: Keys<'_>,
    ) -> Evaluated<(Value, Value)> {
        Ok((left?, right.value(call, keys)?))
    }
    let left = left.number(call, keys).map_err(|left| after(left, right, call, keys))?;
    let right = right.number(call, keys).map_err(|right| Ok((left.value(), right?)))?;
    Ok((left, right))
}

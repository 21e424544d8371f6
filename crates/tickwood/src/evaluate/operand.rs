//! The kinds of operand that a closure is made for. Reading a key or a constant number costs it no call.

use super::operators::Number;
use super::{Closure, Evaluated, Keys, unset_failure, value};
use crate::outline::EntryId;
use crate::prelude::*;
use crate::script::{Expr, Key};
use crate::{Call, Value};

pub(super) trait Operand: Send + Sync + 'static {
    /// What [`Self::value`] needs to go on from there, so that nothing with an effect is evaluated twice.
    type Rest;

    /// Its value if that is a number or a boolean. It calls nothing but an operand's closure, so that a closure of
    /// plain operands needs no stack frame.
    fn number(&self, call: &mut Call<'_>, keys: Keys<'_>) -> Result<Number, Self::Rest>;

    fn other_value(&self, rest: Self::Rest, call: &mut Call<'_>, keys: Keys<'_>) -> Evaluated<Value>;

    /// The value, whatever [`Self::number`] gave.
    fn value(
        &self,
        number: Result<Number, Self::Rest>,
        call: &mut Call<'_>,
        keys: Keys<'_>,
    ) -> Evaluated<Value> {
        number.map_or_else(|rest| self.other_value(rest, call, keys), |number| Ok(number.value()))
    }
}

/// The value of an entry as a script sees it.
pub(super) fn read(call: &mut Call<'_>, entry: EntryId) -> Evaluated<Value> {
    match call.entry(entry) {
        Some(value) => Ok(value.plain().clone()),
        None => Err(unset_failure(call, entry, "has no value")),
    }
}

impl Operand for Key {
    type Rest = ();

    #[inline(always)]
    fn number(&self, call: &mut Call<'_>, keys: Keys<'_>) -> Result<Number, ()> {
        keys.held(*self, call).and_then(|held| Number::of(held)).ok_or(())
    }

    fn other_value(&self, (): (), call: &mut Call<'_>, keys: Keys<'_>) -> Evaluated<Value> {
        read(call, keys.entry(*self))
    }
}

macro_rules! constant_operand {
    ($($type:ty: $number:path),*) => {$(
        impl Operand for $type {
            type Rest = core::convert::Infallible;

            #[inline(always)]
            fn number(&self, _: &mut Call<'_>, _: Keys<'_>) -> Result<Number, Self::Rest> {
                Ok($number(*self))
            }

            fn other_value(&self, rest: Self::Rest, _: &mut Call<'_>, _: Keys<'_>) -> Evaluated<Value> {
                match rest {}
            }
        }
    )*};
}

constant_operand!(i64: Number::int, f64: Number::real, bool: Number::flag);

impl Operand for Box<Closure<Value>> {
    type Rest = Evaluated<Value>;

    #[inline(always)]
    fn number(&self, call: &mut Call<'_>, keys: Keys<'_>) -> Result<Number, Self::Rest> {
        let evaluated = self(call, keys);
        let Some(number) = evaluated.as_ref().ok().and_then(Number::of_plain) else { return Err(evaluated) };
        // It owns nothing, and this spares the call of a destructor.
        core::mem::forget(evaluated);
        Ok(number)
    }

    fn other_value(&self, rest: Self::Rest, _: &mut Call<'_>, _: Keys<'_>) -> Evaluated<Value> {
        rest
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

/// Evaluates two operands in order. They go to `on_numbers`, or to `on_values` if that cannot take them.
#[inline(always)]
pub(super) fn evaluate_pair<L: Operand, R: Operand, T>(
    pair: &(L, R),
    call: &mut Call<'_>,
    keys: Keys<'_>,
    on_numbers: impl FnOnce(Number, Number) -> Option<T>,
    on_values: impl FnOnce(Value, Value, &mut Call<'_>) -> Evaluated<T>,
) -> Evaluated<T> {
    #[cold]
    #[inline(never)]
    fn with_left<L: Operand, R: Operand, T>(
        pair: &(L, R),
        call: &mut Call<'_>,
        keys: Keys<'_>,
        left: L::Rest,
        on_values: impl FnOnce(Value, Value, &mut Call<'_>) -> Evaluated<T>,
    ) -> Evaluated<T> {
        let left = pair.0.other_value(left, call, keys)?;
        let right = pair.1.value(pair.1.number(call, keys), call, keys)?;
        on_values(left, right, call)
    }

    #[cold]
    #[inline(never)]
    fn with_right<R: Operand, T>(
        (left, right): (Number, &R),
        number: Result<Number, R::Rest>,
        call: &mut Call<'_>,
        keys: Keys<'_>,
        on_values: impl FnOnce(Value, Value, &mut Call<'_>) -> Evaluated<T>,
    ) -> Evaluated<T> {
        on_values(left.value(), right.value(number, call, keys)?, call)
    }

    let left = match pair.0.number(call, keys) {
        Ok(left) => left,
        Err(rest) => return with_left(pair, call, keys, rest, on_values),
    };
    match pair.1.number(call, keys) {
        Ok(right) if let Some(result) = on_numbers(left, right) => Ok(result),
        right => with_right((left, &pair.1), right, call, keys, on_values),
    }
}

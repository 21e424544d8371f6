//! Compiles an expression for its truth.

use super::operand::{Operand, both_numbers, for_each_kind};
use super::operators::{compare, compare_numbers, holds, truth};
use super::{Closure, Evaluated, failure, name, value};
use crate::outline::EntryId;
use crate::prelude::*;
use crate::script::{Comparison, Expr, Key};
use crate::value::same_text;
use crate::{Call, Value};

pub(super) fn compile(expr: &Expr) -> Box<Closure<bool>> {
    match expr {
        Expr::All(operands) => until::<false>(operands),
        Expr::Any(operands) => until::<true>(operands),
        Expr::Not(inner) if let Expr::Read(key) = **inner => key_is::<false>(key),
        Expr::Not(inner) => {
            let inner = compile(inner);
            Box::new(move |call, keys| inner(call, keys).map(|truth| !truth))
        }
        Expr::Compare(left, rest) if let [(how, right)] = &**rest => comparison(left, *how, right),
        Expr::Compare(first, rest) => chained_comparison(first, rest),
        Expr::Read(key) => key_is::<true>(*key),
        other => {
            let value = value::compile(other);
            Box::new(move |call, keys| truth_of(value(call, keys), None, call))
        }
    }
}

/// `a || b` stops at the first true operand, and `a && b` at the first false one.
fn until<const DECISIVE: bool>(operands: &[Expr]) -> Box<Closure<bool>> {
    let operands: Box<[_]> = operands.iter().map(compile).collect();
    Box::new(move |call, keys| {
        for operand in &operands {
            if operand(call, keys)? == DECISIVE {
                return Ok(DECISIVE);
            }
        }
        Ok(!DECISIVE)
    })
}

fn key_is<const WANTED: bool>(key: Key) -> Box<Closure<bool>> {
    Box::new(move |call, keys| match key.number(call, keys) {
        Ok(number) => Ok(number.is_true() == WANTED),
        Err(other) => Ok(truth_of(other, Some(keys.entry(key)), call)? == WANTED),
    })
}

#[inline(never)]
fn truth_of(value: Evaluated<Value>, entry: Option<EntryId>, call: &mut Call<'_>) -> Evaluated<bool> {
    truth(&call.outline.vocabulary.underlying(value?)).map_err(|problem| {
        let place = entry.map(|entry| format!("in {}, ", name(call, entry))).unwrap_or_default();
        failure(call, place + &problem)
    })
}

fn comparison(left: &Expr, how: Comparison, right: &Expr) -> Box<Closure<bool>> {
    match (left, right) {
        (&Expr::Read(key), Expr::Constant(Value::Text(text))) => with_text(key, how, text.clone()),
        (&Expr::Read(key), _) => for_each_kind!(right = right => of_operands(key, how, right)),
        _ => {
            let left = value::compile(left);
            for_each_kind!(right = right => of_operands(left, how, right))
        }
    }
}

/// It looks at the entry's text in place, since a copy would change a count that all instances share.
fn with_text(key: Key, how: Comparison, text: Arc<String>) -> Box<Closure<bool>> {
    Box::new(move |call, keys| match (call.value(keys.entry(key)).map(Value::plain), how) {
        (Some(Value::Text(held)), Comparison::Equal) => Ok(same_text(held, &text)),
        (Some(Value::Text(held)), _) => Ok(holds(how, held, &text)),
        _ => compared(how, key.value(call, keys).map(|held| (held, Value::Text(text.clone()))), call),
    })
}

fn of_operands(left: impl Operand, how: Comparison, right: impl Operand) -> Box<Closure<bool>> {
    macro_rules! closures {
        ($($how:ident),*) => {
            match how {$(
                Comparison::$how => Box::new(move |call, keys| match both_numbers((&left, &right), call, keys) {
                    Ok((a, b)) => Ok(compare_numbers(Comparison::$how, a, b)),
                    Err(values) => compared(Comparison::$how, values, call),
                }),
            )*}
        };
    }
    closures!(Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual)
}

fn chained_comparison(first: &Expr, rest: &[(Comparison, Expr)]) -> Box<Closure<bool>> {
    let first = value::compile(first);
    let rest: Box<[_]> = rest.iter().map(|(how, operand)| (*how, value::compile(operand))).collect();
    Box::new(move |call, keys| {
        let mut left = first(call, keys)?;
        for (how, operand) in &rest {
            let right = operand(call, keys)?;
            if !compared(*how, Ok((left, right.clone())), call)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    })
}

/// A member of an enumeration equals its name. In all else it is what it stands for.
#[inline(never)]
fn compared(how: Comparison, values: Evaluated<(Value, Value)>, call: &mut Call<'_>) -> Evaluated<bool> {
    let ((left, right), vocabulary) = (values?, &call.outline.vocabulary);
    let is_equality = matches!(how, Comparison::Equal | Comparison::NotEqual);
    let is_same = match ((vocabulary.member(&left), &left), (vocabulary.member(&right), &right)) {
        ((Some(left), _), (Some(right), _)) if is_equality => left.name == right.name,
        ((Some(member), _), (_, Value::Text(text))) | ((_, Value::Text(text)), (Some(member), _))
            if is_equality =>
        {
            member.is_called(text)
        }
        _ => {
            let compared = compare(how, &vocabulary.underlying(left), &vocabulary.underlying(right));
            return compared.map_err(|problem| failure(call, problem));
        }
    };
    Ok(is_same == (how == Comparison::Equal))
}

//! Compiles an expression for its truth.

use super::operand::{Operand, evaluate_pair, for_each_kind, read};
use super::operators::{compare, compare_numbers, truth};
use super::{Closure, Evaluated, Keys, failure, name, value};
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
        Err(()) => entry_is(WANTED, key, call, keys),
    })
}

#[cold]
#[inline(never)]
fn entry_is(wanted: bool, key: Key, call: &mut Call<'_>, keys: Keys<'_>) -> Evaluated<bool> {
    let entry = keys.entry(key);
    Ok(truth_of(read(call, entry), Some(entry), call)? == wanted)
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
        (&Expr::Read(key), &Expr::Constant(Value::Bool(flag))) => of_operands(key, how, flag),
        (&Expr::Read(key), _) => for_each_kind!(right = right => of_operands(key, how, right)),
        _ => {
            let left = value::compile(left);
            for_each_kind!(right = right => of_operands(left, how, right))
        }
    }
}

/// It looks at the entry's text in place, since a copy would change a count that all instances share.
fn with_text(key: Key, how: Comparison, text: Arc<String>) -> Box<Closure<bool>> {
    #[inline(never)]
    fn in_general(
        key: Key,
        how: Comparison,
        text: &Arc<String>,
        call: &mut Call<'_>,
        keys: Keys<'_>,
    ) -> Evaluated<bool> {
        compared(how, read(call, keys.entry(key))?, Value::Text(text.clone()), call)
    }
    let is_equality = matches!(how, Comparison::Equal | Comparison::NotEqual);
    Box::new(move |call, keys| match keys.held(key, call).map(|held| held.plain()) {
        Some(Value::Text(held)) if is_equality => Ok(same_text(held, &text) == (how == Comparison::Equal)),
        _ => in_general(key, how, &text, call, keys),
    })
}

fn of_operands(left: impl Operand, how: Comparison, right: impl Operand) -> Box<Closure<bool>> {
    let pair = (left, right);
    macro_rules! closures {
        ($($how:ident),*) => {
            match how {$(
                Comparison::$how => Box::new(move |call, keys| {
                    let on_numbers = |a, b| Some(compare_numbers(Comparison::$how, a, b));
                    evaluate_pair(&pair, call, keys, on_numbers, |a, b, call| compared(Comparison::$how, a, b, call))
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
            if !compared(*how, left, right.clone(), call)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    })
}

/// A member of an enumeration equals its name. In all else it is what it stands for.
#[inline(never)]
fn compared(how: Comparison, left: Value, right: Value, call: &mut Call<'_>) -> Evaluated<bool> {
    let vocabulary = &call.outline.vocabulary;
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

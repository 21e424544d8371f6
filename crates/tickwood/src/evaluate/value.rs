//! Compiles an expression for its value.

use super::operand::{Operand, evaluate_pair, for_each_kind, read};
use super::operators::{Number, apply, complement, negate, on_numbers};
use super::{Closure, Evaluated, assign, condition, failure};
use crate::prelude::*;
use crate::script::{Expr, Operator};
use crate::{Call, Value};

pub(super) fn compile(expr: &Expr) -> Box<Closure<Value>> {
    match expr {
        Expr::Constant(value) => {
            let value = value.clone();
            Box::new(move |_, _| Ok(value.clone()))
        }
        &Expr::Read(key) => Box::new(move |call, keys| key.value(key.number(call, keys), call, keys)),
        Expr::Negate(inner) => unary(negate, compile(inner)),
        Expr::Complement(inner) => unary(complement, compile(inner)),
        Expr::Not(_) | Expr::Compare(..) | Expr::All(_) | Expr::Any(_) => {
            let test = condition::compile(expr);
            Box::new(move |call, keys| test(call, keys).map(Value::Bool))
        }
        Expr::Chain(first, rest) => chain(first, rest),
        Expr::Choose(parts) => choice(parts, compile),
        &Expr::Assign(key, ..) => {
            let assignment = assign::statement(expr);
            Box::new(move |call, keys| assignment(call, keys).and_then(|()| read(call, keys.entry(key))))
        }
    }
}

fn unary(operator: fn(&Value) -> Result<Value, String>, inner: Box<Closure<Value>>) -> Box<Closure<Value>> {
    Box::new(move |call, keys| {
        let value = call.outline.vocabulary.underlying(inner(call, keys)?);
        operator(&value).map_err(|problem| failure(call, problem))
    })
}

fn choice(
    [test, if_true, if_false]: &[Expr; 3],
    compile: fn(&Expr) -> Box<Closure<Value>>,
) -> Box<Closure<Value>> {
    let (test, if_true, if_false) = (condition::compile(test), compile(if_true), compile(if_false));
    Box::new(move |call, keys| if test(call, keys)? { if_true(call, keys) } else { if_false(call, keys) })
}

fn chain(first: &Expr, rest: &[(Operator, Expr)]) -> Box<Closure<Value>> {
    /// Closures that nest need stack, so a longer chain is a loop.
    const MOST_NESTED: usize = 4;
    if rest.len() > MOST_NESTED || rest.iter().any(|(operator, _)| *operator == Operator::Join) {
        return looping_chain(first, rest);
    }
    match (first, rest) {
        (_, []) => compile(first),
        (&Expr::Read(key), [(operator, right)]) => {
            for_each_kind!(right = right => binary(*operator, key, right))
        }
        (_, [earlier @ .., (operator, right)]) => {
            let left = chain(first, earlier);
            for_each_kind!(right = right => binary(*operator, left, right))
        }
    }
}

fn binary(operator: Operator, left: impl Operand, right: impl Operand) -> Box<Closure<Value>> {
    let pair = (left, right);
    macro_rules! closure {
        ($operator:expr) => {
            Box::new(move |call, keys| {
                let on_numbers = |a, b| on_numbers($operator, a, b).map(Number::value);
                evaluate_pair(&pair, call, keys, on_numbers, move |a, b, call| applied($operator, a, b, call))
            })
        };
    }
    match operator {
        Operator::Add => closure!(Operator::Add),
        Operator::Subtract => closure!(Operator::Subtract),
        Operator::Multiply => closure!(Operator::Multiply),
        _ => closure!(operator),
    }
}

#[inline(never)]
pub(super) fn applied(
    operator: Operator,
    left: Value,
    right: Value,
    call: &mut Call<'_>,
) -> Evaluated<Value> {
    let vocabulary = &call.outline.vocabulary;
    let mut result = vocabulary.underlying(left);
    apply(operator, &mut result, &vocabulary.underlying(right)).map_err(|problem| failure(call, problem))?;
    Ok(result)
}

fn looping_chain(first: &Expr, rest: &[(Operator, Expr)]) -> Box<Closure<Value>> {
    let operand = |operator, expr| if operator == Operator::Join { as_text(expr) } else { compile(expr) };
    let first = operand(rest[0].0, first);
    let rest: Box<[_]> = rest.iter().map(|(operator, expr)| (*operator, operand(*operator, expr))).collect();
    Box::new(move |call, keys| {
        let mut result = first(call, keys)?;
        for (operator, operand) in &rest {
            result = applied(*operator, result, operand(call, keys)?, call)?;
        }
        Ok(result)
    })
}

/// `..` takes a subtree's literal as it was written, and a member of an enumeration as text.
fn as_text(expr: &Expr) -> Box<Closure<Value>> {
    let (key, value) = match expr {
        Expr::Choose(parts) => return choice(parts, as_text),
        Expr::Read(key) => (Some(*key), compile(expr)),
        _ => (None, compile(expr)),
    };
    Box::new(move |call, keys| {
        let literal = key.and_then(|key| call.value(keys.entry(key))?.as_literal());
        if let Some(text) = literal.filter(|_| !call.outline.edition.has_loose_values()) {
            return Ok(Value::Text(text.clone()));
        }
        let value = value(call, keys)?;
        Ok(call.outline.vocabulary.member(&value).map_or(value, |member| member.text()))
    })
}

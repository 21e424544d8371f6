//! A short cut for the usual statement: numbers in, a number or a truth out, and nothing goes wrong.
//!
//! Such an expression is compiled to closures, each made for its operator and its kinds of operand. They have
//! no side effects, and give `None` for anything unusual. Then the full evaluator starts afresh.

use super::arithmetic::{Number, compare_numbers, holds, on_numbers};
use super::{Assignment, Comparison, Expr, Key, Operator};
use crate::Value;
use crate::engine::Entry;
use crate::outline::EntryId;
use crate::prelude::*;

/// What a script can read.
pub(super) struct Keys<'a> {
    pub(super) ids: &'a [EntryId],
    pub(super) entries: &'a [Entry],
}

type Code<T> = Box<dyn Fn(&Keys<'_>) -> Option<T> + Send + Sync>;

/// The short cut for one statement.
pub(super) enum Quick {
    /// Gives the key's new value.
    Assign(Key, Code<Number>),
    Test(Code<bool>),
    None,
}

impl Quick {
    pub(super) fn new(statement: &Expr) -> Self {
        let compiled = match statement {
            Expr::Assign(key, Assignment::Update(operator), value) => operand(value, 0)
                .map(|value| Self::Assign(*key, binary(*operator, Operand::Key(*key), value))),
            Expr::Assign(key, _, value) => {
                operand(value, 0).map(|value| Self::Assign(*key, value.into_code()))
            }
            other => truth(other, 0).map(Self::Test),
        };
        compiled.unwrap_or(Self::None)
    }
}

/// Closures nest, so a long chain is left to the full evaluator, which loops.
const DEEPEST: usize = 32;

enum Operand {
    Key(Key),
    Int(i64),
    Real(f64),
    Code(Code<Number>),
}

trait Read: Send + Sync + 'static {
    fn read(&self, keys: &Keys<'_>) -> Option<Number>;
}

impl Keys<'_> {
    #[inline(always)]
    fn value(&self, key: Key) -> Option<&Value> {
        self.entries.get(self.ids.get(key.0 as usize)?.index())?.value.as_ref()
    }
}

impl Read for Key {
    #[inline(always)]
    fn read(&self, keys: &Keys<'_>) -> Option<Number> {
        /// A boolean is left out, since copying one must give a boolean.
        #[cold]
        #[inline(never)]
        fn spelled(value: &Value) -> Option<Number> {
            Some(value.plain()).filter(|value| !matches!(value, Value::Bool(_))).and_then(Number::of)
        }
        match keys.value(*self)? {
            &Value::Int(int) => Some(Number::int(int)),
            &Value::Real(real) => Some(Number::real(real)),
            other => spelled(other),
        }
    }
}

impl Read for i64 {
    #[inline(always)]
    fn read(&self, _: &Keys<'_>) -> Option<Number> {
        Some(Number::int(*self))
    }
}

impl Read for f64 {
    #[inline(always)]
    fn read(&self, _: &Keys<'_>) -> Option<Number> {
        Some(Number::real(*self))
    }
}

impl Read for Code<Number> {
    #[inline(always)]
    fn read(&self, keys: &Keys<'_>) -> Option<Number> {
        self(keys)
    }
}

/// Makes `$body` once for each kind of operand.
macro_rules! for_kind {
    ($operand:ident => $body:expr) => {
        match $operand {
            Operand::Key($operand) => $body,
            Operand::Int($operand) => $body,
            Operand::Real($operand) => $body,
            Operand::Code($operand) => $body,
        }
    };
}

impl Operand {
    fn into_code(self) -> Code<Number> {
        match self {
            Self::Code(code) => code,
            value => for_kind!(value => Box::new(move |keys| Read::read(&value, keys))),
        }
    }
}

fn operand(expr: &Expr, depth: usize) -> Option<Operand> {
    Some(match expr {
        _ if depth > DEEPEST => return None,
        Expr::Constant(Value::Int(int)) => Operand::Int(*int),
        Expr::Constant(Value::Real(real)) => Operand::Real(*real),
        Expr::Read(key) => Operand::Key(*key),
        Expr::Negate(inner) => {
            Operand::Code(binary(Operator::Multiply, operand(inner, depth + 1)?, Operand::Int(-1)))
        }
        Expr::Chain(first, rest) => {
            rest.iter().try_fold(operand(first, depth + rest.len())?, |left, (operator, right)| {
                Some(Operand::Code(binary(*operator, left, operand(right, depth + rest.len())?)))
            })?
        }
        Expr::Choose(parts) => {
            let code = |part| operand(part, depth + 1).map(Operand::into_code);
            let (condition, if_true, if_false) =
                (truth(&parts[0], depth + 1)?, code(&parts[1])?, code(&parts[2])?);
            Operand::Code(Box::new(move |keys| if condition(keys)? { if_true(keys) } else { if_false(keys) }))
        }
        _ => return None,
    })
}

fn binary(operator: Operator, left: Operand, right: Operand) -> Code<Number> {
    fn code(operator: Operator, left: impl Read, right: impl Read) -> Code<Number> {
        match operator {
            Operator::Add => {
                Box::new(move |keys| on_numbers(Operator::Add, left.read(keys)?, right.read(keys)?))
            }
            Operator::Subtract => {
                Box::new(move |keys| on_numbers(Operator::Subtract, left.read(keys)?, right.read(keys)?))
            }
            Operator::Multiply => {
                Box::new(move |keys| on_numbers(Operator::Multiply, left.read(keys)?, right.read(keys)?))
            }
            _ => Box::new(move |keys| on_numbers(operator, left.read(keys)?, right.read(keys)?)),
        }
    }
    for_kind!(left => for_kind!(right => code(operator, left, right)))
}

fn truth(expr: &Expr, depth: usize) -> Option<Code<bool>> {
    Some(match expr {
        _ if depth > DEEPEST => return None,
        Expr::Compare(left, rest) if let [(how, right)] = &**rest => {
            comparison(left, *how, right, depth + 1)?
        }
        Expr::Read(key) => {
            let key = *key;
            Box::new(move |keys| Number::of(keys.value(key)?.plain()).map(Number::is_true))
        }
        Expr::Not(inner) => {
            let inner = truth(inner, depth + 1)?;
            Box::new(move |keys| inner(keys).map(|truth| !truth))
        }
        Expr::All(operands) | Expr::Any(operands) => {
            let operands: Box<[_]> =
                operands.iter().map(|operand| truth(operand, depth + 1)).collect::<Option<_>>()?;
            let undecided = Some(matches!(expr, Expr::All(_)));
            Box::new(move |keys| {
                operands
                    .iter()
                    .map(|operand| operand(keys))
                    .find(|truth| *truth != undecided)
                    .unwrap_or(undecided)
            })
        }
        _ => return None,
    })
}

fn comparison(left: &Expr, how: Comparison, right: &Expr, depth: usize) -> Option<Code<bool>> {
    Some(match (left, right) {
        (&Expr::Read(key), Expr::Constant(Value::Text(text))) => {
            let text = String::clone(text);
            Box::new(move |keys| match keys.value(key)?.plain() {
                Value::Text(held) => Some(holds(how, held.as_str(), &text)),
                _ => None,
            })
        }
        (&Expr::Read(key), &Expr::Constant(Value::Bool(flag))) => Box::new(move |keys| {
            Some(compare_numbers(how, Number::of(keys.value(key)?.plain())?, Number::int(flag.into())))
        }),
        _ => match (operand(left, depth)?, operand(right, depth)?) {
            (Operand::Key(left), right) => for_kind!(right => compared(left, how, right)),
            (left, right) => for_kind!(right => compared(left.into_code(), how, right)),
        },
    })
}

fn compared(left: impl Read, how: Comparison, right: impl Read) -> Code<bool> {
    macro_rules! for_comparison {
        ($($how:ident),*) => {
            match how {
                $(Comparison::$how => Box::new(move |keys| Some(compare_numbers(Comparison::$how, left.read(keys)?, right.read(keys)?))),)*
            }
        };
    }
    for_comparison!(Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual)
}

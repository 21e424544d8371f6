//! Runs a script against an instance's entries.

use super::arithmetic::{Computed, Refusal, apply, compare, complement, negate, refuse, truth};
use super::{Assignment, Comparison, Expr, Key, Operator, Script};
use crate::outline::EntryId;
use crate::prelude::*;
use crate::suggest::quote;
use crate::value::Class;
use crate::{Call, Fault, Outcome, Value};

impl Script {
    /// Runs every statement.
    #[inline]
    pub fn run(&self, call: &mut Call<'_>) -> Outcome<()> {
        let mut machine = Machine { entries: &self.entries, call };
        self.syntax.statements.iter().try_for_each(|statement| machine.run(statement)).map_err(into_fault)
    }

    /// Runs every statement, and says whether the last one is true.
    #[inline]
    pub fn test(&self, call: &mut Call<'_>) -> Outcome<bool> {
        let mut machine = Machine { entries: &self.entries, call };
        let Some((last, before)) = self.syntax.statements.split_last() else {
            return Err("an empty script is not a condition".into());
        };
        let ran = before.iter().try_for_each(|statement| machine.run(statement));
        ran.and_then(|()| machine.test(last)).map_err(into_fault)
    }
}

#[cold]
fn into_fault(refusal: Refusal) -> Fault {
    String::from(*refusal.0).into()
}

struct Machine<'a, 'c> {
    entries: &'a [EntryId],
    call: &'a mut Call<'c>,
}

impl Machine<'_, '_> {
    #[inline(always)]
    fn run(&mut self, statement: &Expr) -> Computed<()> {
        match statement {
            Expr::Assign(key, how, value) => self.assign(self.entry(*key), *how, value),
            other => self.evaluate(other).map(drop),
        }
    }

    #[inline(always)]
    fn entry(&self, key: Key) -> EntryId {
        self.entries[key.0 as usize]
    }

    /// The value of a constant or a set key, without the copy that `evaluate` makes.
    #[inline(always)]
    fn peek<'v>(&'v self, expr: &'v Expr) -> Option<&'v Value> {
        match expr {
            Expr::Constant(value) => Some(value),
            Expr::Read(key) => self.call.entry(self.entry(*key)).map(Value::plain),
            _ => None,
        }
    }

    #[inline(always)]
    fn operand(&mut self, expr: &Expr) -> Computed {
        match self.peek(expr) {
            Some(&Value::Int(int)) => Ok(Value::Int(int)),
            Some(&Value::Real(real)) => Ok(Value::Real(real)),
            _ => self.evaluate(expr),
        }
    }

    fn evaluate(&mut self, expr: &Expr) -> Computed {
        match expr {
            Expr::Chain(first, rest) => self.chain(first, rest),
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Read(key) => self.read(self.entry(*key)),
            Expr::Negate(inner) => negate(&self.evaluate(inner)?),
            Expr::Complement(inner) => complement(&self.evaluate(inner)?),
            Expr::Not(_) | Expr::Compare(..) | Expr::All(_) | Expr::Any(_) => {
                self.test(expr).map(Value::Bool)
            }
            Expr::Choose(parts) => {
                let chosen = if self.test(&parts[0])? { &parts[1] } else { &parts[2] };
                self.evaluate(chosen)
            }
            Expr::Assign(key, ..) => self.run(expr).and_then(|()| self.read(self.entry(*key))),
        }
    }

    #[inline(always)]
    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Computed {
        let mut result = self.operand(first)?;
        for (operator, operand) in rest {
            match self.peek(operand) {
                Some(right) => apply(*operator, &mut result, right)?,
                None => apply(*operator, &mut result, &self.evaluate(operand)?)?,
            }
        }
        Ok(result)
    }

    #[inline(always)]
    fn test(&mut self, expr: &Expr) -> Computed<bool> {
        if let Expr::Compare(left, rest) = expr
            && let [(how, right)] = &**rest
            && let (Some(left), Some(right)) = (self.peek(left), self.peek(right))
        {
            return compare(*how, left, right);
        }
        self.test_compound(expr)
    }

    fn test_compound(&mut self, expr: &Expr) -> Computed<bool> {
        match expr {
            Expr::All(operands) | Expr::Any(operands) => {
                let decisive = matches!(expr, Expr::Any(_));
                for operand in operands {
                    if self.test(operand)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
            Expr::Not(inner) => Ok(!self.test(inner)?),
            Expr::Compare(first, rest) => self.compare_chain(first, rest),
            Expr::Read(key) if let Some(value) = self.peek(expr) => {
                truth(value).or_else(|Refusal(problem)| {
                    refuse(format_args!("in {}, {problem}", self.name(self.entry(*key))))
                })
            }
            other => truth(&self.evaluate(other)?),
        }
    }

    #[inline(never)]
    fn compare_chain(&mut self, first: &Expr, rest: &[(Comparison, Expr)]) -> Computed<bool> {
        let mut left = self.evaluate(first)?;
        for (how, operand) in rest {
            let right = self.evaluate(operand)?;
            if !compare(*how, &left, &right)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }

    fn read(&self, entry: EntryId) -> Computed {
        match self.call.entry(entry) {
            Some(value) => Ok(value.plain().clone()),
            None => refuse(format_args!("{} has no value", self.name(entry))),
        }
    }

    fn assign(&mut self, entry: EntryId, how: Assignment, value: &Expr) -> Computed<()> {
        let value = match value {
            Expr::Chain(first, rest) => self.chain(first, rest)?,
            other => self.operand(other)?,
        };
        // A number that replaces its own kind needs none of the checks.
        match (self.call.entry_slot(entry), how, &value) {
            (Some(Value::Int(held)), Assignment::Create | Assignment::Set, Value::Int(new)) => *held = *new,
            (Some(Value::Real(held)), Assignment::Create | Assignment::Set, Value::Real(new)) => *held = *new,
            (Some(held @ (Value::Int(_) | Value::Real(_))), Assignment::Update(operator), Value::Int(_))
                if operator != Operator::Divide =>
            {
                apply(operator, held, &value)?;
            }
            _ => self.assign_checked(entry, how, value)?,
        }
        self.call.note_write(entry);
        Ok(())
    }

    #[inline(never)]
    fn assign_checked(&mut self, entry: EntryId, how: Assignment, mut value: Value) -> Computed<()> {
        let info = self.call.outline.entry(entry).info();
        if let Assignment::Update(operator) = how {
            if let Some(held @ Value::Text(_)) = self.call.entry_slot(entry) {
                return apply(operator, held, &value);
            }
            let operand = core::mem::replace(&mut value, self.read(entry)?);
            apply(operator, &mut value, &operand)?;
        }
        // Editors write an empty value for a subtree port that the subtree is to fill.
        let is_blank =
            |held: &Value| matches!(held, Value::Literal(_)) && held.as_text().is_some_and(String::is_empty);
        let held = self.call.entry_slot(entry).as_ref().filter(|held| !is_blank(held)).map(Value::plain);
        let is_number = |value: &Value| value.as_real().is_some();
        let fitted = match (held, &value) {
            (None, _) => Some(value.clone()),
            (Some(held), Value::Text(text)) if is_number(held) => Value::spelled(text),
            (Some(Value::Text(_)), Value::Text(_)) => Some(value.clone()),
            (Some(Value::Object(a)), Value::Object(b)) if a.as_any().type_id() == b.as_any().type_id() => {
                Some(value.clone())
            }
            (Some(held), new) => (is_number(held) && is_number(new)).then(|| new.clone()),
        };
        let Some(mut fitted) = fitted else {
            let held = held.map(Value::describe).unwrap_or_default();
            return refuse(format_args!(
                "{} holds {held}, and cannot take {}",
                self.name(entry),
                value.describe()
            ));
        };
        if how == Assignment::Set && !info.named_by_port && self.call.entry(entry).is_none() {
            return refuse(format_args!("{} has no value yet; create it with `:=`", self.name(entry)));
        }
        if let (Some(Class::Whole), Value::Real(_)) = (info.data_type.as_ref().map(|ty| ty.class), &fitted) {
            let Some(whole) = fitted.as_whole() else {
                return refuse(format_args!(
                    "a port needs {} to be whole, so it cannot be {fitted}",
                    self.name(entry)
                ));
            };
            fitted = Value::Int(whole);
        }
        *self.call.entry_slot(entry) = Some(fitted);
        Ok(())
    }

    #[cold]
    fn name(&self, entry: EntryId) -> String {
        format!("the entry {}", quote(self.call.outline.entry(entry).key()))
    }
}

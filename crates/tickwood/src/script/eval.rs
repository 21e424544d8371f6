//! Runs a script against an instance's entries.

use super::arithmetic::{Computed, apply, compare, complement, negate, truth};
use super::quick::{Keys, Quick};
use super::{Assignment, Comparison, Expr, Key, Operator, Script};
use crate::outline::{EntryId, EntryRef};
use crate::prelude::*;
use crate::suggest::quote;
use crate::value::Class;
use crate::{Call, Outcome, Value};

impl Script {
    /// Runs every statement.
    #[inline(always)]
    pub fn run(&self, call: &mut Call<'_>) -> Outcome<()> {
        for (index, quick) in self.syntax.quick.iter().enumerate() {
            if self.assign_quickly(quick, call).is_none() {
                self.run_fully(index, call)?;
            }
        }
        Ok(())
    }

    /// Runs every statement, and says whether the last one is true.
    #[inline(always)]
    pub fn test(&self, call: &mut Call<'_>) -> Outcome<bool> {
        match &*self.syntax.quick {
            [Quick::Test(code)] if let Some(truth) = code(&self.keys(call)) => Ok(truth),
            _ => self.test_fully(call),
        }
    }

    #[inline(always)]
    fn keys<'a>(&'a self, call: &'a Call<'_>) -> Keys<'a> {
        Keys { ids: &self.entries, entries: &call.state.entries }
    }

    /// A number that replaces one of its own kind needs none of the checks.
    #[inline(always)]
    fn assign_quickly(&self, quick: &Quick, call: &mut Call<'_>) -> Option<()> {
        let Quick::Assign(key, code) = quick else { return None };
        let (number, entry) = (code(&self.keys(call))?, self.entry(*key));
        let outline = call.outline;
        let takes_reals = || !is_whole(outline.entry(entry)) || outline.edition.has_loose_values();
        match (call.entry_slot(entry), number.as_int()) {
            (Some(Value::Int(held)), Some(int)) => *held = int,
            (Some(Value::Real(held)), None) if takes_reals() => *held = number.to_real(),
            _ => return None,
        }
        call.note_write(entry);
        Some(())
    }

    #[inline(never)]
    fn run_fully(&self, statement: usize, call: &mut Call<'_>) -> Outcome<()> {
        Ok(Machine { entries: &self.entries, call }.run(&self.syntax.statements[statement])?)
    }

    #[inline(never)]
    fn test_fully(&self, call: &mut Call<'_>) -> Outcome<bool> {
        let (last, before) =
            self.syntax.statements.split_last().ok_or("an empty script is not a condition")?;
        let mut machine = Machine { entries: &self.entries, call };
        before.iter().try_for_each(|statement| machine.run(statement))?;
        Ok(machine.test(last)?)
    }
}

#[inline(always)]
fn is_whole(entry: EntryRef<'_>) -> bool {
    entry.info().data_type.as_ref().is_some_and(|data_type| data_type.class == Class::Whole)
}

struct Machine<'a, 'c> {
    entries: &'a [EntryId],
    call: &'a mut Call<'c>,
}

impl Machine<'_, '_> {
    #[inline(never)]
    fn run(&mut self, statement: &Expr) -> Computed<()> {
        let Expr::Assign(key, how, value) = statement else { return self.evaluate(statement).map(drop) };
        let (entry, value) = (self.entry(*key), self.evaluate(value)?);
        self.assign(entry, *how, value)?;
        self.call.note_write(entry);
        Ok(())
    }

    fn entry(&self, key: Key) -> EntryId {
        self.entries[key.0 as usize]
    }

    fn evaluate(&mut self, expr: &Expr) -> Computed {
        match expr {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Read(key) => self.read(self.entry(*key)),
            Expr::Negate(inner) => negate(&self.number(inner)?),
            Expr::Complement(inner) => complement(&self.number(inner)?),
            Expr::Not(_) | Expr::Compare(..) | Expr::All(_) | Expr::Any(_) => {
                self.test(expr).map(Value::Bool)
            }
            Expr::Chain(first, rest) => {
                let mut result = self.operand(rest[0].0, first)?;
                for (operator, operand) in rest {
                    apply(*operator, &mut result, &self.operand(*operator, operand)?)?;
                }
                Ok(result)
            }
            Expr::Choose(parts) => {
                let chosen = self.choose(parts)?;
                self.evaluate(chosen)
            }
            Expr::Assign(key, ..) => self.run(expr).and_then(|()| self.read(self.entry(*key))),
        }
    }

    fn number(&mut self, expr: &Expr) -> Computed {
        Ok(self.call.outline.vocabulary.underlying(self.evaluate(expr)?))
    }

    /// `..` takes a subtree's literal as it was written, and a member of an enumeration as text.
    fn operand(&mut self, operator: Operator, expr: &Expr) -> Computed {
        let outline = self.call.outline;
        match expr {
            _ if operator != Operator::Join || outline.edition.has_loose_values() => self.number(expr),
            Expr::Read(key)
                if let Some(text) = self.call.entry(self.entry(*key)).and_then(Value::as_literal) =>
            {
                Ok(Value::Text(text.clone()))
            }
            Expr::Choose(parts) => {
                let chosen = self.choose(parts)?;
                self.operand(operator, chosen)
            }
            _ => self
                .evaluate(expr)
                .map(|value| outline.vocabulary.member(&value).map_or(value, |member| member.text())),
        }
    }

    fn choose<'e>(&mut self, parts: &'e [Expr; 3]) -> Computed<&'e Expr> {
        Ok(if self.test(&parts[0])? { &parts[1] } else { &parts[2] })
    }

    /// A member of an enumeration equals its name. In all else it is what it stands for.
    fn compare(&self, how: Comparison, left: &Value, right: &Value) -> Computed<bool> {
        let vocabulary = &self.call.outline.vocabulary;
        let is_equality = matches!(how, Comparison::Equal | Comparison::NotEqual);
        let is_same = match ((vocabulary.member(left), left), (vocabulary.member(right), right)) {
            ((None, _), (None, _)) => return compare(how, left, right),
            ((Some(left), _), (Some(right), _)) if is_equality => left.name == right.name,
            ((Some(member), _), (_, Value::Text(text))) | ((_, Value::Text(text)), (Some(member), _))
                if is_equality =>
            {
                member.is_called(text)
            }
            _ => {
                return compare(
                    how,
                    &vocabulary.underlying(left.clone()),
                    &vocabulary.underlying(right.clone()),
                );
            }
        };
        Ok(is_same == (how == Comparison::Equal))
    }

    fn test(&mut self, expr: &Expr) -> Computed<bool> {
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
            Expr::Compare(first, rest) => {
                let mut left = self.evaluate(first)?;
                for (how, operand) in rest {
                    let right = self.evaluate(operand)?;
                    if !self.compare(*how, &left, &right)? {
                        return Ok(false);
                    }
                    left = right;
                }
                Ok(true)
            }
            Expr::Read(key) => truth(&self.number(expr)?)
                .map_err(|problem| format!("in {}, {problem}", self.name(self.entry(*key)))),
            other => truth(&self.number(other)?),
        }
    }

    fn read(&self, entry: EntryId) -> Computed {
        match self.call.entry(entry) {
            Some(value) => Ok(value.plain().clone()),
            None => Err(format!("{} has no value", self.name(entry))),
        }
    }

    fn assign(&mut self, entry: EntryId, how: Assignment, mut value: Value) -> Computed<()> {
        let found = self.call.outline.entry(entry);
        let vocabulary = &self.call.outline.vocabulary;
        if let Assignment::Update(operator) = how {
            value = vocabulary.underlying(value);
            if let Some(held @ Value::Text(_)) = self.call.entry_slot(entry) {
                return apply(operator, held, &value);
            }
            let operand = core::mem::replace(&mut value, vocabulary.underlying(self.read(entry)?));
            apply(operator, &mut value, &operand)?;
        }
        // Editors write an empty value for a subtree port that the subtree is to fill.
        let is_blank =
            |held: &Value| matches!(held, Value::Literal(_)) && held.as_text().is_some_and(String::is_empty);
        let held = self.call.entry_slot(entry).as_ref().filter(|held| !is_blank(held)).map(Value::plain);
        let is_number = |value: &Value| value.as_real().is_some();
        let is_name = |value: &Value| matches!(value, Value::Text(_)) || vocabulary.member(value).is_some();
        let fits = match (held, &value) {
            (None, _) | (Some(Value::Text(_)), Value::Text(_)) => true,
            (Some(held), Value::Text(text)) if is_number(held) => {
                Value::spelled(text).map(|number| value = number).is_some()
            }
            // An entry may hold a member of an enumeration, or its name.
            (Some(held), new) if is_name(held) && is_name(new) => true,
            (Some(Value::Object(a)), Value::Object(b)) => a.as_any().type_id() == b.as_any().type_id(),
            (Some(held), Value::Object(_)) if is_number(held) => {
                value = vocabulary.underlying(value);
                is_number(&value)
            }
            (Some(held), new) => is_number(held) && is_number(new),
        };
        if !fits {
            let held = held.map(Value::describe).unwrap_or_default();
            return Err(format!("{} holds {held}, and cannot take {}", self.name(entry), value.describe()));
        }
        if how == Assignment::Set && !found.info().named_by_port && self.call.entry(entry).is_none() {
            return Err(format!("{} has no value yet; create it with `:=`", self.name(entry)));
        }
        if matches!(value, Value::Real(_)) && is_whole(found) {
            let Some(whole) = value.as_whole() else {
                return Err(format!(
                    "a port needs {} to be whole, so it cannot be {value}",
                    self.name(entry)
                ));
            };
            value = Value::Int(whole);
        }
        *self.call.entry_slot(entry) = Some(value);
        Ok(())
    }

    #[cold]
    fn name(&self, entry: EntryId) -> String {
        format!("the entry {}", quote(self.call.outline.entry(entry).key()))
    }
}

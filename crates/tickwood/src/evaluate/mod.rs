//! Runs scripts against the entries of an instance.
//!
//! A script is compiled once, to closures that are each made for an operator and for the kinds of its operands. A
//! closure deals with numbers in place, and hands any other value to the same operator's general form, so there is one
//! evaluator for every type. The expansions of a subtree share the closures, and each has its own list of entries.

mod assign;
mod condition;
mod operand;
mod operators;
mod value;

pub(crate) use operators::equal_numbers;

use crate::error_kind::ErrorKind;
use crate::outline::EntryId;
use crate::prelude::*;
use crate::script::{Expr, Key, Script};
use crate::suggest::quote;
use crate::{Call, Fault, Outcome, Value};

/// The script has ended in an error, which the instance keeps. With no size, it lets results stay in registers.
struct Failed;

type Evaluated<T> = Result<T, Failed>;

/// The entry that each key of a script names.
#[derive(Clone, Copy)]
struct Keys<'a>(&'a [EntryId]);

impl Keys<'_> {
    #[inline(always)]
    fn entry(self, key: Key) -> EntryId {
        self.0[key.index()]
    }

    /// What a key's entry holds. Unlike indexing, this cannot panic, which would need a stack frame.
    #[inline(always)]
    fn held<'a>(self, key: Key, call: &'a mut Call<'_>) -> Option<&'a mut Value> {
        call.state.entries.get_mut(self.0.get(key.index())?.index())?.value.as_mut()
    }
}

type Closure<T> = dyn Fn(&mut Call<'_>, Keys<'_>) -> Evaluated<T> + Send + Sync;

/// Some statements, compiled to give a `T`.
pub(crate) struct Compiled<T>(Arc<Box<Closure<T>>>);

impl<T> Clone for Compiled<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl Compiled<()> {
    pub(crate) fn effect(statements: &[Expr]) -> Self {
        Self(assign::statements(statements).into())
    }
}

impl Compiled<bool> {
    /// Runs every statement, and says whether the last one is true.
    pub(crate) fn test(statements: &[Expr]) -> Self {
        Self(Arc::new(match statements {
            [] => Box::new(|call, _| Err(failure(call, "an empty script is not a condition".into()))),
            [only] => condition::compile(only),
            [before @ .., last] => {
                let (before, last) = (assign::statements(before), condition::compile(last));
                Box::new(move |call, keys| before(call, keys).and_then(|()| last(call, keys)))
            }
        }))
    }
}

/// A port that holds a script. `Code<bool>` gives its truth, and `Code<()>` is run for what it assigns.
pub struct Code<T> {
    compiled: Compiled<T>,
    entries: Arc<[EntryId]>,
}

/// A script that is run for what it assigns.
pub(crate) type Effect = Code<()>;
/// A script whose truth decides.
pub(crate) type Test = Code<bool>;

impl<T> Code<T> {
    pub(crate) fn new(compiled: Compiled<T>, script: &Script) -> Self {
        Self { compiled, entries: script.entries.clone() }
    }

    /// Runs every statement.
    #[inline(always)]
    pub fn run(&self, call: &mut Call<'_>) -> Outcome<T> {
        self.compiled.0(call, Keys(&self.entries)).map_err(|Failed| take_fault(call))
    }
}

#[cold]
fn take_fault(call: &mut Call<'_>) -> Fault {
    call.state.activity().script_fault.take().expect("a script that fails leaves its fault")
}

#[cold]
fn failure(call: &mut Call<'_>, problem: String) -> Failed {
    call.state.activity().script_fault = Some(Fault::new(ErrorKind::BadValue, problem));
    Failed
}

#[cold]
fn unset_failure(call: &mut Call<'_>, entry: EntryId, problem: &str) -> Failed {
    let fault = Fault::new(ErrorKind::UnsetEntry, format!("{} {problem}", name(call, entry)));
    call.state.activity().script_fault = Some(fault);
    Failed
}

fn name(call: &Call<'_>, entry: EntryId) -> String {
    format!("the entry {}", quote(call.outline.entry(entry).key()))
}

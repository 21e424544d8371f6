//! Leaves whose code is Python.

mod after_crash;
mod callee;
mod function;
mod generator;
mod object;

use after_crash::WithHook;
use callee::Callee;
pub(crate) use callee::Run;
use function::Function;
use generator::Generator;
use object::Object;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tickwood::outline::NodeKind;
use tickwood::ports::Binder;
use tickwood::{Answer, Outcome, Registry};

use crate::ports::{Parameter, World};
use crate::values::seconds;

/// `_signature.Leaf`.
#[derive(Clone, FromPyObject)]
pub(crate) struct LeafType {
    name: String,
    /// `condition`, `instant`, `action`, `generator`, `class` or `async`.
    style: String,
    doc: String,
    /// The place in the table of what is called.
    function: usize,
    takes_world: bool,
    parameters: Vec<Parameter>,
    stopping: Stopping,
    after_crash: Option<Hook>,
    issues: bool,
    polls: bool,
}

/// `_signature.Stopping`.
#[derive(Clone, FromPyObject)]
struct Stopping {
    within: f64,
    may_be_abandoned: bool,
    uses: Vec<String>,
}

/// `_signature.Hook`.
#[derive(Clone, FromPyObject)]
struct Hook {
    function: usize,
    takes_world: bool,
    /// Places among the action's parameters.
    parameters: Vec<usize>,
}

impl Hook {
    fn bind(&self, action: &Callee) -> Generator {
        let arguments = self.parameters.iter().map(|&place| action.arguments[place].clone()).collect();
        Generator(Callee { function: self.function, takes_world: self.takes_world, arguments })
    }
}

impl LeafType {
    pub(crate) fn register(self, nodes: &mut Registry<World>, table: &Bound<'_, PyTuple>) -> PyResult<()> {
        let Stopping { within, may_be_abandoned, uses } = self.stopping.clone();
        let within = seconds(if may_be_abandoned { "abandon_after" } else { "stop_within" }, within)?;
        let (after_crash, polls) = (self.after_crash.clone(), self.polls);
        let hook = move |callee: &Callee| after_crash.as_ref().map(|hook| hook.bind(callee));
        let (name, doc, style, issues) =
            (self.name.clone(), self.doc.clone(), self.style.clone(), self.issues);
        let (ports, table) =
            (self.parameters.iter().filter_map(Parameter::port).collect(), table.clone().unbind());
        let bind = move |binder: &mut Binder<'_, '_>| Python::attach(|py| self.bind(binder, table.bind(py)));
        let (kind, if_none) = match style.as_str() {
            "condition" => (NodeKind::Condition, None),
            "instant" => (NodeKind::Instant, Some(Answer::Success)),
            _ => (NodeKind::Action, Some(Answer::Success)),
        };
        let registered = match style.as_str() {
            "generator" => nodes.dynamic_leaf(&name, kind, ports, move |binder| {
                Ok(bind(binder)?.map(|callee| WithHook {
                    hook: hook(&callee),
                    action: Generator(callee),
                    polls,
                }))
            }),
            "async" => nodes.dynamic_leaf(&name, kind, ports, move |binder| {
                Ok(bind(binder)?.map(|callee| WithHook {
                    hook: hook(&callee),
                    action: Object { callee, issues },
                    polls,
                }))
            }),
            "class" => nodes.dynamic_leaf(&name, kind, ports, move |binder| {
                Ok(bind(binder)?.map(|callee| Object { callee, issues }))
            }),
            _ => nodes.dynamic_leaf(&name, kind, ports, move |binder| {
                Ok(bind(binder)?.map(|callee| Function { callee, if_none }))
            }),
        };
        let registered = registered.doc(&doc).uses(uses);
        _ = if may_be_abandoned { registered.abandon_after(within) } else { registered.stop_within(within) };
        Ok(())
    }

    /// Every port is bound, even after an error, so that all errors are reported.
    fn bind(&self, binder: &mut Binder<'_, '_>, table: &Bound<'_, PyTuple>) -> Outcome<Option<Callee>> {
        let (mut arguments, mut ports) = (Vec::new(), 0);
        for parameter in &self.parameters {
            arguments.push(parameter.bind(binder, ports, table)?);
            ports += usize::from(parameter.port().is_some());
        }
        let (function, takes_world) = (self.function, self.takes_world);
        Ok(arguments.into_iter().collect::<Option<_>>().map(|arguments| Callee {
            function,
            takes_world,
            arguments,
        }))
    }
}

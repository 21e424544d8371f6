//! Nodes that choose among their children.

use core::ops::RangeInclusive;

use super::chain::ending;
use crate::control::{Cause, Control, Node, Step};
use crate::ports::{Binder, Port, PortList};
use crate::prelude::*;
use crate::script::equal_numbers;
use crate::{Answer, Call, Input, Outcome, Ports, Value};

/// The branch for the answer of a first child that is a condition.
fn branch<C>(node: &Node<'_, C>, answer: Answer) -> Option<usize> {
    match answer {
        Answer::Success => Some(1),
        Answer::Failure if node.child_count() == 3 => Some(2),
        _ => None,
    }
}

pub(super) struct IfThenElse;

impl<C> Control<C> for IfThenElse {
    type Memory = usize;
    const CHILDREN: RangeInclusive<usize> = 2..=3;

    fn enter(&self, index: &mut usize, _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(*index))
    }

    fn answered(
        &self,
        index: &mut usize,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        let Some(chosen) = branch(node, answer).filter(|_| child == 0) else {
            return Ok(Step::answer(answer));
        };
        *index = chosen;
        Ok(Step::tick(chosen))
    }

    fn watches(&self) -> bool {
        false
    }

    fn index(&self, index: &usize) -> Option<usize> {
        Some(*index)
    }
}

pub(super) struct WhileDoElse;

impl<C> Control<C> for WhileDoElse {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = 2..=3;

    fn enter(&self, (): &mut (), _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(0))
    }

    fn answered(&self, (): &mut (), node: &mut Node<'_, C>, child: usize, answer: Answer) -> Outcome<Step> {
        Ok(branch(node, answer).filter(|_| child == 0).map_or(Step::answer(answer), Step::tick_alone))
    }
}

pub(super) struct Switch<const CASES: usize> {
    variable: Input<Value>,
    /// Each with the number that it spells or names, if it is a literal.
    cases: Vec<(Input<Value>, Option<Value>)>,
}

impl<const CASES: usize> Ports for Switch<CASES> {
    fn declare() -> PortList {
        let names = ["variable", "case_1", "case_2", "case_3", "case_4", "case_5", "case_6"];
        names[..=CASES].iter().map(|name| <Input<Value> as Port>::declare(name)).collect()
    }

    fn bind(binder: &mut Binder<'_, '_>) -> Option<Self> {
        let ports: Vec<Option<Input<Value>>> = (0..=CASES).map(|index| Port::bind(binder, index)).collect();
        let mut ports = ports.into_iter().collect::<Option<Vec<_>>>()?.into_iter();
        let with_number = |case: Input<Value>| {
            let number = case
                .literal()
                .and_then(Value::as_text)
                .and_then(|text| binder.linker.vocabulary.number(text));
            (case, number)
        };
        Some(Self { variable: ports.next()?, cases: ports.map(with_number).collect() })
    }
}

impl<const CASES: usize> Switch<CASES> {
    fn choose(&self, call: &Call<'_>) -> Option<usize> {
        let number_of = |value: &Value| match value.as_text() {
            Some(text) => call.outline.vocabulary.number(text),
            None => Some(value.clone()),
        };
        let variable = self.variable.peek(call)?;
        let number = core::cell::LazyCell::new(|| number_of(variable));
        let is_number = |case: &Value| number.as_ref().is_some_and(|number| equal_numbers(number, case));
        self.cases.iter().position(|(port, literal_number)| match (port.peek(call), literal_number) {
            (None, _) => false,
            (Some(case), _) if case.as_text().is_some() && case.as_text() == variable.as_text() => true,
            (_, Some(case)) => is_number(case),
            (Some(case), None) => {
                port.literal().is_none() && number_of(case).is_some_and(|case| is_number(&case))
            }
        })
    }
}

impl<C, const CASES: usize> Control<C> for Switch<CASES> {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = CASES + 1..=CASES + 1;

    fn enter(&self, (): &mut (), node: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick_alone(self.choose(node).unwrap_or(CASES)))
    }

    fn answered(&self, (): &mut (), _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        Ok(Step::answer(answer))
    }

    fn needs_polling(&self, _: bool) -> bool {
        false
    }
}

#[derive(Ports)]
pub(super) struct TryCatch {
    /// Whether a halt ticks the last child once.
    #[port(default = false)]
    catch_on_halt: Input<bool>,
}

impl<C> Control<C> for TryCatch {
    /// The current child, and the failure that was caught.
    type Memory = (usize, Cause);
    const CHILDREN: RangeInclusive<usize> = 2..=usize::MAX;

    fn enter(&self, (index, _): &mut Self::Memory, _: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick(*index))
    }

    fn answered(
        &self,
        (index, caught): &mut Self::Memory,
        node: &mut Node<'_, C>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        let catch = node.child_count() - 1;
        Ok(match ending(true, node, catch, child, answer) {
            _ if answer == Answer::Running => Step::answer(answer),
            _ if child == catch => Step::blaming(*caught),
            Some(Answer::Failure) => {
                (*index, *caught) = (catch, node.cause());
                Step::tick_alone(catch)
            }
            Some(result) => Step::answer(result),
            None => {
                *index = child + 1;
                Step::tick(*index)
            }
        })
    }

    fn halt(&self, (index, _): &Self::Memory, node: &mut Node<'_, C>) -> Outcome<Option<usize>> {
        let catch = node.child_count() - 1;
        Ok((*index < catch && self.catch_on_halt.get(node)?).then_some(catch))
    }

    fn watches(&self) -> bool {
        false
    }

    fn index(&self, (index, _): &Self::Memory) -> Option<usize> {
        Some(*index)
    }
}

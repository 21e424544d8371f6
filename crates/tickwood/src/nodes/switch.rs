//! `Switch2` to `Switch6`.

use core::ops::RangeInclusive;

use crate::control::{Control, Node, Step};
use crate::ports::{Binder, Port, PortList};
use crate::prelude::*;
use crate::script::equal_numbers;
use crate::suggest::quote;
use crate::{Answer, Call, Input, Member, Outcome, Ports, Value};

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
    fn choose(&self, call: &Call<'_>) -> Outcome<Option<usize>> {
        let Some(variable) = self.variable.peek(call) else { return Ok(None) };
        let variable = Compared::new(&self.variable, variable, call)?;
        let number = core::cell::LazyCell::new(|| variable.number(call));
        let is_number = |case: &Value| number.as_ref().is_some_and(|number| equal_numbers(number, case));
        for (index, (port, literal_number)) in self.cases.iter().enumerate() {
            let Some(case) = port.peek(call) else { continue };
            let case = Compared::new(port, case, call)?;
            let is_same_number = || match (port.literal(), literal_number) {
                (Some(_), number) => number.as_ref().is_some_and(is_number),
                (None, _) => case.number(call).is_some_and(|case| is_number(&case)),
            };
            if variable.has_text_of(&case) || is_same_number() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

/// The variable or a case of a `Switch`.
enum Compared<'a> {
    Plain(&'a Value),
    Member(Member),
}

impl<'a> Compared<'a> {
    #[inline]
    fn new(port: &Input<Value>, value: &'a Value, call: &Call<'_>) -> Outcome<Self> {
        match value {
            Value::Object(_) if let Some(member) = call.outline.vocabulary.member(value) => {
                Ok(Self::Member(member))
            }
            Value::Object(_) if !call.outline.edition.has_loose_values() => {
                let key =
                    port.entry().map(|entry| quote(call.outline.entry(entry).key())).unwrap_or_default();
                let problem = "but a `Switch` compares only text, numbers and the members of enumerations";
                Err(format!("the entry {key} holds {}, {problem}", value.abridged()).into())
            }
            _ => Ok(Self::Plain(value)),
        }
    }

    fn number(&self, call: &Call<'_>) -> Option<Value> {
        let value = match self {
            Self::Plain(value) => value,
            Self::Member(member) => member.value.as_ref()?,
        };
        value.as_text().map_or_else(|| Some(value.clone()), |text| call.outline.vocabulary.number(text))
    }

    #[inline]
    fn has_text_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain(own), Self::Plain(other)) => {
                own.as_text().is_some() && own.as_text() == other.as_text()
            }
            (Self::Member(own), Self::Member(other)) => own.name == other.name,
            (Self::Member(member), Self::Plain(value)) | (Self::Plain(value), Self::Member(member)) => {
                value.as_text().is_some_and(|text| member.is_called(text))
            }
        }
    }
}

impl<C, const CASES: usize> Control<C> for Switch<CASES> {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = CASES + 1..=CASES + 1;

    fn enter(&self, (): &mut (), node: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick_alone(self.choose(node)?.unwrap_or(CASES)))
    }

    fn answered(&self, (): &mut (), _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        Ok(Step::answer(answer))
    }

    fn needs_polling(&self, _: bool) -> bool {
        false
    }
}

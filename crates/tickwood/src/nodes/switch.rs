//! `Switch2` to `Switch6`.

use core::ops::RangeInclusive;

use crate::control::{Control, Node, Step};
use crate::description::{Behavior, Flow, Role};
use crate::evaluate::equal_numbers;
use crate::ports::{Binder, Port, PortList};
use crate::prelude::*;
use crate::suggest::{nearest, quote};
use crate::value::{Vocabulary, same_text};
use crate::{Answer, Call, ErrorKind, Fault, Input, Member, Outcome, Ports, Registry, Value};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    nodes.control("Switch2", Switch::<2>::setup);
    nodes.control("Switch3", Switch::<3>::setup);
    nodes.control("Switch4", Switch::<4>::setup);
    nodes.control("Switch5", Switch::<5>::setup);
    nodes.control("Switch6", Switch::<6>::setup);
}

const PORTS: [&str; 7] = ["variable", "case_1", "case_2", "case_3", "case_4", "case_5", "case_6"];

struct Switch<const CASES: usize> {
    variable: Input<Value>,
    cases: Vec<Case>,
}

enum Case {
    /// What a literal can match is worked out at load.
    Literal(Compared),
    Entry(Input<Value>),
}

/// The variable or a case, in each form that it can match in.
#[derive(Default)]
struct Compared {
    text: Option<Arc<String>>,
    number: Option<Value>,
    member: Option<Member>,
}

impl Compared {
    /// `None` for a value that has no such form.
    fn of(value: &Value, vocabulary: &Vocabulary) -> Option<Self> {
        Some(match value {
            Value::Object(_) => {
                let member = vocabulary.member(value)?;
                let number = member.value.as_ref().and_then(|value| Self::of(value, vocabulary)?.number);
                Self { text: None, number, member: Some(member) }
            }
            _ if let Some(text) = value.as_shared_text() => {
                let member = vocabulary.constants.get(text.trim()).and_then(|named| vocabulary.member(named));
                Self { text: Some(text.clone()), number: vocabulary.number(text), member }
            }
            number => Self { number: Some(number.clone()), ..Self::default() },
        })
    }

    fn matches(&self, other: &Self) -> bool {
        let is_named = |member: &Self, text: &Self| {
            member
                .member
                .as_ref()
                .zip(text.text.as_ref())
                .is_some_and(|(member, text)| member.is_called(text))
        };
        let has_same_number =
            || self.number.as_ref().zip(other.number.as_ref()).is_some_and(|(a, b)| equal_numbers(a, b));
        match (&self.member, &other.member) {
            // Members of two enumerations may stand for one number.
            (Some(own), Some(other)) => own.name == other.name,
            _ => {
                self.text.is_some() && self.text == other.text
                    || is_named(self, other)
                    || is_named(other, self)
                    || has_same_number()
            }
        }
    }
}

impl<const CASES: usize> Ports for Switch<CASES> {
    fn declare() -> PortList {
        PORTS[..=CASES].iter().map(|name| <Input<Value> as Port>::declare(name)).collect()
    }

    fn bind(binder: &mut Binder<'_, '_>) -> Option<Self> {
        let ports: Vec<Option<Input<Value>>> = (0..=CASES).map(|index| Port::bind(binder, index)).collect();
        let mut ports = ports.into_iter().collect::<Option<Vec<_>>>()?.into_iter();
        let vocabulary = binder.linker.vocabulary;
        let case =
            |port: Input<Value>| match port.literal().and_then(|literal| Compared::of(literal, vocabulary)) {
                Some(literal) => Case::Literal(literal),
                None => Case::Entry(port),
            };
        let switch = Self { variable: ports.next()?, cases: ports.map(case).collect() };
        report_misspelt_members(&switch.cases, binder);
        Some(switch)
    }
}

/// Beside a case that names a member of an enumeration, one that nearly does can only be a slip.
fn report_misspelt_members(cases: &[Case], binder: &mut Binder<'_, '_>) {
    if !cases.iter().any(|case| matches!(case, Case::Literal(Compared { member: Some(_), .. }))) {
        return;
    }
    let vocabulary = binder.linker.vocabulary;
    let members =
        || vocabulary.constants.iter().filter_map(|(name, value)| Some((name, vocabulary.member(value)?)));
    for (index, case) in cases.iter().enumerate() {
        if let Case::Literal(Compared { text: Some(text), number: None, member: None }) = case
            && !members().any(|(_, member)| member.is_called(text))
            && let Some(meant) = nearest(text, members().map(|(name, _)| name.as_str()))
        {
            binder.report(index + 1, |port| {
                format!("the port {port} names no member; did you mean {}?", quote(meant))
            });
        }
    }
}

impl<const CASES: usize> Switch<CASES> {
    #[inline]
    fn choose(&self, call: &Call<'_>) -> Outcome<Option<usize>> {
        let Some(variable) = self.variable.peek(call) else { return Ok(None) };
        // The usual cases are words that are no number and no constant, and so match only the same text.
        let mut unsure = 0;
        if let Some(text) = variable.as_text() {
            while let Some(Case::Literal(Compared { text: Some(word), number: None, member: None })) =
                self.cases.get(unsure)
            {
                if same_text(word, text) {
                    return Ok(Some(unsure));
                }
                unsure += 1;
            }
        }
        self.choose_from(unsure, call)
    }

    fn choose_from(&self, first: usize, call: &Call<'_>) -> Outcome<Option<usize>> {
        let variable = read(&self.variable, call)?;
        for (index, case) in self.cases.iter().enumerate().skip(first) {
            let matches = match case {
                Case::Literal(case) => variable.matches(case),
                Case::Entry(port) => variable.matches(&read(port, call)?),
            };
            if matches {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

/// An unset entry matches nothing.
fn read(port: &Input<Value>, call: &Call<'_>) -> Outcome<Compared> {
    let Some(value) = port.peek(call) else { return Ok(Compared::default()) };
    match Compared::of(value, &call.outline.vocabulary) {
        Some(compared) => Ok(compared),
        None if call.outline.edition.has_loose_values() => Ok(Compared::default()),
        None => {
            let key = port.entry().map(|entry| quote(call.outline.entry(entry).key())).unwrap_or_default();
            let problem = "but a `Switch` compares only text, numbers and the members of enumerations";
            Err(Fault::new(
                ErrorKind::BadValue,
                format!("the entry {key} holds {}, {problem}", value.abridged()),
            ))
        }
    }
}

impl<C, const CASES: usize> Control<C> for Switch<CASES> {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = CASES + 1..=CASES + 1;

    fn behavior() -> Behavior {
        let mut behavior = Behavior::new(Flow::Switch).with_role(PORTS[0], Role::Variable);
        for &case in &PORTS[1..=CASES] {
            behavior = behavior.with_role(case, Role::Case);
        }
        behavior
    }

    #[inline(always)]
    fn enter(&self, (): &mut (), node: &mut Node<'_, C>) -> Outcome<Step> {
        Ok(Step::tick_alone(self.choose(node)?.unwrap_or(CASES)))
    }

    #[inline(always)]
    fn answered(&self, (): &mut (), _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        Ok(Step::answer(answer))
    }

    fn needs_polling(&self, _: bool) -> bool {
        false
    }
}

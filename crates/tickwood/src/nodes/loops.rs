//! Decorators that run their child more than once.

use core::ops::RangeInclusive;

use super::chain::Yielding;
use super::decorators::ONE_CHILD;
use crate::control::{Control, Keep, Memory, Node, Step};
use crate::description::{Behavior, Flow, Role};
use crate::outline::EntryId;
use crate::ports::{Binder, Direction, Port, PortInfo, PortList};
use crate::prelude::*;
use crate::value::DataType;
use crate::{Answer, Call, Data, Input, Outcome, Output, Ports, Registry, Status, Value};

pub(super) fn register<C: 'static>(nodes: &mut Registry<C>) {
    const ROUNDS: [&str; 3] = ["done", "wanted", "child_was_running"];
    let again = |after, times| Ok(Yielding(Again { after, times }));
    let repeats = |after, port| Behavior::new(Flow::Repeat(after)).yielding().with_role(port, Role::Count);
    nodes
        .control("Repeat", move |ports: RepeatPorts| again(Answer::Success, ports.num_cycles))
        .behavior(repeats(Answer::Success, "num_cycles"))
        .memory(ROUNDS);
    nodes
        .control("RetryUntilSuccessful", move |ports: RetryPorts| again(Answer::Failure, ports.num_attempts))
        .behavior(repeats(Answer::Failure, "num_attempts"))
        .memory(ROUNDS);
    nodes.alias("RetryUntilSuccesful", "RetryUntilSuccessful");

    register_loop::<C, i64>(nodes, "LoopInt");
    register_loop::<C, f64>(nodes, "LoopDouble");
    register_loop::<C, bool>(nodes, "LoopBool");
    register_loop::<C, String>(nodes, "LoopString");
}

fn register_loop<C: 'static, T: Data>(nodes: &mut Registry<C>, tag: &str) {
    let behavior =
        Behavior::new(Flow::ForEach).with_role("queue", Role::Queue).with_role("if_empty", Role::Answer);
    nodes.control(tag, Loop::<T>::setup).behavior(behavior).memory(["cursor"]);
}

#[derive(Ports)]
struct RepeatPorts {
    /// How many successes it takes; -1 is endless.
    num_cycles: Input<i64>,
}

#[derive(Ports)]
struct RetryPorts {
    /// How many failures it takes; -1 is endless.
    num_attempts: Input<i64>,
}

/// `Repeat`, or `RetryUntilSuccessful`.
struct Again {
    after: Answer,
    times: Input<i64>,
}

#[derive(Clone, Copy, Memory)]
struct Rounds {
    done: i64,
    /// As it was when the node was ticked.
    wanted: i64,
}

const ENDLESS: i64 = -1;

impl Again {
    #[inline(always)]
    fn next(&self, rounds: &Rounds) -> Step {
        if rounds.done < rounds.wanted || rounds.wanted == ENDLESS {
            Step::tick(0)
        } else {
            Step::answer(self.after)
        }
    }
}

impl<C> Control<C> for Again {
    type Memory = Rounds;
    const CHILDREN: RangeInclusive<usize> = ONE_CHILD;

    #[inline(always)]
    fn enter(&self, rounds: &mut Rounds, node: &mut Node<'_, C>) -> Outcome<Step> {
        rounds.wanted = self.times.get(node)?;
        Ok(self.next(rounds))
    }

    #[inline(always)]
    fn answered(&self, rounds: &mut Rounds, _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        if answer != self.after {
            return Ok(Step::answer(answer));
        }
        // A loop that can never end does not count, so that it has finitely many states.
        rounds.done += i64::from(self.times.literal() != Some(&ENDLESS));
        Ok(self.next(rounds))
    }

    fn watches(&self) -> bool {
        self.times.literal().is_none()
    }
}

/// `LoopInt`, `LoopDouble`, `LoopBool` or `LoopString`.
struct Loop<T> {
    queue: Input<Value>,
    /// The items of a literal, parsed at load.
    literal: Vec<Value>,
    value: Output<Value>,
    if_empty: Input<Answer>,
    /// A private entry, with the text or list as it was when the run began.
    copy: EntryId,
    item: core::marker::PhantomData<T>,
}

impl<T: Data> Ports for Loop<T> {
    fn declare() -> PortList {
        vec![
            PortInfo::new::<Value>("queue", Direction::In)
                .with_doc("The items: a list, a queue, or text like `a;b;c`."),
            PortInfo::new::<T>("value", Direction::Out).with_doc("The current item."),
            PortInfo::new::<Answer>("if_empty", Direction::In)
                .with_default("SUCCESS")
                .with_doc("The answer at the end."),
        ]
    }

    fn bind(binder: &mut Binder<'_, '_>) -> Option<Self> {
        let (queue, value, if_empty) =
            (<Input<Value> as Port>::bind(binder, 0), Port::bind(binder, 1), Port::bind(binder, 2));
        let queue = queue?;
        let literal = match queue.literal().and_then(Value::as_text) {
            Some(text) => binder.parse::<Vec<T>>(0, text)?.into_iter().map(Value::new).collect(),
            None => Vec::new(),
        };
        Some(Self {
            queue,
            literal,
            value: value?,
            if_empty: if_empty?,
            copy: binder.private_entry(),
            item: <_>::default(),
        })
    }
}

impl<T: Data> Loop<T> {
    /// `cursor` is an index into a list, or an offset into a text.
    #[inline(never)]
    fn pop(&self, entry: EntryId, call: &mut Call<'_>, cursor: &mut usize) -> Outcome<Option<Value>> {
        let (vocabulary, item_type) = (&call.outline.vocabulary, DataType::of::<T>());
        if let Some(Value::Object(queue)) = call.entry_slot(entry)
            && queue.is_queue()
        {
            let item = queue.pop_front();
            if item.is_some() && !call.outline.edition.has_loose_values() {
                call.note_write(entry);
            }
            return Ok(item.map(|item| vocabulary.convert(&item, &item_type)).transpose()?);
        }
        if call.entry_slot(self.copy).is_none() {
            *call.entry_slot(self.copy) = call.entry(entry).cloned();
        }
        let item = match call.entry(self.copy) {
            None => None,
            Some(items) if let Some(text) = items.as_text() => {
                let item = text.get(*cursor..).and_then(|rest| rest.split_terminator(';').next());
                *cursor += item.map_or(0, |item| item.len() + 1);
                item.map(|item| vocabulary.parse(item, &item_type))
            }
            Some(Value::Object(list)) if let Some(item) = list.item(*cursor) => {
                *cursor += usize::from(item.is_some());
                item.map(|item| vocabulary.convert(&item, &item_type))
            }
            Some(other) => {
                return Err(format!("`queue` needs a list or text, not {}", other.describe()).into());
            }
        };
        item.transpose().map_err(|expected| format!("`queue` has a bad item: {expected}").into())
    }
}

impl<C, T: Data> Control<C> for Loop<T> {
    type Memory = usize;
    const CHILDREN: RangeInclusive<usize> = ONE_CHILD;
    const KEEP: Keep = Keep::UntilHalt;
    const IGNORES_RUNNING: bool = true;

    #[inline(always)]
    fn enter(&self, cursor: &mut usize, node: &mut Node<'_, C>) -> Outcome<Step> {
        if node.status_before() == Status::Idle {
            *cursor = 0;
            if self.queue.entry().is_some() {
                *node.entry_slot(self.copy) = None;
            }
        }
        if node.child(0) != Status::Running {
            let has_item = match (self.queue.entry(), self.literal.get(*cursor)) {
                (Some(entry), _) => {
                    self.pop(entry, node, cursor)?.map(|item| self.value.set(node, item)).is_some()
                }
                (None, None) => false,
                (None, Some(item)) => {
                    *cursor += 1;
                    if let Some(entry) = self.value.0 {
                        item.copy_into(node.write(entry));
                    }
                    true
                }
            };
            if !has_item {
                return Ok(Step::answer(self.if_empty.get(node)?));
            }
        }
        Ok(Step::tick(0))
    }

    #[inline(always)]
    fn answered(&self, _: &mut usize, _: &mut Node<'_, C>, _: usize, answer: Answer) -> Outcome<Step> {
        Ok(Step::answer(if answer == Answer::Failure { answer } else { Answer::Running }))
    }

    fn watches(&self) -> bool {
        false
    }
}

//! One run of each kind of leaf and custom node that a user can write.

use tickwood::control::{Control, Node, Step};
use tickwood::{Action, Answer, Call, Input, Outcome, Output, Registry, blocking};

use crate::timing::race;
use crate::workloads::running;

struct Command;

impl Action<()> for Command {
    type Run = u64;

    fn issue(&self, (): &mut (), run: &mut u64, _: &mut Call<'_>) -> Outcome<()> {
        *run = 1;
        Ok(())
    }

    fn resume(&self, (): &mut (), run: &mut u64, _: &mut Call<'_>) -> Outcome {
        Ok((*run == 1).into())
    }

    fn halt(&self, (): &mut (), _: &mut u64, _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }
}

struct Relay;

impl Control<()> for Relay {
    type Memory = ();

    fn enter(&self, (): &mut (), _: &mut Node<'_, ()>) -> Outcome<Step> {
        Ok(Step::tick(0))
    }

    fn answered(&self, (): &mut (), _: &mut Node<'_, ()>, _: usize, answer: Answer) -> Outcome<Step> {
        Ok(Step::answer(answer))
    }
}

type Pose = [f64; 7];

pub(crate) fn print() {
    let mut nodes = Registry::new();
    nodes.stateful("Command", |()| Ok(Command));
    nodes.future("Future", |(), _| std::future::ready(()));
    nodes.future("Thread", |(), cancel| blocking(cancel, |_| ()));
    nodes.control("Relay", |()| Ok(Relay));
    nodes.instant_with("Write", |(), to: &Output<Pose>, _| Ok(to.with([1.0; 7]))).ports(["to"]);
    nodes
        .condition_with("Read", |(), from: &Input<Pose>, call| Ok(from.borrow(call)?[6] > 0.0))
        .ports(["from"]);

    println!("| From start to end | ns |\n| --- | ---: |");
    for (name, xml) in [
        ("A closure", "<AlwaysSuccess/>"),
        ("The same under a custom node", "<Relay><AlwaysSuccess/></Relay>"),
        (
            "Writing and reading a type of the user's",
            r#"<Sequence><Write to="{a}"/><Read from="{a}"/></Sequence>"#,
        ),
        ("An `Action` with state (2 ticks)", "<Command/>"),
        ("A future (2 ticks)", "<Future/>"),
        ("Blocking work on a thread", "<Thread/>"),
    ] {
        let job = running(nodes.parse(xml).expect("it is a valid tree"));
        println!("| {name} | {:.0} |", race(&mut [job], 15)[0]);
    }
}

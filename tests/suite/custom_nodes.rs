//! Control nodes of the user's own.

use tickwood::control::{Control, Node, Step};
use tickwood::{Answer, Instance, Outcome, Registry};

use crate::ms;

/// A sequence from the last child to the first, which starts at the child that the world names.
struct Backwards;

impl Control<usize> for Backwards {
    type Memory = usize;

    fn enter(&self, done: &mut usize, node: &mut Node<'_, usize>) -> Outcome<Step> {
        Ok(Step::tick(*node.world() - *done))
    }

    fn answered(
        &self,
        done: &mut usize,
        _: &mut Node<'_, usize>,
        child: usize,
        answer: Answer,
    ) -> Outcome<Step> {
        *done += usize::from(answer == Answer::Success);
        Ok(if answer == Answer::Success && child > 0 { Step::tick(child - 1) } else { Step::answer(answer) })
    }
}

pub(crate) fn nodes() -> Registry<usize> {
    let mut nodes = Registry::new();
    nodes.control("Backwards", |()| Ok(Backwards));
    nodes
}

pub(crate) fn backwards() -> Instance<usize> {
    let xml = r#"<Backwards _onHalted="log += 'h'">
        <Script code="log += 'a'"/> <Sleep msec="10"/> <Script code="log += 'c'"/>
    </Backwards>"#;
    let mut instance = nodes().parse(xml).unwrap().instance();
    instance.set("log", "").unwrap();
    instance
}

#[test]
fn a_custom_node_remembers_until_it_ends_or_is_halted() {
    let mut instance = backwards();
    instance.tick(&mut 2, ms(0)).unwrap();
    assert_eq!(instance.running().map(|node| node.name()).collect::<Vec<_>>(), ["Backwards", "Sleep"]);
    instance.halt(&mut 2).unwrap();
    instance.tick(&mut 2, ms(5)).unwrap();
    assert_eq!(instance.tick(&mut 2, ms(15)).unwrap(), Answer::Success);
    assert_eq!(instance.get("log"), Ok("chca".to_owned()));
}

#[test]
fn asking_for_a_child_that_is_not_there_is_an_error() {
    assert!(backwards().tick(&mut 3, ms(0)).unwrap_err().to_string().contains("has 3 children"));
}

#[test]
fn a_registered_node_wins_over_a_built_in() {
    let mut nodes = Registry::new();
    nodes.condition("Sleep", |_: &mut ()| false);
    assert_eq!(nodes.parse("<Sleep/>").unwrap().instance().tick(&mut (), ms(0)).unwrap(), Answer::Failure);
}

/// Runs all children but the second, which it ticks when it is halted.
struct TidiesUp;

impl Control<()> for TidiesUp {
    type Memory = ();

    fn enter(&self, (): &mut (), _: &mut Node<'_, ()>) -> Outcome<Step> {
        Ok(Step::tick(0))
    }

    fn answered(&self, (): &mut (), _: &mut Node<'_, ()>, child: usize, answer: Answer) -> Outcome<Step> {
        Ok(if child == 0 { Step::tick(2) } else { Step::answer(answer) })
    }

    fn halt(&self, (): &(), _: &mut Node<'_, ()>) -> Outcome<Option<usize>> {
        Ok(Some(1))
    }
}

#[test]
fn the_child_that_a_halt_ticks_comes_after_all_others_are_halted() {
    let mut nodes = Registry::new();
    nodes.control("TidiesUp", |()| Ok(TidiesUp));
    let xml = r#"<Sequence><Script code="log := '>'"/><TidiesUp>
        <Sleep msec="9" _onHalted="log += 'a'"/> <Script code="log += 'b'"/> <Sleep msec="9" _onHalted="log += 'c'"/>
    </TidiesUp></Sequence>"#;
    let mut instance = nodes.parse(xml).unwrap().instance();
    instance.tick(&mut (), ms(0)).unwrap();
    instance.halt(&mut ()).unwrap();
    assert_eq!(instance.get("log"), Ok(">acb".to_owned()));
}

#[test]
fn a_node_that_ticks_its_child_over_and_over_is_held_to_the_budget() {
    struct Hundred;
    impl Control<usize> for Hundred {
        type Memory = ();

        fn enter(&self, (): &mut (), _: &mut Node<'_, usize>) -> Outcome<Step> {
            Ok(Step::tick(0))
        }

        fn answered(
            &self,
            (): &mut (),
            node: &mut Node<'_, usize>,
            _: usize,
            answer: Answer,
        ) -> Outcome<Step> {
            *node.world() += 1;
            Ok(if *node.world() < 100 { Step::tick(0) } else { Step::answer(answer) })
        }
    }
    let (mut nodes, mut calls) = (Registry::new(), 0);
    nodes.control("Hundred", |()| Ok(Hundred));
    let mut instance = nodes.pass_budget(5).parse("<Hundred><AlwaysSuccess/></Hundred>").unwrap().instance();
    assert_eq!((instance.tick(&mut calls, ms(0)).unwrap(), calls), (Answer::Running, 5));
}

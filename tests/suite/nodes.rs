//! What each built-in node says of itself while it waits, and the rules that the conformance cases do not reach.

use tickwood::outline::NodeRef;
use tickwood::{Answer, Instance, Observer, Registry};

use crate::ms;

/// `<Nap/>` is an action that needs no polling. The entry `n` is 1.
fn start(xml: &str) -> Instance<()> {
    let xml = xml.replace("<Nap/>", r#"<Sleep msec="900"/>"#);
    let mut nodes = Registry::new();
    nodes.condition("Yes", |()| true);
    nodes.condition("No", |()| false);
    nodes.pass_budget(5);
    let mut instance = nodes.parse(&xml).unwrap().instance();
    _ = instance.set("n", 1);
    instance
}

#[derive(Default)]
struct RootIsTicked(bool);

impl Observer for RootIsTicked {
    fn answered(&mut self, node: NodeRef<'_>, _: Answer) {
        self.0 |= node.number() == 1;
    }
}

#[derive(Debug, PartialEq)]
enum Waits {
    /// Ticks start beneath it.
    Unticked,
    /// It looks at entries and timers in each tick, but needs none otherwise.
    Watching,
    Polling,
}

#[test]
fn each_node_has_its_index_and_needs_only_the_ticks_that_can_matter() {
    use Waits::{Polling, Unticked, Watching};
    for (opening, children, index, waits) in [
        ("Sequence", "<Yes/><Yes/><Nap/>", Some(2), Unticked),
        ("Fallback", "<No/><No/><Nap/>", Some(2), Unticked),
        ("AsyncSequence", "<Yes/><Yes/><Nap/>", Some(2), Unticked),
        ("AsyncFallback", "<No/><No/><Nap/>", Some(2), Unticked),
        ("SequenceWithMemory", "<Yes/><Yes/><Nap/>", Some(2), Unticked),
        ("SequenceStar", "<Yes/><Yes/><Nap/>", Some(2), Unticked),
        ("ReactiveSequence", "<Yes/><Nap/>", None, Polling),
        ("ReactiveFallback", "<No/><Nap/>", None, Polling),
        ("IfThenElse", "<No/><Yes/><Nap/>", Some(2), Unticked),
        ("WhileDoElse", "<Yes/><Nap/>", None, Polling),
        (r#"Switch2 variable="{n}" case_1="0" case_2="1""#, "<No/><Nap/><No/>", None, Watching),
        ("TryCatch", "<Yes/><No/><Nap/>", Some(2), Unticked),
        ("Parallel", "<Yes/><Nap/>", None, Watching),
        (r#"Parallel success_count="2""#, r#"<Yes/><Yes _skipIf="n"/>"#, None, Polling),
        ("ParallelAll", "<Yes/><Nap/>", None, Watching),
        ("Inverter", "<Nap/>", None, Unticked),
        ("KeepRunningUntilFailure", "<Yes/>", None, Polling),
        ("RunOnce", "<Nap/>", None, Unticked),
        (r#"Repeat num_cycles="2""#, "<Nap/>", None, Unticked),
        (r#"Repeat num_cycles="{n}""#, "<Nap/>", None, Watching),
        (r#"Repeat num_cycles="-1""#, "<Yes/>", None, Polling),
        (r#"Timeout msec="500""#, "<Nap/>", None, Watching),
        (r#"Delay delay_msec="500""#, "<Yes/>", None, Watching),
        (r#"Precondition if="n""#, "<Nap/>", None, Unticked),
        (r#"LoopInt queue="1;2""#, "<Nap/>", None, Unticked),
        ("PipelineSequence", "<Yes/><Nap/>", None, Polling),
        ("NonblockingSequence", "<Yes/><Nap/>", None, Polling),
        ("RecoveryNode", "<Nap/><Yes/>", Some(0), Unticked),
        (r#"RecoveryNode number_of_retries="{n}""#, "<No/><Nap/>", Some(1), Watching),
        ("RoundRobin", "<No/><No/><Nap/>", Some(2), Unticked),
        (r#"PersistentSequence current_child_idx="{n}""#, "<No/><Yes/><Nap/>", Some(2), Watching),
        ("RateController", "<Nap/>", None, Unticked),
        ("SingleTrigger", "<Nap/>", None, Unticked),
    ] {
        let tag = opening.split(' ').next().unwrap();
        let (mut instance, mut root) =
            (start(&format!("<{opening}>{children}</{tag}>")), RootIsTicked::default());
        assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), Answer::Running, "{opening}");
        instance.tick_observed(&mut (), ms(1), &mut root).unwrap();
        let seen = match (instance.needs_polling(), root.0) {
            (true, _) => Polling,
            (false, true) => Watching,
            (false, false) => Unticked,
        };
        let seen_index = instance.memory_index(instance.tree().outline().root().id());
        assert_eq!((seen_index, seen), (index, waits), "{opening}");
    }
}

#[test]
fn a_loop_within_one_pass_ends_at_the_budget_and_goes_on_in_the_next_tick() {
    let xml = r#"<RecoveryNode number_of_retries="6"><No _post="n += 1"/><Yes/></RecoveryNode>"#;
    let mut instance = start(xml);
    assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), Answer::Running);
    assert_eq!((instance.get("n"), instance.needs_polling()), (Ok(6), true));
    assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), Answer::Failure);
    assert_eq!(instance.get("n"), Ok(8));
}

#[test]
fn a_skipped_recovery_keeps_the_count_of_retries() {
    let xml =
        r#"<RecoveryNode number_of_retries="2"><No _post="n += 1"/><Yes _skipIf="n == 3"/></RecoveryNode>"#;
    let mut instance = start(xml);
    (0..2).for_each(|_| assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), Answer::Failure));
    assert_eq!(instance.get("n"), Ok(5));
}

#[test]
fn a_rate_controller_counts_from_its_start_and_then_from_its_childs_success() {
    let mut instance = start(
        r#"<PipelineSequence><RateController hz="4"><Sleep msec="100"/></RateController><Nap/></PipelineSequence>"#,
    );
    let controller = instance.tree().outline().numbered(2).unwrap().id();
    for (now, deadline) in [(0, 250), (50, 250), (100, 350)] {
        instance.tick(&mut (), ms(now)).unwrap();
        assert_eq!(instance.deadline(controller), Some(ms(deadline)));
    }
}

#[test]
fn a_parallel_that_needs_no_success_succeeds_after_its_first_child() {
    let mut instance = start(r#"<Parallel success_count="0"><Nap/><Nap/></Parallel>"#);
    assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), Answer::Success);
}

#[test]
fn a_node_whose_children_are_all_skipped_is_skipped() {
    let tags = "Sequence Fallback ReactiveSequence ReactiveFallback SequenceWithMemory SequenceStar Parallel ParallelAll \
                TryCatch PipelineSequence RoundRobin";
    for tag in tags.split(' ') {
        let counts = if tag == "Parallel" { r#"success_count="1""# } else { "" };
        let mut instance = start(&format!(r#"<{tag} {counts}><Yes _skipIf="n"/><Yes _skipIf="n"/></{tag}>"#));
        assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), Answer::Skipped, "{tag}");
    }
}

#[test]
fn skipped_children_count_as_successes_only_where_all_must_succeed() {
    for (count, answer) in [(-1, Answer::Success), (2, Answer::Running)] {
        let mut instance =
            start(&format!(r#"<Parallel success_count="{count}"><Yes _skipIf="n"/><Yes/></Parallel>"#));
        assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), answer);
    }
}

#[test]
fn a_loop_takes_each_item_of_a_list_once() {
    let mut instance = start(r#"<LoopInt queue="{list}" value="{item}"><Yes _post="n += item"/></LoopInt>"#);
    instance.set("list", vec![10, 200]).unwrap();
    let answers = [0, 1, 2].map(|tick| instance.tick(&mut (), ms(tick)).unwrap());
    assert_eq!((answers[2], instance.get("n")), (Answer::Success, Ok(211)));
}

#[test]
fn a_switch_takes_one_child_more_than_its_cases() {
    for count in 1..6 {
        let xml = format!(
            r#"<Switch2 variable="a" case_1="b" case_2="c">{}</Switch2>"#,
            "<AlwaysSuccess/>".repeat(count)
        );
        assert_eq!(Registry::<()>::new().parse(&xml).is_ok(), count == 3);
    }
}

#[test]
fn a_case_that_is_an_entry_must_match_too() {
    let mut instance = start(r#"<Switch2 variable="2" case_1="{n}" case_2="2.0"><No/><Yes/><No/></Switch2>"#);
    assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), Answer::Success);
}

#[test]
fn a_sticky_sequence_forgets_the_skips_of_an_earlier_run() {
    let mut instance =
        start(r#"<SequenceStar><Yes _skipIf="true"/><No _skipIf="n == 2" _post="n = 2"/></SequenceStar>"#);
    assert_eq!(
        [0, 1].map(|tick| instance.tick(&mut (), ms(tick)).unwrap()),
        [Answer::Failure, Answer::Success]
    );
}

#[test]
fn going_on_to_a_later_child_costs_nothing_of_the_budget() {
    let mut instance = start(&format!("<Sequence>{}</Sequence>", "<Yes/>".repeat(20)));
    assert_eq!(instance.tick(&mut (), ms(0)).unwrap(), Answer::Success);
}

#[test]
fn a_halt_reaches_each_of_many_running_children() {
    let mut instance =
        start(&format!("<Parallel>{}</Parallel>", r#"<Sleep msec="9" _onHalted="n += 1"/>"#.repeat(20)));
    instance.tick(&mut (), ms(0)).unwrap();
    instance.halt(&mut ()).unwrap();
    assert_eq!(instance.get("n"), Ok(21));
}

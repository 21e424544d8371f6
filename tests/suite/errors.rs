//! Errors halt the tree, and failures say where they came from.

use tickwood::outline::NodeRef;
use tickwood::{Answer, Observer, Outcome, Registry, Status, fail};

use crate::ms;

fn nodes() -> Registry<()> {
    let mut nodes = Registry::new();
    nodes.action("Busy", |()| Answer::Running);
    nodes.instant("Open", |()| -> Outcome<()> { fail("the door is locked") });
    nodes.instant("Read", |()| "x".parse::<u8>().map(drop));
    nodes.condition("Liar", |()| Answer::Running);
    nodes
}

fn failure(xml: &str) -> String {
    let mut instance = nodes().parse(xml).unwrap().instance();
    let answer =
        (0..).map(|tick| instance.tick(&mut (), ms(tick)).unwrap()).find(|answer| answer.is_finished());
    assert_eq!(answer, Some(Answer::Failure));
    instance.failure().unwrap().to_string()
}

#[test]
fn an_error_has_the_path_the_line_and_the_cause() {
    let mut instance = nodes().parse("<Parallel>\n<Busy/>\n<Read/>\n</Parallel>").unwrap().instance();
    let error = instance.tick(&mut (), ms(0)).unwrap_err();
    assert_eq!((error.path(), error.line()), ("Read::3", 3));
    assert!(error.cause().is::<std::num::ParseIntError>());
    assert_eq!(instance.running().count(), 0);
}

#[test]
fn a_condition_cannot_answer_running() {
    let error = nodes().parse("<Liar/>").unwrap().instance().tick(&mut (), ms(0)).unwrap_err();
    assert!(error.to_string().contains("RUNNING"));
}

#[test]
fn the_halt_goes_on_past_handlers_that_fail() {
    let xml = r#"<Parallel><Busy _onHalted="a"/><Busy _onHalted="b"/><Busy _onHalted="c := 1"/></Parallel>"#;
    let mut instance = nodes().parse(xml).unwrap().instance();
    instance.tick(&mut (), ms(0)).unwrap();
    assert_eq!(instance.halt(&mut ()).unwrap_err().while_halting().len(), 1);
    assert_eq!(instance.get("c"), Ok(1));
}

#[test]
fn an_observer_that_panics_still_lets_the_tree_halt() {
    struct Broken;
    impl Observer for Broken {
        fn status_changed(&mut self, node: NodeRef<'_>, _: Status, _: Status) {
            if node.name() == "Busy" {
                std::panic::resume_unwind(Box::new("on purpose"));
            }
        }
    }
    let mut instance = nodes().parse("<Sequence><Busy/></Sequence>").unwrap().instance();
    assert!(instance.tick_observed(&mut (), ms(0), &mut Broken).is_err());
    assert_eq!(instance.running().count(), 0);
}

#[test]
fn a_failure_names_the_node_that_caused_it() {
    const LOCKED: &str = "door (line 1) failed: the door is locked";
    let open = r#"<Open name="door"/>"#;
    assert_eq!(failure(&format!("<Sequence><AlwaysSuccess/>{open}</Sequence>")), LOCKED);
    assert_eq!(failure(&format!("<Fallback><AlwaysFailure/>{open}</Fallback>")), LOCKED);
    assert_eq!(failure(&format!(r#"<TryCatch>{open}<Sleep msec="2"/></TryCatch>"#)), LOCKED);
    assert_eq!(failure(&format!(r#"<ParallelAll>{open}<Sleep msec="2"/></ParallelAll>"#)), LOCKED);
    assert_eq!(
        failure(r#"<Timeout msec="2"><Busy/></Timeout>"#),
        "Timeout::1 (line 1) failed: its child did not finish in time"
    );
    assert_eq!(failure("<Inverter><AlwaysSuccess/></Inverter>"), "Inverter::1 (line 1) failed");
    assert_eq!(failure(&format!("<ParallelAll>{open}<AlwaysFailure/></ParallelAll>")), LOCKED);
    let hopeless = r#"<Sequence><ParallelAll max_failures="0"><AlwaysSuccess/></ParallelAll></Sequence>"#;
    assert_eq!(failure(hopeless), "ParallelAll::2 (line 1) failed");
    let inverted = format!("<Fallback>{open}<Inverter><AlwaysSuccess/></Inverter></Fallback>");
    assert_eq!(failure(&inverted), "Inverter::3 (line 1) failed");
}

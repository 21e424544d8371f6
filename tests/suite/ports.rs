//! Typed ports, the host's access to entries, and observers of them.

use tickwood::observer::Writer;
use tickwood::outline::EntryRef;
use tickwood::{Answer, Input, Observer, Output, Ports, Registry, Setting, Value};

use crate::ms;

#[derive(Clone, Debug, PartialEq)]
struct Pose(f64, f64);

#[derive(Ports)]
struct Plan {
    /// Where to go.
    goal: Input<Pose>,
    #[port(default = 0.5)]
    speed: Input<f64>,
    limit: Option<Input<u8>>,
    #[port(name = "server_name", default = "planner")]
    server: Setting<String>,
    reached: Output<Pose>,
}

fn nodes() -> Registry<Vec<String>> {
    let mut nodes = Registry::new();
    nodes.constant("FAST", 2).parser(|text| {
        let (x, y) = text.split_once(',').ok_or("expected x,y")?;
        x.parse().and_then(|x| Ok(Pose(x, y.parse()?))).map_err(|_| "expected numbers")
    });
    nodes.instant_with("Plan", |log: &mut Vec<String>, plan: &Plan, call| {
        let (goal, limit) =
            (plan.goal.get(call)?, plan.limit.as_ref().map(|limit| limit.get(call)).transpose()?);
        log.push(format!("{goal:?} {} {limit:?} {}", plan.speed.get(call)?, *plan.server));
        Ok(plan.reached.with(goal))
    });
    nodes
}

#[test]
fn ports_take_literals_defaults_constants_and_entries() {
    let xml = r#"<Sequence>
        <Plan goal="1,2" reached="{here}"/>
        <Plan goal="{here}" speed="FAST" limit="{limit}" server_name="other"/>
    </Sequence>"#;
    let (mut instance, mut log) = (nodes().parse(xml).unwrap().instance(), Vec::new());
    instance.set("limit", "7").unwrap();
    instance.tick(&mut log, ms(0)).unwrap();
    assert_eq!(log, ["Pose(1.0, 2.0) 0.5 None planner", "Pose(1.0, 2.0) 2 Some(7) other"]);
    assert_eq!(instance.get("here"), Ok(Pose(1.0, 2.0)));
}

#[test]
fn wrong_ports_are_load_errors() {
    for (xml, message) in [
        (r#"<Plan gaol="1,2"/>"#, "did you mean `goal`?"),
        ("<Plan/>", "needs the port `goal`"),
        (r#"<Plan goal="north"/>"#, "expected x,y"),
        (r#"<Plan goal="1,2" limit="300"/>"#, "fits `u8`"),
        (r#"<Plan goal="1,2" reached="here"/>"#, "needs an entry"),
        (r#"<Plan goal="1,2" server_name="{name}"/>"#, "needs a literal"),
        (r#"<Sequence><Plan goal="1,2" reached="{a}"/><Sleep msec="{a}"/></Sequence>"#, "Pose"),
    ] {
        let error = nodes().parse(xml).unwrap_err().to_string();
        assert!(error.contains(message) && error.contains('^'), "{error}");
    }
}

#[test]
fn the_host_cannot_store_what_a_port_could_not_read() {
    let [tree, other] = [(); 2].map(|()| nodes().parse(r#"<Plan goal="{goal}"/>"#).unwrap());
    let (mut instance, goal) = (tree.instance(), tree.key::<Pose>("goal").unwrap());
    instance.set(&goal, Pose(3.0, 4.0)).unwrap();
    assert!(instance.set("goal", 5).is_err() && tree.key::<u32>("goal").is_err());
    assert!(other.instance().set(&goal, Pose(0.0, 0.0)).is_err());
    assert_eq!(instance.get(&goal), Ok(Pose(3.0, 4.0)));
}

#[test]
fn the_exported_model_describes_the_ports_and_loads() {
    let xml = nodes().models_xml();
    assert!(xml.contains(r#"<input_port name="goal" type="Pose">Where to go.</input_port>"#), "{xml}");
    let mut project = crate::project(&xml);
    project.add_xml("tree", "<Plan/>").unwrap();
    let outline = Registry::<()>::new().outline(&project, None).unwrap();
    assert_eq!(outline.root().model().unwrap().port("speed").unwrap().default.as_deref(), Some("0.5"));
}

#[test]
fn an_async_action_reads_its_inputs_as_they_were_when_it_started() {
    let mut nodes = Registry::new();
    nodes
        .future_with("Double", |_: &mut (), (from, to): &(Input<i64>, Output<i64>), call, _| {
            Ok(std::future::ready(to.with(from.get(call)? * 2)))
        })
        .ports(["from", "to"]);
    let xml = r#"<Parallel><Double from="{a}" to="{b}"/><Script code="a := 100"/></Parallel>"#;
    let mut instance = nodes.parse(xml).unwrap().instance();
    instance.set("a", 1).unwrap();
    while instance.tick(&mut (), ms(0)).unwrap() == Answer::Running {}
    assert_eq!((instance.get("a"), instance.get("b")), (Ok(100), Ok(2)));
}

#[test]
fn an_observer_hears_each_write_and_who_made_it() {
    struct Writes(Vec<String>);
    impl Observer for Writes {
        fn entry_written(&mut self, writer: Writer<'_>, entry: EntryRef<'_>, value: Option<&Value>) {
            self.0.push(format!("{writer:?} {} {value:?}", entry.key()));
        }
    }
    let tree = Registry::new().parse(r#"<Script name="s" code="b := a" _post="c := 3"/>"#).unwrap();
    let (mut instance, mut writes) = (tree.instance(), Writes(Vec::new()));
    instance.set("a", 1).unwrap();
    instance.tick_observed(&mut (), ms(0), &mut writes).unwrap();
    assert_eq!(writes.0, ["Host a Some(1)", "Node(s) b Some(1)", "Condition(s) c Some(3)"]);
}

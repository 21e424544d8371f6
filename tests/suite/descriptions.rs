//! What a node type says of itself, and how snapshots carry that.

use tickwood::control::{Cause, Control, Memory, Node, Step};
use tickwood::description::{Behavior, FieldKind, Flow, Keep, NodeKind, Role, Walk};
use tickwood::snapshot::Source;
use tickwood::{Answer, Input, Outcome, Ports, Registry, Snapshot, Value};

use crate::ms;

/// Goes on at its running child, and keeps a log of odds and ends.
#[derive(Ports)]
struct Logbook {
    #[port(default = 3)]
    rounds: Input<i64>,
}

#[derive(Clone, Copy, Memory)]
struct Log {
    index: usize,
    last: (bool, Cause),
    score: Score,
}

#[derive(Clone, Copy, Memory)]
struct Score {
    balance: i64,
    share: f64,
}

impl<C> Control<C> for Logbook {
    type Memory = Log;

    fn behavior() -> Behavior {
        Behavior::new(Flow::Fallback)
            .with_walk(Walk::Resume(Keep::WhileRunning))
            .with_role("rounds", Role::Count)
    }

    fn enter(&self, log: &mut Log, node: &mut Node<'_, C>) -> Outcome<Step> {
        log.score = Score { balance: -self.rounds.get(node)?, share: 0.5 };
        Ok(Step::tick(log.index))
    }

    fn answered(&self, log: &mut Log, node: &mut Node<'_, C>, child: usize, answer: Answer) -> Outcome<Step> {
        if answer != Answer::Failure || child + 1 == node.child_count() {
            return Ok(Step::answer(answer));
        }
        (log.index, log.last) = (child + 1, (true, node.cause()));
        Ok(Step::tick(log.index))
    }
}

fn nodes() -> Registry<()> {
    let mut nodes = Registry::new();
    nodes.control("Logbook", Logbook::setup);
    nodes
}

const TREE: &str = r#"<Logbook> <Inverter><AlwaysSuccess/></Inverter> <Sleep msec="5"/> </Logbook>"#;

/// As it is read from its file.
fn saved() -> Snapshot {
    let tree = nodes().parse(TREE).unwrap();
    let mut instance = tree.instance();
    instance.tick(&mut (), ms(0)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.snapshot");
    instance.snapshot().unwrap().with_source(tree.outline()).save(&path).unwrap();
    Snapshot::open(&path).unwrap()
}

#[test]
fn every_built_in_node_is_described() {
    let nodes = Registry::<()>::new();
    for name in nodes.names() {
        let description = nodes.description(name).unwrap();
        let behavior = &description.behavior;
        assert_ne!(behavior.flow, Flow::Unknown, "{name}");
        let needs_walk = description.kind == NodeKind::Control && behavior.flow != Flow::Switch;
        assert_eq!(behavior.walk.is_some(), needs_walk, "{name}");
        for (port, _) in &behavior.roles {
            assert!(description.port(port).is_some(), "{name} has no port {port}");
        }
        for field in &description.memory {
            let is_a_word = field.name.starts_with(char::is_alphabetic) && field.name != "memory";
            assert!(is_a_word, "{name} has the field {}", field.name);
        }
    }
}

#[test]
fn a_memory_that_is_written_by_hand_has_numbered_fields() {
    #[derive(Clone, Copy)]
    struct Pair([u64; 2]);
    impl Memory for Pair {
        const WORDS: usize = 2;

        fn load(words: &[u64]) -> Self {
            Self([words[0], words[1]])
        }

        fn store(self, words: &mut [u64]) {
            words[..2].copy_from_slice(&self.0);
        }
    }
    let field = Pair::field(1);
    assert_eq!((&*field.name, field.kind), ("1", FieldKind::Unsigned));
}

#[test]
fn a_snapshot_has_the_description_and_the_named_memory_of_a_users_node() {
    let snapshot = saved();
    let outline = snapshot.source().unwrap().outline(Registry::<()>::new()).unwrap();
    let description = outline.root().description();
    assert_eq!(description.behavior, <Logbook as Control<()>>::behavior());
    assert_eq!(description.children, 1..=usize::MAX);
    assert_eq!(description.port("rounds").unwrap().default(), Some("3"));
    assert_eq!(
        outline.root().read_memory(&snapshot.state().nodes[0].memory).collect::<Vec<_>>(),
        [
            ("index", Value::Int(1)),
            ("last.0", Value::Bool(true)),
            ("last.1", Value::Int(2)),
            ("score.balance", Value::Int(-3)),
            ("score.share", Value::Real(0.5)),
        ]
    );
}

#[test]
fn a_description_from_a_later_release_is_passed_over() {
    let json = serde_json::to_string(&Source::of(nodes().parse(TREE).unwrap().outline())).unwrap();
    let flow_in = |json: &str| {
        let source: Source = serde_json::from_str(json).unwrap();
        source.outline(Registry::<()>::new()).unwrap().root().description().behavior.flow
    };
    assert_eq!(flow_in(&json), Flow::Fallback);
    assert_eq!(flow_in(&json.replace(r#""flow":"Fallback""#, r#""flow":{"Auction":3}"#)), Flow::Unknown);
}

#[test]
fn a_description_does_not_change_the_fingerprint() {
    let mut plain = Registry::<()>::new();
    plain.control("Logbook", Logbook::setup).behavior(Behavior::default());
    let fingerprint = |nodes: &Registry<()>| nodes.parse(TREE).unwrap().outline().fingerprint();
    assert_eq!(fingerprint(&plain), fingerprint(&nodes()));
}

#[test]
fn a_role_for_a_port_that_is_not_there_is_a_load_error() {
    let mut nodes = Registry::<()>::new();
    nodes.control("Logbook", Logbook::setup).behavior(Behavior::default().with_role("round", Role::Count));
    let error = nodes.parse(TREE).err().unwrap().to_string();
    assert!(error.contains("`Logbook` has no port `round`, but its behavior gives that a role"), "{error}");
}

#[test]
#[should_panic = "`Logbook` has 5 words of memory, but 1 names were given"]
fn memory_takes_a_name_for_each_word() {
    Registry::<()>::new().control("Logbook", Logbook::setup).memory(["index"]);
}

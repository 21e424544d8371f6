//! Once each node has run, ticks allocate nothing. This has a binary of its own for its allocator.

use std::time::Duration;

use tickwood::{Action, Answer, Call, Input, Outcome, Output, Registry, Tree};

struct Step;

impl Action<()> for Step {
    type Run = u32;

    fn issue(&self, (): &mut (), _: &mut u32, _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn resume(&self, (): &mut (), _: &mut u32, _: &mut Call<'_>) -> Outcome {
        Ok(Answer::Success)
    }

    fn halt(&self, (): &mut (), _: &mut u32, _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }
}

fn nodes() -> Registry<()> {
    let mut nodes = Registry::new();
    nodes.condition("Ok", |()| true);
    nodes.condition("No", |()| false);
    nodes.action("Busy", |()| Answer::Running);
    nodes.stateful("Step", |()| Ok(Step));
    nodes
        .instant_with("Add", |(), (a, b, sum): &(Input<f64>, Input<f64>, Output<f64>), call| {
            Ok(sum.with(a.get(call)? + b.get(call)?))
        })
        .ports(["a", "b", "sum"]);
    nodes.instant_with("Locate", |(), pose: &Output<[f64; 3]>, _| Ok(pose.with([1.0; 3]))).ports(["pose"]);
    nodes
}

fn allocations(tree: &Tree<()>) -> u64 {
    let (mut instance, mut now) = (tree.instance(), Duration::ZERO);
    let mut ticks = || {
        for _ in 0..100 {
            now += Duration::from_millis(1);
            instance.tick(&mut (), now).unwrap();
        }
    };
    ticks();
    allocation_counter::measure(ticks).count_total
}

#[test]
fn the_benchmark_trees_allocate_nothing() {
    for name in ["wide", "deep", "guarded", "mission", "scripted", "ports"] {
        assert_eq!(allocations(&nodes().load(benchmark_tree(name)).unwrap()), 0, "{name}");
    }
}

#[test]
fn other_nodes_allocate_nothing() {
    for xml in [
        r#"<Timeout msec="3"><Parallel><Busy/><Step/><Sleep msec="9"/></Parallel></Timeout>"#,
        r#"<Repeat num_cycles="3"><SequenceWithMemory><Ok/><Step/></SequenceWithMemory></Repeat>"#,
        r#"<PipelineSequence><RateController hz="300"><Step/></RateController><Busy/></PipelineSequence>"#,
        r#"<RecoveryNode><No/><RoundRobin><Step/><Ok/></RoundRobin></RecoveryNode>"#,
        r#"<LoopString queue="a;b;c" value="{item}"><Step/></LoopString>"#,
        r#"<LoopInt queue="1;2;3" value="{item}"><Step/></LoopInt>"#,
        r#"<Sequence><Locate pose="{a}"/><SetBlackboard output_key="b" value="{a}"/></Sequence>"#,
        r#"<Sequence><Script code="s := 'b'"/><Switch2 variable="{s}" case_1="a" case_2="b"><No/><Step/><No/></Switch2></Sequence>"#,
        r#"<Sequence><SetBlackboard output_key="n" value="5"/><Sleep msec="{n}"/></Sequence>"#,
    ] {
        assert_eq!(allocations(&nodes().parse(xml).unwrap()), 0, "{xml}");
    }
}

#[test]
fn a_mission_instance_takes_at_most_256_bytes() {
    let mut nodes = nodes();
    nodes.action("Step", |()| Answer::Running);
    let tree = nodes.load(benchmark_tree("mission")).unwrap();
    let heap = allocation_counter::measure(|| _ = tree.instance().tick(&mut (), Duration::ZERO)).bytes_total;
    assert!(heap as usize + size_of_val(&tree.instance()) <= 256, "{heap} bytes are on the heap");
}

fn benchmark_tree(name: &str) -> String {
    format!("{}/../crates/tickwood-bench/trees/{name}.xml", env!("CARGO_MANIFEST_DIR"))
}

//! Trees that are not in the main table, beside BehaviorTree.CPP.

use std::path::Path;

use crate::files::{through_btcpp, through_tick};
use crate::generated;
use crate::timing::race;
use crate::workloads::registry;

/// Each of these stands ten times in a sequence.
const KINDS: &[(&str, &str)] = &[
    ("SequenceWithMemory", "<SequenceWithMemory><Ok/><Step/><Ok/></SequenceWithMemory>"),
    ("AsyncFallback", "<AsyncFallback><No/><No/><Step/></AsyncFallback>"),
    ("Parallel", "<Parallel><Ok/><Step/><Step/></Parallel>"),
    ("ParallelAll", "<ParallelAll><Ok/><Step/><Step/></ParallelAll>"),
    ("IfThenElse", "<IfThenElse><No/><Ok/><Step/></IfThenElse>"),
    ("WhileDoElse", "<WhileDoElse><No/><Ok/><Step/></WhileDoElse>"),
    ("Switch2", r#"<Switch2 variable="{mode}" case_1="a" case_2="b"><No/><Step/><No/></Switch2>"#),
    ("TryCatch", "<TryCatch><Ok/><Step/><No/></TryCatch>"),
    ("Inverter", "<Inverter><No/></Inverter>"),
    ("Repeat", r#"<Repeat num_cycles="3"><Step/></Repeat>"#),
    (
        "RetryUntilSuccessful",
        r#"<Inverter><RetryUntilSuccessful num_attempts="3"><No/></RetryUntilSuccessful></Inverter>"#,
    ),
    ("Timeout", r#"<Timeout msec="60000"><Step/></Timeout>"#),
    ("Precondition", r#"<Precondition if="mode == 'b'" else="FAILURE"><Step/></Precondition>"#),
    ("_while", r#"<Step _while="count &lt; 5" _post="count := 1"/>"#),
    ("LoopInt", r#"<LoopInt queue="1;2;3" value="{item}"><Ok/></LoopInt>"#),
    ("LoopString", r#"<LoopString queue="a;b;c" value="{word}"><Ok/></LoopString>"#),
    ("SetBlackboard", r#"<Sequence><SetBlackboard output_key="place" value="dock"/><Ok/></Sequence>"#),
    ("SkipUnlessUpdated", r#"<SkipUnlessUpdated entry="mode"><Step/></SkipUnlessUpdated>"#),
    ("PipelineSequence", "<PipelineSequence><Ok/><Step/><Step/></PipelineSequence>"),
    ("NonblockingSequence", "<NonblockingSequence><Ok/><Step/><Step/></NonblockingSequence>"),
    ("RecoveryNode", "<Inverter><RecoveryNode><No/><Step/></RecoveryNode></Inverter>"),
    ("RoundRobin", r#"<RoundRobin wrap_around="true"><No/><Step/></RoundRobin>"#),
    ("RateController", "<RateController><Step/></RateController>"),
];

fn trees() -> Vec<(String, String)> {
    let setup = r#"<Script code="mode := 'b'; count := 0"/>"#;
    let kinds = KINDS
        .iter()
        .map(|(name, xml)| (format!("`{name}`"), format!("<Sequence>{setup}{}</Sequence>", xml.repeat(10))));
    let busy = |count| "<Busy/>".repeat(count);
    let large = [100, 100_000].into_iter().flat_map(|count| {
        [
            (format!("`Parallel` of {count}"), format!("<Parallel>{}</Parallel>", busy(count))),
            (
                format!("Halting {count} actions"),
                format!("<Parallel><Parallel>{}</Parallel><No/></Parallel>", busy(count)),
            ),
            (
                format!("`Sequence` of {count} steps"),
                format!("<Sequence>{}</Sequence>", "<Step/>".repeat(count)),
            ),
        ]
    });
    let random = [10, 100, 1000, 10_000, 100_000]
        .map(|nodes| (format!("Random, {nodes} nodes"), generated::xml(&generated::random(nodes))));
    kinds.chain(large).chain(random).collect()
}

pub(crate) fn print(driver: Option<&Path>, rows: &str) {
    println!("| ns a leaf call | Tickwood | BehaviorTree.CPP |\n| --- | ---: | ---: |");
    for (name, xml) in trees().into_iter().filter(|(name, _)| name.contains(rows)) {
        let file = generated::file(&xml);
        let mut jobs = vec![through_tick(&registry().load(file.path()).expect("generated trees load"))];
        jobs.extend(through_btcpp(driver, file.path()));
        let times = race(&mut jobs, 15);
        let peer = times.get(1).map(|time| format!("{time:.0} ({:.0}x)", time / times[0]));
        println!("| {name} | {:.1} | {} |", times[0], peer.unwrap_or_default());
    }
}

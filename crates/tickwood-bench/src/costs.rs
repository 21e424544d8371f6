//! What things cost beside a plain tick.

use std::hint::black_box;
use std::time::Duration;

use bonsai_bt::BT;
use tickwood::Observer;
use tickwood_monitor::Recorder;

use crate::timing::{Job, race, repeating, timed};
use crate::workloads::{MISSION, WORKLOADS, Workload, registry, ticking};
use crate::{bonsai, generated};

struct Idle;

impl Observer for Idle {}

pub(crate) fn print() {
    let at_depth = |depth| ticking(registry().build(generated::chain(depth)).expect("it is a valid tree"));
    let [shallow, deep] = best([at_depth(4), at_depth(200)]);
    println!("A tick under nodes with memory: {shallow:.1} ns at depth 4, {deep:.1} ns at depth 200");

    let tree = MISSION.tree();
    let behavior = bonsai::behavior(tree.outline().root()).expect("bonsai-bt has these nodes");
    let mut instance = tree.instance();
    (0..10).for_each(|_| _ = instance.tick(&mut 0, Duration::ZERO));
    let [own, peer, snapshot] = best([
        repeating(move || _ = black_box(tree.instance())),
        repeating(move || _ = black_box(BT::new(behavior.clone(), bonsai::World::default()))),
        repeating(move || _ = black_box(instance.snapshot())),
    ]);
    println!(
        "Making and dropping a `mission` instance: {own:.0} ns; bonsai-bt {peer:.0} ns ({:.0}x)",
        peer / own
    );
    println!("A `mission` snapshot in memory: {snapshot:.0} ns\n");

    println!(
        "| Workload | Idle observer | Recorder | Ticks written a second | Median tick | 99.99th percentile |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    for workload in WORKLOADS.into_iter().filter(|workload| workload.instances == 1) {
        let [plain, observed] = best([workload.on_tickwood(), workload.observed_by(Idle)]);
        let mut instance = workload.tree().instance();
        let [median, slow] = percentiles(|| _ = black_box(instance.tick(&mut 0, Duration::ZERO)));
        let (name, idle) = (workload.name, observed / plain);
        let [recorded, written] =
            [Timed::Ticks, Timed::Writing].map(|timed| race(&mut [recording(workload, timed)], 8)[0]);
        let (recorded, written) = (recorded / plain, 1e9 * workload.ticks as f64 / written);
        println!("| {name} | {idle:.2}x | {recorded:.1}x | {written:.0} | {median} ns | {slow} ns |");
    }
    let [median, slow] = percentiles(|| {});
    println!("| the clock alone | | | | {median} ns | {slow} ns |");
}

enum Timed {
    Ticks,
    Writing,
}

/// Ticks with no pause would outrun any disk, and a dropped tick costs less. So the recorder catches up between
/// short bursts. What it writes goes nowhere.
fn recording(workload: Workload, part: Timed) -> Job {
    const BURST: u64 = 210;
    let mut instance = workload.tree().instance();
    let mut recorder = Recorder::new(std::io::sink(), &instance).expect("a sink takes anything");
    workload.job(move |ticks| {
        let (mut calls, mut time) = (0, Duration::ZERO);
        for first in (0..ticks).step_by(BURST as usize) {
            let mut tick = |_| {
                _ = instance.tick_observed(&mut calls, Duration::ZERO, &mut recorder).expect("no leaf fails")
            };
            let ticking = timed(|| (first..ticks.min(first + BURST)).for_each(&mut tick)).1;
            let writing = timed(|| recorder.progress().flush()).1;
            time += if let Timed::Ticks = part { ticking } else { writing };
        }
        assert_eq!(recorder.progress().dropped(), 0);
        (time, calls)
    })
}

fn best<const N: usize>(mut jobs: [Job; N]) -> [f64; N] {
    race(&mut jobs, 50).try_into().expect("each job has a time")
}

/// The median and the 99.99th percentile of a million single calls, with the time that reading the clock takes.
fn percentiles(mut once: impl FnMut()) -> [u128; 2] {
    let mut times: Vec<_> = (0..1_000_000).map(|_| timed(&mut once).1.as_nanos()).collect();
    times.sort_unstable();
    [times[500_000], times[999_900]]
}

//! The benchmark's trees and leaves, and how Tickwood and the floor run them.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Duration;

use tickwood::{Answer, Crowd, Input, Observer, Output, Ports, Registry, Tree};

use crate::timing::{Job, repeating, timed};

/// Every leaf adds one to this.
pub(crate) type Calls = u64;

/// A tree whose behaviour repeats after `ticks` ticks, in which it makes `calls` leaf calls.
#[derive(Clone, Copy)]
pub(crate) struct Workload {
    pub(crate) name: &'static str,
    file: &'static str,
    pub(crate) instances: u64,
    pub(crate) ticks: u64,
    pub(crate) calls: u64,
}

const fn single(name: &'static str, ticks: u64, calls: u64) -> Workload {
    Workload { name, file: name, instances: 1, ticks, calls }
}

pub(crate) const MISSION: Workload = single("mission", 21, 60);

pub(crate) const WORKLOADS: [Workload; 7] = [
    single("wide", 1, 100),
    single("deep", 1, 1),
    single("guarded", 1, 31),
    MISSION,
    Workload { name: "crowd", instances: 10_000, ..MISSION },
    single("scripted", 1, 10),
    single("ports", 1, 21),
];

#[derive(Ports)]
struct Add {
    a: Input<f64>,
    b: Input<f64>,
    sum: Output<f64>,
}

fn counted<T>(calls: &mut Calls, answer: T) -> T {
    *calls += 1;
    answer
}

pub(crate) fn registry() -> Registry<Calls> {
    let mut nodes = Registry::new();
    nodes.condition("Ok", |calls| counted(calls, true));
    nodes.condition("No", |calls| counted(calls, false));
    nodes.action("Busy", |calls| counted(calls, Answer::Running));
    nodes.action_with("Step", |calls, (): &(), call| {
        Ok(counted(calls, if call.is_starting() { Answer::Running } else { Answer::Success }))
    });
    nodes.instant_with("Add", |calls, add: &Add, call| {
        Ok(counted(calls, add.sum.with(add.a.get(call)? + add.b.get(call)?)))
    });
    nodes
}

/// A job of single ticks.
pub(crate) fn ticking(tree: Tree<Calls>) -> Job {
    let mut instance = tree.instance();
    repeating(move || _ = instance.tick(&mut 0, Duration::ZERO).expect("no leaf fails"))
}

/// A job of whole runs.
pub(crate) fn running(tree: Tree<()>) -> Job {
    let mut instance = tree.instance();
    repeating(
        move || while instance.tick(&mut (), Duration::ZERO).expect("no leaf fails") == Answer::Running {},
    )
}

impl Workload {
    pub(crate) fn path(self) -> PathBuf {
        [env!("CARGO_MANIFEST_DIR"), "trees", &format!("{}.xml", self.file)].iter().collect()
    }

    pub(crate) fn tree(self) -> Tree<Calls> {
        registry().load(self.path()).expect("the benchmark's trees load")
    }

    /// Makes a job of whole cycles out of `run`, which makes that many ticks of every instance, and gives
    /// its time and its leaf calls. The calls are checked.
    pub(crate) fn job(self, mut run: impl FnMut(u64) -> (Duration, Calls) + 'static) -> Job {
        // The first cycle of `deep` walks down to its action.
        run(self.ticks);
        Box::new(move |cycles| {
            let (time, calls) = run(cycles * self.ticks);
            assert_eq!(calls, cycles * self.calls * self.instances, "leaf calls in `{}`", self.name);
            time
        })
    }

    pub(crate) fn on_tickwood(self) -> Job {
        if self.instances == 1 {
            return self.observed_by(());
        }
        let mut crowd = Crowd::new(self.tree());
        crowd.extend((0..self.instances).map(|_| 0));
        self.job(move |ticks| {
            let ((), time) =
                timed(|| (0..ticks).for_each(|_| crowd.tick(Duration::ZERO).expect("no leaf fails")));
            (time, crowd.iter_mut().map(|(_, calls)| std::mem::take(calls)).sum())
        })
    }

    pub(crate) fn observed_by(self, mut observer: impl Observer + 'static) -> Job {
        let mut instance = self.tree().instance();
        self.job(move |ticks| {
            let mut calls = 0;
            let mut tick = |_| {
                _ = instance.tick_observed(&mut calls, Duration::ZERO, &mut observer).expect("no leaf fails")
            };
            (timed(|| (0..ticks).for_each(&mut tick)).1, calls)
        })
    }

    /// The same number of leaf calls through boxed closures, with no tree.
    pub(crate) fn on_floor(self) -> Job {
        type Leaf = Box<dyn Fn(&mut Calls) -> bool>;
        let leaves: Vec<Leaf> = (0..self.calls)
            .map(|_| black_box(Box::new(|calls: &mut Calls| counted(calls, true)) as Leaf))
            .collect();
        self.job(move |ticks| {
            let mut calls = 0;
            let mut cycle = |_| leaves.iter().for_each(|leaf| assert!(leaf(&mut calls)));
            (timed(|| (0..ticks / self.ticks * self.instances).for_each(&mut cycle)).1, calls)
        })
    }
}

//! Any trees around the benchmark's leaves, through `tick` and through a runner, beside BehaviorTree.CPP.
//!
//! Times are for each leaf call, since a tick of Tickwood's can make several passes, and the C++ driver's one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tickwood::runner::{Next, VirtualClock};
use tickwood::{LoadError, Runner, Tree};

use crate::btcpp::Process;
use crate::timing::{Job, race, timed};
use crate::workloads::{Calls, registry};

/// A job whose piece of work is a leaf call. `run` makes some ticks.
fn per_call(mut run: impl FnMut(u64) -> (Duration, Calls) + 'static) -> Job {
    Box::new(move |wanted| {
        let (mut ticks, mut time, mut calls) = (1, Duration::ZERO, 0);
        while calls < wanted {
            assert!(calls > 0 || ticks < 1 << 20, "the tree calls none of the benchmark's leaves");
            let (more_time, more_calls) = run(ticks);
            (ticks, time, calls) = (ticks * 2, time + more_time, calls + more_calls);
        }
        time.mul_f64(wanted as f64 / calls as f64)
    })
}

pub(crate) fn through_tick(tree: &Tree<Calls>) -> Job {
    let mut instance = tree.instance();
    per_call(move |ticks| {
        let mut calls = 0;
        let mut tick = |_| _ = instance.tick(&mut calls, Duration::ZERO).expect("no leaf fails");
        (timed(|| (0..ticks).for_each(&mut tick)).1, calls)
    })
}

fn through_runner(mut runner: Runner<Calls>) -> Job {
    per_call(move |ticks| {
        let mut advance = |_| assert!(!matches!(runner.advance(), Next::End(Err(_))), "no leaf fails");
        (timed(|| (0..ticks).for_each(&mut advance)).1, std::mem::take(runner.world_mut()))
    })
}

/// `None` without a driver, or if that cannot load the tree.
pub(crate) fn through_btcpp(driver: Option<&Path>, file: &Path) -> Option<Job> {
    let mut process = Process::start(Command::new(driver?).arg(file))?;
    Some(per_call(move |ticks| process.tick(ticks)))
}

pub(crate) fn print(driver: Option<&Path>, files: &[PathBuf]) -> Result<(), LoadError> {
    println!("| ns a leaf call | `tick` | Runner, virtual clock | Runner, real time | BehaviorTree.CPP |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    let mut leads = Vec::new();
    for file in files {
        let tree = registry().load(file)?;
        let mut jobs = vec![
            through_tick(&tree),
            through_runner(Runner::new(tree.instance(), 0).clock(VirtualClock::default())),
            through_runner(Runner::new(tree.instance(), 0).every(Duration::ZERO)),
        ];
        jobs.extend(through_btcpp(driver, file));
        let times = race(&mut jobs, 15);
        let lead = times.get(3).map(|peer| [0, 1, 2].map(|own| peer / times[own]));
        let cell = |own: usize| {
            format!(
                "{:.1}{}",
                times[own],
                lead.map(|lead| format!(" ({:.0}x)", lead[own])).unwrap_or_default()
            )
        };
        let (name, peer) = (file.file_stem().unwrap_or_default().display(), times.get(3));
        let peer = peer.map(|time| format!("{time:.0}")).unwrap_or_default();
        println!("| {name} | {} | {} | {} | {peer} |", cell(0), cell(1), cell(2));
        leads.extend(lead);
    }
    if leads.len() > 1 {
        let mean =
            |own: usize| (leads.iter().map(|lead| lead[own].ln()).sum::<f64>() / leads.len() as f64).exp();
        println!("| Geometric mean | {:.0}x | {:.0}x | {:.0}x | |", mean(0), mean(1), mean(2));
    }
    Ok(())
}

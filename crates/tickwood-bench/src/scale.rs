//! Time and memory at the largest sizes.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tickwood::Crowd;

use crate::btcpp::Process;
use crate::generated;
use crate::timing::timed;
use crate::workloads::{MISSION, registry};

/// The most memory that a process has had, in MB. Only Linux tells.
fn peak_megabytes(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    line.and_then(|number| number.trim().parse::<f64>().ok()).map_or(f64::NAN, |size| size * 1024.0 / 1e6)
}

/// Speaks the first line of the C++ driver's protocol.
pub(crate) fn load_and_wait(tree: &Path) {
    let nodes = registry();
    let (_instance, time) = timed(|| nodes.load(tree).expect("generated trees load").instance());
    println!("{}", time.as_nanos());
    std::io::stdin().lines().for_each(drop);
}

pub(crate) fn print(driver: Option<&Path>) {
    let mut crowd = Crowd::new(MISSION.tree());
    crowd.extend((0..1_000_000).map(|_| 0));
    let mut frames = [Duration::MAX; 2];
    for _ in 0..5 {
        let one = timed(|| (0..MISSION.ticks).try_for_each(|_| crowd.tick(Duration::ZERO))).1;
        let all = timed(|| (0..MISSION.ticks).try_for_each(|_| crowd.par_tick(Duration::ZERO))).1;
        frames = [frames[0].min(one), frames[1].min(all)];
    }
    assert!(crowd.iter().all(|(_, calls)| *calls == 10 * MISSION.calls), "leaf calls in the crowd");
    let [one, all] = frames.map(|time| time.as_secs_f64() * 1e3 / MISSION.ticks as f64);
    println!(
        "A crowd of 1,000,000 `mission` instances: {:.0} MB; a frame takes {one:.1} ms on one core and {all:.1} ms on \
         {} ({:.2}x)\n",
        peak_megabytes(std::process::id()),
        std::thread::available_parallelism().map_or(1, usize::from),
        one / all
    );

    println!("| Nodes loaded | Tickwood | BehaviorTree.CPP |\n| ---: | ---: | ---: |");
    let this = std::env::current_exe().expect("the benchmark can find itself");
    for nodes in [100, 10_000, 100_000, 1_000_000] {
        let file = generated::file(&generated::xml(&generated::random(nodes)));
        let own = load(Command::new(&this).arg("load").arg(file.path()));
        let peer = driver.map(|driver| load(Command::new(driver).arg(file.path())));
        println!("| {nodes} | {own} | {} |", peer.unwrap_or_default());
    }
}

fn load(command: &mut Command) -> String {
    let once = |_| Process::start(command).map(|process| (process.load_time, peak_megabytes(process.id())));
    let best = (0..3).filter_map(once).min_by_key(|(time, _)| *time);
    best.map(|(time, size)| format!("{:.2} ms, {size:.0} MB", time.as_secs_f64() * 1e3)).unwrap_or_default()
}

//! The main comparison: every engine on every workload it can run.

use std::path::Path;

use crate::timing::race;
use crate::workloads::{WORKLOADS, Workload};
use crate::{bonsai, btcpp};

/// Nanoseconds a tick.
pub(crate) struct Row {
    pub(crate) workload: &'static str,
    pub(crate) tickwood: f64,
    pub(crate) floor: f64,
    pub(crate) bonsai: Option<f64>,
    pub(crate) btcpp: Option<f64>,
}

pub(crate) fn measure(driver: Option<&Path>) -> Vec<Row> {
    let contenders = |workload: Workload| {
        let btcpp = driver.and_then(|driver| btcpp::job(driver, workload));
        [Some(workload.on_tickwood()), Some(workload.on_floor()), bonsai::job(workload), btcpp]
    };
    let jobs = WORKLOADS.map(contenders);
    let entered = jobs.each_ref().map(|jobs| jobs.each_ref().map(Option::is_some));
    let mut times = race(&mut jobs.into_iter().flatten().flatten().collect::<Vec<_>>(), 50).into_iter();
    let rows = WORKLOADS.iter().zip(entered).map(|(workload, entered)| {
        let per_tick = |has_run: bool| {
            Some(has_run.then(|| times.next())?? / (workload.ticks * workload.instances) as f64)
        };
        let [tickwood, floor, bonsai, btcpp] = entered.map(per_tick);
        Row {
            workload: workload.name,
            tickwood: tickwood.unwrap_or(f64::NAN),
            floor: floor.unwrap_or(f64::NAN),
            bonsai,
            btcpp,
        }
    });
    rows.collect()
}

pub(crate) fn print_json(rows: &[Row]) {
    for row in rows {
        let engines = [
            ("tickwood", Some(row.tickwood)),
            ("bonsai", row.bonsai),
            ("floor", Some(row.floor)),
            ("btcpp", row.btcpp),
        ];
        for (engine, time) in engines.into_iter().filter(|(_, time)| time.is_some()) {
            println!(
                "{}",
                serde_json::json!({ "workload": row.workload, "engine": engine, "ns_per_tick": time })
            );
        }
    }
}

pub(crate) fn print(rows: &[Row]) {
    let has_btcpp = rows.iter().any(|row| row.btcpp.is_some());
    let line = |cells: [String; 5]| {
        let [name, tickwood, floor, bonsai, btcpp] = cells;
        let btcpp = if has_btcpp { format!(" {btcpp:>18} |") } else { String::new() };
        println!("| {name:<9} | {tickwood:>9} | {floor:>9} | {bonsai:>16} |{btcpp}");
    };
    line(["ns a tick", "Tickwood", "Floor", "bonsai-bt", "BehaviorTree.CPP"].map(String::from));
    line(["---", "---:", "---:", "---:", "---:"].map(String::from));
    for row in rows {
        let peer = |time: Option<f64>| {
            time.map(|time| format!("{time:.0} ({:.1}x)", time / row.tickwood)).unwrap_or_default()
        };
        line([
            row.workload.into(),
            format!("{:.1}", row.tickwood),
            format!("{:.1}", row.floor),
            peer(row.bonsai),
            peer(row.btcpp),
        ]);
    }
    let logarithms: Vec<_> = rows.iter().filter_map(|row| Some((row.btcpp? / row.tickwood).ln())).collect();
    if has_btcpp {
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        println!("\nGeometric mean against BehaviorTree.CPP: {mean:.0}x");
    }
}

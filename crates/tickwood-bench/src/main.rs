//! Times Tickwood beside its peers. `docs/performance.md` has the method and the figures.

mod bonsai;
mod btcpp;
mod table;
mod timing;
mod workloads;

use clap::Parser;

/// Times Tickwood beside bonsai-bt, and beside a BehaviorTree.CPP that CMAKE_PREFIX_PATH leads to.
#[derive(Parser)]
struct Arguments {
    /// Print one object a line
    #[arg(long)]
    json: bool,
    /// Only tick this workload 10,000 cycles, for a profiler
    #[arg(long, value_name = "WORKLOAD", value_parser = workloads::WORKLOADS.map(|workload| workload.name))]
    profile: Option<String>,
}

fn main() {
    let arguments = Arguments::parse();
    if let Some(workload) =
        workloads::WORKLOADS.iter().find(|workload| Some(workload.name) == arguments.profile.as_deref())
    {
        return println!("{:?}", workload.on_tickwood()(10_000 / workload.instances));
    }
    let rows = table::measure(btcpp::driver().as_deref());
    if arguments.json { table::print_json(&rows) } else { table::print(&rows) }
}

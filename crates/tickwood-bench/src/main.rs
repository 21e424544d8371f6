//! Times Tickwood beside its peers. `docs/performance.md` has the method and the figures.

mod bonsai;
mod breadth;
mod btcpp;
mod chart;
mod costs;
mod files;
mod generated;
mod leaves;
mod scale;
mod table;
mod timing;
mod workloads;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

/// Times Tickwood beside bonsai-bt, and beside a BehaviorTree.CPP that CMAKE_PREFIX_PATH leads to.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    /// Time these trees in place of the table's. Their leaves are Ok, No, Busy, Step and Add
    #[arg(conflicts_with_all = ["json", "chart"])]
    files: Vec<PathBuf>,
    #[command(subcommand)]
    other: Option<Other>,
    /// Print one object a line
    #[arg(long)]
    json: bool,
    /// Also draw the table as an SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Other {
    /// Depth, instances, observers, snapshots and the slowest ticks
    Costs,
    /// Loading large trees, and a crowd of a million
    Scale,
    /// Every kind of node, and random trees
    Breadth {
        /// Only the rows with this in their names
        #[arg(default_value = "")]
        rows: String,
    },
    /// Each kind of leaf, and a custom node
    Leaves,
    /// Only tick this tree, for a hundred million leaf calls, for a profiler
    Profile { tree: PathBuf },
    /// Loads a tree in a process of its own, so that its memory can be measured
    #[command(hide = true)]
    Load { tree: PathBuf },
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Arguments::parse();
    match arguments.other {
        None if !arguments.files.is_empty() => files::print(btcpp::driver().as_deref(), &arguments.files)?,
        None => {
            let rows = table::measure(btcpp::driver().as_deref());
            if arguments.json {
                table::print_json(&rows)
            } else {
                table::print(&rows)
            }
            if let Some(path) = arguments.chart {
                std::fs::write(path, chart::draw(&rows))?;
            }
        }
        Some(Other::Costs) => costs::print(),
        Some(Other::Scale) => scale::print(btcpp::driver().as_deref()),
        Some(Other::Breadth { rows }) => breadth::print(btcpp::driver().as_deref(), &rows),
        Some(Other::Leaves) => leaves::print(),
        Some(Other::Profile { tree }) => {
            println!("{:?}", files::through_tick(&workloads::registry().load(tree)?)(100_000_000));
        }
        Some(Other::Load { tree }) => scale::load_and_wait(&tree),
    }
    Ok(())
}

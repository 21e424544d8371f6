//! `tickwood._core`. The rest of the package, in `python/`, reads signatures and waits; no tree logic is there.
//!
//! A compiled tree holds no Python object, only places in a tuple that its Python side owns. So the garbage collector
//! can see every reference, and cycles through leaves are collected.

mod analysis;
mod errors;
mod instance;
mod interpreter;
mod leaves;
mod ports;
mod project;
mod runner;
mod state;
mod tree;
mod values;
mod watchers;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `tickwood` command, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| tickwood_cli::run(arguments))
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        analysis::{check, explore, simulate},
        instance::Instance,
        interpreter::{note_fork, prepare_for_exit},
        main,
        project::Project,
        runner::{Run, wait_for_the_end},
        tree::{Tree, compile, models_xml, unpickle_instance},
        watchers::{Publisher, Recorder},
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python names it so")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}

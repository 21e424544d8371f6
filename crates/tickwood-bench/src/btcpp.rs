//! Drives an installed BehaviorTree.CPP through `btcpp/driver.cpp`.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use crate::timing::Job;
use crate::workloads::{Calls, Workload};

/// Builds the driver, if `CMAKE_PREFIX_PATH` leads to BehaviorTree.CPP.
pub(crate) fn driver() -> Option<PathBuf> {
    std::env::var_os("CMAKE_PREFIX_PATH")?;
    let (source, build) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/btcpp"),
        std::env::current_exe().ok()?.with_file_name("btcpp"),
    );
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    let is_built =
        succeeds(Command::new("cmake").args(["-DCMAKE_BUILD_TYPE=Release", "-S", source, "-B"]).arg(&build))
            && succeeds(Command::new("cmake").arg("--build").arg(&build));
    if !is_built {
        eprintln!("note: cmake could not build {source} against a BehaviorTree.CPP in CMAKE_PREFIX_PATH");
    }
    is_built.then(|| build.join("btcpp_driver"))
}

pub(crate) struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
    pub(crate) load_time: Duration,
}

impl Process {
    /// `None` if the driver cannot load the tree.
    pub(crate) fn start(driver: &mut Command) -> Option<Self> {
        let mut child =
            driver.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let output = BufReader::new(child.stdout.take()?);
        let mut process = Self { child, output, load_time: Duration::ZERO };
        process.load_time = Duration::from_nanos(*process.numbers().first()?);
        Some(process)
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn tick(&mut self, ticks: u64) -> (Duration, Calls) {
        writeln!(self.child.stdin.as_mut().expect("it is piped"), "{ticks}").expect("the driver is running");
        let [nanoseconds, calls] = self.numbers()[..] else { panic!("the driver ended early") };
        (Duration::from_nanos(nanoseconds), calls)
    }

    fn numbers(&mut self) -> Vec<u64> {
        let mut line = String::new();
        self.output.read_line(&mut line).expect("the driver writes text");
        line.split_whitespace().filter_map(|number| number.parse().ok()).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        _ = self.child.wait();
    }
}

/// `None` for the crowd, which would take a gigabyte.
pub(crate) fn job(driver: &Path, workload: Workload) -> Option<Job> {
    let mut process =
        Process::start(Command::new(driver).arg(workload.path())).filter(|_| workload.instances == 1)?;
    Some(workload.job(move |ticks| process.tick(ticks)))
}

//! A real process is killed again and again in the middle of a mission.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use tickwood::runner::Ending;
use tickwood::{Action, Answer, Call, InOut, Input, Outcome, Ports, Registry, Runner, Snapshot};

const STEPS: usize = 50;
const KILLS: usize = 200;

#[derive(Ports)]
struct Dose {
    number: Input<usize>,
    /// It changes in every tick, so that a kill often comes in the middle of a save.
    pulse: InOut<i64>,
}

/// The world is the first step that may not finish, which spreads the kills over the whole mission.
impl Action<usize> for Dose {
    type Run = ();

    fn issue(&self, _: &mut usize, (): &mut (), call: &mut Call<'_>) -> Outcome<()> {
        println!("issue {}", self.number.get(call)?);
        Ok(())
    }

    fn resume(&self, stuck: &mut usize, (): &mut (), call: &mut Call<'_>) -> Outcome {
        println!("pulse");
        self.pulse.set(call, call.tick_number() as i64);
        Ok(if self.number.get(call)? < *stuck { Answer::Success } else { Answer::Running })
    }

    fn halt(&self, _: &mut usize, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }
}

#[test]
#[ignore = "this is the process that the other test starts"]
fn mission() {
    let (Ok(path), Ok(stuck)) = (std::env::var("MISSION_FILE"), std::env::var("MISSION_STUCK")) else {
        return;
    };
    let mut nodes = Registry::new();
    nodes.stateful("Dose", Dose::setup);
    let steps: String =
        (0..STEPS).map(|number| format!(r#"<Dose number="{number}" pulse="{{pulse}}"/>"#)).collect();
    let instance = nodes.parse(&format!("<Sequence>{steps}</Sequence>")).unwrap().instance();
    let mut runner =
        Runner::new(instance, stuck.parse().unwrap()).every(Duration::ZERO).checkpoint(path).unwrap();
    println!("\nready");
    assert_eq!(runner.run().unwrap(), Ending::Finished(Answer::Success));
}

fn start(path: &Path, stuck: usize) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["crashes::mission", "--exact", "--ignored", "--nocapture"]).stdout(Stdio::piped());
    command.env("MISSION_FILE", path).env("MISSION_STUCK", stuck.to_string()).spawn().unwrap()
}

#[test]
fn no_step_runs_again_once_a_later_one_has_issued() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut random) =
        (folder.path().join("mission.snapshot"), TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let mut issued: Vec<usize> = Vec::new();
    for kill in 0..=KILLS {
        let mut child = start(&path, kill * STEPS / KILLS);
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut lines = lines.skip_while(|line| line != "ready");
        let mut seen: Vec<_> = lines.by_ref().take(random.random_range(1..6)).collect();
        if kill < KILLS {
            (0..random.random_range(0..1 << (kill % 16))).for_each(|_| std::hint::spin_loop());
            child.kill().unwrap();
        }
        seen.extend(lines);
        assert_eq!(child.wait().unwrap().success(), kill == KILLS);
        issued.extend(seen.iter().filter_map(|line| line.strip_prefix("issue ")?.parse::<usize>().ok()));
        assert!(Snapshot::open(&path).is_ok() || issued.is_empty() && !path.exists());
    }
    assert!(issued.is_sorted() && issued.len() > STEPS, "{issued:?}");
    issued.dedup();
    assert_eq!(issued, Vec::from_iter(0..STEPS));
    assert_eq!(Snapshot::open(&path).unwrap().last_answer(), Some(Answer::Success));
}

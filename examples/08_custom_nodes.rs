//! A decorator of your own: after its child succeeds, it fails for a while.

use std::ops::RangeInclusive;
use std::time::Duration;

use tickwood::control::{Control, Keep, Node, Step};
use tickwood::description::{Behavior, Flow, Role};
use tickwood::{Answer, Input, Outcome, Ports, Registry};

#[derive(Ports)]
struct Cooldown {
    /// How long the child must rest.
    msec: Input<u64>,
}

impl<C> Control<C> for Cooldown {
    type Memory = ();
    const CHILDREN: RangeInclusive<usize> = 1..=1;
    const TIMED: bool = true;
    const KEEP: Keep = Keep::UntilReset;

    // This is for lints, proofs and pictures. It changes nothing about a tick, and may be left out.
    fn behavior() -> Behavior {
        Behavior::new(Flow::Gate(Answer::Failure)).with_role("msec", Role::Duration)
    }

    fn enter(&self, _: &mut (), node: &mut Node<C>) -> Outcome<Step> {
        let is_resting = node.timer_started() && !node.timer_expired();
        Ok(if is_resting { Step::answer(Answer::Failure) } else { Step::tick(0) })
    }

    fn answered(&self, _: &mut (), node: &mut Node<C>, _: usize, answer: Answer) -> Outcome<Step> {
        if answer == Answer::Success {
            let rest = Duration::from_millis(self.msec.get(node)?);
            node.start_timer(rest);
        }
        Ok(Step::answer(answer))
    }

    // It has nothing to decide while its child runs, so ticks can start beneath it.
    fn watches(&self) -> bool {
        false
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.control("Cooldown", Cooldown::setup);
    nodes.instant("Beep", |()| ());

    let mut instance = nodes.parse(r#"<Cooldown msec="2000"><Beep/></Cooldown>"#)?.instance();
    for second in 0..5 {
        println!("at {second} s: {}", instance.tick(&mut (), Duration::from_secs(second))?);
    }
    Ok(())
}

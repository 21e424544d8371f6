//! A condition, an action, and a tree that guards the one with the other.
use std::time::Duration;
use tickwood::{Answer, Registry};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.condition("BatteryOk", |battery: &mut u32| *battery > 20);
    nodes.action("Patrol", |battery| {
        *battery -= 30;
        Answer::Running
    });
    let tree = nodes.parse("<ReactiveSequence> <BatteryOk/> <Patrol/> </ReactiveSequence>")?;
    let (mut instance, mut battery) = (tree.instance(), 100);
    while instance.tick(&mut battery, Duration::ZERO)? == Answer::Running {
        println!("patrolling, with {battery}% left");
    }
    Ok(())
}

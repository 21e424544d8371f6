//! A FAILURE is an answer, and can have a reason. An error halts the whole tree.

use std::time::Duration;

use tickwood::{Outcome, Registry, fail};

struct Door {
    is_locked: bool,
    sensor: &'static str,
}

fn open(door: &mut Door) -> Outcome<()> {
    let angle: f64 = door.sensor.parse()?;
    if door.is_locked { fail(format!("it is locked at {angle} degrees")) } else { Ok(()) }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.instant("Open", open);
    let tree = nodes.parse(r#"<RetryUntilSuccessful num_attempts="2"><Open/></RetryUntilSuccessful>"#)?;
    let mut instance = tree.instance();

    let answer = instance.tick(&mut Door { is_locked: true, sensor: "0" }, Duration::ZERO)?;
    if let Some(failure) = instance.failure() {
        println!("{answer}: {failure}");
    }

    if let Err(error) = instance.tick(&mut Door { is_locked: false, sensor: "???" }, Duration::ZERO) {
        println!("error: {error}");
    }

    // The instance is still good.
    println!("{}", instance.tick(&mut Door { is_locked: false, sensor: "0" }, Duration::ZERO)?);
    Ok(())
}

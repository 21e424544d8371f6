//! The same kind of tree in Rust, and what memory does: only the reactive one notices the path clearing.

use std::time::Duration;

use tickwood::builder::{fallback, leaf, reactive_fallback};
use tickwood::{Answer, Registry};

struct World {
    path_is_clear: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.condition("IsPathClear", |world: &mut World| world.path_is_clear);
    nodes.action("Detour", |_| Answer::Running);

    let choices = || [leaf("IsPathClear"), leaf("Detour")];
    for description in [fallback(choices()), reactive_fallback(choices())] {
        let mut instance = nodes.build(description)?.instance();
        instance.tick(&mut World { path_is_clear: false }, Duration::ZERO)?;
        print!("{instance}");
        let answer = instance.tick(&mut World { path_is_clear: true }, Duration::ZERO)?;
        println!("once the path is clear: {answer}\n");
    }

    print!("{}", fallback(choices()).to_xml("Detour"));
    Ok(())
}

//! A hundred thousand agents on one tree, ticked on all cores.

use std::time::Duration;

use tickwood::builder::{leaf, reactive_fallback, sequence, sleep};
use tickwood::{Answer, Crowd, Registry};

struct Sheep {
    hunger: u32,
    meals: u32,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.condition("IsHungry", |sheep: &mut Sheep| sheep.hunger > 50);
    nodes.instant("Eat", |sheep| *sheep = Sheep { hunger: 0, meals: sheep.meals + 1 });
    nodes.action("Wander", |sheep| {
        sheep.hunger += 1;
        Answer::Running
    });
    let graze = sequence([leaf("IsHungry"), sleep(200), leaf("Eat")]);
    let mut flock = Crowd::new(nodes.build(reactive_fallback([graze, leaf("Wander")]))?);
    flock.extend((0..100_000).map(|number| Sheep { hunger: number % 50, meals: 0 }));

    for frame in 0..30 {
        flock.par_tick(Duration::from_millis(frame * 50))?;
    }
    println!("{} meals", flock.iter().map(|(_, sheep)| sheep.meals).sum::<u32>());
    Ok(())
}

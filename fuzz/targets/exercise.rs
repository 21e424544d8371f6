//! What the targets do with an input that was accepted.

use std::io::sink;
use std::path::Path;

use tickwood_analysis::{Narrator, Simulation};

/// A tree with subtrees, timers, memory and entries.
pub const DELIVERY: &str = include_str!("../../examples/delivery.xml");

/// Plays and tells a few ticks. Whatever they leave must be a snapshot that the tree takes back.
pub fn play(mut simulation: Simulation<()>) {
    let mut narrator = Narrator::default();
    for _ in 0..6 {
        if let Ok(tick) = simulation.tick(&mut ()) {
            narrator
                .tell(&tick, &mut sink())
                .and(tick.write_json(&mut sink()))
                .expect("a sink takes anything");
        }
    }
    let instance = simulation.instance();
    if let Ok(snapshot) = instance.snapshot() {
        let read = tickwood::Snapshot::from_bytes(&snapshot.to_bytes()).expect("a snapshot can be read");
        instance.tree().restore(&read, instance.now()).expect("a tree takes its own snapshot");
    }
}

/// Calls `read` with a file that has these bytes.
pub fn with_file(bytes: &[u8], read: impl FnOnce(&Path)) {
    let file = tempfile::NamedTempFile::new().expect("there is a folder for temporary files");
    std::fs::write(&file, bytes).expect("there is room for it");
    read(file.path());
}

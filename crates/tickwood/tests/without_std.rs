//! What is left without the `std` feature still builds and ticks trees.
#![no_std]

use core::time::Duration;

use tickwood::builder::{leaf, script, sequence, timeout};
use tickwood::{Answer, Registry};

#[test]
fn a_built_tree_ticks() {
    let mut nodes = Registry::new();
    nodes.future("Blink", |blinks: &mut u32, _| {
        *blinks += 1;
        core::future::ready(())
    });
    let tree = nodes.build(sequence([timeout(50, leaf("Blink")), script("done := 6 * 7")])).unwrap();
    let (mut instance, mut blinks) = (tree.instance(), 0);
    assert_eq!(instance.tick(&mut blinks, Duration::ZERO).unwrap(), Answer::Running);
    assert_eq!(instance.tick(&mut blinks, Duration::ZERO).unwrap(), Answer::Success);
    assert_eq!((blinks, instance.get("done")), (1, Ok(42)));
}

//! A clean-up that runs to its end whatever happens. The wind halts the spraying, the boom takes three ticks to fold,
//! and only then does `DriveHome` send its command. The horn shares nothing with the boom, so it sounds at once.

use tickwood::{Answer, Registry, Runner};

#[derive(Default)]
struct Sprayer {
    litres: u32,
    boom_angle: u32,
}

const TREE: &str = r#"
<ReactiveFallback>
  <Sequence>
    <IsWindy/>
    <Parallel> <Warn/> <DriveHome/> </Parallel>
  </Sequence>
  <Finally> <Spray/> <FoldBoom/> </Finally>
</ReactiveFallback>"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.condition("IsWindy", |sprayer: &mut Sprayer| sprayer.litres >= 2);
    let spray = |sprayer: &mut Sprayer| {
        sprayer.litres += 1;
        Answer::Running
    };
    nodes.command("Spray", |_| println!("valve open"), spray, |_| println!("valve shut")).uses(["boom"]);
    let fold = |sprayer: &mut Sprayer| {
        sprayer.boom_angle += 30;
        println!("boom at {} degrees", sprayer.boom_angle);
        if sprayer.boom_angle < 90 { Answer::Running } else { Answer::Success }
    };
    nodes
        .command("FoldBoom", |_| println!("folding"), fold, |_| println!("folding cut short"))
        .uses(["boom"]);
    nodes.command("Warn", |_| println!("horn"), |_| Answer::Success, |_| ()).uses(["horn"]);
    // It names no resource, so it waits for everything.
    nodes.command("DriveHome", |_| println!("driving home"), |_| Answer::Success, |_| println!("braking"));

    println!("{:?}", Runner::new(nodes.parse(TREE)?.instance(), Sprayer::default()).run()?);
    Ok(())
}

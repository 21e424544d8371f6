//! A runner that sleeps until another thread gives it an order, and logs what the tree does.

use tickwood::observer::Tracing;
use tickwood::{Input, Registry, Runner};

const TREE: &str = r#"
<Sequence>
  <WaitValueUpdate entry="order"> <Serve drink="{order}"/> </WaitValueUpdate>
  <Sleep msec="50"/>
</Sequence>"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    tracing_subscriber::fmt().with_max_level(tracing_subscriber::filter::LevelFilter::DEBUG).init();
    let mut nodes = Registry::new();
    nodes
        .instant_with("Serve", |served: &mut Vec<String>, drink: &Input<String>, call| {
            served.push(drink.get(call)?);
            Ok(())
        })
        .ports(["drink"]);

    let mut runner =
        Runner::new(nodes.parse(TREE)?.instance(), Vec::new()).sleep_when_idle().observe(Tracing);
    let handle = runner.handle();
    std::thread::spawn(move || handle.set("order", "tea"));

    let ending = runner.run()?;
    println!("{ending:?} after {} ticks; served {:?}", runner.statistics().ticks, runner.world());
    Ok(())
}

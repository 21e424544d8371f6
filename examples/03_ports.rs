//! Typed ports, a type of your own, and the host's access to entries.

use std::time::Duration;

use tickwood::{Input, Output, Ports, Registry};

#[derive(Clone, Debug)]
struct Point {
    x: f64,
    y: f64,
}

fn parse_point(text: &str) -> Result<Point, Box<dyn std::error::Error>> {
    let (x, y) = text.split_once(',').ok_or("expected `x,y`")?;
    Ok(Point { x: x.trim().parse()?, y: y.trim().parse()? })
}

#[derive(Ports)]
struct Measure {
    /// Where to measure from.
    #[port(default = "0,0")]
    from: Input<Point>,
    /// Where to measure to.
    to: Input<Point>,
    /// The distance in metres.
    distance: Output<f64>,
}

const TREE: &str = r#"
<Sequence>
  <Measure to="{goal}" distance="{distance}"/>
  <Script code="is_far := distance > FAR"/>
  <Say text="measured"/>
</Sequence>"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::<()>::new();
    nodes.parser(parse_point).constant("FAR", 10);
    nodes.instant_with("Measure", |_, ports: &Measure, call| {
        let (from, to) = (ports.from.borrow(call)?, ports.to.borrow(call)?);
        Ok(ports.distance.with((to.x - from.x).hypot(to.y - from.y)))
    });
    // A port or two need no derive.
    nodes
        .instant_with("Say", |_, text: &Input<String>, call| {
            println!("{}", text.borrow(call)?);
            Ok(())
        })
        .ports(["text"]);

    let mut instance = nodes.parse(TREE)?.instance();
    instance.set("goal", Point { x: 30.0, y: 40.0 })?;
    instance.tick(&mut (), Duration::ZERO)?;
    let (distance, is_far): (f64, bool) = (instance.get("distance")?, instance.get("is_far")?);
    println!("{distance} m, far: {is_far}\n");

    // Mistakes are found when a tree loads.
    println!("{}\n", nodes.parse(r#"<Measure to="1;2" distanse="{d}"/>"#).unwrap_err());
    print!("{}", nodes.models_xml());
    Ok(())
}

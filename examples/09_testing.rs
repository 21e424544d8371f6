//! Testing a tree. Registered leaves stay real; the rest answer from a script, on virtual time.

use tickwood::{Answer, Project, Registry};
use tickwood_analysis::Scenario;

struct Robot {
    battery: f64,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.condition("BatteryOk", |robot: &mut Robot| robot.battery > 0.2);
    let project = Project::open(concat!(env!("CARGO_MANIFEST_DIR"), "/delivery.xml"))?;

    let scenario = Scenario::new().leaf("Drive", "S after 15s")?.leaf("Recharge", "RS")?.set("delivered", 0);
    let mut simulation = scenario.start(&nodes, &project, None)?;
    let mut robot = Robot { battery: 1.0 };
    assert_eq!(simulation.tick(&mut robot)?.calls(), "BatteryOk:check:S Drive:start:R");

    robot.battery = 0.1;
    assert_eq!(simulation.tick(&mut robot)?.calls(), "BatteryOk:check:F Recharge:start:R Drive:halt");

    robot.battery = 1.0;
    assert_eq!(simulation.run(&mut robot)?, Answer::Success);
    println!("delivered after {:?} of virtual time", simulation.instance().now());
    Ok(())
}

//! Actions that send commands. `Dock` displaces `Navigate`, and the motor still ends on "go": commands are
//! sent in `issue`, which comes after the displaced action's `halt`.

use std::time::Duration;

use tickwood::{Action, Answer, Call, Outcome, Ports, Registry, Setting};

#[derive(Default)]
struct Robot {
    battery_is_low: bool,
}

#[derive(Ports)]
struct DrivePorts {
    /// The action server to use.
    server_name: Setting<String>,
}

/// Stands for a connection that is made once, when the tree loads.
struct Drive {
    client: String,
}

impl Drive {
    fn setup(ports: DrivePorts) -> Outcome<Self> {
        Ok(Self { client: format!("/{}", *ports.server_name) })
    }
}

impl Action<Robot> for Drive {
    /// How many ticks this run has lasted.
    type Run = u32;

    fn issue(&self, _: &mut Robot, _: &mut u32, _: &mut Call) -> Outcome<()> {
        println!("{}: go", self.client);
        Ok(())
    }

    fn resume(&self, _: &mut Robot, ticks: &mut u32, _: &mut Call) -> Outcome {
        *ticks += 1;
        Ok(if *ticks < 100 { Answer::Running } else { Answer::Success })
    }

    fn halt(&self, _: &mut Robot, ticks: &mut u32, _: &mut Call) -> Outcome<()> {
        println!("{}: stop, after {ticks} ticks", self.client);
        Ok(())
    }
}

const TREE: &str = r#"
<ReactiveFallback>
  <Sequence> <IsBatteryLow/> <Drive name="Dock" server_name="dock"/> </Sequence>
  <Drive name="Navigate" server_name="navigate"/>
</ReactiveFallback>"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.condition("IsBatteryLow", |robot: &mut Robot| robot.battery_is_low);
    nodes.stateful("Drive", Drive::setup);

    let (mut instance, mut robot) = (nodes.parse(TREE)?.instance(), Robot::default());
    for tick in 0..5 {
        robot.battery_is_low = tick >= 3;
        instance.tick(&mut robot, Duration::ZERO)?;
    }
    Ok(())
}

//! A mission that goes on after a crash. Here the first runner is stopped in the second dose, and another
//! takes over from the file: the first dose is not given again.

use tickwood::runner::Handle;
use tickwood::{Action, Answer, Call, Input, Outcome, Ports, Registry, Runner};

struct Ward {
    /// Set for the runner that is to be cut off.
    power_cut: Option<Handle>,
}

#[derive(Ports)]
struct Dispense {
    bed: Input<u32>,
}

impl Action<Ward> for Dispense {
    type Run = ();

    fn issue(&self, ward: &mut Ward, _: &mut (), call: &mut Call) -> Outcome<()> {
        let bed = self.bed.get(call)?;
        // The run that was cut short may have done its work, so a restart looks first.
        println!(
            "bed {bed}: {}",
            if call.is_restart() { "checking the tray, then dispensing" } else { "dispensing" }
        );
        ward.power_cut.iter().filter(|_| bed == 2).for_each(Handle::stop);
        Ok(())
    }

    fn resume(&self, _: &mut Ward, _: &mut (), _: &mut Call) -> Outcome {
        Ok(Answer::Success)
    }

    fn halt(&self, _: &mut Ward, _: &mut (), _: &mut Call) -> Outcome<()> {
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes.stateful("Dispense", Dispense::setup);
    let tree = nodes.parse(r#"<LoopInt queue="1;2;3" value="{bed}"><Dispense bed="{bed}"/></LoopInt>"#)?;
    let folder = tempfile::tempdir()?;
    let start = || {
        Runner::new(tree.instance(), Ward { power_cut: None })
            .checkpoint(folder.path().join("round.snapshot"))
    };

    let mut first = start()?;
    first.world_mut().power_cut = Some(first.handle());
    println!("{:?}", first.run()?);
    println!("{:?}", start()?.run()?);
    Ok(())
}

//! A mission with a type of the user's, a resumable action and a plain one. The fixtures are runs of it.

use serde::{Deserialize, Serialize};
use tickwood::{Action, Answer, Call, Input, Outcome, Output, Ports, Registry, Tree, fail};

pub(crate) const XML: &str = r#"<Sequence>
  <Script code="doses := 0; ratio := 0.1; ward := '내과'"/>
  <Locate bed="{bed}"/>
  <Fallback>
    <Unlock/>
    <AlwaysSuccess/>
  </Fallback>
  <LoopInt queue="7;8" value="{pill}">
    <Timeout msec="1000">
      <Parallel>
        <Count to="3"/>
        <Dispense pill="{pill}" _onSuccess="doses += 1"/>
      </Parallel>
    </Timeout>
  </LoopInt>
</Sequence>"#;

pub(crate) type Log = Vec<String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bed {
    pub(crate) row: u8,
}

#[derive(Ports)]
struct Count {
    to: Input<u32>,
}

impl Action<Log> for Count {
    type Run = u32;

    fn issue(&self, log: &mut Log, _: &mut u32, _: &mut Call<'_>) -> Outcome<()> {
        log.push("count".into());
        Ok(())
    }

    fn resume(&self, log: &mut Log, count: &mut u32, call: &mut Call<'_>) -> Outcome {
        *count += 1;
        log.push(count.to_string());
        Ok(if *count < self.to.get(call)? { Answer::Running } else { Answer::Success })
    }

    fn halt(&self, _: &mut Log, _: &mut u32, _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }
}

#[derive(Ports)]
struct Dispense {
    pill: Input<u32>,
}

impl Action<Log> for Dispense {
    type Run = u32;

    fn issue(&self, log: &mut Log, _: &mut u32, call: &mut Call<'_>) -> Outcome<()> {
        log.push(format!(
            "dispense {}{}",
            self.pill.get(call)?,
            if call.is_restart() { " again" } else { "" }
        ));
        Ok(())
    }

    fn resume(&self, _: &mut Log, ticks: &mut u32, _: &mut Call<'_>) -> Outcome {
        *ticks += 1;
        Ok(if *ticks < 2 { Answer::Running } else { Answer::Success })
    }

    fn halt(&self, log: &mut Log, _: &mut u32, _: &mut Call<'_>) -> Outcome<()> {
        log.push("stop".into());
        Ok(())
    }
}

/// `Bed` is not storable yet.
pub(crate) fn leaves() -> Registry<Log> {
    let mut nodes = Registry::new();
    nodes.instant_with("Locate", |_, bed: &Output<Bed>, _| Ok(bed.with(Bed { row: 4 }))).ports(["bed"]);
    nodes.instant("Unlock", |_| -> Outcome<()> { fail("no key") });
    nodes.resumable("Count", Count::setup);
    nodes.stateful("Dispense", Dispense::setup);
    nodes
}

pub(crate) fn tree() -> Tree<Log> {
    leaves().storable::<Bed>("Bed").parse(XML).unwrap()
}

pub(crate) fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

//! Async and threaded actions. The timeout halts `Navigate`, which takes a while to stop, and `Plan` waits
//! for that. The same tree runs under the blocking runner and under the async one.

use std::time::Duration;

use tickwood::{Cancel, Input, Output, Ports, Registry, Runner, blocking};
use tokio::time::sleep;

#[derive(Clone)]
struct Base;

async fn navigate(_: Base, goal: String, cancel: Cancel) -> bool {
    println!("driving to {goal}");
    let arrived = cancel.unless_cancelled(sleep(Duration::from_secs(60))).await.is_some();
    if !arrived {
        sleep(Duration::from_millis(30)).await;
        println!("stopped");
    }
    arrived
}

#[derive(Ports)]
struct Plan {
    route: Output<Vec<String>>,
}

const TREE: &str = r#"
<Fallback>
  <Timeout msec="20"> <Navigate goal="the dock"/> </Timeout>
  <Plan route="{route}"/>
</Fallback>"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut nodes = Registry::new();
    nodes
        .future_with("Navigate", |base: &mut Base, goal: &Input<String>, call, cancel| {
            Ok(navigate(base.clone(), goal.get(call)?, cancel))
        })
        .ports(["goal"]);
    nodes.future_with("Plan", |_, &Plan { route }, _, cancel| {
        Ok(blocking(cancel, move |_| {
            println!("planning on a thread");
            route.with(vec!["hall".into(), "dock".into()])
        }))
    });
    let tree = nodes.parse(TREE)?;
    let runtime = tokio::runtime::Runtime::new()?;

    // Tokio's futures need its context, and one of its threads to drive their timers.
    let context = runtime.enter();
    let mut runner = Runner::new(tree.instance(), Base).sleep_when_idle();
    println!("blocking: {:?}\n", runner.run()?);
    drop(context);

    let mut runner = Runner::new(tree.instance(), Base).sleep_when_idle();
    let ending = runtime.block_on(runner.run_async(sleep))?;
    let route: Vec<String> = runner.instance().get("route")?;
    println!("async: {ending:?}, by {route:?}");
    Ok(())
}

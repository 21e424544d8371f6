//! The same trees on bonsai-bt, in its fastest form: a `Copy` enum of actions, and one `match`.

use bonsai_bt::{ActionArgs, BT, Behavior, Event, Status};
use tickwood::outline::NodeRef;

use crate::timing::{Job, timed};
use crate::workloads::{Calls, Workload};

#[derive(Clone, Copy)]
pub(crate) enum Leaf {
    Ok,
    No,
    Busy,
    Step,
}

#[derive(Default)]
pub(crate) struct World {
    calls: Calls,
    /// bonsai-bt does not tell an action whether it is starting.
    is_stepping: bool,
}

/// `None` if the tree has scripts or ports, which bonsai-bt lacks.
pub(crate) fn behavior(node: NodeRef<'_>) -> Option<Behavior<Leaf>> {
    let children = node.children().map(behavior).collect::<Option<_>>()?;
    Some(match node.type_name() {
        "Sequence" => Behavior::Sequence(children),
        "Fallback" => Behavior::Select(children),
        "ReactiveSequence" => Behavior::Sequence(children).memory(false),
        "ReactiveFallback" => Behavior::Select(children).memory(false),
        "Ok" => Behavior::Action(Leaf::Ok),
        "No" => Behavior::Action(Leaf::No),
        "Busy" => Behavior::Action(Leaf::Busy),
        "Step" => Behavior::Action(Leaf::Step),
        _ => return None,
    })
}

fn act(arguments: ActionArgs<'_, Event, Leaf>, world: &mut World) -> (Status, f64) {
    world.calls += 1;
    let status = match arguments.action {
        Leaf::Ok => Status::Success,
        Leaf::No => Status::Failure,
        Leaf::Busy => Status::Running,
        Leaf::Step => {
            world.is_stepping = !world.is_stepping;
            if world.is_stepping { Status::Running } else { Status::Success }
        }
    };
    (status, arguments.dt)
}

pub(crate) fn job(workload: Workload) -> Option<Job> {
    let behavior = behavior(workload.tree().outline().root())?;
    let mut trees: Vec<_> =
        (0..workload.instances).map(|_| BT::new(behavior.clone(), World::default())).collect();
    let event = Event::zero_dt_args();
    Some(workload.job(move |ticks| {
        let tick = |tree: &mut BT<Leaf, World>| {
            if !matches!(tree.tick(&event, &mut act), Some((Status::Running, _))) {
                tree.reset_bt();
            }
        };
        let ((), time) = timed(|| (0..ticks).for_each(|_| trees.iter_mut().for_each(tick)));
        (time, trees.iter_mut().map(|tree| std::mem::take(&mut tree.blackboard_mut().calls)).sum())
    }))
}

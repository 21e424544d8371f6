//! The built-in nodes, which each file registers and describes. `docs/nodes.md` says what each does.

mod branch;
mod chain;
mod decorators;
mod finally;
mod leaves;
mod loops;
mod nav2;
mod parallel;
mod switch;

pub(crate) use decorators::subtree;

use crate::Registry;

pub(crate) fn register<C: 'static>(nodes: &mut Registry<C>) {
    branch::register(nodes);
    chain::register(nodes);
    decorators::register(nodes);
    finally::register(nodes);
    leaves::register(nodes);
    loops::register(nodes);
    nav2::register(nodes);
    parallel::register(nodes);
    switch::register(nodes);
}

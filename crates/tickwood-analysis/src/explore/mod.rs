//! Explores every behaviour of the real engine: `tickwood verify` and `tickwood compare`.
//!
//! Leaves that are not built in may answer anything that their kind allows, and timers may end before any
//! tick. `docs/verify.md` says exactly which worlds that covers.
//!
//! ```
//! use tickwood::Project;
//! use tickwood_analysis::explore::{Explorer, Property, Verdict};
//!
//! let mut project = Project::new();
//! project.add_xml("tree", r#"<Sequence><Condition ID="BatteryOk"/><Drive/></Sequence>"#)?;
//! let verdict = Explorer::default().verify((&project, None), &[Property::guard("Drive:BatteryOk")?])?;
//! let Verdict::Violated(_, witness) = verdict else { panic!("a Sequence does not watch its condition") };
//! assert_eq!(witness.ticks(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod classes;
mod machine;
mod property;
mod rules;
mod search;
mod survey;
mod uses;
mod witness;
mod world;

use std::collections::BTreeMap;
use std::time::Duration;

use machine::Machine;
pub use property::Property;
use search::Goal;
pub use survey::Survey;
use tickwood::{Project, Registry};
pub use witness::Witness;
pub use world::World;

use crate::Error;
use crate::json::Json;
use crate::scenario::check_stand_ins;

/// A project, and the ID of one of its trees; `None` is the main one.
pub type Subject<'a> = (&'a Project, Option<&'a str>);

/// What a search assumes, and what it may spend.
#[non_exhaustive]
pub struct Explorer {
    /// The nodes whose real logic runs: the built-in ones, and any control nodes and decorators that you add.
    ///
    /// Such a node must decide by nothing but its memory, its ports, its timer and its children. Leaves cannot be
    /// added, since the search gives them every answer.
    pub nodes: Registry<World>,
    /// For each unknown type of node with children, the known one that it is taken to behave like.
    pub stand_ins: BTreeMap<String, String>,
    /// The first values of entries. The host is taken not to write these again.
    pub blackboard: BTreeMap<String, Json>,
    /// Entries that the host may write between ticks, beside those that nothing in the tree writes.
    pub host_writes: Vec<String>,
    /// The search is [inconclusive](Error::Inconclusive) once it has seen this many states,
    pub max_states: usize,
    /// or has taken this long.
    pub max_time: Duration,
    /// Hears the number of states now and then, and ends the search by giving `false`.
    pub progress: Box<dyn Fn(usize) -> bool + Send + Sync>,
}

/// The result of a search that was not cut short.
#[derive(Debug)]
pub enum Verdict<T> {
    /// It holds in every state.
    Holds {
        /// How many there are.
        states: usize,
        /// The shortest run that ends in an error, if any does. Runs are not followed past an error.
        error: Option<Witness>,
    },
    /// This is broken, on this run. No run with fewer ticks breaks anything.
    Violated(T, Witness),
}

impl Default for Explorer {
    fn default() -> Self {
        Self {
            nodes: Registry::new(),
            stand_ins: BTreeMap::new(),
            blackboard: BTreeMap::new(),
            host_writes: Vec::new(),
            max_states: 10_000_000,
            max_time: Duration::from_secs(60),
            progress: Box::new(|_| true),
        }
    }
}

impl Explorer {
    /// Proves that the properties hold at the end of every tick, or finds a run that breaks one.
    pub fn verify(&self, tree: Subject<'_>, properties: &[Property]) -> Result<Verdict<Property>, Error> {
        let verdict = self.prove(self.machine(&[tree], properties)?)?;
        Ok(match verdict {
            Verdict::Holds { states, error } => Verdict::Holds { states, error },
            Verdict::Violated(index, witness) => Verdict::Violated(properties[index].clone(), witness),
        })
    }

    /// Proves that two trees make the same action calls and give the same answers, or finds a run on which
    /// they differ. A condition has one answer a tick, the same in both.
    pub fn compare(&self, first: Subject<'_>, second: Subject<'_>) -> Result<Verdict<()>, Error> {
        Ok(match self.prove(self.machine(&[first, second], &[])?)? {
            Verdict::Holds { states, error } => Verdict::Holds { states, error },
            Verdict::Violated(_, witness) => Verdict::Violated((), witness),
        })
    }

    /// Finds what the tree can and cannot do.
    pub fn survey(&self, tree: Subject<'_>) -> Result<Survey, Error> {
        let mut machine = self.machine(&[tree], &[])?;
        let (graph, _) = search::explore(self, &mut machine, Goal::Survey)?;
        Survey::of(&graph, &mut machine)
    }

    fn machine<'a>(&'a self, trees: &[Subject<'a>], properties: &[Property]) -> Result<Machine<'a>, Error> {
        if !self.stand_ins.is_empty() {
            let outlines = trees.iter().map(|(project, tree)| self.nodes.outline(project, *tree));
            check_stand_ins(self.stand_ins.keys(), &outlines.collect::<Result<Vec<_>, _>>()?)?;
        }
        Machine::new(self, trees, properties)
    }

    fn prove(&self, mut machine: Machine<'_>) -> Result<Verdict<usize>, Error> {
        let (graph, violation) = search::explore(self, &mut machine, Goal::Proof)?;
        Ok(match violation {
            Some((property, witness)) => Verdict::Violated(property, witness),
            None => {
                let error = graph.first_error.and_then(|end| Witness::along(&graph.path(end), &mut machine));
                Verdict::Holds { states: graph.len(), error }
            }
        })
    }
}

//! Many instances of one tree.

use core::fmt;
use core::time::Duration;

use crate::prelude::*;
use crate::{Instance, TickError, Tree};

/// Many instances of one tree, each with a world of its own. Dropping it halts them.
///
/// For agents that share one world, keep a `Vec` of instances and tick each with it.
///
/// ```
/// # use tickwood::{Crowd, Registry};
/// let mut nodes = Registry::new();
/// nodes.instant("Walk", |position: &mut u32| *position += 1);
/// let mut crowd = Crowd::new(nodes.parse("<Walk/>")?);
/// crowd.extend([10, 20]);
/// crowd.tick(Default::default())?;
/// assert_eq!(crowd.iter().map(|(_, position)| *position).collect::<Vec<_>>(), [11, 21]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Crowd<C: 'static> {
    tree: Tree<C>,
    members: Vec<(Instance<C>, C)>,
}

/// The members of a [`Crowd`] whose ticks ended in errors, by index. They were halted; the others ticked.
pub struct CrowdError(pub Vec<(usize, TickError)>);

impl<C: 'static> Crowd<C> {
    /// A crowd with no members.
    pub fn new(tree: Tree<C>) -> Self {
        Self { tree, members: Vec::new() }
    }

    /// Adds a member at the end, and gives its instance.
    pub fn push(&mut self, world: C) -> &mut Instance<C> {
        &mut self.members.push_mut((self.tree.instance(), world)).0
    }

    /// Halts a member and takes it out. The last member takes its index.
    ///
    /// # Panics
    /// If there is no such member.
    pub fn swap_remove(&mut self, index: usize) -> (C, Result<(), TickError>) {
        let (mut instance, mut world) = self.members.swap_remove(index);
        let halted = instance.halt(&mut world);
        (world, halted)
    }

    /// Ticks every member once, on this thread.
    pub fn tick(&mut self, now: Duration) -> Result<(), CrowdError> {
        let mut errors = Vec::new();
        for member in self.members.iter_mut().enumerate() {
            if let Some(error) = tick(member, now) {
                errors.push(error);
            }
        }
        CrowdError::check(errors)
    }

    /// Ticks every member once, on all cores.
    #[cfg(feature = "rayon")]
    pub fn par_tick(&mut self, now: Duration) -> Result<(), CrowdError>
    where
        C: Send,
    {
        use rayon::prelude::*;
        // A tick is far cheaper than handing it to another core.
        let members = self.members.par_iter_mut().enumerate().with_min_len(256);
        CrowdError::check(members.filter_map(|member| tick(member, now)).collect())
    }
}

#[inline(always)]
fn tick<C: 'static>(
    (index, (instance, world)): (usize, &mut (Instance<C>, C)),
    now: Duration,
) -> Option<(usize, TickError)> {
    instance.tick(world, now).err().map(|error| (index, error))
}

/// Each member's instance and world.
impl<C> core::ops::Deref for Crowd<C> {
    type Target = [(Instance<C>, C)];

    fn deref(&self) -> &Self::Target {
        &self.members
    }
}

impl<C> core::ops::DerefMut for Crowd<C> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.members
    }
}

impl<C> Extend<C> for Crowd<C> {
    fn extend<I: IntoIterator<Item = C>>(&mut self, worlds: I) {
        self.members.extend(worlds.into_iter().map(|world| (self.tree.instance(), world)));
    }
}

impl<C> Drop for Crowd<C> {
    fn drop(&mut self) {
        // There is no one left to hear an error.
        self.members.iter_mut().for_each(|(instance, world)| _ = instance.halt(world));
    }
}

impl CrowdError {
    fn check(errors: Vec<(usize, TickError)>) -> Result<(), Self> {
        if errors.is_empty() { Ok(()) } else { Err(Self(errors)) }
    }
}

impl fmt::Display for CrowdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of the crowd ended in an error", self.0.len())?;
        self.0.first().map_or(Ok(()), |(index, error)| write!(f, "; the first is member {index}: {error}"))
    }
}

impl core::error::Error for CrowdError {}

debug_as_display!(CrowdError);

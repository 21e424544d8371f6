//! Actions with state, an issue step and a halt.

use alloc::borrow::Cow;
use core::any::Any;

use super::{Halt, Leaf};
use crate::control::{Cause, Node};
use crate::engine::{Context, Kind, Logic, Needs, Runs, Shape, Stopping, Ticked};
use crate::fault::{FaultKind, catch_panic};
use crate::prelude::*;
#[cfg(feature = "std")]
use crate::snapshot::RunCodec;
use crate::{Answer, Call, ErrorKind, Fault, Outcome};

/// An action that takes time, in a world of type `C`.
///
/// A run goes [`start`](Self::start), [`issue`](Self::issue), then [`resume`](Self::resume) on each tick
/// until it finishes or gets [`halt`](Self::halt). **Send commands in `issue`.** It comes after the actions
/// that this one displaces have been halted and have stopped, so their "stop" never lands on its "go".
///
/// One value serves all instances of a tree, and holds the node's ports. What one run needs goes in
/// [`Self::Run`].
///
/// ```
/// use tickwood::{Action, Answer, Call, Input, Outcome, Ports, Registry};
///
/// #[derive(Default)]
/// struct Robot { speed: f64, position: f64 }
///
/// #[derive(Ports)]
/// struct Drive { to: Input<f64> }
///
/// impl Action<Robot> for Drive {
///     type Run = ();
///
///     fn issue(&self, robot: &mut Robot, _: &mut (), _: &mut Call) -> Outcome<()> {
///         robot.speed = 1.0;
///         Ok(())
///     }
///
///     fn resume(&self, robot: &mut Robot, _: &mut (), call: &mut Call) -> Outcome {
///         if robot.position < self.to.get(call)? {
///             return Ok(Answer::Running);
///         }
///         robot.speed = 0.0;
///         Ok(Answer::Success)
///     }
///
///     fn halt(&self, robot: &mut Robot, _: &mut (), _: &mut Call) -> Outcome<()> {
///         robot.speed = 0.0;
///         Ok(())
///     }
/// }
///
/// let mut nodes = Registry::new();
/// nodes.stateful("Drive", Drive::setup);
/// let (mut instance, mut robot) = (nodes.parse(r#"<Drive to="3"/>"#)?.instance(), Robot::default());
/// instance.tick(&mut robot, Default::default())?;
/// assert_eq!(robot.speed, 1.0);
/// instance.halt(&mut robot)?;
/// assert_eq!(robot.speed, 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[expect(unused_variables, reason = "the names document the methods")]
pub trait Action<C>: Send + Sync + 'static {
    /// The state of one run. Each starts from its default.
    type Run: Default + Send + 'static;

    /// Whether it uses [`Call::start_timer`].
    const TIMED: bool = false;

    /// Decides whether there is anything to do, and takes inputs. It may finish at once.
    ///
    /// It must set nothing going: a run that is halted before `issue` is dropped without a `halt`.
    fn start(&self, world: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome {
        Ok(Answer::Running)
    }

    /// Sends the commands, once a run, at the end of a tick.
    ///
    /// After a [`fail`](crate::fail) here, the action answers FAILURE when it is next ticked.
    fn issue(&self, world: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome<()>;

    /// Says how the run is going. It must not block.
    fn resume(&self, world: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome;

    /// Stops the run. This also follows an error or a panic in any of the methods above, but not a SUCCESS or
    /// a FAILURE: a run that finishes must leave things at rest itself.
    fn halt(&self, world: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome<()>;

    /// Stops what a process that crashed may have left going, if the tree halts this action before it has issued
    /// again. `run` knows nothing of that earlier run. By default this is [`halt`](Self::halt).
    fn halt_after_crash(&self, world: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome<()> {
        self.halt(world, run, call)
    }

    /// Whether a halted run has come to rest. Asked after `halt` and then on each tick, while other actions wait
    /// to issue. It is an error if that takes longer than [its limit](crate::Registered::stop_within).
    fn has_stopped(&self, world: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome<bool> {
        Ok(true)
    }

    /// Return `false` if it has no commands to send, as in a simulation. Then `issue` is never called, and
    /// `resume` and `halt` can follow `start` at once.
    fn issues(&self) -> bool {
        true
    }

    /// Return `false` if it wakes the runner itself, with [`Call::waker`] or its timer.
    fn needs_polling(&self) -> bool {
        true
    }
}

/// Where a run is. It is the action's last word, and zero whenever the action is not RUNNING.
mod phase {
    pub(super) const UNDER_WAY: u64 = 0;
    pub(super) const UNISSUED: u64 = 1;
    pub(super) const FAILED_TO_ISSUE: u64 = 2;
}

#[inline(always)]
fn phase_word(shape: &Shape) -> usize {
    shape.memory as usize + usize::from(shape.needs.timed)
}

pub(crate) fn is_unissued(words: &[u64], shape: &Shape) -> bool {
    words[phase_word(shape)] == phase::UNISSUED
}

/// Whether a RUNNING action has sent its commands. One that is only a closure has no phase.
#[cfg(feature = "std")]
pub(crate) fn is_under_way(words: &[u64], shape: &Shape) -> bool {
    !shape.needs.issues || words[phase_word(shape)] == phase::UNDER_WAY
}

/// Makes the action answer FAILURE when it is next ticked. It gets no halt.
pub(crate) fn fail_to_issue(call: &mut Call<'_>, reason: Cow<'static, str>) {
    call.state.activity().reasons.insert(call.shape.id, reason);
    call.state.words[phase_word(call.shape)] = phase::FAILED_TO_ISSUE;
    call.waker().wake_by_ref();
}

pub(crate) fn stateful<C, A: Action<C>>(action: A, is_condition: bool) -> Logic<C> {
    logic(Stateful {
        action,
        is_condition,
        #[cfg(feature = "std")]
        codec: None,
    })
}

#[cfg(feature = "std")]
pub(crate) fn resumable<C, A: Action<C>>(action: A, codec: RunCodec) -> Logic<C> {
    logic(Stateful { action, is_condition: false, codec: Some(codec) })
}

fn logic<C, A: Action<C>>(leaf: Stateful<A>) -> Logic<C> {
    let Stateful { action, is_condition, .. } = &leaf;
    let needs = Needs {
        words: 1 + u8::from(A::TIMED),
        timed: A::TIMED,
        has_run: size_of::<A::Run>() > 0,
        has_halt: true,
        issues: action.issues(),
        polls_alone: action.needs_polling(),
        ..Needs::default()
    };
    (if *is_condition { Kind::Instant(Box::new(leaf)) } else { Kind::Action(Box::new(leaf)) }, needs)
}

struct Stateful<A> {
    action: A,
    /// A stand-in for an unknown condition only ever gets `start`.
    is_condition: bool,
    #[cfg(feature = "std")]
    codec: Option<RunCodec>,
}

/// The state of the action that is being called. A `Run` of no size takes no room in an instance.
#[inline(always)]
fn run_of<'a, R: Default + Send + 'static>(
    runs: &'a mut Runs,
    shape: &Shape,
    empty: &'a mut Option<R>,
) -> &'a mut R {
    if size_of::<R>() == 0 {
        return empty.insert(R::default());
    }
    let run = runs[shape.run as usize].get_or_insert_with(|| Box::new(R::default()));
    run.downcast_mut().expect("each action has a slot of its own")
}

impl<A> Stateful<A> {
    #[inline(always)]
    fn start<C>(&self, world: &mut C, run: &mut A::Run, call: &mut Call<'_>) -> Outcome
    where
        A: Action<C>,
    {
        let answer = self.action.start(world, run, call)?;
        if answer == Answer::Running && self.is_condition {
            return Err(Fault::new(ErrorKind::Misuse, "a condition cannot answer RUNNING"));
        } else if answer == Answer::Running && self.action.issues() {
            call.state.words[phase_word(call.shape)] = phase::UNISSUED;
            call.state.activity().unissued.push(call.shape.id);
        }
        Ok(answer)
    }
}

impl<C, A: Action<C>> Leaf<C> for Stateful<A> {
    fn tick(&self, Context { node: Node { world, call, .. }, runs, .. }: &mut Context<'_, C>) -> Ticked {
        let (shape, mut empty) = (call.shape, None);
        let run = run_of::<A::Run>(runs, shape, &mut empty);
        let ticked = match call.state.words[phase_word(shape)] {
            phase::UNISSUED => return Ok(Answer::Running),
            phase::FAILED_TO_ISSUE => {
                call.state.cause = Cause::new(shape.id, true);
                Ok(Answer::Failure)
            }
            _ => {
                let outcome = catch_panic(|| match self.is_condition || call.is_starting() {
                    true => self.start(world, run, call),
                    false => self.action.resume(world, run, call),
                });
                call.settle(outcome.flatten())
            }
        };
        if !matches!(ticked, Ok(Answer::Running) | Err(_)) {
            call.state.words[shape.memory as usize..][..1 + usize::from(A::TIMED)].fill(0);
            *run = A::Run::default();
        }
        ticked
    }

    fn issue(
        &self,
        Context { node: Node { world, call, .. }, runs, .. }: &mut Context<'_, C>,
    ) -> Outcome<()> {
        let (phase, mut empty) = (phase_word(call.shape), None);
        call.state.words[phase] = phase::UNDER_WAY;
        if let Err(fault) = self.action.issue(world, run_of(runs, call.shape, &mut empty), call) {
            let FaultKind::Failure(reason) = fault.0 else { return Err(fault) };
            fail_to_issue(call, reason);
        }
        Ok(())
    }

    fn halt(
        &self,
        Context { node: Node { world, call, .. }, runs, .. }: &mut Context<'_, C>,
        how: Halt,
    ) -> Outcome<()> {
        let mut run: A::Run = core::mem::take(run_of(runs, call.shape, &mut None));
        let has_issued = match (how, call.state.words[phase_word(call.shape)]) {
            (Halt::AfterCrash, _) => self.action.halt_after_crash(world, &mut run, call).map(|()| true)?,
            (_, phase::UNDER_WAY) => self.action.halt(world, &mut run, call).map(|()| true)?,
            (Halt::AfterIssuing, phase::UNISSUED) => false,
            _ => return Ok(()),
        };
        if !has_issued || !self.action.has_stopped(world, &mut run, call)? {
            let timer = if A::TIMED { call.state.words[call.shape.memory as usize] } else { 0 };
            let (node, deadline) = (call.shape.id, has_issued.then(|| call.stop_deadline()));
            call.state.activity().stopping.push(Stopping {
                node,
                run: Box::new(run),
                timer,
                deadline,
                is_orphan: false,
            });
        }
        Ok(())
    }

    fn halt_orphan(
        &self,
        Context { node: Node { world, call, .. }, .. }: &mut Context<'_, C>,
    ) -> Outcome<Box<dyn Any + Send>> {
        let mut run = A::Run::default();
        self.action.halt_after_crash(world, &mut run, call)?;
        Ok(Box::new(run))
    }

    fn issue_and_halt(
        &self,
        Context { node: Node { world, call, .. }, .. }: &mut Context<'_, C>,
        run: &mut dyn Any,
    ) -> Outcome<bool> {
        let Some(run) = run.downcast_mut() else { return Ok(true) };
        let issued = catch_panic(|| self.action.issue(world, run, call)).flatten();
        if let Err(Fault(FaultKind::Failure(_))) = issued {
            return Ok(true);
        }
        // An error in the issue step is followed by a halt too.
        issued.and(self.action.halt(world, run, call))?;
        self.action.has_stopped(world, run, call)
    }

    #[cfg(feature = "std")]
    fn codec(&self) -> Option<RunCodec> {
        self.codec
    }

    fn has_stopped(
        &self,
        Context { node: Node { world, call, .. }, .. }: &mut Context<'_, C>,
        run: &mut dyn Any,
    ) -> Outcome<bool> {
        run.downcast_mut().map_or(Ok(true), |run| self.action.has_stopped(world, run, call))
    }
}

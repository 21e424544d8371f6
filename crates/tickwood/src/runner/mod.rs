//! Ticks an instance on a clock until it ends.

mod advance;
mod checkpoint;
mod clock;
mod handle;
mod schedule;

use std::fmt;
use std::future::poll_fn;
use std::io::Write;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

pub use advance::Next;
use checkpoint::Checkpoints;
pub use clock::{Clock, VirtualClock};
use event_listener::Listener;
pub use handle::Handle;
use handle::Mailbox;
use schedule::Schedule;
pub use schedule::Statistics;
use tickwood_signals::Watch;

use crate::outline::NodeId;
use crate::{Answer, Instance, Observer, SnapshotError, Status, TickError};

/// Owns an instance and its world, and ticks until the tree ends. Dropping it halts what is running.
///
/// ```
/// use std::time::Duration;
/// use tickwood::runner::{Ending, VirtualClock};
/// use tickwood::{Answer, Registry, Runner};
///
/// let tree = Registry::new().parse(r#"<Sleep msec="60000"/>"#)?;
/// let mut runner = Runner::new(tree.instance(), ()).sleep_when_idle().clock(VirtualClock::default());
/// assert_eq!(runner.run()?, Ending::Finished(Answer::Success));
/// assert_eq!(runner.statistics().ticks, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Runner<C: 'static> {
    instance: Instance<C>,
    /// `None` only once [`Self::into_world`] has it.
    world: Option<C>,
    observer: Observers,
    mailbox: Arc<Mailbox>,
    schedule: Schedule,
    checkpoints: Option<Checkpoints>,
    /// How the run ends, once the halted actions have stopped.
    ending: Option<Result<Ending, RunError>>,
    /// Whether a pause has halted the actions, with no tick since.
    is_suspended: bool,
    /// Whether `ending` is that of a run whose future was dropped.
    is_abandoned: bool,
    /// Whether the tree is RUNNING and nothing else is going on, so that only the mailbox and the clock need a look.
    is_cruising: bool,
}

type Observers = Option<Box<dyn Observer + Send>>;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The tree answered something other than RUNNING.
    Finished(Answer),
    /// A [`Handle`] stopped it.
    Stopped,
}

/// Why a run was cut short. The tree has been halted. The next run starts it again, or goes on from its checkpoint.
#[non_exhaustive]
pub enum RunError {
    /// A tick or a halt ended in an error.
    Tick(TickError),
    /// A checkpoint could not be saved, so the actions that waited for it sent no commands.
    Checkpoint(SnapshotError),
}

impl<C: 'static> Runner<C> {
    /// A runner that ticks every 10 ms of real time.
    pub fn new(mut instance: Instance<C>, world: C) -> Self {
        let outline = instance.tree().outline().clone();
        let mailbox = Arc::new(Mailbox {
            outline,
            requests: Default::default(),
            has_news: Default::default(),
            event: Default::default(),
        });
        instance.set_waker(mailbox.clone().into());
        Self {
            instance,
            world: Some(world),
            observer: None,
            mailbox,
            schedule: Schedule::new(),
            checkpoints: None,
            ending: None,
            is_suspended: false,
            is_abandoned: false,
            is_cruising: false,
        }
    }

    /// Sets the time between ticks. After an overrun the runner skips the ticks that it missed.
    #[must_use]
    pub fn every(mut self, period: Duration) -> Self {
        self.schedule.set_period(period);
        self
    }

    /// Leaves out the ticks that would do nothing, so that a waiting tree uses no CPU. The next tick comes, on the
    /// beat of the period, once a timer has ended, an entry is written or something wakes the runner. While the tree
    /// [needs polling](Instance::needs_polling), it still ticks each period.
    #[must_use]
    pub fn sleep_when_idle(mut self) -> Self {
        self.schedule.sleeps = true;
        self
    }

    /// Takes its time from `clock`.
    #[must_use]
    pub fn clock(mut self, clock: impl Clock) -> Self {
        self.schedule.clock = clock::AnyClock::new(clock);
        self
    }

    /// Adds an observer.
    #[must_use]
    pub fn observe(mut self, observer: impl Observer + Send + 'static) -> Self {
        self.observer = Some(match self.observer.take() {
            Some(earlier) => Box::new((earlier, observer)),
            None => Box::new(observer),
        });
        self
    }

    /// A handle for other threads and tasks.
    pub fn handle(&self) -> Handle {
        Handle(self.mailbox.clone())
    }

    /// Runs until the tree ends or is stopped, and until halted actions and clean-ups have come to rest.
    ///
    /// SIGTERM, SIGHUP and Ctrl-C stop it too, unless the program handles or ignores them. Once all is at rest, the
    /// observers are dropped, which completes a recording, and the signal ends the process. A second Ctrl-C does not
    /// wait.
    ///
    /// It blocks. Inside async code that could starve the timers and sockets that actions wait for, so use
    /// [`Self::run_async`] there.
    pub fn run(&mut self) -> Result<Ending, RunError> {
        let watch = self.watch_signals();
        let ending = self.block_until_end();
        if watch.end(|| self.tidy_before_exit(&ending)) {
            tickwood_signals::wait_for_the_end();
        }
        ending
    }

    fn block_until_end(&mut self) -> Result<Ending, RunError> {
        loop {
            let wait = match self.advance() {
                Next::End(ending) => return ending,
                Next::Wait(Some(Duration::ZERO)) => continue,
                Next::Wait(wait) => wait,
            };
            // News from before this line is seen below, and news from after it wakes the listener.
            let woken = self.mailbox.event.listen();
            match wait.and_then(|wait| Instant::now().checked_add(wait)) {
                _ if self.mailbox.has_news() => {}
                Some(deadline) => _ = woken.wait_deadline(deadline),
                None => woken.wait(),
            }
        }
    }

    /// The same on any executor, given its timer: `runner.run_async(tokio::time::sleep)`.
    ///
    /// Dropping the future halts the tree, and the next run or the runner's own drop sees that to its end. To wait for
    /// it here, stop the runner through its [handle](Self::handle) and await the future.
    pub async fn run_async<S: Future>(&mut self, sleep: impl Fn(Duration) -> S) -> Result<Ending, RunError> {
        let watch = self.watch_signals();
        let ending = self.await_end(sleep).await;
        if watch.end(|| self.tidy_before_exit(&ending)) {
            std::future::pending::<()>().await;
        }
        ending
    }

    async fn await_end<S: Future>(&mut self, sleep: impl Fn(Duration) -> S) -> Result<Ending, RunError> {
        let guard = HaltOnDrop(self);
        loop {
            let mut woken = pin!(guard.0.mailbox.event.listen());
            let wait = match guard.0.advance() {
                Next::End(ending) => return ending,
                Next::Wait(wait) => wait,
            };
            let mut timer = pin!(wait.filter(|wait| !wait.is_zero()).map(&sleep));
            let mut has_yielded = false;
            poll_fn(|context| {
                // Other tasks get a turn between any two ticks.
                if !std::mem::replace(&mut has_yielded, true) {
                    context.waker().wake_by_ref();
                    return Poll::Pending;
                }
                let is_time = timer
                    .as_mut()
                    .as_pin_mut()
                    .map_or(wait.is_some(), |timer| timer.poll(context).is_ready());
                if is_time { Poll::Ready(()) } else { woken.as_mut().poll(context) }
            })
            .await;
        }
    }

    /// The instance.
    pub fn instance(&self) -> &Instance<C> {
        &self.instance
    }

    /// The instance, to write entries between runs.
    pub fn instance_mut(&mut self) -> &mut Instance<C> {
        &mut self.instance
    }

    /// The world.
    pub fn world(&self) -> &C {
        self.world.as_ref().expect("a runner has its world until it is gone")
    }

    /// The world, to change it between runs.
    pub fn world_mut(&mut self) -> &mut C {
        self.parts().1
    }

    /// Halts what is running, and gives the world back.
    pub fn into_world(mut self) -> C {
        self.shut_down();
        self.world.take().expect("a runner has its world until it is gone")
    }

    /// Gives the instance and the world back as they are, with nothing halted.
    pub fn into_parts(mut self) -> (Instance<C>, C) {
        let unused = self.instance.tree().instance();
        let world = self.world.take().expect("a runner has its world until it is gone");
        (std::mem::replace(&mut self.instance, unused), world)
    }

    /// How the ticks have kept time.
    pub fn statistics(&self) -> Statistics {
        self.schedule.statistics()
    }

    fn parts(&mut self) -> (&mut Instance<C>, &mut C, &mut Observers) {
        (
            &mut self.instance,
            self.world.as_mut().expect("a runner has its world until it is gone"),
            &mut self.observer,
        )
    }

    fn is_active(&self) -> bool {
        self.instance.status(NodeId::ROOT) == Status::Running
    }

    fn watch_signals(&self) -> Watch {
        let handle = self.handle();
        Watch::begin(move || handle.stop())
    }

    /// A signal ends the process without unwinding, so this is the last chance to close files and to be heard.
    fn tidy_before_exit(&mut self, ending: &Result<Ending, RunError>) {
        self.observer = None;
        report_unheard(ending);
    }

    fn shut_down(&mut self) {
        if self.world.is_some() && (self.is_active() || self.instance.is_stopping() || self.is_abandoned) {
            self.handle().stop();
            report_unheard(&self.run());
        }
    }
}

/// There is no caller to give an error to, and an action that may not have stopped must not go unmentioned.
fn report_unheard(ending: &Result<Ending, RunError>) {
    if let Err(error) = ending {
        _ = writeln!(std::io::stderr(), "tickwood: {error}");
    }
}

impl<C> Drop for Runner<C> {
    fn drop(&mut self) {
        self.shut_down();
    }
}

struct HaltOnDrop<'a, C: 'static>(&'a mut Runner<C>);

impl<C> Drop for HaltOnDrop<'_, C> {
    fn drop(&mut self) {
        let runner = &mut *self.0;
        if runner.is_active() {
            let now = runner.schedule.now(runner.instance.now());
            runner.halt(now, Ok(Ending::Stopped));
            runner.is_abandoned = true;
        }
    }
}

impl From<TickError> for RunError {
    fn from(error: TickError) -> Self {
        Self::Tick(error)
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tick(error) => error.fmt(f),
            Self::Checkpoint(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for RunError {}

debug_as_display!(RunError);

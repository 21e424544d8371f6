//! Where a runner gets its time.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A source of time that never goes back.
pub trait Clock: Send + 'static {
    /// The time since any fixed moment.
    fn now(&mut self) -> Duration;

    /// How much real time the runner should wait before it looks at this clock again, if it has nothing
    /// to do until `deadline`. A simulator's clock can give short waits, and a virtual one none.
    fn wait_for(&mut self, deadline: Duration) -> Duration {
        deadline.saturating_sub(self.now())
    }
}

/// Real time, since that instant.
impl Clock for Instant {
    fn now(&mut self) -> Duration {
        self.elapsed()
    }
}

/// A clock that jumps to each deadline, so that tests take no time. Clones show the same time, up to 584 years.
#[derive(Clone, Debug, Default)]
pub struct VirtualClock(Arc<AtomicU64>);

impl VirtualClock {
    /// The time that it shows.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.0.load(Ordering::Relaxed))
    }

    /// Moves it on, as if something had taken that long.
    pub fn advance(&self, by: Duration) {
        self.0.update(Ordering::Relaxed, Ordering::Relaxed, |time| time.saturating_add(nanoseconds(by)));
    }

    #[inline]
    fn jump_to(&mut self, deadline: Nanoseconds) {
        // An atomic update costs as much as a short tick, and a clock with no clone needs none.
        if Arc::strong_count(&self.0) == 1 {
            self.0.store(self.0.load(Ordering::Relaxed).max(deadline), Ordering::Relaxed);
        } else {
            self.0.fetch_max(deadline, Ordering::Relaxed);
        }
    }
}

impl Clock for VirtualClock {
    fn now(&mut self) -> Duration {
        self.time()
    }

    fn wait_for(&mut self, deadline: Duration) -> Duration {
        self.jump_to(nanoseconds(deadline));
        Duration::ZERO
    }
}

/// Sums of `Duration`s would take longer than a short tick does.
pub(super) type Nanoseconds = u64;

#[inline]
pub(super) fn nanoseconds(time: Duration) -> Nanoseconds {
    time.as_secs().saturating_mul(1_000_000_000).saturating_add(time.subsec_nanos().into())
}

/// A runner's clock. Reading a virtual one takes less time than a virtual call would.
pub(super) enum AnyClock {
    Virtual(VirtualClock),
    Other(Box<dyn Clock>),
}

impl AnyClock {
    pub(super) fn new(clock: impl Clock) -> Self {
        match (&clock as &dyn Any).downcast_ref::<VirtualClock>() {
            Some(clock) => Self::Virtual(clock.clone()),
            None => Self::Other(Box::new(clock)),
        }
    }

    #[inline]
    pub(super) fn now(&mut self) -> Nanoseconds {
        match self {
            Self::Virtual(clock) => clock.0.load(Ordering::Relaxed),
            Self::Other(clock) => nanoseconds(clock.now()),
        }
    }

    #[inline]
    pub(super) fn wait_for(&mut self, deadline: Nanoseconds) -> Duration {
        match self {
            Self::Virtual(clock) => {
                clock.jump_to(deadline);
                Duration::ZERO
            }
            Self::Other(clock) => clock.wait_for(Duration::from_nanos(deadline)),
        }
    }
}

//! Where a runner gets its time.

use std::sync::{Arc, Mutex, PoisonError};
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

/// A clock that jumps to each deadline, so that tests take no time. Clones show the same time.
#[derive(Clone, Debug, Default)]
pub struct VirtualClock(Arc<Mutex<Duration>>);

impl VirtualClock {
    /// The time that it shows.
    pub fn time(&self) -> Duration {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Moves it on, as if something had taken that long.
    pub fn advance(&self, by: Duration) {
        let mut time = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *time = time.saturating_add(by);
    }
}

impl Clock for VirtualClock {
    fn now(&mut self) -> Duration {
        self.time()
    }

    fn wait_for(&mut self, deadline: Duration) -> Duration {
        self.advance(deadline.saturating_sub(self.time()));
        Duration::ZERO
    }
}

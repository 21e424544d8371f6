//! Tells async and threaded work that its action was halted.

use core::future::poll_fn;
use core::pin::pin;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::Poll;

use event_listener::Event;

use crate::prelude::*;

/// Says when an async or threaded action has been halted.
///
/// A future that keeps this is not dropped by a halt. It goes on being polled until it ends, while
/// other actions wait to issue. It has [a limited time](crate::Registered::stop_within) for that. A future that
/// does not keep it is dropped at once.
#[derive(Clone, Debug)]
pub struct Cancel(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    cancelled: AtomicBool,
    event: Event,
}

impl Cancel {
    /// Whether the action has been halted.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }

    /// Ends when the action is halted.
    pub async fn cancelled(&self) {
        let listener = self.0.event.listen();
        if !self.is_cancelled() {
            listener.await;
        }
    }

    /// Runs `work` until it ends, or gives `None` as soon as the action is halted.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (mut cancelled, mut work) = (pin!(self.cancelled()), pin!(work));
        poll_fn(|context| match cancelled.as_mut().poll(context) {
            Poll::Ready(()) => Poll::Ready(None),
            Poll::Pending => work.as_mut().poll(context).map(Some),
        })
        .await
    }

    /// Blocks this thread for `length`, or until the action is halted. Says whether it was.
    #[cfg(feature = "std")]
    pub fn wait(&self, length: core::time::Duration) -> bool {
        use event_listener::Listener;
        let listener = self.0.event.listen();
        if !self.is_cancelled() {
            match std::time::Instant::now().checked_add(length) {
                Some(deadline) => _ = listener.wait_deadline(deadline),
                None => listener.wait(),
            }
        }
        self.is_cancelled()
    }
}

/// The action's end of a [`Cancel`]. Dropping it cancels too, so no work outlives its instance unawares.
#[derive(Default)]
pub(super) struct Canceller(Arc<Signal>);

impl Canceller {
    pub(super) fn listener(&self) -> Cancel {
        Cancel(self.0.clone())
    }

    pub(super) fn has_listeners(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(super) fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        self.0.event.notify(usize::MAX);
    }
}

impl Drop for Canceller {
    fn drop(&mut self) {
        if self.has_listeners() {
            self.cancel();
        }
    }
}

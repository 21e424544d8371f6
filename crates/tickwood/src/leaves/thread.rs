//! Blocking work as a future.

use super::{Cancel, Reply};
use crate::Outcome;
use crate::fault::catch_panic;

/// Runs blocking work on a thread of its own, for [`Registry::future`](crate::Registry::future).
///
/// The thread starts in the issue step. A halt sets `cancel`, and other actions wait to issue until the work has
/// returned, for which it has [a limited time](crate::Registered::stop_within). A panic becomes an error.
///
/// ```
/// use std::time::Duration;
///
/// let mut nodes = tickwood::Registry::new();
/// nodes.future("Grip", |_robot: &mut (), cancel| {
///     tickwood::blocking(cancel, |cancel| {
///         let interrupted = cancel.wait(Duration::from_secs(2));
///         !interrupted
///     })
/// });
/// ```
pub async fn blocking<R: Reply + Send + 'static>(
    cancel: Cancel,
    work: impl FnOnce(&Cancel) -> R + Send + 'static,
) -> Outcome<R> {
    let (sender, receiver) = futures_channel::oneshot::channel();
    let for_thread = cancel.clone();
    std::thread::Builder::new().name("tickwood action".into()).spawn(move || {
        // Nobody listens once the action has been abandoned.
        _ = sender.send(catch_panic(|| work(&for_thread)));
    })?;
    receiver.await?
}

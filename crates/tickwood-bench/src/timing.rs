//! Times contenders in turns, so that a busy moment on the machine hits them all alike.

use std::time::{Duration, Instant};

/// Does some work `n` times, and says how long that took.
pub(crate) type Job = Box<dyn FnMut(u64) -> Duration>;

/// A job that repeats `once`.
pub(crate) fn repeating(mut once: impl FnMut() + 'static) -> Job {
    Box::new(move |times| timed(|| (0..times).for_each(|_| once())).1)
}

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// For each job, the nanoseconds that one piece of its work took in its best turn.
pub(crate) fn race(jobs: &mut [Job], turns: usize) -> Vec<f64> {
    const TURN: Duration = Duration::from_millis(4);
    let fills_a_turn =
        |job: &mut Job| (0..40).map(|power| 1 << power).find(|&times| job(times) >= TURN).unwrap_or(1);
    let sizes: Vec<u64> = jobs.iter_mut().map(fills_a_turn).collect();
    let mut best = vec![f64::INFINITY; jobs.len()];
    for _ in 0..turns {
        for ((job, &times), best) in jobs.iter_mut().zip(&sizes).zip(&mut best) {
            *best = best.min(job(times).as_nanos() as f64 / times as f64);
        }
    }
    best
}

//! An action that is a future. It is polled inside ticks, so it needs no executor of its own.

use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};

use once_cell::race::OnceBox;

use super::cancel::Canceller;
use super::{Action, Cancel, Reply};
use crate::fault::{FaultKind, catch_panic};
use crate::outline::EntryId;
use crate::prelude::*;
use crate::{Answer, Call, ErrorKind, Fault, Outcome, Value};

/// The error of an action that a crash left going. Bindings for other languages give it too.
pub fn no_crash_hook() -> Fault {
    let problem = "it was running when the snapshot was taken, and may still be going, but it has no `after_crash` to stop it";
    Fault::new(ErrorKind::LeftByCrash, problem)
}

type Stop = Pin<Box<dyn Future<Output = Outcome<()>> + Send>>;
type MakeStop<C, P> = Box<dyn Fn(&mut C, &P, &Call<'_>) -> Outcome<Stop> + Send + Sync>;

/// Where a future's [`after_crash`](crate::Registered::after_crash) goes.
pub struct CrashHook<C, P>(Arc<OnceBox<MakeStop<C, P>>>);

impl<C, P> CrashHook<C, P> {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    pub(crate) fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub(crate) fn set<F>(&self, stop: impl Fn(&mut C, &P, &Call<'_>) -> Outcome<F> + Send + Sync + 'static)
    where
        F: Future<Output: Reply> + Send + 'static,
    {
        _ = self.0.set(Box::new(Box::new(move |world, ports, call| {
            let stopping = stop(world, ports, call)?;
            Ok(Box::pin(async move { stopping.await.discard() }))
        })));
    }
}

pub(crate) struct FutureAction<C, P, M, F> {
    pub(crate) ports: P,
    pub(crate) make: Arc<M>,
    pub(crate) after_crash: CrashHook<C, P>,
    pub(crate) future: PhantomData<fn() -> F>,
}

pub(crate) struct FutureRun<F: Future> {
    /// What the node's entries held at `start`.
    inputs: Vec<(EntryId, Option<Value>)>,
    future: Option<Pin<Box<F>>>,
    /// The reply of a future that ended in the issue step, until the next tick.
    reply: Option<F::Output>,
    canceller: Option<Canceller>,
    /// The future of `after_crash`, in place of all the rest.
    stop: Option<Stop>,
}

impl<F: Future> Default for FutureRun<F> {
    fn default() -> Self {
        Self { inputs: Vec::new(), future: None, reply: None, canceller: None, stop: None }
    }
}

impl<F: Future> FutureRun<F> {
    fn poll(&mut self, call: &Call<'_>) -> Option<F::Output> {
        // Taken out, so that a future that has panicked is never polled again.
        let Some(mut future) = self.future.take() else { return self.reply.take() };
        match future.as_mut().poll(&mut Context::from_waker(call.waker())) {
            Poll::Ready(reply) => Some(reply),
            Poll::Pending => {
                self.future = Some(future);
                None
            }
        }
    }

    fn exchange_inputs(&mut self, call: &mut Call<'_>) {
        self.inputs.iter_mut().for_each(|(entry, value)| core::mem::swap(call.entry_slot(*entry), value));
    }
}

impl<C: 'static, P, M, F> Action<C> for FutureAction<C, P, M, F>
where
    P: Send + Sync + 'static,
    M: Fn(&mut C, &P, &Call<'_>, Cancel) -> Outcome<F> + Send + Sync + 'static,
    F: Future<Output: Reply + Send> + Send + 'static,
{
    type Run = FutureRun<F>;

    fn start(&self, _: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome {
        for port in
            call.node().ports().filter(|port| port.direction.is_some_and(|direction| direction.reads()))
        {
            let entry = port.entry.id();
            if run.inputs.iter().all(|(other, _)| *other != entry) {
                run.inputs.push((entry, call.entry(entry).cloned()));
            }
        }
        Ok(Answer::Running)
    }

    /// The future is made only now, since making one often sends a request. It still reads the inputs
    /// that the action started with.
    fn issue(&self, world: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome<()> {
        let cancel = run.canceller.insert(Canceller::default()).listener();
        run.exchange_inputs(call);
        let made = catch_panic(|| (self.make)(world, &self.ports, call, cancel));
        run.exchange_inputs(call);
        run.inputs.clear();
        run.future = Some(Box::pin(made??));
        run.reply = run.poll(call);
        if run.reply.is_some() {
            call.waker().wake_by_ref();
        }
        Ok(())
    }

    fn resume(&self, _: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome {
        match run.poll(call).map(|reply| reply.deliver(call)) {
            Some(Ok(Answer::Running)) => Err("its future ended, so it cannot answer RUNNING".into()),
            Some(outcome) => outcome,
            None => Ok(Answer::Running),
        }
    }

    fn halt(&self, _: &mut C, run: &mut Self::Run, _: &mut Call<'_>) -> Outcome<()> {
        match &run.canceller {
            Some(canceller) if canceller.has_listeners() => canceller.cancel(),
            _ => run.future = None,
        }
        Ok(())
    }

    fn halt_after_crash(&self, world: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome<()> {
        let stop = self.after_crash.0.get().ok_or_else(no_crash_hook)?;
        run.stop = Some(stop(world, &self.ports, call)?);
        Ok(())
    }

    fn has_stopped(&self, _: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome<bool> {
        if let Some(stop) = &mut run.stop {
            return match stop.as_mut().poll(&mut Context::from_waker(call.waker())) {
                Poll::Ready(stopped) => stopped.map(|()| true),
                Poll::Pending => Ok(false),
            };
        }
        match run.poll(call).map(Reply::discard) {
            Some(Err(error @ Fault(FaultKind::Error(..)))) => Err(error),
            _ => Ok(run.future.is_none()),
        }
    }

    fn needs_polling(&self) -> bool {
        false
    }
}

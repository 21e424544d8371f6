//! An action that is a future. It is polled inside ticks, so it needs no executor of its own.

use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};

use super::cancel::Canceller;
use super::{Action, Cancel, Reply};
use crate::fault::{FaultKind, catch_panic};
use crate::outline::EntryId;
use crate::prelude::*;
use crate::{Answer, Call, Fault, Outcome, Value};

pub(crate) struct FutureAction<M, F>(M, PhantomData<fn() -> F>);

impl<M, F> FutureAction<M, F> {
    pub(crate) fn new<C>(make: M) -> Self
    where
        M: Fn(&mut C, &Call<'_>, Cancel) -> Outcome<F>,
    {
        Self(make, PhantomData)
    }
}

pub(crate) struct FutureRun<F: Future> {
    /// What the node's entries held at `start`.
    inputs: Vec<(EntryId, Option<Value>)>,
    future: Option<Pin<Box<F>>>,
    /// The reply of a future that ended in the issue step, until the next tick.
    reply: Option<F::Output>,
    canceller: Option<Canceller>,
}

impl<F: Future> Default for FutureRun<F> {
    fn default() -> Self {
        Self { inputs: Vec::new(), future: None, reply: None, canceller: None }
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

impl<C, M, F> Action<C> for FutureAction<M, F>
where
    M: Fn(&mut C, &Call<'_>, Cancel) -> Outcome<F> + Send + Sync + 'static,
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
        let made = catch_panic(|| self.0(world, call, cancel));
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

    fn has_stopped(&self, _: &mut C, run: &mut Self::Run, call: &mut Call<'_>) -> Outcome<bool> {
        match run.poll(call).map(Reply::discard) {
            Some(Err(error @ Fault(FaultKind::Error(_)))) => Err(error),
            _ => Ok(run.future.is_none()),
        }
    }

    fn needs_polling(&self) -> bool {
        false
    }
}

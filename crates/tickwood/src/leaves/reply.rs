//! What a closure or a future can return.

use crate::ports::Written;
use crate::{Answer, Call, Data, Fault, Outcome};

/// What a leaf's closure or future returns.
///
/// | Type | Answer |
/// | --- | --- |
/// | `()` | SUCCESS |
/// | `bool` | SUCCESS or FAILURE |
/// | [`Answer`] | itself |
/// | [`output.with(value)`](crate::Output::with) | writes the value, then SUCCESS |
/// | a pair or a triple | each in turn; the last one's answer |
/// | `Result` | its content; a FAILURE for [`fail`](crate::fail); an error for any other `Err` |
#[diagnostic::on_unimplemented(
    message = "a leaf cannot return `{Self}`",
    note = "return `()`, a `bool`, an `Answer`, `output.with(value)`, or a `Result` of one of them",
    note = "an `async` block or function goes to `Registry::future`"
)]
pub trait Reply: Sized {
    /// Writes any outputs, and gives the answer.
    fn deliver(self, call: &mut Call<'_>) -> Outcome;

    /// What is left of the reply of a halted action: nothing but a fault.
    fn discard(self) -> Outcome<()> {
        Ok(())
    }
}

impl Reply for () {
    #[inline(always)]
    fn deliver(self, _: &mut Call<'_>) -> Outcome {
        Ok(Answer::Success)
    }
}

impl Reply for bool {
    #[inline(always)]
    fn deliver(self, _: &mut Call<'_>) -> Outcome {
        Ok(self.into())
    }
}

impl Reply for Answer {
    #[inline(always)]
    fn deliver(self, _: &mut Call<'_>) -> Outcome {
        Ok(self)
    }
}

impl<T: Data> Reply for Written<T> {
    #[inline(always)]
    fn deliver(self, call: &mut Call<'_>) -> Outcome {
        self.0.set(call, self.1);
        Ok(Answer::Success)
    }
}

impl<A: Reply, B: Reply> Reply for (A, B) {
    #[inline]
    fn deliver(self, call: &mut Call<'_>) -> Outcome {
        self.0.deliver(call)?;
        self.1.deliver(call)
    }

    fn discard(self) -> Outcome<()> {
        self.0.discard().and(self.1.discard())
    }
}

impl<A: Reply, B: Reply, C: Reply> Reply for (A, B, C) {
    #[inline]
    fn deliver(self, call: &mut Call<'_>) -> Outcome {
        ((self.0, self.1), self.2).deliver(call)
    }

    fn discard(self) -> Outcome<()> {
        ((self.0, self.1), self.2).discard()
    }
}

impl<R: Reply, E: Into<Fault>> Reply for Result<R, E> {
    #[inline(always)]
    fn deliver(self, call: &mut Call<'_>) -> Outcome {
        self.map_err(Into::into)?.deliver(call)
    }

    fn discard(self) -> Outcome<()> {
        self.map_err(Into::into)?.discard()
    }
}

/// What a condition returns: any [`Reply`] that can say no. A stray `;` must not make a guard always pass.
#[diagnostic::on_unimplemented(
    message = "a condition cannot return `{Self}`",
    note = "return a `bool` or an `Answer`, or a `Result` of one; if the closure ends in `;`, remove that"
)]
pub trait Verdict: Reply {}

impl Verdict for bool {}
impl Verdict for Answer {}
impl<A: Reply, B: Verdict> Verdict for (A, B) {}
impl<A: Reply, B: Reply, C: Verdict> Verdict for (A, B, C) {}
impl<R: Verdict, E: Into<Fault>> Verdict for Result<R, E> {}

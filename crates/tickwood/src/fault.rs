//! How a node's own code says that it could not go on.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use core::error::Error;
use core::fmt;

use crate::Answer;
use crate::error_kind::ErrorKind;

pub(crate) type BoxError = Box<dyn Error + Send + Sync>;

/// What a node's own code returns.
pub type Outcome<T = Answer> = Result<T, Fault>;

/// Either a FAILURE with a reason, from [`fail`], or an error.
///
/// Any error type and any text converts into an error, so `?` works. An error is not a FAILURE: it halts
/// the whole tree and comes out of [`Instance::tick`](crate::Instance::tick).
pub struct Fault(pub(crate) FaultKind);

pub(crate) enum FaultKind {
    Failure(Cow<'static, str>),
    Error(ErrorKind, BoxError),
}

/// Answers FAILURE, with a reason that [`Instance::failure`](crate::Instance::failure) reports.
///
/// ```
/// use tickwood::{Outcome, fail};
///
/// fn open(locked: bool) -> Outcome<()> {
///     if locked { fail("the door is locked") } else { Ok(()) }
/// }
/// assert_eq!(open(true).unwrap_err().to_string(), "the door is locked");
/// ```
#[inline]
pub fn fail<T>(reason: impl Into<Cow<'static, str>>) -> Outcome<T> {
    Err(Fault(FaultKind::Failure(reason.into())))
}

impl Fault {
    /// An error of that kind. One that `?` makes has the kind [`ErrorKind::Node`].
    #[cold]
    pub fn new(kind: ErrorKind, error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(FaultKind::Error(kind, error.into()))
    }

    /// Where no answer is due, a failure counts as an error too.
    pub(crate) fn into_error(self) -> (ErrorKind, BoxError) {
        match self.0 {
            FaultKind::Failure(reason) => (ErrorKind::Node, reason.into()),
            FaultKind::Error(kind, error) => (kind, error),
        }
    }
}

impl<E: Into<BoxError>> From<E> for Fault {
    #[cold]
    fn from(error: E) -> Self {
        Self::new(ErrorKind::Node, error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            FaultKind::Failure(reason) => f.write_str(reason),
            FaultKind::Error(_, error) => fmt::Display::fmt(error, f),
        }
    }
}

debug_as_display!(Fault);

/// Runs user code, and turns a panic into an error.
#[cfg(feature = "std")]
#[inline(always)]
pub(crate) fn catch_panic<T>(code: impl FnOnce() -> T) -> Outcome<T> {
    #[cold]
    fn describe(payload: Box<dyn core::any::Any + Send>) -> Fault {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Fault::new(ErrorKind::Panic, format!("panicked: {}", text.unwrap_or("(no message)")))
    }
    std::panic::catch_unwind(core::panic::AssertUnwindSafe(code)).map_err(describe)
}

#[cfg(not(feature = "std"))]
#[inline(always)]
pub(crate) fn catch_panic<T>(code: impl FnOnce() -> T) -> Outcome<T> {
    Ok(code())
}

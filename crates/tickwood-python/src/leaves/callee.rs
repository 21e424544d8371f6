//! Calls into Python with a node's ports, and keeps its handles in step with the entries.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};
use tickwood::{Answer, Call, Outcome};

use crate::errors::fault;
use crate::ports::{Argument, World};

/// What one node calls, and with what.
pub(super) struct Callee {
    pub(super) function: usize,
    pub(super) takes_world: bool,
    pub(super) arguments: Vec<Argument>,
}

impl Callee {
    /// Gives what it returned, and the arguments if any of them is a handle.
    #[inline]
    pub(super) fn call<'py>(
        &self,
        py: Python<'py>,
        world: &World,
        call: &mut Call<'_>,
    ) -> Outcome<(Bound<'py, PyAny>, Option<Py<PyTuple>>)> {
        let function = world.get(py, self.function)?;
        if self.arguments.is_empty() {
            let returned =
                if self.takes_world { function.call1(world.arguments.bind(py)) } else { function.call0() };
            return Ok((returned.map_err(|error| fault(py, error))?, None));
        }
        let mut arguments = Vec::with_capacity(self.arguments.len() + 1);
        arguments.push(world.arguments.bind(py).get_item(0)?);
        for argument in &self.arguments {
            arguments.push(argument.make(py, world, call)?);
        }
        let arguments = PyTuple::new(py, arguments)?;
        let returned = function.call1(&arguments);
        let handles = self.arguments.iter().any(Argument::is_handle).then(|| arguments.unbind());
        Ok((self.flush(py, handles.as_ref(), world, call, returned)?, handles))
    }

    /// Runs more of a run's code, with its handles up to date before and their writes made afterwards.
    #[inline]
    pub(super) fn go_on<T>(
        &self,
        py: Python<'_>,
        run: &Run,
        world: &World,
        call: &mut Call<'_>,
        code: impl FnOnce() -> PyResult<T>,
    ) -> Outcome<T> {
        self.each_handle(py, run.handles.as_ref(), |argument, handle| argument.refresh(handle, world, call))?;
        self.flush(py, run.handles.as_ref(), world, call, code())
    }

    /// What was written counts even if an exception followed, and that exception comes first.
    #[inline]
    fn flush<T>(
        &self,
        py: Python<'_>,
        handles: Option<&Py<PyTuple>>,
        world: &World,
        call: &mut Call<'_>,
        result: PyResult<T>,
    ) -> Outcome<T> {
        let flushed = self.each_handle(py, handles, |argument, handle| argument.flush(handle, world, call));
        let result = result.map_err(|error| fault(py, error))?;
        flushed.map(|()| result)
    }

    #[inline]
    fn each_handle(
        &self,
        py: Python<'_>,
        handles: Option<&Py<PyTuple>>,
        mut each: impl FnMut(&Argument, &Bound<'_, PyAny>) -> Outcome<()>,
    ) -> Outcome<()> {
        let Some(handles) = handles else { return Ok(()) };
        let pairs = self.arguments.iter().zip(handles.bind(py).iter().skip(1));
        pairs
            .filter(|(argument, _)| argument.is_handle())
            .try_for_each(|(argument, handle)| each(argument, &handle))
    }

    /// Makes a run's generator or object.
    pub(super) fn begin(
        &self,
        py: Python<'_>,
        world: &World,
        run: &mut Run,
        call: &mut Call<'_>,
    ) -> Outcome<()> {
        run.has_begun = true;
        let (object, handles) = self.call(py, world, call)?;
        (run.object, run.handles) = (Some(object.unbind()), handles);
        Ok(())
    }
}

/// One run of a generator or of an object.
#[derive(Default)]
pub(crate) struct Run {
    pub(super) has_begun: bool,
    /// Whether `object` is the generator of an `after_crash`.
    pub(super) is_after_crash: bool,
    /// `None` once a generator has ended.
    pub(super) object: Option<Py<PyAny>>,
    handles: Option<Py<PyTuple>>,
    /// The answer of a generator that ended in the issue step, until the next tick.
    pub(super) answer: Option<Answer>,
}

impl Run {
    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.object)?;
        visit.call(&self.handles)
    }
}

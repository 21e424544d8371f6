//! An action that is a class. A coroutine is one too, through `_tasks.Task`.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;
use tickwood::{Action, Answer, Call, Outcome};

use super::{Callee, Run};
use crate::interpreter::uninterrupted;
use crate::ports::World;
use crate::values::to_answer;

/// An instance of a `tickwood.Action`, made anew for each run.
pub(super) struct Object {
    pub(super) callee: Callee,
    pub(super) issues: bool,
}

impl Object {
    /// `None` if the run has no object, because making that failed.
    fn method<'py>(
        &self,
        name: &Bound<'py, PyString>,
        world: &World,
        run: &Run,
        call: &mut Call<'_>,
    ) -> Outcome<Option<Bound<'py, PyAny>>> {
        let py = name.py();
        let called = run
            .object
            .as_ref()
            .map(|object| self.callee.go_on(py, run, world, call, || object.bind(py).call_method0(name)));
        called.transpose()
    }

    fn answer(
        &self,
        name: &Bound<'_, PyString>,
        if_none: Option<Answer>,
        world: &World,
        run: &Run,
        call: &mut Call<'_>,
    ) -> Outcome {
        Ok(to_answer(&self.method(name, world, run, call)?.ok_or("it has not started")?, if_none)?)
    }
}

impl Action<World> for Object {
    type Run = Run;

    fn start(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome {
        Python::attach(|py| {
            self.callee.begin(py, world, run, call)?;
            self.answer(intern!(py, "start"), Some(Answer::Running), world, run, call)
        })
    }

    fn issue(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<()> {
        Python::attach(|py| self.method(intern!(py, "issue"), world, run, call).map(drop))
    }

    fn resume(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome {
        Python::attach(|py| self.answer(intern!(py, "resume"), None, world, run, call))
    }

    fn halt(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<()> {
        uninterrupted(|py| {
            // A process that crashed began this run, and may have left it going.
            if !run.has_begun {
                self.callee.begin(py, world, run, call)?;
            }
            self.method(intern!(py, "halt"), world, run, call).map(drop)
        })
    }

    fn has_stopped(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<bool> {
        uninterrupted(|py| {
            Ok(self
                .method(intern!(py, "has_stopped"), world, run, call)?
                .map_or(Ok(true), |said| said.is_truthy())?)
        })
    }

    fn issues(&self) -> bool {
        self.issues
    }
}

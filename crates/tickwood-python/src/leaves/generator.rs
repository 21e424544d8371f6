//! An action that is a generator.

use pyo3::exceptions::{PyGeneratorExit, PyStopIteration, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyIterator;
use pyo3::types::iterator::PySendResult;
use tickwood::{Action, Answer, Call, Outcome};

use super::{Callee, Run};
use crate::interpreter::uninterrupted;
use crate::ports::World;
use crate::values::to_answer;

/// Its code begins in the issue step, so the `finally` of the action that it displaces comes first.
pub(super) struct Generator(pub(super) Callee);

impl Generator {
    fn advance(&self, py: Python<'_>, world: &World, run: &mut Run, call: &mut Call<'_>) -> Outcome {
        // Taken out, so that one that has ended or raised is never sent to again.
        let Some(generator) = run.object.take() else {
            return Ok(run.answer.take().unwrap_or(Answer::Success));
        };
        let (mut is_alive, iterator) = (false, generator.bind(py).cast::<PyIterator>().map_err(PyErr::from)?);
        let answer =
            self.0.go_on(py, run, world, call, || match iterator.send(&py.None().into_bound(py))? {
                PySendResult::Next(yielded) => {
                    is_alive = true;
                    let answer = to_answer(&yielded, Some(Answer::Running))
                        .ok()
                        .filter(|answer| *answer == Answer::Running);
                    answer.ok_or_else(|| {
                        PyTypeError::new_err("`yield` means RUNNING; give an answer with `return`")
                    })
                }
                PySendResult::Return(returned) => match to_answer(&returned, Some(Answer::Success))? {
                    Answer::Running => Err(PyTypeError::new_err("it has ended, so it cannot answer RUNNING")),
                    answer => Ok(answer),
                },
            });
        run.object = is_alive.then_some(generator);
        answer
    }

    /// Runs a halted one further. It is at rest once it has ended, and until then it may yield.
    fn wind_down(&self, py: Python<'_>, world: &World, run: &mut Run, call: &mut Call<'_>) -> Outcome<bool> {
        self.step(py, world, run, call, |generator| {
            generator.call_method0(intern!(py, "__next__")).map(|_| generator)
        })?;
        Ok(run.object.is_none())
    }

    /// `step` gives what is left to run, or raises at the end.
    fn step<'py>(
        &self,
        py: Python<'py>,
        world: &World,
        run: &mut Run,
        call: &mut Call<'_>,
        step: impl FnOnce(Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>>,
    ) -> Outcome<()> {
        let Some(generator) = run.object.take() else { return Ok(()) };
        let has_ended = |end: &PyErr| {
            end.is_instance_of::<PyGeneratorExit>(py) || end.is_instance_of::<PyStopIteration>(py)
        };
        run.object = self.0.go_on(py, run, world, call, || match step(generator.into_bound(py)) {
            Err(end) if has_ended(&end) => Ok(None),
            stepped => stepped.map(|rest| Some(rest.unbind())),
        })?;
        Ok(())
    }
}

/// Python would close a generator beneath `yield from` at once, and let its `finally` take no time.
fn interrupt(generator: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyAny>> {
    let py = generator.py();
    if generator.getattr_opt(intern!(py, "gi_yieldfrom"))?.is_some_and(|inner| !inner.is_none()) {
        let chain = py.import("tickwood._halting")?.call_method1("HaltedChain", (generator,))?;
        return chain.call_method0(intern!(py, "__next__")).map(|_| chain);
    }
    generator.call_method1(intern!(py, "throw"), (py.get_type::<PyGeneratorExit>(),)).map(|_| generator)
}

impl Action<World> for Generator {
    type Run = Run;

    fn start(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome {
        Python::attach(|py| self.0.begin(py, world, run, call)).map(|()| Answer::Running)
    }

    fn issue(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<()> {
        run.answer = Some(Python::attach(|py| self.advance(py, world, run, call))?);
        Ok(())
    }

    fn resume(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome {
        Python::attach(|py| self.advance(py, world, run, call))
    }

    fn halt(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<()> {
        uninterrupted(|py| self.step(py, world, run, call, interrupt))
    }

    fn has_stopped(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<bool> {
        Ok(run.object.is_none() || uninterrupted(|py| self.wind_down(py, world, run, call))?)
    }
}

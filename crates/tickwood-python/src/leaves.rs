//! Leaves whose code is Python.

use std::time::Duration;

use pyo3::exceptions::{PyGeneratorExit, PyStopIteration, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::iterator::PySendResult;
use pyo3::types::{PyIterator, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit, intern};
use tickwood::outline::NodeKind;
use tickwood::ports::Binder;
use tickwood::{Action, Answer, Call, Outcome, Registry};

use crate::errors::fault;
use crate::ports::{Argument, Parameter, World};
use crate::values::to_answer;

/// `_signature.Leaf`.
#[derive(Clone, FromPyObject)]
pub(crate) struct LeafType {
    name: String,
    /// `condition`, `instant`, `action`, `generator`, `class` or `async`.
    style: String,
    doc: String,
    /// The place in the table of what is called.
    function: usize,
    takes_world: bool,
    parameters: Vec<Parameter>,
    stop_within: f64,
    issues: bool,
}

impl LeafType {
    pub(crate) fn register(self, nodes: &mut Registry<World>, table: &Bound<'_, PyTuple>) -> PyResult<()> {
        let stop_within = Duration::try_from_secs_f64(self.stop_within);
        let stop_within =
            stop_within.map_err(|_| PyValueError::new_err("`stop_within` must be 0 or more seconds"))?;
        let (name, doc, style, issues) =
            (self.name.clone(), self.doc.clone(), self.style.clone(), self.issues);
        let (ports, table) =
            (self.parameters.iter().filter_map(Parameter::port).collect(), table.clone().unbind());
        let bind = move |binder: &mut Binder<'_, '_>| Python::attach(|py| self.bind(binder, table.bind(py)));
        let (kind, if_none) = match style.as_str() {
            "condition" => (NodeKind::Condition, None),
            "instant" => (NodeKind::Instant, Some(Answer::Success)),
            _ => (NodeKind::Action, Some(Answer::Success)),
        };
        let registered = match style.as_str() {
            "generator" => {
                nodes.dynamic_leaf(&name, kind, ports, move |binder| Ok(bind(binder)?.map(Generator)))
            }
            "class" | "async" => {
                let polls = style == "class";
                nodes.dynamic_leaf(&name, kind, ports, move |binder| {
                    Ok(bind(binder)?.map(|callee| Object { callee, polls, issues }))
                })
            }
            _ => nodes.dynamic_leaf(&name, kind, ports, move |binder| {
                Ok(bind(binder)?.map(|callee| Function { callee, if_none }))
            }),
        };
        registered.doc(&doc).stop_within(stop_within);
        Ok(())
    }

    /// Every port is bound, even after an error, so that all errors are reported.
    fn bind(&self, binder: &mut Binder<'_, '_>, table: &Bound<'_, PyTuple>) -> Outcome<Option<Callee>> {
        let (mut arguments, mut ports) = (Vec::new(), 0);
        for parameter in &self.parameters {
            arguments.push(parameter.bind(binder, ports, table)?);
            ports += usize::from(parameter.port().is_some());
        }
        let (function, takes_world) = (self.function, self.takes_world);
        Ok(arguments.into_iter().collect::<Option<_>>().map(|arguments| Callee {
            function,
            takes_world,
            arguments,
        }))
    }
}

/// What one node calls, and with what.
struct Callee {
    function: usize,
    takes_world: bool,
    arguments: Vec<Argument>,
}

impl Callee {
    /// Gives what it returned, and the arguments if any of them is a handle.
    #[inline]
    fn call<'py>(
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
    fn go_on<T>(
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
    fn begin(&self, py: Python<'_>, world: &World, run: &mut Run, call: &mut Call<'_>) -> Outcome<()> {
        run.has_begun = true;
        let (object, handles) = self.call(py, world, call)?;
        (run.object, run.handles) = (Some(object.unbind()), handles);
        Ok(())
    }
}

/// One run of a generator or of an object.
#[derive(Default)]
pub(crate) struct Run {
    has_begun: bool,
    /// `None` once a generator has ended.
    object: Option<Py<PyAny>>,
    handles: Option<Py<PyTuple>>,
    /// The answer of a generator that ended in the issue step, until the next tick.
    answer: Option<Answer>,
}

impl Run {
    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.object)?;
        visit.call(&self.handles)
    }
}

/// It is called on every tick, and has no halt.
struct Function {
    callee: Callee,
    if_none: Option<Answer>,
}

impl Action<World> for Function {
    type Run = ();

    #[inline]
    fn start(&self, world: &mut World, (): &mut (), call: &mut Call<'_>) -> Outcome {
        Python::attach(|py| Ok(to_answer(&self.callee.call(py, world, call)?.0, self.if_none)?))
    }

    fn issue(&self, _: &mut World, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    #[inline]
    fn resume(&self, world: &mut World, run: &mut (), call: &mut Call<'_>) -> Outcome {
        self.start(world, run, call)
    }

    fn halt(&self, _: &mut World, (): &mut (), _: &mut Call<'_>) -> Outcome<()> {
        Ok(())
    }

    fn issues(&self) -> bool {
        false
    }
}

/// Its code begins in the issue step, so the `finally` of the action that it displaces comes first.
struct Generator(Callee);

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
    fn wind_down(
        &self,
        py: Python<'_>,
        world: &World,
        run: &mut Run,
        call: &mut Call<'_>,
        is_first: bool,
    ) -> Outcome<()> {
        let Some(generator) = run.object.take() else { return Ok(()) };
        let is_alive = self.0.go_on(py, run, world, call, || {
            let stepped = match is_first {
                true => generator.call_method1(py, intern!(py, "throw"), (py.get_type::<PyGeneratorExit>(),)),
                false => generator.call_method0(py, intern!(py, "__next__")),
            };
            match stepped {
                Err(end)
                    if end.is_instance_of::<PyGeneratorExit>(py)
                        || end.is_instance_of::<PyStopIteration>(py) =>
                {
                    Ok(false)
                }
                stepped => stepped.map(|_| true),
            }
        })?;
        run.object = is_alive.then_some(generator);
        Ok(())
    }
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
        Python::attach(|py| self.wind_down(py, world, run, call, true))
    }

    fn has_stopped(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<bool> {
        Python::attach(|py| self.wind_down(py, world, run, call, false)).map(|()| run.object.is_none())
    }
}

/// An instance of a `tickwood.Action`, made anew for each run.
struct Object {
    callee: Callee,
    polls: bool,
    issues: bool,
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
        Python::attach(|py| {
            // A process that crashed began this run, and may have left it going.
            if !run.has_begun {
                self.callee.begin(py, world, run, call)?;
            }
            self.method(intern!(py, "halt"), world, run, call).map(drop)
        })
    }

    fn has_stopped(&self, world: &mut World, run: &mut Run, call: &mut Call<'_>) -> Outcome<bool> {
        Python::attach(|py| {
            Ok(self
                .method(intern!(py, "has_stopped"), world, run, call)?
                .map_or(Ok(true), |said| said.is_truthy())?)
        })
    }

    fn issues(&self) -> bool {
        self.issues
    }

    fn needs_polling(&self) -> bool {
        self.polls
    }
}

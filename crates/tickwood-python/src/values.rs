//! Entries and statuses, between Python and the engine.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString, PyType};
use pyo3::{IntoPyObjectExt, intern};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickwood::description::Role;
use tickwood::outline::{EntryId, Outline};
use tickwood::{Answer, Member, Value};

use crate::interpreter::uninterrupted;

/// Any Python object but a boolean, a number or text. An entry holds the object itself, and no copy.
pub(crate) struct PythonObject {
    pub(crate) object: Py<PyAny>,
    /// If it is an enum's, what scripts and `Switch` see of it.
    pub(crate) member: Option<Member>,
}

impl PythonObject {
    fn new(object: &Bound<'_, PyAny>) -> Self {
        Self { object: object.clone().unbind(), member: member(object) }
    }

    pub(crate) fn of(value: &Value) -> Option<&Self> {
        if let Value::Object(object) = value { object.downcast_ref() } else { None }
    }
}

impl Clone for PythonObject {
    fn clone(&self) -> Self {
        Python::attach(|py| Self { object: self.object.clone_ref(py), member: self.member.clone() })
    }
}

fn member(object: &Bound<'_, PyAny>) -> Option<Member> {
    static ENUM: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = object.py();
    object.get_type().is_subclass(ENUM.import(py, "enum", "Enum").ok()?).ok()?.then_some(())?;
    // A combination of flags may have no name.
    let name = object
        .getattr(intern!(py, "_name_"))
        .ok()?
        .extract::<String>()
        .unwrap_or_else(|_| object.to_string());
    let aliases = py
        .import(intern!(py, "tickwood._hints"))
        .ok()?
        .call_method1(intern!(py, "aliases"), (object.get_type(), &name));
    let value = scalar(&object.getattr(intern!(py, "_value_")).ok()?);
    Some(Member::new(&name, value).with_aliases(aliases.ok()?.extract().ok()?))
}

fn storage<'py>(
    py: Python<'py>,
    function: &str,
    argument: impl IntoPyObject<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    py.import(intern!(py, "tickwood._storage"))?.call_method1(function, (argument,))
}

impl fmt::Debug for PythonObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = uninterrupted(|py| storage(py, "show", &self.object)?.extract::<String>());
        f.write_str(shown.as_deref().unwrap_or("<a Python object>"))
    }
}

impl Serialize for PythonObject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = uninterrupted(|py| storage(py, "store", &self.object)?.extract::<String>());
        let json = json.map_err(serde::ser::Error::custom)?;
        serde_json::from_str::<serde_json::Value>(&json)
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PythonObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = serde_json::Value::deserialize(deserializer)?.to_string();
        uninterrupted(|py| storage(py, "load", json).map(|object| Self::new(&object)))
            .map_err(serde::de::Error::custom)
    }
}

fn plain(object: &Bound<'_, PyAny>) -> Option<Value> {
    if let Ok(real) = object.cast_exact::<PyFloat>() {
        Some(Value::Real(real.value()))
    } else if let Ok(flag) = object.cast_exact::<PyBool>() {
        Some(Value::Bool(flag.is_true()))
    } else if object.is_exact_instance_of::<PyInt>() {
        object.extract().ok().map(Value::Int)
    } else {
        object.cast_exact::<PyString>().ok()?.extract::<String>().ok().map(Value::new)
    }
}

/// NumPy's scalars count as the numbers that they are.
fn scalar(object: &Bound<'_, PyAny>) -> Option<Value> {
    plain(object).or_else(|| {
        let is_numpy =
            object.get_type().module().ok()? == "numpy" && object.getattr("ndim").ok()?.eq(0).ok()?;
        plain(&is_numpy.then(|| object.call_method0("item"))?.ok()?)
    })
}

pub(crate) fn to_value(object: &Bound<'_, PyAny>) -> Value {
    scalar(object).unwrap_or_else(|| Value::new(PythonObject::new(object)))
}

/// The entries that `Loop` nodes take their items from, sorted. A Python list is copied into those.
pub(crate) fn queues(outline: &Outline) -> Vec<EntryId> {
    let mut queues = Vec::new();
    for node in outline.nodes() {
        let behavior = &node.description().behavior;
        let ports = node.ports().filter(|port| behavior.role_of(port.name) == Some(Role::Queue));
        queues.extend(ports.map(|port| port.entry.id()));
    }
    queues.sort_unstable();
    queues
}

/// As in Rust, a loop goes over a list and uses a deque up.
pub(crate) fn to_queue(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    if let Some(text) = plain(object) {
        return Ok(text);
    }
    let item = |item: PyResult<Bound<'_, PyAny>>| {
        let item = item?;
        let named = || member(&item).map(Value::new);
        scalar(&item)
            .or_else(named)
            .ok_or_else(|| PyTypeError::new_err("a loop takes only booleans, numbers, text and enums"))
    };
    let items = object.try_iter()?.map(item).collect::<PyResult<Vec<_>>>()?;
    Ok(if object.hasattr("popleft")? { Value::new(VecDeque::from(items)) } else { Value::new(items) })
}

pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value.plain() {
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(int) => int.into_bound_py_any(py),
        Value::Real(real) => real.into_bound_py_any(py),
        Value::Text(text) => text.as_str().into_bound_py_any(py),
        object if let Some(PythonObject { object, .. }) = PythonObject::of(object) => {
            Ok(object.bind(py).clone())
        }
        list if let Some(items) = list.items() => {
            items.map(|item| to_python(py, &item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        other => {
            let json = serde_json::json!(tickwood_analysis::json::Json(other.clone()));
            py.import("json")?.call_method1("loads", (json.to_string(),))
        }
    }
}

/// In the order of their numbers.
const ANSWERS: [Answer; 4] = [Answer::Skipped, Answer::Running, Answer::Success, Answer::Failure];

/// The members of `Status` for [`ANSWERS`], and then IDLE.
#[inline]
fn statuses(py: Python<'_>) -> PyResult<&'static [Py<PyAny>]> {
    static STATUSES: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let import = || {
        let status = py.import("tickwood._status")?.getattr("Status")?;
        ANSWERS
            .map(Answer::name)
            .into_iter()
            .chain(["IDLE"])
            .map(|name| Ok(status.getattr(name)?.unbind()))
            .collect()
    };
    STATUSES.get_or_try_init(py, import).map(Vec::as_slice)
}

/// `None` is IDLE.
#[inline]
pub(crate) fn to_status(py: Python<'_>, answer: Option<Answer>) -> PyResult<Py<PyAny>> {
    Ok(statuses(py)?[answer.map_or(ANSWERS.len(), |answer| answer as usize)].clone_ref(py))
}

/// What a leaf returned. `if_none` is what `None` means, if it may return that.
#[inline]
pub(crate) fn to_answer(returned: &Bound<'_, PyAny>, if_none: Option<Answer>) -> PyResult<Answer> {
    if let Ok(flag) = returned.cast_exact::<PyBool>() {
        return Ok(flag.is_true().into());
    }
    let mut known = statuses(returned.py())?.iter().zip(ANSWERS);
    let answer = known.find(|(status, _)| returned.is(status)).map(|(_, answer)| answer);
    answer.or(if_none.filter(|_| returned.is_none())).map_or_else(|| unusual_answer(returned), Ok)
}

/// Any object is true or false, so a wrong one is refused rather than taken for an answer.
#[cold]
fn unusual_answer(returned: &Bound<'_, PyAny>) -> PyResult<Answer> {
    match scalar(returned) {
        Some(Value::Bool(flag)) => Ok(flag.into()),
        _ if returned.is_none() => {
            Err(PyTypeError::new_err("it returned None, but must answer; is a `return` missing?"))
        }
        _ => Err(PyTypeError::new_err(format!(
            "it returned a `{}`, but an answer is a bool or a Status",
            returned.get_type().name()?
        ))),
    }
}

pub(crate) fn seconds(name: &str, count: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(count)
        .map_err(|_| PyValueError::new_err(format!("`{name}` must be 0 or more seconds")))
}

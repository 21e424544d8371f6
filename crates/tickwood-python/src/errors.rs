//! Errors on their way between the engine and Python. The classes are in `_errors.py`.

use std::fmt::Display;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use tickwood::outline::Outline;
use tickwood::{Fault, fail};

pyo3::import_exception!(tickwood._errors, Failure);
pyo3::import_exception!(tickwood._errors, LoadError);
pyo3::import_exception!(tickwood._errors, TickError);
pyo3::import_exception!(tickwood._errors, EntryError);
pyo3::import_exception!(tickwood._errors, SnapshotError);
pyo3::import_exception!(tickwood._errors, BusyError);
pyo3::import_exception!(tickwood._errors, InconclusiveError);

pub(crate) fn load_error(error: tickwood::LoadError) -> PyErr {
    LoadError::new_err(error.to_string())
}

pub(crate) fn snapshot_error(error: impl Display) -> PyErr {
    SnapshotError::new_err(error.to_string())
}

pub(crate) fn entry_error(error: impl Display) -> PyErr {
    EntryError::new_err(error.to_string())
}

pub(crate) fn analysis_error(py: Python<'_>, error: tickwood_analysis::Error) -> PyErr {
    use tickwood_analysis::Error;
    match error {
        Error::Load(error) => load_error(error),
        Error::Tick(error) => tick_error(py, &error),
        Error::Inconclusive(message) => InconclusiveError::new_err(message),
        other => PyValueError::new_err(other.to_string()),
    }
}

/// `raise Failure(...)` is an answer, and anything else an error.
#[cold]
pub(crate) fn fault(py: Python<'_>, raised: PyErr) -> Fault {
    if raised.is_instance_of::<Failure>(py) {
        return fail::<()>(raised.value(py).to_string()).expect_err("`fail` always fails");
    }
    raised.into()
}

/// A leaf's own exception is raised again, with its traceback and a note that names the node.
#[cold]
pub(crate) fn tick_error(py: Python<'_>, error: &tickwood::TickError) -> PyErr {
    let raised = |error: &tickwood::TickError| {
        error.cause().downcast_ref::<PyErr>().map(|raised| raised.clone_ref(py))
    };
    // Ctrl-C in a halt handler must not be lost behind an earlier error.
    let interrupt = error
        .while_halting()
        .iter()
        .filter_map(raised)
        .find(|later| !later.is_instance_of::<PyException>(py));
    let exception = match interrupt.or_else(|| raised(error)) {
        Some(exception) => {
            let note = format!("in the node {error}");
            // Python 3.10 has no notes, but shows a cause.
            if exception.value(py).call_method1("add_note", (&note,)).is_err()
                && exception.cause(py).is_none()
            {
                exception.set_cause(py, Some(TickError::new_err(note)));
            }
            exception
        }
        None => TickError::new_err(error.to_string()),
    };
    // A frozen exception has the note all the same.
    _ = exception.value(py).setattr("node_path", error.path());
    exception
}

/// The one node with that `#number`, name or type.
pub(crate) fn find_node(outline: &Outline, key: &str) -> PyResult<tickwood::outline::NodeId> {
    match outline.select(key)[..] {
        [node] => Ok(node.id()),
        [] => Err(PyValueError::new_err(format!("the tree has no node `{key}`"))),
        [first, ..] => Err(PyValueError::new_err(format!(
            "several nodes are `{key}`; give one's number, as in `#{}`",
            first.number()
        ))),
    }
}

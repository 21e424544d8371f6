//! Turns a node's ports into the arguments of a Python function, and its handles' writes into entries.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{IntoPyObjectExt, intern};
use tickwood::outline::EntryId;
use tickwood::ports::{Binder, Direction, Port, PortInfo};
use tickwood::{Call, Data, InOut, Input, Outcome, Output, Value};

use crate::errors::fault;
use crate::values::{to_python, to_queue, to_value};

/// What an instance's leaves get.
pub(crate) struct World {
    /// The functions, classes and defaults that the tree's leaves name by their place.
    pub(crate) table: Py<PyTuple>,
    /// The user's world, as the arguments of a leaf that has no ports.
    pub(crate) arguments: Py<PyTuple>,
    pub(crate) queues: Arc<[EntryId]>,
}

impl World {
    pub(crate) fn new(
        table: &Bound<'_, PyTuple>,
        world: Option<Py<PyAny>>,
        queues: Arc<[EntryId]>,
    ) -> PyResult<Self> {
        let arguments = PyTuple::new(table.py(), [world])?.unbind();
        Ok(Self { table: table.clone().unbind(), arguments, queues })
    }

    #[inline]
    pub(crate) fn get<'a, 'py: 'a>(
        &'a self,
        py: Python<'py>,
        place: usize,
    ) -> PyResult<Borrowed<'a, 'py, PyAny>> {
        self.table.bind(py).get_borrowed_item(place)
    }
}

/// `_signature.Parameter`.
#[derive(Clone, FromPyObject)]
pub(crate) struct Parameter {
    name: String,
    /// `value`, `input`, `output`, `inout` or `call`.
    role: String,
    /// `bool`, `int`, `float`, `str` or `any`.
    kind: String,
    default_text: Option<String>,
    /// Places in the table: the default, what parses text, and the class of its handle.
    default: Option<usize>,
    parser: Option<usize>,
    handle: Option<usize>,
    /// Its parser takes the value of a member as well as its name.
    is_enum: bool,
    may_be_unset: bool,
}

/// Runs the code with `$T` as the Rust type of a parameter's kind.
macro_rules! with_type {
    ($parameter:expr, $T:ident => $code:expr) => {
        match $parameter.kind.as_str() {
            "bool" => {
                type $T = bool;
                $code
            }
            "int" => {
                type $T = i64;
                $code
            }
            "float" => {
                type $T = f64;
                $code
            }
            "str" => {
                type $T = String;
                $code
            }
            _ => {
                type $T = Value;
                $code
            }
        }
    };
}

impl Parameter {
    /// `None` for one that is no port.
    pub(crate) fn port(&self) -> Option<PortInfo> {
        let direction = match self.role.as_str() {
            "call" => return None,
            "output" => Direction::Out,
            "inout" => Direction::InOut,
            _ => Direction::In,
        };
        let port = with_type!(self, T => PortInfo::new::<T>(self.name.clone(), direction));
        let port = if self.default.is_some() { port.optional() } else { port };
        Some(self.default_text.iter().fold(port, |port, text| port.with_default(text.clone())))
    }

    /// `None` means that an error has been reported. `index` is its place among the ports.
    pub(crate) fn bind(
        &self,
        binder: &mut Binder<'_, '_>,
        index: usize,
        table: &Bound<'_, PyTuple>,
    ) -> Outcome<Option<Argument>> {
        let link: Option<Option<Arc<dyn Link>>> = with_type!(self, T => match self.role.as_str() {
            "call" => Some(None),
            "output" => Output::<T>::bind(binder, index).map(|port| Some(Arc::new(port) as _)),
            "inout" => InOut::<T>::bind(binder, index).map(|port| Some(Arc::new(port) as _)),
            _ if self.default.is_some() => Option::<Input<T>>::bind(binder, index).map(|port| port.map(|port| Arc::new(port) as _)),
            _ => Input::<T>::bind(binder, index).map(|port| Some(Arc::new(port) as _)),
        });
        if let (Some(Some(link)), Some(parser)) = (&link, self.parser)
            && let Some(text) = link.literal_text()
        {
            let parsed = table.get_item(parser)?.call1((&text,));
            parsed.map_err(|error| {
                format!("the port `{}` cannot be `{text}`: {}", self.name, error.value(table.py()))
            })?;
        }
        let is_untyped = self.kind == "any" && self.parser.is_none();
        let spelled = link
            .iter()
            .flatten()
            .filter(|_| is_untyped)
            .find_map(|link| link.literal_text())
            .map(|text| Value::guess(&text));
        Ok(link.map(|link| Argument { link, spelled, is_call: self.role == "call", parameter: self.clone() }))
    }
}

/// A port of any type.
trait Link: Send + Sync {
    /// `None` if the entry is unset and may be, or for an output.
    fn read(&self, _: &Call<'_>, _may_be_unset: bool) -> Outcome<Option<Value>> {
        Ok(None)
    }

    fn write(&self, _: &mut Call<'_>, _: Value) {}

    fn literal_text(&self) -> Option<String> {
        None
    }
}

impl<T: Data> Link for Input<T> {
    fn read(&self, call: &Call<'_>, may_be_unset: bool) -> Outcome<Option<Value>> {
        Ok(if may_be_unset { self.try_get(call)? } else { Some(self.get(call)?) }.map(Value::new))
    }

    fn literal_text(&self) -> Option<String> {
        Value::new(self.literal()?.clone()).as_text().cloned()
    }
}

impl<T: Data> Link for Output<T> {
    fn write(&self, call: &mut Call<'_>, value: Value) {
        value.view::<T>().into_iter().for_each(|data| self.set(call, data.into_owned()));
    }
}

impl<T: Data> Link for InOut<T> {
    fn read(&self, call: &Call<'_>, may_be_unset: bool) -> Outcome<Option<Value>> {
        Input::read(self, call, may_be_unset)
    }

    fn write(&self, call: &mut Call<'_>, value: Value) {
        self.output().write(call, value);
    }
}

/// One parameter of one node.
#[derive(Clone)]
pub(crate) struct Argument {
    /// `None` if the XML leaves it to its default, and for the call.
    link: Option<Arc<dyn Link>>,
    /// For a port with no type, the number or the boolean that its literal spells.
    spelled: Option<Value>,
    is_call: bool,
    parameter: Parameter,
}

impl Argument {
    pub(crate) fn is_handle(&self) -> bool {
        self.parameter.handle.is_some()
    }

    /// The port's value, or a new handle on it.
    pub(crate) fn make<'py>(
        &self,
        py: Python<'py>,
        world: &World,
        call: &Call<'_>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let Some(class) = self.parameter.handle else {
            return Ok(self
                .read(py, world, call, self.parameter.may_be_unset)?
                .unwrap_or_else(|| py.None().into_bound(py)));
        };
        let handle = world.get(py, class)?.call0()?;
        self.refresh(&handle, world, call).map(|()| handle)
    }

    /// Before Python runs, tells a handle what is so now.
    pub(crate) fn refresh(&self, handle: &Bound<'_, PyAny>, world: &World, call: &Call<'_>) -> Outcome<()> {
        let py = handle.py();
        let news = match self.is_call {
            true => {
                let moment = (call.now().as_secs_f64(), call.tick_number());
                Some(
                    (moment, call.is_starting(), call.is_restart(), call.node().name(), call.node().number())
                        .into_bound_py_any(py)?,
                )
            }
            false if self.parameter.role == "output" => return Ok(()),
            false => self.read(py, world, call, true)?,
        };
        Ok(handle.call_method1(intern!(py, "_refresh"), (news.is_some(), news)).map(drop)?)
    }

    /// After Python has run, makes the write that a handle holds.
    pub(crate) fn flush(&self, handle: &Bound<'_, PyAny>, world: &World, call: &mut Call<'_>) -> Outcome<()> {
        let py = handle.py();
        let Some(link) = self.link.as_ref().filter(|_| self.parameter.role.contains("out")) else {
            return Ok(());
        };
        let Ok((written,)) = handle.call_method0(intern!(py, "_take"))?.extract::<(Bound<'_, PyAny>,)>()
        else {
            return Ok(());
        };
        let node = call.node();
        let entry = || node.ports().find(|port| port.name == self.parameter.name).map(|port| port.entry.id());
        let is_queue = || entry().is_some_and(|entry| world.queues.binary_search(&entry).is_ok());
        if written.is_none() && self.parameter.may_be_unset && self.parameter.kind != "any" {
            entry().into_iter().for_each(|entry| call.set_value(entry, None));
            return Ok(());
        }
        let value = match self.parameter.kind.as_str() {
            "bool" => written.extract().map(Value::Bool),
            "int" => written.extract().map(Value::Int),
            "float" => written.extract().map(Value::Real),
            "str" => written.extract::<String>().map(Value::new),
            _ if !world.queues.is_empty() && is_queue() => to_queue(&written),
            _ => Ok(to_value(&written)),
        };
        link.write(
            call,
            value.map_err(|error| {
                format!("the port `{}` cannot take that: {}", self.parameter.name, error.value(py))
            })?,
        );
        Ok(())
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        world: &World,
        call: &Call<'_>,
        may_be_unset: bool,
    ) -> Outcome<Option<Bound<'py, PyAny>>> {
        let Some(link) = &self.link else {
            return Ok(self
                .parameter
                .default
                .map(|place| world.get(py, place).map(|default| default.to_owned()))
                .transpose()?);
        };
        let Some(value) = link.read(call, may_be_unset)? else { return Ok(None) };
        let converted = match self.parameter.parser.zip(value.as_text()) {
            Some((parser, text)) => world.get(py, parser)?.call1((text,)),
            None if let Some(parser) = self.parameter.parser.filter(|_| self.parameter.is_enum) => {
                world.get(py, parser)?.call1((to_python(py, &value)?,))
            }
            None => to_python(py, self.spelled.as_ref().unwrap_or(&value)),
        };
        converted.map(Some).map_err(|error| fault(py, error))
    }
}

//! Compiles trees with Python leaves.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use tickwood::outline::EntryId;
use tickwood::snapshot::Source;
use tickwood::{Registry, Snapshot};

use crate::errors::{load_error, snapshot_error};
use crate::instance::Instance;
use crate::leaves::LeafType;
use crate::ports::World;
use crate::project::{Project, svg};
use crate::values::{PythonObject, queues, to_value};

/// `_registry.Definitions`: a registry as it was at one moment.
#[derive(FromPyObject)]
pub(crate) struct Definitions<'py> {
    leaves: Vec<LeafType>,
    table: Bound<'py, PyTuple>,
    constants: Vec<(String, Bound<'py, PyAny>)>,
    transient: Vec<String>,
    declared: Vec<String>,
    stand_ins: std::collections::HashMap<String, String>,
}

impl Definitions<'_> {
    pub(crate) fn registry(&self) -> PyResult<Registry<World>> {
        let mut nodes = Registry::new();
        nodes
            .storable::<PythonObject>("python")
            .recognise_members(|object: &PythonObject| object.member.clone());
        self.leaves.iter().try_for_each(|leaf| leaf.clone().register(&mut nodes, &self.table))?;
        self.constants.iter().for_each(|(name, value)| _ = nodes.constant(name, to_value(value)));
        self.transient.iter().for_each(|key| _ = nodes.transient(key));
        let stand_ins = self.stand_ins.clone();
        nodes.unknown_parents(move |name| {
            stand_ins
                .get(name)
                .cloned()
                .ok_or_else(|| "to run a built-in node in its place, use `Registry.stand_in`".into())
        });
        Ok(nodes)
    }

    pub(crate) fn world(&self, world: Option<Py<PyAny>>, queues: Arc<[EntryId]>) -> PyResult<World> {
        World::new(&self.table, world, queues)
    }
}

/// A compiled tree. It never changes, and its instances share it. A `Registry` makes one.
#[pyclass(module = "tickwood", frozen, weakref)]
pub(crate) struct Tree {
    pub(crate) tree: tickwood::Tree<World>,
    #[pyo3(get, name = "_definitions")]
    definitions: Py<PyAny>,
    table: Py<PyTuple>,
    pub(crate) queues: Arc<[EntryId]>,
}

/// `source` is a `Project`, or what pickling a tree made.
#[pyfunction]
pub(crate) fn compile(definitions: Bound<'_, PyAny>, source: &Bound<'_, PyAny>) -> PyResult<Tree> {
    let read: Definitions<'_> = definitions.extract()?;
    let nodes = read.registry()?;
    let tree = match source.cast::<Project>().map(Bound::get) {
        Ok(Project { project, tree }) => {
            let mut project = project.clone();
            read.declared.iter().for_each(|key| _ = project.declare_entry(key));
            tree.as_ref().map_or_else(|| nodes.compile(&project), |id| nodes.compile_tree(&project, id))
        }
        Err(_) => {
            let source: Source = serde_json::from_str(source.extract()?)
                .map_err(|error| PyValueError::new_err(error.to_string()))?;
            source.project().and_then(|project| nodes.compile(&project))
        }
    };
    let tree = tree.map_err(load_error)?;
    Ok(Tree {
        queues: queues(tree.outline()).into(),
        tree,
        table: read.table.unbind(),
        definitions: definitions.unbind(),
    })
}

#[pyfunction]
pub(crate) fn models_xml(definitions: Definitions<'_>) -> PyResult<String> {
    Ok(definitions.registry()?.models_xml())
}

/// An instance whose world and state `__setstate__` brings, so that those may refer to the instance.
#[pyfunction]
pub(crate) fn unpickle_instance(tree: &Bound<'_, Tree>) -> PyResult<Instance> {
    Tree::instance(tree, None, None)
}

#[pymethods]
impl Tree {
    /// A new instance, with every node IDLE. Each leaf gets `world` as its first argument.
    #[pyo3(signature = (world=None, /, **entries))]
    fn instance(
        slf: &Bound<'_, Self>,
        world: Option<Py<PyAny>>,
        entries: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Instance> {
        let instance = Instance::new(slf, slf.get().tree.instance(), slf.get().world(slf.py(), world)?);
        for (key, value) in entries.into_iter().flatten() {
            instance.__setitem__(key.extract()?, &value)?;
        }
        Ok(instance)
    }

    /// An instance that goes on from `Instance.snapshot()`, or from the file of `Instance.save()`.
    ///
    /// A generator, a class or an async action that was running is started again, and `Call.is_restart` says so.
    #[pyo3(signature = (snapshot, world=None))]
    fn restore(
        slf: &Bound<'_, Self>,
        snapshot: &Bound<'_, PyAny>,
        world: Option<Py<PyAny>>,
    ) -> PyResult<Instance> {
        let snapshot = match snapshot.cast::<PyBytes>() {
            Ok(bytes) => Snapshot::from_bytes(bytes.as_bytes()),
            Err(_) => Snapshot::open(snapshot.extract::<PathBuf>()?),
        };
        let instance = slf.get().restored(&snapshot.map_err(snapshot_error)?)?;
        Ok(Instance::new(slf, instance, slf.get().world(slf.py(), world)?))
    }

    /// The tree without its leaves' code, but with what is known of their kinds and ports.
    #[getter]
    fn project(&self) -> PyResult<Project> {
        Ok(Project { project: Source::of(self.tree.outline()).project().map_err(load_error)?, tree: None })
    }

    /// Whether any of its nodes has one of these types.
    fn _uses(&self, types: std::collections::HashSet<String>) -> bool {
        !types.is_empty() && self.tree.outline().nodes().any(|node| types.contains(node.type_name()))
    }

    /// The tree as text.
    fn __str__(&self) -> String {
        self.tree.to_string()
    }

    fn __repr__(&self) -> String {
        format!(
            "<tickwood.Tree {} with {} nodes>",
            self.tree.outline().id_or_default(),
            self.tree.outline().nodes().len()
        )
    }

    /// The tree as an SVG picture.
    fn _repr_svg_(&self) -> PyResult<String> {
        svg(self.tree.outline())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let source = serde_json::json!(Source::of(self.tree.outline())).to_string();
        (py.import("tickwood._core")?.getattr("compile")?, (&self.definitions, source)).into_pyobject(py)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.definitions)?;
        visit.call(&self.table)
    }
}

impl Tree {
    pub(crate) fn world(&self, py: Python<'_>, world: Option<Py<PyAny>>) -> PyResult<World> {
        World::new(self.table.bind(py), world, self.queues.clone())
    }

    /// Its time goes on from the snapshot's.
    pub(crate) fn restored(&self, snapshot: &Snapshot) -> PyResult<tickwood::Instance<World>> {
        self.tree.restore(snapshot, snapshot.time()).map_err(snapshot_error)
    }
}

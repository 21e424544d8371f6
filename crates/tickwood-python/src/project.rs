//! Trees that are described, but have no leaves yet.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use tickwood::outline::Outline;
use tickwood::{Format, Registry};

use crate::errors::load_error;

/// Trees that can call each other, read but not yet checked. It needs no leaf code.
///
/// `files` are XML files or Groot2 projects, and `xml` is text. `tree` chooses among their trees, if not the main
/// one. `models` are files with a `<TreeNodesModel>`. `btcpp_format` is the version of files that do not say, else 3.
/// `wrap_round_robins` says whether a `RoundRobin` without `wrap_around` wraps, whatever the models say.
#[pyclass(module = "tickwood", frozen)]
pub(crate) struct Project {
    pub(crate) project: tickwood::Project,
    pub(crate) tree: Option<String>,
}

#[pymethods]
impl Project {
    #[new]
    #[pyo3(signature = (*files, xml=None, tree=None, models=Vec::new(), btcpp_format=None, wrap_round_robins=None))]
    fn new(
        files: Vec<PathBuf>,
        xml: Option<&str>,
        tree: Option<String>,
        models: Vec<PathBuf>,
        btcpp_format: Option<u8>,
        wrap_round_robins: Option<bool>,
    ) -> PyResult<Self> {
        let mut project = tickwood::Project::new();
        match btcpp_format {
            None | Some(3) => {}
            Some(4) => _ = project.assume_format(Format::V4),
            Some(_) => return Err(pyo3::exceptions::PyValueError::new_err("`btcpp_format` is 3 or 4")),
        }
        wrap_round_robins.into_iter().for_each(|wraps| _ = project.wrap_round_robins(wraps));
        let mut read = || {
            models.iter().try_for_each(|path| project.add_models(path).map(drop))?;
            xml.iter().try_for_each(|xml| project.add_xml("<xml>", xml).map(drop))?;
            for (index, path) in files.iter().enumerate() {
                if index == 0 && xml.is_none() { project.add_file(path) } else { project.include(path) }?;
            }
            Ok(())
        };
        read().map_err(load_error)?;
        Ok(Self { project, tree })
    }

    /// Every node of the expanded tree in pre-order, each a dict as `tickwood show --format json` has it.
    fn nodes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut json = Vec::new();
        tickwood_analysis::show::write_json(&*self.outline()?, &mut json)?;
        py.import("json")?.call_method1("loads", (json,))?.get_item("nodes")
    }

    /// The tree as text.
    fn __str__(&self) -> PyResult<String> {
        Ok(self.outline()?.to_string())
    }

    /// The tree as an SVG picture.
    fn _repr_svg_(&self) -> PyResult<String> {
        svg(&*self.outline()?)
    }
}

impl Project {
    pub(crate) fn outline(&self) -> PyResult<Arc<Outline>> {
        Registry::<()>::new().outline(&self.project, self.tree.as_deref()).map_err(load_error)
    }
}

pub(crate) fn svg(outline: &Outline) -> PyResult<String> {
    let mut bytes = Vec::new();
    tickwood_monitor::write_svg(outline, None, &mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}

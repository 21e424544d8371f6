//! The arguments that say which tree to read, and how.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use tickwood::outline::Outline;
use tickwood::{Format, LoadError, Project, Registry, Value};

#[derive(Args)]
pub(crate) struct Source {
    /// An XML file, or a Groot2 project
    pub(crate) file: PathBuf,
    /// The tree to use, if not the file's main one
    #[arg(long, value_name = "ID")]
    pub(crate) tree: Option<String>,
    /// Another file whose trees it calls
    #[arg(long, value_name = "FILE")]
    pub(crate) with: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) reading: Reading,
}

#[derive(Args)]
pub(crate) struct Reading {
    /// A file with a <TreeNodesModel>, which says which leaves are conditions
    #[arg(long, value_name = "FILE")]
    models: Vec<PathBuf>,
    /// The version of files that have no BTCPP_format [default: 3]
    #[arg(long, value_name = "VERSION")]
    btcpp_format: Option<Version>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Version {
    #[value(name = "3")]
    V3,
    #[value(name = "4")]
    V4,
}

impl Reading {
    /// A project with the models, and no trees yet.
    pub(crate) fn empty_project(&self) -> Result<Project, LoadError> {
        let mut project = Project::new();
        match self.btcpp_format {
            Some(Version::V3) => _ = project.assume_format(Format::V3),
            Some(Version::V4) => _ = project.assume_format(Format::V4),
            None => {}
        }
        self.models.iter().try_for_each(|path| project.add_models(path).map(drop))?;
        Ok(project)
    }

    pub(crate) fn open(&self, file: &Path, libraries: &[PathBuf]) -> Result<Project, LoadError> {
        let mut project = self.empty_project()?;
        project.add_file(file)?;
        libraries.iter().try_for_each(|path| project.include(path).map(drop))?;
        Ok(project)
    }
}

impl Source {
    pub(crate) fn project(&self) -> Result<Project, LoadError> {
        self.reading.open(&self.file, &self.with)
    }

    pub(crate) fn outline(&self) -> Result<Arc<Outline>, LoadError> {
        Registry::<()>::new().outline(&self.project()?, self.tree.as_deref())
    }
}

/// Parses `NAME=VALUE`.
pub(crate) fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// Quotes keep text from being read as a number.
pub(crate) fn typed(text: &str) -> Value {
    let unquoted = ['\'', '"'].into_iter().find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark));
    unquoted.map_or_else(|| Value::guess(text), |text| Value::new(text.to_owned()))
}

//! Brings XML into a project, with its includes.

use std::io;
use std::path::{Path, PathBuf};

use super::disk::{read_text, too_large};
use super::model::is_model_list;
use super::{Document, Element, Format, Project, xml};
use crate::diagnostic::Problems;
use crate::suggest::quote;
use crate::{Diagnostic, LoadError, limits};

impl Project {
    /// A project of one file and its includes. A Groot2 `.btproj` is such a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let mut project = Self::new();
        project.add_file(path)?;
        Ok(project)
    }

    /// Adds a file and its includes. A file that is already in the project is not read again.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<&mut Self, LoadError> {
        let (path, format) = (path.as_ref(), self.unmarked_format);
        self.load(|loader| {
            loader.file(path, format).unwrap_or_else(|error| loader.give_up(unreadable(path, &error)))
        })
    }

    /// Adds a file as an `<include>` would: its trees can be called, and none of them is the main one.
    ///
    /// For a folder, it adds every `.xml` file that holds a `<BehaviorTree>`, at any depth.
    pub fn include(&mut self, path: impl AsRef<Path>) -> Result<&mut Self, LoadError> {
        let (path, format) = (path.as_ref(), self.unmarked_format);
        let files = if path.is_dir() { trees_in(path)? } else { vec![path.to_owned()] };
        self.load(|loader| {
            for file in &files {
                if let Err(error) = loader.file(file, format) {
                    loader.give_up(unreadable(file, &error));
                }
            }
            None
        })
    }

    /// Adds XML text. `name` stands for it in messages, and its includes are relative to `name`'s folder.
    pub fn add_xml(&mut self, name: &str, xml: &str) -> Result<&mut Self, LoadError> {
        let format = self.unmarked_format;
        self.load(|loader| match xml.len() {
            0..=limits::FILE_BYTES => loader.text(Path::new(name), xml.to_owned(), false, format),
            _ => loader.give_up(unreadable(Path::new(name), &too_large())),
        })
    }

    /// Adds the `<TreeNodesModel>` of a file, and none of its trees.
    pub fn add_models(&mut self, path: impl AsRef<Path>) -> Result<&mut Self, LoadError> {
        let (path, name) = (path.as_ref(), path.as_ref().to_string_lossy());
        let (text, _) = read_text(path).map_err(|error| unreadable(path, &error))?;
        let document = xml::parse(&name, text)?;
        let models: Vec<_> = document.elements().filter(|element| is_model_list(element.tag())).collect();
        if models.is_empty() {
            return Err(Diagnostic::in_file(&name, "there is no `<TreeNodesModel>` here").into());
        }
        models.into_iter().for_each(|model| self.add_model(model));
        Ok(self)
    }

    /// The canonical path of every file that has been read, includes too.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.loaded_files.keys().map(PathBuf::as_path)
    }

    /// The same documents as another project had, without following their includes.
    pub(crate) fn of_documents<'a>(
        files: impl Iterator<Item = (&'a str, String, Option<Format>)>,
        main: usize,
    ) -> Result<Self, LoadError> {
        let mut project = Self::new();
        for (name, text, format) in files {
            let mut document = xml::parse(name, text)?;
            document.format = format;
            project.add_document(document, &mut Problems::default());
        }
        project.trees.get_mut(main).into_iter().for_each(|tree| tree.is_included = false);
        Ok(project)
    }

    fn load(&mut self, read: impl FnOnce(&mut Loader<'_>) -> Option<usize>) -> Result<&mut Self, LoadError> {
        let mut loader = Loader { project: self, problems: Problems::default(), including: Vec::new() };
        let document = read(&mut loader);
        loader.problems.into_result()?;
        document.into_iter().for_each(|document| self.adopt(document));
        Ok(self)
    }
}

struct Loader<'a> {
    project: &'a mut Project,
    problems: Problems,
    including: Vec<PathBuf>,
}

impl Loader<'_> {
    /// The index of the file's document, or `None` after reporting why it has none.
    fn file(&mut self, path: &Path, format: Option<Format>) -> io::Result<Option<usize>> {
        // A pipe has no canonical path.
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if self.including.contains(&identity) {
            return Err(io::Error::other("it includes itself, directly or through other files"));
        }
        if self.including.len() == limits::LEVELS {
            return Err(io::Error::other(format!("includes can be at most {} levels deep", limits::LEVELS)));
        }
        if let Some(&document) = self.project.loaded_files.get(&identity) {
            return Ok(Some(document));
        }
        let (text, garbled) = read_text(path)?;
        // Each of these holds a tree's XML, which would load.
        let others = [
            ("TICKWOOD-STATE", "it is a snapshot, for `tickwood inspect` and `run --resume`"),
            ("\u{fffd}MCAP", "it is a recording, for `tickwood replay` and `view`"),
            ("BTCPP4-FileLogger", "it is a .btlog, for `tickwood view`"),
        ];
        if let Some((_, problem)) = others.into_iter().find(|(magic, _)| text.starts_with(magic)) {
            return Err(io::Error::other(problem));
        }
        self.including.push(identity.clone());
        let document = self.text(path, text, garbled, format);
        self.including.pop();
        self.project.loaded_files.extend(document.map(|document| (identity, document)));
        Ok(document)
    }

    fn text(&mut self, path: &Path, text: String, garbled: bool, inherited: Option<Format>) -> Option<usize> {
        let mut document = match xml::parse(&path.to_string_lossy(), text) {
            Ok(document) => document,
            Err(problem) => return self.give_up(problem),
        };
        document.garbled = garbled;
        document.format = self.format_of(&document, inherited);
        let index = self.project.add_document(document, &mut self.problems);
        let document = self.project.documents[index].clone();
        let top = document.element(0);
        for include in top.children().filter(|part| top.tag() == "root" && part.tag() == "include") {
            let loaded = include_path(include, path).and_then(|path| {
                self.file(&path, document.format)
                    .map_err(|error| unreadable(&path, &error).message().to_owned())
            });
            if let Err(message) = loaded {
                let span = include.get("path").map_or(include.span(), |path| path.value_span);
                self.problems.report(&document, span, |here| here.error(message));
            }
        }
        Some(index)
    }

    fn format_of(&mut self, document: &Document, inherited: Option<Format>) -> Option<Format> {
        let top = document.element(0);
        let Some(mark) = top.get("BTCPP_format") else {
            return if top.tag() == "root" { inherited } else { Some(Format::V4) };
        };
        match mark.value.trim().split('.').next() {
            Some("3") => Some(Format::V3),
            Some("4") => Some(Format::V4),
            _ => {
                self.give_up(Diagnostic::at(document, mark.value_span, "`BTCPP_format` must be 3 or 4"));
                inherited
            }
        }
    }

    fn give_up(&mut self, problem: Diagnostic) -> Option<usize> {
        self.problems.add(|| problem);
        None
    }
}

fn trees_in(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    match Project::find_files(folder, &["xml"], &|text| text.contains("<BehaviorTree")) {
        Ok(files) if files.is_empty() => {
            Err(unreadable(folder, &io::Error::other("the folder holds no tree")))
        }
        found => found.map_err(|error| unreadable(folder, &error)),
    }
}

fn include_path(include: Element<'_>, includer: &Path) -> Result<PathBuf, String> {
    let path = include.value("path").ok_or("`<include>` needs a `path`")?;
    let Some(package) = include.value("ros_pkg").filter(|_| Path::new(path).is_relative()) else {
        return Ok(includer.parent().unwrap_or(Path::new("")).join(path));
    };
    let prefixes = std::env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
    let mut shares = std::env::split_paths(&prefixes).map(|prefix| prefix.join("share").join(package));
    let share = shares.find(|share| share.is_dir());
    share
        .map(|share| share.join(path))
        .ok_or(format!("AMENT_PREFIX_PATH has no ROS package {}", quote(package)))
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let name = path.to_string_lossy();
    let shown = &name[name.floor_char_boundary(name.len().saturating_sub(400))..];
    Diagnostic::in_file(shown, format!("cannot read `{shown}`: {error}"))
}

//! Checks files and folders, giving each file the others that it needs.

use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use tickwood::{LoadError, Project, Registry, Severity};

use super::behavior::is_call;
use super::{Finding, check_tree, tidy};
use crate::Error;
use crate::files::find;

struct File {
    path: PathBuf,
    /// The same for every way of naming it.
    identity: PathBuf,
    is_named: bool,
    /// The file with its includes.
    project: Result<Project, LoadError>,
}

/// Checks every tree in these files, and in the `.xml` and `.btproj` files of these folders. `base` has the
/// models and settings that all of them get.
///
/// A file is read as part of any given project that includes it. A subtree that it lacks comes from the nearest
/// given file that has it. A file of only models applies to its folder, or if it is named itself, to all.
pub fn check_files(paths: &[PathBuf], base: &Project) -> Result<Vec<Finding>, Error> {
    let is_tree_file = |text: &str| {
        text.contains("<BehaviorTree")
            || text.contains("<root")
                && ["<include", "<TreeNodesModel", "<TreeNodeModel"].iter().any(|tag| text.contains(tag))
    };
    let open = |(path, is_named): (PathBuf, bool)| {
        let mut project = base.clone();
        let project = project.add_file(&path).map(drop).map(|()| project);
        File { identity: path.canonicalize().unwrap_or_else(|_| path.clone()), path, is_named, project }
    };
    let files: Vec<_> =
        find(paths, &["xml", "btproj"], is_tree_file, "tree")?.into_iter().map(open).collect();
    let loaded = || files.iter().filter_map(|file| Some((file, file.project.as_ref().ok()?)));

    let mut owners: HashMap<&str, Vec<&File>> = HashMap::new();
    let mut included = HashSet::new();
    for (file, project) in loaded() {
        project.tree_ids().for_each(|id| owners.entry(id).or_default().push(file));
        included.extend(project.files().filter(|path| *path != file.identity));
    }
    let models: Vec<_> = loaded().filter(|(_, project)| project.tree_ids().next().is_none()).collect();

    let (nodes, mut findings) = (Registry::<()>::new(), Vec::new());
    for file in files.iter().filter(|file| !included.contains(file.identity.as_path())) {
        let checked = file.project.clone().and_then(|mut project| {
            let applies = |model: &File| {
                model.is_named
                    || model.identity.parent().is_some_and(|folder| file.identity.starts_with(folder))
            };
            models
                .iter()
                .filter(|(model, _)| applies(model))
                .for_each(|(_, models)| _ = project.borrow_models(models));
            let own: Vec<_> = project.tree_ids().map(str::to_owned).collect();
            add_missing_trees(&mut project, &file.identity, &owners)?;
            findings.extend(check_trees(&nodes, &project, &own));
            Ok(())
        });
        findings.extend(checked.err().iter().flat_map(as_findings));
    }
    let mut findings = tidy(findings);
    super::rules::round_robin_wrap::ask_once(&mut findings);
    Ok(findings)
}

fn add_missing_trees(
    project: &mut Project,
    near: &Path,
    owners: &HashMap<&str, Vec<&File>>,
) -> Result<(), LoadError> {
    let closeness =
        |file: &&&File| file.identity.components().zip(near.components()).take_while(|(a, b)| a == b).count();
    loop {
        let missing =
            project.missing_trees().filter_map(|id| owners.get(id)?.iter().rev().max_by_key(closeness));
        let paths: Vec<_> = missing.map(|file| &file.path).collect();
        let before = project.files().count();
        paths.into_iter().try_for_each(|path| project.include(path).map(drop))?;
        if project.files().count() == before {
            return Ok(());
        }
    }
}

/// A tree that another one calls is checked there, with its ports connected.
fn check_trees(nodes: &Registry<()>, project: &Project, ids: &[String]) -> Vec<Finding> {
    let called: HashSet<_> = project.called_trees().collect();
    let (mut findings, mut seen) = (Vec::new(), HashSet::new());
    let (inner, outer): (Vec<_>, Vec<_>) = ids.iter().partition(|id| called.contains(id.as_str()));
    for id in outer.into_iter().chain(inner) {
        if seen.contains(id) {
            continue;
        }
        match nodes.outline(project, Some(id)) {
            Ok(outline) => {
                let calls = outline.nodes().filter(|node| is_call(*node));
                seen.extend(calls.map(|call| call.type_name().to_owned()));
                findings.extend(check_tree(&outline));
            }
            Err(error) => findings.extend(as_findings(&error)),
        }
    }
    findings
}

fn as_findings(error: &LoadError) -> Vec<Finding> {
    let finding =
        |diagnostic| Finding { rule: Finding::LOAD_ERROR, severity: Severity::Error, diagnostic, node: None };
    error.diagnostics().iter().cloned().map(finding).collect()
}

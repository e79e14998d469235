//! Finds the subjects that the user names, or the default ones.

use std::path::Path;

use lab_model::text::suggestion;
use lab_producer::{Origin, Selection, Subject};
use serde::Deserialize;

use super::document::Document;
use super::{manifest, origins, stored};
use crate::failure::Failure;
use crate::host::Host;

/// The limit on a subject's name, which leaves room for an extension within a file name's 255 bytes.
const MAX_NAME_BYTES: usize = 200;

/// Returns the subjects with these names, or the one at `manifest_path`, or else the default ones.
/// Relative names start at `base`. The `selection` is laid over that of each subject's manifest.
pub fn resolve(
    host: &Host,
    names: &[String],
    base: &Path,
    manifest_path: Option<&Path>,
    selection: &Selection,
) -> Result<Vec<Subject>, Failure> {
    let manifest = host.producers[0].manifest();
    let mut subjects = match (names, manifest_path) {
        ([], None) => defaults(host)?,
        (_, None) => all_named(host, names, base)?,
        ([], Some(path)) if path.ends_with(manifest) => {
            vec![in_folder(host, &path.with_file_name(""))?]
        }
        (_, Some(_)) => {
            return Err(Failure::input(format!(
                "--manifest-path takes a {manifest}, in place of a subject; give one of the two"
            )));
        }
    };
    check_names(&Vec::from_iter(
        subjects.iter().map(|subject| &*subject.name),
    ))?;
    for subject in &mut subjects {
        let mut selection = selection.clone();
        let is_stored = matches!(subject.origin, Origin::Stored(_));
        if !is_stored && origins::cargo_producer(host, &subject.origin).is_none() {
            // Only cargo has targets, so elsewhere `--test` is always a filter.
            selection.resolve_test_targets(&[]);
        }
        if !selection.test.is_empty() {
            // It may turn out to be a filter, and then replaces those of a manifest.
            subject.selection.tests.clear();
        }
        subject.selection = subject.selection.under(&selection);
    }
    Ok(subjects)
}

/// Finds a subject as [`resolve`] does, for a command that takes only one.
pub fn resolve_one(
    host: &Host,
    name: &Option<String>,
    manifest_path: Option<&Path>,
    selection: &Selection,
) -> Result<Subject, Failure> {
    let mut subjects = resolve(
        host,
        name.as_slice(),
        Path::new(""),
        manifest_path,
        selection,
    )?;
    if subjects.len() == 1 {
        return Ok(subjects.remove(0));
    }
    let names = Vec::from_iter(subjects.into_iter().map(|subject| subject.name)).join(", ");
    Err(Failure::input(format!(
        "this command takes one subject; name a crate's folder, or one of {names}"
    )))
}

/// Fails unless each subject's name is unique and can name its files.
pub fn check_names(names: &[&str]) -> Result<(), Failure> {
    for (index, name) in names.iter().enumerate() {
        let is_odd = |c: char| c == '/' || c.is_control();
        let is_unfit = name.starts_with('.') || name.ends_with(".parquet") || name.contains(is_odd);
        if is_unfit || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(Failure::input(format!(
                "`{name}` cannot name a subject's files; give it a plain `name` in a manifest"
            )));
        } else if names[..index].contains(name) {
            return Err(Failure::input(format!(
                "two subjects are called `{name}`; name it once, or give each its own `name` in a manifest"
            )));
        }
    }
    Ok(())
}

/// Returns the project around the current folder or the subjects that it lists, and outside any
/// project the built-in defaults.
fn defaults(host: &Host) -> Result<Vec<Subject>, Failure> {
    let here = std::env::current_dir()
        .map_err(|error| Failure::input(format!("cannot find the current folder: {error}")))?;
    let own = origins::producer_in(host, &here).map(|producer| [producer]);
    for producer in own.as_ref().map_or(host.producers, |own| own) {
        let Some(project) = producer.enclosing_project(&here)? else {
            continue;
        };
        tracing::debug!("the enclosing project is {}", project.folder.display());
        let listed = Option::<Vec<String>>::deserialize(&project.settings["subjects"]);
        let listed = listed.map_err(|error| {
            Failure::input(format!(
                "`subjects` in [workspace.metadata.lab] is not valid: {error}; give a list of names"
            ))
        })?;
        return match &listed.unwrap_or_default()[..] {
            [] => Ok(vec![in_folder(host, &project.folder)?]),
            names => all_named(host, names, &project.workspace),
        };
    }
    if own.is_some() {
        return Ok(vec![in_folder(host, &here)?]);
    }
    tracing::debug!("no project encloses this folder, so the subjects are the built-in ones");
    all_named(host, host.builtin.default_subjects, &here)
}

fn all_named(host: &Host, names: &[impl AsRef<str>], base: &Path) -> Result<Vec<Subject>, Failure> {
    names
        .iter()
        .map(|name| named(host, name.as_ref(), base))
        .collect()
}

fn named(host: &Host, name: &str, base: &Path) -> Result<Subject, Failure> {
    let (path, manifest) = (base.join(name), host.producers[0].manifest());
    if !name.is_empty() && origins::producer_in(host, &path).is_some() {
        in_folder(host, &path)
    } else if path.ends_with(manifest) && path.is_file() {
        in_folder(host, &path.with_file_name(""))
    } else if let Some(package) = package_of(host, &path) {
        let mut subject = in_folder(host, &path.with_file_name(""))?;
        (subject.name, subject.selection.packages) = (package.clone(), vec![package]);
        Ok(subject)
    } else if let Some((repository, origin)) = origins::git(name) {
        Ok(whole(repository, origin))
    } else if path.is_file() && name.ends_with(".rs") {
        Err(Failure::input(format!(
            "{name} is a source file, not a subject; select it with --file {name}"
        )))
    } else if let Some((name, origin)) = stored::named(host, name, base)? {
        Ok(whole(&name, origin))
    } else if let Some(document) = Document::find(host, name, base, "subjects") {
        manifest::read(&document)
    } else if path.is_dir() {
        in_folder(host, &path)
    } else if name.contains('@') && !name.contains('/') {
        let (package, version) = origins::published(name)?;
        let origin = Origin::Registry {
            name: package,
            version,
            lock: None,
            unused: Vec::new(),
        };
        Ok(whole(name, origin))
    } else {
        let known = host.builtin.names("subjects");
        Err(Failure::input(format!(
            "there is no subject `{name}`{} name a folder with a {manifest}, name@version, a git URL, \
             a manifest file, a measurement's folder, or one of {}",
            suggestion(name, known.iter().copied()),
            known.join(", ")
        )))
    }
}

/// Returns the package that a file is by itself, in the project of its folder.
fn package_of(host: &Host, file: &Path) -> Option<String> {
    origins::producer_in(host, &file.parent()?.join("."))?.package_of(file)
}

/// Makes a subject of a project's folder. It has the name of its package, or else of the folder.
fn in_folder(host: &Host, path: &Path) -> Result<Subject, Failure> {
    let folder = origins::project_folder(host, path)?;
    let producer = origins::producer_in(host, &folder);
    let name = producer.and_then(|producer| producer.package_name(&folder));
    let name = name.unwrap_or(folder.file_name().unwrap_or_default().display().to_string());
    Ok(whole(name.trim_start_matches('.'), Origin::Folder(folder)))
}

fn whole(name: &str, origin: Origin) -> Subject {
    Subject {
        name: name.into(),
        origin,
        selection: Selection::default(),
        unread_settings: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_must_be_unique_and_fit_for_a_file() {
        assert!(check_names(&["a", "a@1.0.0", "a b"]).is_ok());
        for names in [
            &["a", "a"][..],
            &[""],
            &[".a"],
            &["a/b"],
            &["a.parquet"],
            &["a\n"],
        ] {
            assert!(check_names(names).is_err(), "{names:?}");
        }
    }
}

//! From what the user names to subjects.

use std::path::{Path, PathBuf};

use lab_producer::{Origin, Selection, Subject};
use lab_rust_producer::enclosing_project;
use serde::Deserialize;

use crate::builtin;
use crate::failure::Failure;
use crate::manifest::Document;
use crate::select::Select;

const GIT_PREFIXES: [&str; 6] = ["https://", "http://", "ssh://", "git://", "file://", "git@"];
/// Leaves room for an extension within the 255 bytes of a file name.
const MAX_NAME_BYTES: usize = 200;

/// The subjects with these names, or the default ones. Relative paths start at `base`.
pub fn resolve(names: &[String], base: &Path, select: &Select) -> Result<Vec<Subject>, Failure> {
    let mut subjects = match (names, &select.manifest_path) {
        ([], None) => defaults()?,
        ([], Some(path)) if path.ends_with("Cargo.toml") => {
            vec![in_folder(&path.with_file_name(""))?]
        }
        (_, Some(_)) => {
            return Err(Failure::input(
                "--manifest-path takes a Cargo.toml, in place of a subject; give one of the two",
            ));
        }
        _ => names
            .iter()
            .map(|it| named(it, base))
            .collect::<Result<_, _>>()?,
    };
    for (index, Subject { name, .. }) in subjects.iter().enumerate() {
        let is_odd = |it: char| it == '/' || it.is_control();
        let is_unfit = name.starts_with('.') || name.ends_with(".parquet") || name.contains(is_odd);
        if is_unfit || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            let fix = "give it a plain `name` in a manifest";
            return Err(Failure::input(format!(
                "`{name}` cannot name a subject's files; {fix}"
            )));
        } else if subjects[..index].iter().any(|it| it.name == *name) {
            let fix = "name it once, or give each its own `name` in a manifest";
            return Err(Failure::input(format!(
                "two subjects are called `{name}`; {fix}"
            )));
        }
    }
    for subject in &mut subjects {
        subject.selection = subject.selection.under(&select.clone().into());
    }
    Ok(subjects)
}

/// Puts the doctests of the Rust subjects in their pools or leaves them out, if there is a choice.
pub fn choose_doctests(subjects: &mut [Subject], choice: Option<bool>) {
    for subject in subjects {
        if choice.is_some() && crate::producer::is_rust(subject) {
            subject.selection.doctests = choice;
        }
    }
}

/// The subject with this name or the default one, for a command that takes only one.
pub fn resolve_one(name: &Option<String>, select: &Select) -> Result<Subject, Failure> {
    let subjects = resolve(name.as_slice(), Path::new(""), select)?;
    <[Subject; 1]>::try_from(subjects)
        .map(|[it]| it)
        .map_err(|subjects| {
            let names: Vec<_> = subjects.into_iter().map(|it| it.name).collect();
            let names = names.join(", ");
            Failure::input(format!(
                "this command takes one subject; name a crate's folder, or one of {names}"
            ))
        })
}

/// The name and the version in `name@version`.
pub fn published(text: &str) -> Result<(String, String), Failure> {
    let is_name = |it: &str| {
        !it.is_empty()
            && it
                .chars()
                .all(|it| it.is_alphanumeric() || "-_".contains(it))
    };
    let is_version =
        |it: &str| it.starts_with(|it: char| it.is_ascii_digit()) && it.split('.').count() >= 3;
    match text.split_once('@') {
        Some((name, version)) if is_name(name) && is_version(version) => {
            Ok((name.into(), version.into()))
        }
        _ => Err(Failure::input(format!(
            "`{text}` names no published crate; give its name and whole version, such as strsim@0.11.1"
        ))),
    }
}

/// The origin in `group:artifact:version`.
pub fn artifact(text: &str) -> Result<Origin, Failure> {
    let is_part = |it: &str| {
        !it.is_empty() && (it.bytes()).all(|it| it.is_ascii_alphanumeric() || b".-_".contains(&it))
    };
    match text.split(':').count() == 3 && text.split(':').all(is_part) {
        true => Ok(Origin::Artifact(text.into())),
        false => Err(Failure::input(format!(
            "`{text}` names no Maven artifact; give its group, name and version, such as org.apache.commons:commons-lang3:3.8.1"
        ))),
    }
}

fn is_project(folder: &Path) -> bool {
    ["Cargo.toml", "pom.xml"]
        .iter()
        .any(|it| folder.join(it).is_file())
}

pub fn project_folder(path: &Path) -> Result<PathBuf, Failure> {
    let folder = path
        .join(".")
        .canonicalize()
        .ok()
        .filter(|it| is_project(it));
    folder.ok_or_else(|| {
        Failure::input(format!(
            "{} holds no Cargo.toml and no pom.xml; name the folder of a Cargo or Maven project",
            path.display()
        ))
    })
}

fn defaults() -> Result<Vec<Subject>, Failure> {
    let here = std::env::current_dir()
        .map_err(|it| Failure::input(format!("cannot find the current folder: {it}")))?;
    if here.join("pom.xml").is_file() && !here.join("Cargo.toml").is_file() {
        return Ok(vec![in_folder(&here)?]);
    }
    let Some(project) = enclosing_project(&here)? else {
        return builtin::COUNTERPARTS
            .iter()
            .map(|it| named(it, &here))
            .collect();
    };
    let listed =
        Option::<Vec<String>>::deserialize(&project.settings["subjects"]).map_err(|it| {
            Failure::input(format!(
                "`subjects` in [workspace.metadata.lab] is not valid: {it}; give a list of names"
            ))
        })?;
    match &listed.unwrap_or_default()[..] {
        [] => Ok(vec![in_folder(&project.folder)?]),
        names => names
            .iter()
            .map(|it| named(it, &project.workspace))
            .collect(),
    }
}

fn named(name: &str, base: &Path) -> Result<Subject, Failure> {
    let path = base.join(name);
    if !name.is_empty() && is_project(&path) {
        in_folder(&path)
    } else if path.ends_with("Cargo.toml") && path.is_file() {
        in_folder(&path.with_file_name(""))
    } else if GIT_PREFIXES.iter().any(|it| name.starts_with(it)) {
        let (url, revision) = name
            .split_once('#')
            .map_or((name, None), |(url, it)| (url, Some(it.into())));
        let last = url
            .trim_end_matches('/')
            .rsplit(['/', ':'])
            .next()
            .unwrap_or(url);
        let origin = Origin::Git {
            url: url.into(),
            revision,
        };
        Ok(whole(last.trim_end_matches(".git"), origin))
    } else if path.is_file() && name.ends_with(".rs") {
        Err(Failure::input(format!(
            "{name} is a source file, not a subject; select it with --file {name}"
        )))
    } else if let Some(manifest) = Document::find(name, base, "subjects") {
        manifest.subject()
    } else if path.is_dir() {
        in_folder(&path)
    } else if name.contains('@') && !name.contains('/') {
        let (crate_name, version) = published(name)?;
        let origin = Origin::Registry {
            name: crate_name,
            version,
            lock: None,
            unused: Vec::new(),
        };
        Ok(whole(name, origin))
    } else {
        let known = builtin::names("subjects");
        Err(Failure::input(format!(
            "there is no subject `{name}`{} name a folder with a Cargo.toml, name@version, a git URL, \
             a manifest file, or one of {}",
            lab_model::text::suggestion(name, known.iter().copied()),
            known.join(", ")
        )))
    }
}

/// It is called as its package is, or else as its folder.
fn in_folder(path: &Path) -> Result<Subject, Failure> {
    let folder = project_folder(path)?;
    let package = || {
        let text = std::fs::read_to_string(folder.join("Cargo.toml")).ok()?;
        let manifest: toml::Table = lab_model::text::without_bom(&text).parse().ok()?;
        Some(manifest.get("package")?.get("name")?.as_str()?.to_owned())
    };
    let name = package().unwrap_or(
        folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
    );
    Ok(whole(name.trim_start_matches('.'), Origin::Folder(folder)))
}

fn whole(name: &str, origin: Origin) -> Subject {
    Subject {
        name: name.into(),
        origin,
        selection: Selection::default(),
    }
}

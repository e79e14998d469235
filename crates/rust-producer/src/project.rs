//! A subject's copy, parsed and ready to be instrumented.

use std::fs::File;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package};
use globset::{Glob, GlobMatcher};
use lab_model::{Omission, Omitted, Progress};
use lab_syntax::{Flow, Function, Source, Unmeasured};

use crate::cargo::{self, Cargo};
use crate::toolchain::Toolchain;
use crate::{Error, Origin, Selection, Subject, Workshop, crate_tree, fetch, files, mirror};

pub(crate) struct Project<'a> {
    pub cargo: Cargo,
    pub progress: &'a dyn Progress,
    /// The root of the copied workspace, from which the compiler's paths start.
    pub workspace: PathBuf,
    /// Those that are selected.
    pub packages: Vec<Package>,
    /// Sorted by name.
    pub files: Vec<SourceFile>,
    /// The roots of the targets. Each must link the runtime, even if it could not be parsed.
    pub roots: Vec<PathBuf>,
    /// The files that would be measured, if they could be.
    pub omissions: Vec<Omission>,
    _lock: File,
}

pub(crate) struct SourceFile {
    pub path: PathBuf,
    /// Its path from the subject's root.
    pub name: String,
    pub source: Source,
    /// One for each function, or none in test code.
    pub flows: Vec<Flow>,
    /// The macros that its package defines.
    pub macros: Vec<String>,
    /// Whether it gets probes and mutants.
    pub is_selected: bool,
}

impl<'a> Project<'a> {
    pub fn open(workshop: &Workshop<'a>, subject: &Subject) -> Result<Self, Error> {
        let (cache, scratch, lock) = reserve(workshop, subject)?;
        let original = fetch::fetch(workshop, subject, &scratch)?;
        workshop.progress.phase("copying", None);
        let (root, tree) = (
            cargo::metadata(&original)?.workspace_root,
            scratch.join("tree"),
        );
        let workspace = match subject.origin {
            Origin::Folder(_) => mirror::with_surroundings(workshop, root.as_ref(), &tree)?,
            _ => mirror::copy_tree(workshop, root.as_ref(), &tree).map(|()| tree)?,
        };
        let folder = workspace.join(files::relative(&original, root.as_ref()));
        let folder = folder
            .canonicalize()
            .map_err(Error::file("open", &folder))?;
        if !folder.starts_with(&workspace) {
            let message = "it lies outside its workspace's folder, so it cannot be copied with it";
            return Err(Error::Unusable(format!("{message}; move it inside")));
        }
        let toolchain = Toolchain::in_folder(&folder)?;
        let mut project = Self {
            packages: select_packages(&cargo::metadata(&folder)?, &subject.selection)?,
            cargo: Cargo {
                folder,
                scratch,
                wrapper: toolchain.wrapper(&cache)?,
                host: toolchain.host().into(),
                selection: subject.selection.clone(),
            },
            progress: workshop.progress,
            workspace,
            files: Vec::new(),
            roots: Vec::new(),
            omissions: Vec::new(),
            _lock: lock,
        };
        project.parse()?;
        Ok(project)
    }

    fn parse(&mut self) -> Result<(), Error> {
        let is_proc_macro = |it: &&Package| it.targets.iter().any(|it| it.is_proc_macro());
        let (macros, packages): (Vec<_>, Vec<_>) = self.packages.iter().partition(is_proc_macro);
        if packages.is_empty() {
            let message =
                "a proc-macro crate runs inside the compiler, where lab cannot measure it";
            return Err(Error::Unusable(format!(
                "{message}; move its logic to a plain library"
            )));
        }
        let reason = "a proc-macro crate runs at compile time";
        (self.omissions).extend(
            macros
                .iter()
                .map(|it| Omission::new(Omitted::Code, it.name.as_str(), reason)),
        );
        let found = crate_tree::find(&packages, &self.workspace);
        let mut defined = vec![Vec::new(); packages.len()];
        for file in found.values() {
            defined[file.package].extend(file.source.iter().flat_map(|it| it.macros.clone()));
        }
        let name_of = |path: &Path| {
            files::relative(path, &self.cargo.folder)
                .display()
                .to_string()
        };
        let products = found.iter().filter(|(_, file)| !file.is_test_only);
        let selected = select_files(
            products.map(|(path, _)| name_of(path)).collect(),
            &self.cargo.selection,
        )?;
        for (path, file) in found {
            let name = name_of(&path);
            let is_selected = selected.contains(&name);
            if file.is_root && path.starts_with(&self.workspace) {
                self.roots.push(path.clone());
            }
            match file.source {
                Ok(source) => {
                    let macros = defined[file.package].clone();
                    let functions = source.functions.iter().filter(|_| !file.is_test_only);
                    self.files.push(SourceFile {
                        flows: (functions.map(|it| Flow::of(it, &source, file.edition, &macros)))
                            .collect(),
                        path,
                        name,
                        source,
                        macros,
                        is_selected,
                    });
                }
                Err(reason) if is_selected => {
                    let lines = files::read(&path)?.split(|&it| it == b'\n').count() as u32;
                    let omission = Omission::new(Omitted::Code, "the file and its modules", reason);
                    self.omissions.push(omission.at(&name, 1, lines));
                }
                Err(_) => {}
            }
        }
        self.files.sort_by(|a, b| a.name.cmp(&b.name));
        self.packages = packages.into_iter().cloned().collect();
        Ok(())
    }
}

impl SourceFile {
    pub fn functions(&self) -> impl Iterator<Item = (&Function, &Flow)> {
        self.source.functions.iter().zip(&self.flows)
    }

    pub fn omission(&self, part: &Unmeasured) -> Omission {
        let (line, lines) = (
            self.source.line(part.span.start),
            self.source.line_count(&part.span),
        );
        Omission::new(Omitted::Code, &part.name, part.reason).at(&self.name, line, lines)
    }
}

/// The subject's folder in the cache.
pub(crate) fn scratch(cache: &Path, subject: &Subject) -> PathBuf {
    let key = blake3::hash(format!("{:?}", subject.origin).as_bytes()).to_hex();
    cache.join(format!("build-{}", &key[..16]))
}

/// The cache, the subject's folder in it, and a lock that keeps other runs out of that.
fn reserve(workshop: &Workshop, subject: &Subject) -> Result<(PathBuf, PathBuf, File), Error> {
    files::create_folder(&workshop.cache)?;
    let cache = (workshop.cache.canonicalize()).map_err(Error::file("open", &workshop.cache))?;
    let scratch = scratch(&cache, subject);
    let path = scratch.join(files::CACHE_TAG);
    files::create_folder(&scratch)?;
    let options = File::options().append(true).create(true).open(&path);
    let mut lock = options.map_err(Error::file("write", &path))?;
    if lock.try_lock().is_err() {
        workshop
            .progress
            .phase("waiting for another run on this subject", None);
        lock.lock().map_err(Error::file("lock", &path))?;
    }
    if files::read(&path)?.is_empty() {
        // The Cache Directory Tagging standard: backups, and our own copies, skip this folder.
        let signature = b"Signature: 8a477f597d28d172789f06886806bc55\n";
        std::io::Write::write_all(&mut lock, signature).map_err(Error::file("write", &path))?;
    }
    Ok((cache, scratch, lock))
}

fn select_packages(metadata: &Metadata, selection: &Selection) -> Result<Vec<Package>, Error> {
    let members = metadata.workspace_packages();
    let matching = |patterns: &[String]| -> Result<Vec<&Package>, Error> {
        let names: Vec<String> = members.iter().map(|it| it.name.to_string()).collect();
        let without_version = |it: &String| it.split('@').next().unwrap_or_default().to_owned();
        let patterns: Vec<String> = patterns.iter().map(without_version).collect();
        let names = matches(&patterns, &names, "package")?;
        Ok((members
            .iter()
            .copied()
            .filter(|it| names.contains(&it.name)))
        .collect())
    };
    let mut packages = match (selection.workspace, &selection.packages[..]) {
        (true, _) => members.clone(),
        (false, []) => metadata.workspace_default_packages(),
        (false, patterns) => matching(patterns)?,
    };
    let excluded = matching(&selection.exclude)?;
    packages.retain(|it| !excluded.contains(it));
    if packages.is_empty() {
        return Err(Error::Input(
            "no package is selected; name one with --package".into(),
        ));
    }
    Ok(packages.into_iter().cloned().collect())
}

fn select_files(mut names: Vec<String>, selection: &Selection) -> Result<Vec<String>, Error> {
    let excluded = matches(&selection.exclude_files, &names, "source file")?;
    if !selection.files.is_empty() {
        names = matches(&selection.files, &names, "source file")?;
    }
    names.retain(|it| !excluded.contains(it));
    Ok(names)
}

/// The names that a glob matches, whole or up to a slash. Each glob must match some.
fn matches(patterns: &[String], names: &[String], what: &str) -> Result<Vec<String>, Error> {
    let mut matched = Vec::new();
    for pattern in patterns {
        let glob = Glob::new(pattern.trim_start_matches("./").trim_end_matches('/'));
        let glob: GlobMatcher = glob
            .map_err(|it| Error::Input(it.to_string()))?
            .compile_matcher();
        let is_match = |name: &&String| Path::new(name).ancestors().any(|it| glob.is_match(it));
        let before = matched.len();
        matched.extend(names.iter().filter(is_match).cloned());
        if matched.len() == before {
            let examples = names[..names.len().min(5)].join(", ");
            return Err(Error::Input(format!(
                "`{pattern}` matches no {what}; name one such as {examples}"
            )));
        }
    }
    Ok(matched)
}

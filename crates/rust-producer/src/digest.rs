//! A digest of all that a subject's measurement depends on.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;

use crate::project::Project;
use crate::toolchain::Toolchain;
use crate::{Error, Identity, Origin, Shortcut, Subject, Workshop, cargo, fetch, files};

/// Raise this with every change that can change a measurement, so that stored ones are not reused.
const METHOD: u32 = 4;
/// Variables that change what is compiled.
const BUILD_VARIABLES: [&str; 5] = [
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_BUILD_RUSTFLAGS",
    "CARGO_BUILD_TARGET",
    "CARGO_PROFILE_",
];

/// Variables that a shell changes from one command to the next.
const SHELL_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

pub(crate) type Digest = [u8; 32];

/// Hashes parts, and where one ends and the next begins.
#[derive(Default)]
pub(crate) struct Digester(blake3::Hasher);

/// What a measurement of this subject depends on, besides its settings. It builds nothing.
pub fn identify(workshop: &Workshop, subject: &Subject) -> Result<Identity, Error> {
    let mut digester = Digester::default();
    let mut folder = Path::new("/");
    match &subject.origin {
        Origin::Folder(root) => {
            folder = root;
            for tree in trees(root, None)? {
                digester.and(files::relative(&tree, root).as_os_str().as_encoded_bytes());
                digester.tree(workshop, &tree, |_| false);
            }
            digester.configurations(root);
        }
        Origin::Git { url, revision } => _ = digester.and(fetch::commit(url, revision.as_deref())?),
        fixed => _ = digester.and(serde_json::json!(fixed).to_string()),
    }
    let toolchain = Toolchain::in_folder(folder)?;
    let variables: BTreeSet<_> = (std::env::vars_os())
        .map(|(name, value)| format!("{}={}", name.display(), value.display()))
        .filter(|pair| BUILD_VARIABLES.iter().any(|it| pair.starts_with(it)))
        .collect();
    let selection = subject.selection.what_is_set();
    let rest = serde_json::json!([METHOD, selection, toolchain.description, variables]);
    Ok(Identity {
        digest: blake3::Hash::from(digester.and(rest.to_string()).finish())
            .to_hex()
            .to_string(),
        toolchain: format!("{} on {}", toolchain.version(), toolchain.host()),
    })
}

/// Of all that the runs on a project depend on, but for the text of its parsed sources.
pub(crate) fn context(project: &Project) -> Result<Digester, Error> {
    let mut digester = Digester::default();
    // The copy, as the user may have edited on. Cargo may add a lock file to it.
    let lock = project.workspace.join("Cargo.lock");
    let parsed: HashSet<&Path> = project.sources.files.iter().map(|it| &*it.path).collect();
    digester.tree(project.workshop, &project.workspace, |it| {
        parsed.contains(it) || it == lock
    });
    for (path, _) in files::project_entries(project.workshop, &project.workspace) {
        let path = project.workspace.join(path);
        let mode = path
            .metadata()
            .map(|it| it.permissions())
            .ok()
            .filter(|_| path != lock && !parsed.contains(&*path));
        mode.iter()
            .for_each(|mode| _ = digester.and(format!("{path:?}{mode:?}")));
    }
    digester.and(std::fs::read(project.original.join("Cargo.lock")).unwrap_or_default());
    let trees = trees(&project.pristine, Some(&project.pristine_metadata))?;
    for tree in trees.iter().filter(|it| **it != project.original) {
        digester.tree(project.workshop, tree, |_| false);
    }
    digester.configurations(&project.cargo.folder);
    let variables =
        std::env::vars_os().filter(|(name, _)| !SHELL_VARIABLES.iter().any(|it| name == it));
    let variables: BTreeSet<_> = variables.collect();
    let without = project
        .workshop
        .without
        .iter()
        .filter(|it| **it != Shortcut::Reuse);
    let (without, runtime) = (Vec::from_iter(without), &project.cargo.runtime);
    digester.and(format!(
        "{variables:?}{without:?}{runtime:?}{:?}",
        project.asked
    ));
    Ok(digester)
}

impl Digester {
    pub fn and(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        self.0.update(blake3::hash(part.as_ref()).as_bytes());
        self
    }

    pub fn finish(&self) -> Digest {
        self.0.finalize().into()
    }

    /// Adds the files in a folder. Of a known one, only the outside files that it names count.
    pub fn tree(&mut self, workshop: &Workshop, tree: &Path, is_known: impl Fn(&Path) -> bool) {
        let entries = files::project_entries(workshop, tree).into_iter();
        for (path, _) in entries.filter(|(_, is_folder)| !is_folder) {
            let content = std::fs::read(tree.join(&path)).unwrap_or_default();
            if !is_known(&tree.join(&path)) {
                self.and(path.as_os_str().as_encoded_bytes()).and(&content);
            }
            if path.extension().is_some_and(|it| it == "rs") {
                let outside = named_outside(tree, &path, &String::from_utf8_lossy(&content));
                outside
                    .iter()
                    .flat_map(std::fs::read)
                    .for_each(|it| _ = self.and(it));
            }
        }
    }

    fn configurations(&mut self, folder: &Path) {
        let contents = cargo::configurations(folder)
            .into_iter()
            .flat_map(std::fs::read);
        contents.for_each(|it| _ = self.and(it));
    }
}

/// The files outside a tree that string literals in one of its sources name, as for `include_str!`.
fn named_outside(tree: &Path, source: &Path, text: &str) -> BTreeSet<PathBuf> {
    let literals = text
        .split('"')
        .filter(|it| it.contains("../") && !it.contains('\n'));
    let folders = || source.ancestors().skip(1).map(|it| tree.join(it));
    let paths =
        literals.flat_map(|path| folders().map(move |it| it.join(path.trim_start_matches('/'))));
    let files = paths.flat_map(|it| it.canonicalize());
    files
        .filter(|it| it.is_file() && !it.starts_with(tree))
        .collect()
}

/// The workspace around a folder, and those of its path dependencies.
fn trees(root: &Path, mut known: Option<&Metadata>) -> Result<BTreeSet<PathBuf>, Error> {
    let mut trees = BTreeSet::new();
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        if trees.iter().any(|tree| folder.starts_with(tree)) {
            continue;
        }
        let metadata = known
            .take()
            .cloned()
            .map_or_else(|| cargo::metadata(&folder), Ok)?;
        let dependencies = metadata.packages.iter().flat_map(|it| &it.dependencies);
        pending.extend(dependencies.filter_map(|it| Some(it.path.clone()?.into())));
        let workspace = PathBuf::from(metadata.workspace_root);
        let manifest = files::read_toml(&workspace.join("Cargo.toml"))?;
        let patches = manifest
            .get("patch")
            .and_then(toml::Value::as_table)
            .into_iter()
            .flatten();
        let patches = patches.filter_map(|(_, it)| it.as_table()).flatten();
        let paths = patches.filter_map(|(_, it)| it.get("path")?.as_str());
        pending.extend(paths.flat_map(|path| workspace.join(path).canonicalize()));
        let is_member = folder.starts_with(&workspace);
        trees.extend(
            [workspace]
                .into_iter()
                .chain((!is_member).then_some(folder)),
        );
    }
    Ok(trees)
}

//! A digest of all that a subject's measurement depends on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::toolchain::Toolchain;
use crate::{Error, Origin, Selection, Subject, Workshop, cargo, fetch, files};

/// Raise this with every change that can change a measurement, so that stored ones are not reused.
const METHOD: u32 = 1;
/// Variables that change what is compiled.
const BUILD_VARIABLES: [&str; 5] = [
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_BUILD_RUSTFLAGS",
    "CARGO_BUILD_TARGET",
    "CARGO_PROFILE_",
];

/// What a measurement was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Of the subject's code and selection, the toolchain, the compiler flags and our method.
    pub digest: String,
    /// The compiler's version and platform.
    pub toolchain: String,
}

pub(crate) fn identify(workshop: &Workshop, subject: &Subject) -> Result<Identity, Error> {
    let mut hasher = blake3::Hasher::new();
    let mut add = |bytes: &[u8]| _ = hasher.update(blake3::hash(bytes).as_bytes());
    let mut folder = Path::new("/");
    match &subject.origin {
        Origin::Folder(root) => {
            folder = root;
            for tree in trees(root)? {
                add(files::relative(&tree, root).as_os_str().as_encoded_bytes());
                let entries = files::project_entries(workshop, &tree).into_iter();
                for (path, _) in entries.filter(|(_, is_folder)| !is_folder) {
                    add(path.as_os_str().as_encoded_bytes());
                    let content = std::fs::read(tree.join(&path)).unwrap_or_default();
                    add(&content);
                    if path.extension().is_some_and(|it| it == "rs") {
                        let outside =
                            named_outside(&tree, &path, &String::from_utf8_lossy(&content));
                        outside
                            .iter()
                            .flat_map(std::fs::read)
                            .for_each(|it| add(&it));
                    }
                }
            }
            let configurations = cargo::configurations(root).into_iter();
            configurations
                .flat_map(std::fs::read)
                .for_each(|it| add(&it));
        }
        Origin::Git { url, revision } => add(fetch::commit(url, revision.as_deref())?.as_bytes()),
        fixed => add(serde_json::json!(fixed).to_string().as_bytes()),
    }
    let toolchain = Toolchain::in_folder(folder)?;
    let variables: BTreeSet<_> = (std::env::vars_os())
        .map(|(name, value)| format!("{}={}", name.display(), value.display()))
        .filter(|pair| BUILD_VARIABLES.iter().any(|it| pair.starts_with(it)))
        .collect();
    // Only what is set counts, so that a new kind of selection leaves the stored keys valid.
    let unset = serde_json::json!(Selection::default());
    let mut selection = serde_json::json!(subject.selection);
    if let Some(table) = selection.as_object_mut() {
        table.retain(|key, value| unset[key] != *value);
    }
    let rest = serde_json::json!([METHOD, selection, toolchain.description, variables]);
    add(rest.to_string().as_bytes());
    Ok(Identity {
        digest: hasher.finalize().to_hex().to_string(),
        toolchain: format!("{} on {}", toolchain.version(), toolchain.host()),
    })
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
fn trees(root: &Path) -> Result<BTreeSet<PathBuf>, Error> {
    let mut trees = BTreeSet::new();
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        if trees.iter().any(|tree| folder.starts_with(tree)) {
            continue;
        }
        let metadata = cargo::metadata(&folder)?;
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

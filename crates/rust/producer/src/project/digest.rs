//! A digest of all that a subject's measurement depends on.

use std::fs::File;
use std::path::{Path, PathBuf};

use lab_model::Provenance;
use lab_producer::{Context, Error, Identity, Origin, Subject, VersionFacts, bulk, files};

use super::copy::{Trees, fetch};
use crate::cargo::{self, Configuration, Toolchain};

/// The version of lab's way of measuring. Raise it with every change that can change a measurement,
/// so that stored ones are not reused.
pub(crate) const METHOD: u32 = 8 + lab_mutant_generator::OPERATORS_VERSION;

pub(crate) type Digest = [u8; 32];

/// Hashes a sequence of parts. Moving the boundary between two parts changes the digest.
#[derive(Default)]
pub(crate) struct Digester(blake3::Hasher);

/// Hashes the code, selection, configuration and toolchain of a subject, without building it. A
/// stored measurement is reused only while this digest stays the same.
pub(crate) fn identify(context: &Context, subject: &Subject) -> Result<Identity, Error> {
    let mut digester = Digester::default();
    let cache = real_cache(context);
    let (mut root, mut facts) = (None, VersionFacts::default());
    match &subject.origin {
        Origin::Folder(folder) => {
            root = Some(folder.as_path());
            facts.declared = declared_version(folder);
        }
        Origin::Git { url, revision } => {
            digester.and(
                facts
                    .commit
                    .insert(fetch::commit(url, revision.as_deref())?),
            );
        }
        fixed => _ = digester.and(serde_json::json!(fixed).to_string()),
    }
    // What is downloaded is built in the cache, with the toolchain and the configuration there.
    let folder = root.unwrap_or(&cache);
    let configuration = Configuration::of(folder);
    let trees = Trees::find(root, None, &configuration)?;
    for tree in &trees.from_manifests {
        digester.and(files::relative(tree, folder).as_os_str().as_encoded_bytes());
        digester.packages(context, tree);
    }
    for tree in &trees.from_configuration {
        digester.and("configured").packages(context, tree);
    }
    digester.configuration(&configuration);
    let toolchain = Toolchain::in_folder(folder, &configuration)?;
    let toolchain = match &subject.selection.target {
        Some(target) => toolchain.for_target(Some(target), &configuration)?,
        None => toolchain,
    };
    let selection = subject.selection.what_is_set();
    let rest = serde_json::json!([METHOD, selection, toolchain.description]);
    let digest = blake3::Hash::from(digester.and(rest.to_string()).finish());
    let digest = digest.to_hex().to_string();
    let toolchain = format!("{} on {}", toolchain.version(), toolchain.platform());
    let mut identity = Identity::new(context, subject, digest, toolchain, facts);
    if is_purpose_built(&subject.origin) == Some(true) {
        identity.selection[Provenance::PURPOSE_BUILT] = true.into();
    }
    Ok(identity)
}

/// What the Cargo.toml at the root of a folder or of a built-in crate says under `purpose-built`.
fn is_purpose_built(origin: &Origin) -> Option<bool> {
    let manifest: toml::Table = match origin {
        Origin::Folder(folder) => files::read_toml(&folder.join("Cargo.toml")).ok()?,
        Origin::Files(texts) => {
            let (_, text) = texts.iter().find(|(path, _)| path == "Cargo.toml")?;
            text.parse().ok()?
        }
        _ => return None,
    };
    ["package", "workspace"].into_iter().find_map(|table| {
        let settings = manifest.get(table)?.get("metadata")?.get("lab")?;
        settings.get(Provenance::PURPOSE_BUILT)?.as_bool()
    })
}

/// The version in a folder's manifest, or that of the workspace if the package inherits it or the
/// folder holds no package.
fn declared_version(folder: &Path) -> Option<String> {
    let manifest = |folder: &Path| files::read_toml(&folder.join("Cargo.toml")).ok();
    let mut start = folder.to_owned();
    if let Some(package) = manifest(folder)?.get("package") {
        if let Some(version) = package.get("version")?.as_str() {
            return Some(version.into());
        }
        if let Some(root) = package.get("workspace").and_then(toml::Value::as_str) {
            start.push(root);
        }
    }
    let mut manifests = start.ancestors().filter_map(manifest);
    let workspace = manifests.find_map(|mut table| table.remove("workspace"))?;
    Some(workspace.get("package")?.get("version")?.as_str()?.into())
}

impl Digester {
    /// Adds one part to the digest.
    pub fn and(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        self.0.update(blake3::hash(part.as_ref()).as_bytes());
        self
    }

    pub fn finish(&self) -> Digest {
        self.0.finalize().into()
    }

    /// The first 64 bits of the digest, for parts of which many are kept.
    pub fn short(&self) -> u64 {
        u64::from_le_bytes(self.finish().as_chunks().0[0])
    }

    /// Adds the names and the contents of all files in a folder.
    pub fn tree(&mut self, context: &Context, tree: &Path) {
        self.files(tree, &files::project_entries(context, tree), |_| false);
    }

    /// Hashes the files in a folder of packages. Of big files and folders it hashes only the names.
    pub fn packages(&mut self, context: &Context, tree: &Path) {
        let survey = bulk::survey(context, tree);
        self.and(format!("{:?}", survey.bulky));
        self.files(tree, &survey.entries, |_| false);
    }

    /// Adds the name and the content of each file among the `entries` of the folder `tree`.
    pub fn files(
        &mut self,
        tree: &Path,
        entries: &[(PathBuf, bool)],
        is_left_out: impl Fn(&Path) -> bool,
    ) {
        for (path, is_folder) in entries {
            let file = tree.join(path);
            if !is_folder && !is_left_out(&file) {
                let mut content = blake3::Hasher::new();
                // A file that cannot be read counts as empty.
                let _ = File::open(file).and_then(|file| content.update_reader(file).map(drop));
                self.and(path.as_os_str().as_encoded_bytes());
                self.and(content.finalize().as_bytes());
            }
        }
    }

    pub fn configuration(&mut self, configuration: &Configuration) {
        let (settings, variables) = (configuration.build_settings(), cargo::build_variables());
        self.and(format!("{settings:?}{variables:?}"));
        if let Some(lock) = configuration.moved_lock_file() {
            self.and(std::fs::read(lock).unwrap_or_default());
        }
    }
}

/// The real path of the cache, or of the nearest folder above it that exists.
fn real_cache(context: &Context) -> PathBuf {
    let cache = std::path::absolute(&context.cache).unwrap_or_default();
    let mut real = cache.ancestors().flat_map(Path::canonicalize);
    real.next().unwrap_or_else(|| "/".into())
}

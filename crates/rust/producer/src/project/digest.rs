//! A digest of all that a subject's measurement depends on.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use lab_model::InputKind;
use lab_producer::bulk;
use lab_producer::inputs::{self, Reads};

use crate::build::Builder;
use crate::cargo::toolchain::Toolchain;
use crate::cargo::{self, Configuration};
use crate::project::copy::fetch;
use crate::project::copy::trees::Trees;
use lab_producer::{Context, Error, Identity, Origin, Shortcut, Subject, files};

/// Raise this with every change that can change a measurement, so that stored ones are not reused.
const METHOD: u32 = 5;

pub(crate) type Digest = [u8; 32];

/// Hashes parts, and where one ends and the next begins.
#[derive(Default)]
pub(crate) struct Digester(blake3::Hasher);

/// What a measurement of this subject depends on, besides its settings and what its build and its
/// tests turn out to read. It builds nothing.
pub fn identify(context: &Context, subject: &Subject) -> Result<Identity, Error> {
    let mut digester = Digester::default();
    let cache = real_cache(context);
    let mut root = None;
    match &subject.origin {
        Origin::Folder(folder) => root = Some(folder.as_path()),
        Origin::Git { url, revision } => _ = digester.and(fetch::commit(url, revision.as_deref())?),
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
    let selection = subject.selection.what_is_set();
    let rest = serde_json::json!([METHOD, selection, toolchain.description]);
    Ok(Identity {
        digest: blake3::Hash::from(digester.and(rest.to_string()).finish())
            .to_hex()
            .to_string(),
        toolchain: format!("{} on {}", toolchain.version(), toolchain.platform()),
    })
}

/// A digest of what the runs on a project depend on, as far as that is known before the build. The
/// text of its parsed sources is left out.
pub(crate) fn context(project: &Builder) -> Result<Digester, Error> {
    let mut digester = Digester::default();
    // The copy, as the user may have edited on. Cargo may add a lock file to it.
    let lock = project.workspace.join("Cargo.lock");
    let parsed: HashSet<&Path> = project.sources.files.iter().map(|it| &*it.path).collect();
    let bulk = &project.cargo.bulk;
    let is_bulky = |path: &Path| bulk.original_of(path).is_some();
    let entries = files::entries_except(project.context, &project.workspace, is_bulky);
    digester.and(format!("{:?}", bulk.parts()));
    digester.files(&project.workspace, &entries, |path| {
        parsed.contains(path) || path == lock
    });
    for (path, _) in entries {
        let path = project.workspace.join(path);
        let is_left_out =
            path == lock || parsed.contains(&*path) || (project.context.is_output)(&path);
        if !is_left_out && let Ok(metadata) = path.metadata() {
            digester.and(format!("{path:?}{:?}", metadata.permissions()));
        }
    }
    digester.and(std::fs::read(project.original.join("Cargo.lock")).unwrap_or_default());
    for tree in project
        .trees
        .iter()
        .filter(|tree| **tree != project.original)
    {
        digester.packages(project.context, tree);
    }
    digester.configuration(&project.configuration);
    let variables = inputs::environment();
    let without = project
        .context
        .without
        .iter()
        .filter(|it| **it != Shortcut::Reuse);
    let (without, runtime) = (Vec::from_iter(without), &project.cargo.runtime.folder);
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

    /// Adds the names and the contents of all files in a folder.
    pub fn tree(&mut self, context: &Context, tree: &Path) {
        self.files(tree, &files::project_entries(context, tree), |_| false);
    }

    /// Adds the files in a folder of packages. Of its bulky parts it adds only the names.
    fn packages(&mut self, context: &Context, tree: &Path) {
        let survey = bulk::survey(context, tree);
        self.and(format!("{:?}", survey.bulky));
        self.files(tree, &survey.entries, |_| false);
    }

    fn files(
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

    /// Adds the present state of what was read. If that is unknown, the digest equals no other.
    pub fn reads(&mut self, reads: &Reads) -> &mut Self {
        let recorded = inputs::record(reads);
        if recorded
            .iter()
            .any(|input| input.kind == InputKind::Unknown)
        {
            self.and(format!("{:?}", SystemTime::now()));
        }
        self.and(format!("{recorded:?}"))
    }

    fn configuration(&mut self, configuration: &Configuration) {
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
    let real = cache
        .ancestors()
        .find_map(|folder| folder.canonicalize().ok());
    real.unwrap_or_else(|| "/".into())
}

//! A digest of all that test runs depend on besides the parsed sources, for the reuse of results.

use std::collections::HashSet;
use std::path::Path;

use lab_producer::{Shortcut, files, inputs};

use super::builder::Builder;
use crate::project::digest::{Digester, METHOD};

/// Hashes what the runs on a project depend on, as far as that is known before the build. The text
/// of the parsed sources is left out, so that results can outlast an edit of other functions.
pub(crate) fn context_digest(builder: &Builder) -> Digester {
    let (context, workspace) = (builder.context, &builder.workspace);
    let mut digester = Digester::default();
    // The copy is hashed, as the user may have edited on. Cargo may add a lock file to it.
    let lock = workspace.join("Cargo.lock");
    let parsed = builder.sources.files.iter().map(|file| file.path.as_path());
    let left_out: HashSet<&Path> = parsed.chain([lock.as_path()]).collect();
    let is_bulky = |path: &Path| builder.bulk.original_of(path).is_some();
    let entries = files::entries_except(context, workspace, is_bulky);
    digester.and(format!("{:?}", builder.bulk.parts()));
    digester.files(workspace, &entries, |path| left_out.contains(path));
    for (path, _) in entries {
        let path = workspace.join(path);
        let is_left_out = left_out.contains(&*path) || (context.is_output)(&path);
        if !is_left_out && let Ok(metadata) = path.metadata() {
            digester.and(format!("{path:?}{:?}", metadata.permissions()));
        }
    }
    digester.and(std::fs::read(builder.original.join("Cargo.lock")).unwrap_or_default());
    for tree in builder.trees.iter() {
        if *tree != builder.original {
            digester.packages(context, tree);
        }
    }
    digester.configuration(&builder.configuration);
    let mut without = context.without.to_vec();
    without.retain(|shortcut| *shortcut != Shortcut::Reuse);
    let (variables, asked) = (inputs::environment(), &builder.asked);
    let runtime = &builder.cargo.runtime.folder;
    digester.and(METHOD.to_string());
    digester.and(format!("{variables:?}{without:?}{runtime:?}{asked:?}"));
    digester
}

//! Collects what the tests read outside the copy, the JDK and Maven's repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use lab_model::Inputs;
use lab_process::Activity;
use lab_producer::inputs::{self, Reads};

use crate::project::pom::normalize;

const USES_NETWORK: &str = "a test uses the network";

/// The files and environment variables outside the subject that its build and tests have read. A
/// stored result is reused only while these are unchanged.
pub struct TestReads(Mutex<Collected>);

struct Collected {
    /// The subject's folder in the cache.
    scratch: PathBuf,
    /// Folders whose files do not count as inputs of a stored result, even if a test reads them.
    ignored: BTreeSet<PathBuf>,
    reads: Reads,
    inputs: Inputs,
}

impl TestReads {
    /// Starts a record of what tests read, from the build's `inputs`. Unless the sandbox can watch
    /// test runs (`sees_runs`), their reads are marked as unknown.
    pub fn new(inputs: Inputs, sees_runs: bool, scratch: &Path) -> Self {
        let collected = Self(Mutex::new(Collected {
            scratch: scratch.into(),
            ignored: lab_process::KERNEL_FOLDERS.map(PathBuf::from).into(),
            reads: Reads::default(),
            inputs,
        }));
        collected.ignore(scratch);
        if !sees_runs {
            collected.merge(inputs::record(&Reads {
                unknown: Some("this system cannot show what tests read".into()),
                ..Reads::default()
            }));
        }
        collected
    }

    /// Stops counting files in this folder as inputs on which a stored result depends.
    pub fn ignore(&self, folder: &Path) {
        self.lock().ignored.insert(folder.into());
    }

    /// Adds the fingerprints of what a test run has read, unless an earlier run read it too.
    pub fn note(&self, activity: &Activity, may_read_variables: bool) {
        let mut collected = self.lock();
        let (scratch, ignored, reads) = (&collected.scratch, &collected.ignored, &collected.reads);
        let is_outside = |path: &&PathBuf| !ignored.iter().any(|folder| path.starts_with(folder));
        // To resolve a path, the JVM looks up each folder on the way.
        let is_beside = |path: &&PathBuf| !ignored.iter().any(|folder| folder.starts_with(path));
        let [opened, looked_up] = [&activity.opened, &activity.looked_up]
            .map(|paths| BTreeSet::from_iter(paths.iter().map(|path| original(scratch, path))));
        let opened = opened.difference(&reads.contents);
        let looked_up = looked_up.difference(&reads.entries).filter(is_outside);
        let new = Reads {
            contents: opened.filter(is_outside).cloned().collect(),
            entries: looked_up.filter(is_beside).cloned().collect(),
            whole_environment: !reads.whole_environment
                && (may_read_variables || !activity.programs.is_empty()),
            unknown: activity.communicated.then(|| USES_NETWORK.into()),
            ..Reads::default()
        };
        collected.inputs.merge(inputs::record(&new));
        collected.reads.merge(new);
    }

    /// Adds the inputs of runs that an earlier command made.
    pub fn merge(&self, inputs: Inputs) {
        self.lock().inputs.merge(inputs);
    }

    /// The fingerprints of what the build and all test runs so far have read.
    pub fn inputs(&self) -> Inputs {
        self.lock().inputs.clone()
    }

    fn lock(&self) -> MutexGuard<'_, Collected> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Follows a path that leaves the copy through a link, to the user's own file beside the project.
fn original(scratch: &Path, path: &Path) -> PathBuf {
    if !path.starts_with(scratch) {
        return path.into();
    }
    let (mut resolved, mut components) = (PathBuf::new(), path.components());
    while let Some(component) = components.next() {
        resolved = normalize(&resolved.join(component));
        if resolved.starts_with(scratch)
            && let Ok(target) = resolved.read_link()
        {
            return resolved
                .with_file_name(target)
                .components()
                .chain(components)
                .collect();
        }
    }
    resolved
}

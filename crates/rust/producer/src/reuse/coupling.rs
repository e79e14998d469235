//! Whether the tests of a binary can affect each other when they run in one process.
//!
//! If they cannot, a new test gives no reason to run all of them together again on each survivor.
//! The statics of downloaded crates are taken for caches, such as those of a regex or a thread pool.

use std::path::Path;

use super::dependencies::Packages;
use crate::run::baseline::Baseline;
use crate::run::symbols;
use crate::run::test_inputs::TestInputs;

/// Whether a test may leave a file that another finds, or talks to something outside.
pub(super) fn shares_files(baseline: &Baseline, inputs: &TestInputs) -> bool {
    let activity = &baseline.activity;
    let writes_elsewhere = activity.wrote && baseline.setup.permissions != Default::default();
    activity.communicated || writes_elsewhere || inputs.names_temporary_file
}

/// Whether a binary holds a static of the user's own code, or can change its whole process.
pub(super) fn shares_memory(binary: &Path, packages: &Packages) -> bool {
    symbols::keeps_state_of(binary, &packages.local_crates)
}

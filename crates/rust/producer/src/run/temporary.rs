//! Names the temporary folders of runs, so that no two runs under way share one.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lab_runtime::layout::FOLDER_BYTES;

use crate::build::Test;

static RESERVED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// The name of a temporary folder, which no other run gets until this is dropped. It is short, as
/// the path of a socket in that folder must be.
pub(super) struct FolderName(String);

impl FolderName {
    /// The name that a test's run gets unless another run of that test is under way. So a test whose
    /// states hold that path has the same ones each time.
    pub fn first(test: &Test) -> String {
        hashed(&test.name)
    }

    pub fn reserve(test: &Test) -> Self {
        let (mut reserved, mut name) = (reserved(), Self::first(test));
        while !reserved.insert(name.clone()) {
            name = hashed(&name);
        }
        Self(name)
    }
}

impl Deref for FolderName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Drop for FolderName {
    fn drop(&mut self) {
        reserved().remove(&self.0);
    }
}

fn hashed(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..FOLDER_BYTES].into()
}

fn reserved() -> MutexGuard<'static, BTreeSet<String>> {
    RESERVED.lock().unwrap_or_else(PoisonError::into_inner)
}

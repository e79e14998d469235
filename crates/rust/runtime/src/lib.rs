//! The source of the library that `lab` links into the code it measures.
//!
//! That library lies in `embedded/`. It must be compiled by the subject's own toolchain, so this
//! crate carries it as text, beside the [`layout`] of the memory through which the two sides talk.
//! Cargo checks and tests it through the workspace in `workspace/`.

#[path = "../embedded/probes/access.rs"]
pub mod access;
#[path = "../embedded/search/exchange.rs"]
pub mod exchange;
#[path = "../embedded/layout.rs"]
pub mod layout;
#[path = "../embedded/sqlite/rejections/protocol.rs"]
pub mod rejections;
#[path = "../embedded/sqlite/sql/mod.rs"]
pub mod sql;

use std::path::Path;

use include_dir::{Dir, include_dir};

/// The name by which instrumented code refers to the runtime.
pub const CRATE_NAME: &str = "__lab";

/// The name of the crate that stands in for libtest.
pub const REWINDER_NAME: &str = "__lab_rewinder";

/// The path of the runtime's crate root among the [`sources`].
pub const ROOT: &str = "lib.rs";

/// The crate root, among the [`sources`], of the libtest stand-in that runs mutants in batches.
pub const REWINDER_ROOT: &str = "rewinder/lib.rs";

/// The edition of the embedded source, whose macros rely on this edition's rule for temporaries at
/// the end of a block.
pub const EDITION: &str = "2021";

/// The source of the runtime and the libtest stand-in. A change to a file rebuilds this crate.
static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/embedded");

/// The relative path and the text of each source file of the runtime and of the libtest stand-in.
pub fn sources() -> Vec<(&'static Path, &'static str)> {
    let (mut sources, mut folders) = (Vec::new(), vec![&EMBEDDED]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        let files = folder.files();
        sources.extend(files.filter_map(|file| Some((file.path(), file.contents_utf8()?))));
    }
    sources
}

/// The text of an expression that is true once the state probe or mutation site `slot` has nothing
/// more to do in a test run. It is not `const`. A very high `slot` has none.
///
/// The subject may forbid `unsafe`, but `lab` compiles it with all lints capped.
pub fn is_asleep(slot: u32) -> Option<String> {
    let digits = format!("{slot:04x}");
    let fields = String::from_iter(digits.chars().flat_map(|digit| ['.', 'x', digit]));
    (slot < layout::SLEEPERS).then(|| format!("unsafe {{ ::{CRATE_NAME}::ASLEEP{fields} }}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digits_of_a_slot_name_its_flag() {
        let expected = "unsafe { ::__lab::ASLEEP.x0.x0.x1.xf }";
        assert_eq!(is_asleep(31).unwrap(), expected);
        assert_eq!(is_asleep(layout::SLEEPERS), None);
    }

    #[test]
    fn both_roots_are_among_the_sources() {
        for root in [ROOT, REWINDER_ROOT] {
            assert!(sources().iter().any(|(path, _)| *path == Path::new(root)));
        }
    }
}

//! The source of the library that `lab` links into the code it measures.
//!
//! That library lies in `embedded/`. It must be compiled by the subject's own toolchain, so this
//! crate carries it as text, beside the [`layout`] of the memory through which the two sides talk.

#[path = "../embedded/layout.rs"]
pub mod layout;

/// The name by which instrumented code refers to the runtime.
pub const CRATE_NAME: &str = "__lab";

/// Its macros rely on this edition's rule for temporaries at the end of a block.
pub const EDITION: &str = "2021";

macro_rules! embed {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../embedded/", $name)))),+]
    };
}

/// The name and text of each file. The first is the crate root.
pub const SOURCES: &[(&str, &str)] = embed!(
    "lib.rs",
    "debug_text.rs",
    "hasher.rs",
    "layout.rs",
    "probe.rs",
    "server.rs",
    "session.rs",
    "std_types.rs",
    "switch.rs",
    "unstable.rs"
);

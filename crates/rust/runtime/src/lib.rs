//! The source of the library that `lab` links into the code it measures.
//!
//! That library lies in `embedded/`. It must be compiled by the subject's own toolchain, so this
//! crate carries it as text, beside the [`layout`] of the memory through which the two sides talk.

#[path = "../embedded/search/exchange.rs"]
pub mod exchange;
#[path = "../embedded/layout.rs"]
pub mod layout;
#[cfg(test)]
#[path = "../embedded/type_names.rs"]
mod type_names;

/// The name by which instrumented code refers to the runtime.
pub const CRATE_NAME: &str = "__lab";

/// The name of the crate that stands in for libtest.
pub const REWINDER_NAME: &str = "__lab_rewinder";

/// The root of the runtime among the [`SOURCES`].
pub const ROOT: &str = "lib.rs";

/// The root of the rewinder.
pub const REWINDER_ROOT: &str = "rewinder/lib.rs";

/// Its macros rely on this edition's rule for temporaries at the end of a block.
pub const EDITION: &str = "2021";

/// An expression that is true once a slot has nothing more to do in a run. It cannot be evaluated
/// at compile time. `None` for a slot that never sleeps.
pub fn is_asleep(slot: u32) -> Option<String> {
    let fields: String = format!("{slot:04x}")
        .chars()
        .flat_map(|it| ['.', 'x', it])
        .collect();
    (slot < layout::SLEEPERS).then(|| format!("::{CRATE_NAME}::ASLEEP.slots{fields}"))
}

macro_rules! embed {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../embedded/", $name)))),+]
    };
}

/// The name and text of each file.
pub const SOURCES: &[(&str, &str)] = embed!(
    "lib.rs",
    "casting.rs",
    "debug_text.rs",
    "filter.rs",
    "frame.rs",
    "hasher.rs",
    "layout.rs",
    "mark.rs",
    "pointee.rs",
    "pristine.rs",
    "probe.rs",
    "rewinder/batch.rs",
    "rewinder/fence.rs",
    "rewinder/lib.rs",
    "rewinder/lookout.rs",
    "rewinder/snapshot.rs",
    "rewinder/vault.rs",
    "scalar.rs",
    "search/clock.rs",
    "search/exchange.rs",
    "search/fence.rs",
    "search/gauge.rs",
    "search/lent.rs",
    "search/mod.rs",
    "search/supply.rs",
    "search/trail.rs",
    "search/worker.rs",
    "server.rs",
    "session.rs",
    "sleep.rs",
    "stable.rs",
    "std_types.rs",
    "switch.rs",
    "type_names.rs",
    "unstable.rs",
    "variables.rs"
);

//! Turns what the user names into subjects: folders, published packages, git URLs and manifests.

mod cargo_arguments;
pub(crate) mod document;
mod manifest;
mod mutants_toml;
mod origins;
mod resolve;

pub use cargo_arguments::CargoArguments;
pub use mutants_toml::{CommandSettings, ConfigFile, configure};
pub use resolve::check_names;
pub use resolve::{resolve, resolve_one};

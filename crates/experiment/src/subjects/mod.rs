//! Turns what the user names into subjects: folders, published packages, git URLs, manifests and
//! stored measurements.

mod cargo_arguments;
pub(crate) mod document;
mod manifest;
mod mutants_toml;
mod origins;
mod resolve;
mod stored;
mod versions;

pub use cargo_arguments::CargoArguments;
pub use mutants_toml::{CommandSettings, ConfigFile, configure};
pub use resolve::check_names;
pub use resolve::{resolve, resolve_one};
pub use stored::names_measurement;
pub use versions::{VersionFinder, Versions};

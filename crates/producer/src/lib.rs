//! What all producers of measurements share: subjects, the cache and errors.

mod advice;
mod context;
pub mod coverage;
mod disk;
mod error;
mod file_filter;
pub mod globs;
mod identity;
pub mod interruption;
pub mod isolation;
pub mod pool;
mod producer;
mod product_code;
mod request;
mod selection;
mod shortcut;
mod subject;
mod verification;

pub use advice::advice;
pub use context::Context;
pub use disk::{bulk, cache, checkout, files, git, inputs};
pub use error::{Error, last_lines};
pub use file_filter::FileFilter;
pub use identity::{Identity, VersionFacts};
pub use producer::{EnclosingProject, OpenSubject, Producer, Project, STACK_BYTES, producer_of};
pub use product_code::{OtherFile, ProductCode};
pub use request::{Changes, Effort, KillSettings, Sample, Scope, StateSettings};
pub use selection::Selection;
pub use shortcut::Shortcut;
pub use subject::{Origin, Subject};
pub use verification::{Finding, Verification};

//! Every call of cargo and rustc. Nothing here knows how a project is copied or instrumented.

mod commands;
mod compiler;
mod metadata;
mod process;
mod settings;

pub use commands::build::Build;
pub(crate) use commands::build::headline;
pub use commands::driver::Cargo;
pub(crate) use commands::features::Resolved;
pub(crate) use commands::recording::{Launch, RECORDED, Record};
pub(crate) use commands::targets::{named_targets, target_kind, tests_target};
pub(crate) use compiler::call::{CallRecorder, CompilerCall};
pub use compiler::compilation::Compilation;
pub(crate) use compiler::dep_info::DepInfo;
pub(crate) use compiler::retry::{Answer, Report, Version, retry_channel};
pub(crate) use compiler::roles::Role;
pub(crate) use compiler::runtime::Recipe;
pub use compiler::runtime::{Purpose, Runtime};
pub(crate) use compiler::served::{SERVED_VARIABLE, ServedMacros};
pub(crate) use compiler::wrapper::UNLINTED_VARIABLE;
pub use compiler::wrapper::serve_if_compiler_wrapper;
pub(crate) use metadata::{
    download, enclosing_project, is_local, metadata, metadata_of_copy, package_name,
};
pub(crate) use process::Run;
pub use settings::configuration::Variable;
pub(crate) use settings::configuration::{Configuration, build_variables, is_installed};
pub(crate) use settings::doubles::{avoid_doubles, refuse_foreign_settings};
pub(crate) use settings::redirections::Redirections;
pub use settings::toolchain::Toolchain;

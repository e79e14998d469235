//! The calls of rustc: building the runtime, linking it in, and noting what was compiled.

pub(super) mod call;
pub(super) mod compilation;
pub(super) mod dep_info;
mod precompiled;
pub(super) mod recorder;
pub(super) mod retry;
pub(super) mod roles;
pub(super) mod runtime;
mod runtime_options;
pub(super) mod served;
pub(super) mod wrapper;

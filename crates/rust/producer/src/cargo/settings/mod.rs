//! The user's configuration of cargo, and the toolchain that it chooses.

pub(super) mod configuration;
pub(super) mod doubles;
pub(super) mod redirections;
pub(super) mod toolchain;

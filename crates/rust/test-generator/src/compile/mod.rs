//! Builds the instrumented library, and the driver that calls its functions.

pub mod environment;
pub mod index;
pub mod instrumented;
pub mod linker;

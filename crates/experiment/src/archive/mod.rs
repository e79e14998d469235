//! Packs a study into one file, and gets its results from that file with no build.

mod contents;
mod packing;
mod unpacking;

pub use packing::Packing;
pub use unpacking::{Recomputed, Unpacked};

//! A study in one file: a tar archive with the SHA-256 checksum of each file in it.
//!
//! The archive is not compressed. Its Parquet files are already, and so it cannot unpack to more
//! than its own size.

mod checksums;
mod reading;
mod writing;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use reading::unpack;
pub use writing::{Content, pack};

/// Whether a file starts as an archive that `lab` wrote does.
pub fn is_archive(path: &Path) -> bool {
    let mut start = [0; checksums::ROOT.len()];
    let mut read = || File::open(path)?.read_exact(&mut start);
    path.is_file() && read().is_ok() && start == checksums::ROOT.as_bytes()
}

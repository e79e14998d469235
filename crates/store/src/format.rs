//! The names and numbers that fix the format of stored results.

use std::collections::BTreeMap;

/// The format version of all files that this release writes.
pub const FORMAT_VERSION: u32 = 1;

pub(crate) const PREFIX: &str = "lab.";
pub(crate) const VERSION_KEY: &str = "format_version";
pub(crate) const TABLE_KEY: &str = "table";

/// Lab's entries in the metadata of a Parquet file, without the [`PREFIX`] of their keys.
pub(crate) type Keys = BTreeMap<String, String>;

/// The start of the name of an unfinished file or folder.
pub(crate) const DRAFT_PREFIX: &str = ".lab-draft-";
/// The start of the name of a part that was set aside. A number and its former name follow.
pub(crate) const REPLACED_PREFIX: &str = "replaced-";
/// How many hexadecimal digits end the name of a part's folder.
pub(crate) const KEY_DIGITS: usize = 16;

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
/// The prefix of a superseded result's folder. A number and the folder's former name follow.
pub(crate) const REPLACED_PREFIX: &str = "replaced-";
/// How many hexadecimal digits of a hash end the folder name of a stored coverage or kill matrix.
pub(crate) const KEY_DIGITS: usize = 16;

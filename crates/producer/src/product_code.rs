//! The code of one version of a subject, for a comparison with another.

use std::collections::BTreeMap;

/// What a subject's libraries and programs are built from. Files that only tests compile are no part.
#[derive(Default)]
pub struct ProductCode {
    /// The path from the subject's root and the text of each source file.
    pub files: Vec<(String, String)>,
    /// The other files that a build reads, by their paths. Their old contents are not put back.
    pub others: BTreeMap<String, OtherFile>,
}

/// A file that is no source of a library or a program, and may still decide what those do.
#[derive(PartialEq, Eq)]
pub struct OtherFile {
    /// What the file is, as a clause for the user, such as "it is a build script".
    pub role: &'static str,
    /// The part of the file's content that matters.
    pub content: Vec<u8>,
}

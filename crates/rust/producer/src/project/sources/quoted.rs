//! Finds the instrumentation that a macro has turned into text, as `stringify!` does.

use std::collections::HashSet;
use std::io::BufRead;

use cargo_metadata::Artifact;
use lab_producer::{Error, files};
use lab_syntax::TRACER_PREFIX;

use crate::cargo::is_local;

/// The byte with which rustc ends each name in a library's metadata. Such a name is no text that a
/// program can see.
const END_OF_NAME: u8 = 0xc1;

/// The names of the tracers that show as text in the programs and libraries of local packages.
pub(crate) fn quoted_tracers(artifacts: &[Artifact]) -> Result<HashSet<String>, Error> {
    let mut names = HashSet::new();
    for artifact in artifacts
        .iter()
        .filter(|artifact| is_local(&artifact.package_id))
    {
        for file in artifact.filenames.iter().filter(|file| file.is_file()) {
            search(&files::read(file.as_ref())?, &mut names);
        }
    }
    Ok(names)
}

fn search(mut bytes: &[u8], names: &mut HashSet<String>) {
    let (first, others) = TRACER_PREFIX.as_bytes().split_at(1);
    // `skip_until` uses the C library's `memchr`, which is fast in every build of lab.
    while bytes.skip_until(first[0]).is_ok() && !bytes.is_empty() {
        let Some(rest) = bytes.strip_prefix(others) else {
            continue;
        };
        let numbers = rest.split_inclusive(|byte| !byte.is_ascii_digit()).take(2);
        let (numbers, after) = rest.split_at(numbers.map(<[u8]>::len).sum());
        if after.first() != Some(&END_OF_NAME) {
            names.insert(format!(
                "{TRACER_PREFIX}{}",
                String::from_utf8_lossy(numbers)
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_in_a_string_and_not_in_metadata() {
        let prefix = TRACER_PREFIX.as_bytes();
        let bytes = [
            b"Q let ",
            prefix,
            b"7_0_ = ",
            prefix,
            b"8_0_\xc1",
            prefix,
            b"9_12_3",
        ]
        .concat();
        let mut names = HashSet::new();
        search(&bytes, &mut names);
        let expected = ["7_0_", "9_12_"].map(|numbers| format!("{TRACER_PREFIX}{numbers}"));
        assert_eq!(names, HashSet::from(expected));
    }
}

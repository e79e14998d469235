//! The list of an archive's files with their checksums, in the form that `sha256sum -c` reads.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

/// The folder that holds all files of an archive.
pub const ROOT: &str = "lab-study/";
/// The name of the list.
pub const LIST: &str = "SHA256SUMS";

/// The checksum of each file, in hexadecimal, by its path below [`ROOT`].
pub type Checksums = BTreeMap<String, String>;

pub fn of_file(path: &Path) -> io::Result<String> {
    of_content(File::open(path)?)
}

pub fn of_content(mut content: impl Read) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = content.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}

pub fn to_text(checksums: &Checksums) -> String {
    checksums
        .iter()
        .map(|(path, sum)| format!("{sum}  {path}\n"))
        .collect()
}

/// Reads a list, or returns the number of its first line that is no checksum with a path.
pub fn parse(text: &str) -> Result<Checksums, usize> {
    let mut checksums = Checksums::new();
    for (index, line) in lab_model::text::without_bom(text).lines().enumerate() {
        if line.trim().is_empty() {
            continue;
        }
        let (sum, rest) = line.split_once(' ').ok_or(index + 1)?;
        let path = rest.strip_prefix([' ', '*']).ok_or(index + 1)?;
        let path = path.trim_start_matches("./").trim_end();
        if sum.len() != 64 || checksums.insert(path.into(), sum.to_lowercase()).is_some() {
            return Err(index + 1);
        }
    }
    Ok(checksums)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_checksum_is_that_of_the_standards_example() {
        assert_eq!(
            super::of_content(&b"abc"[..]).unwrap(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );
    }
}

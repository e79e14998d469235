//! Tells the files that lab wrote from a user's files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use lab_model::{Coverage, KillMatrix, RealFaults};

use crate::archive::is_archive;
use crate::format::{DRAFT_PREFIX, KEY_DIGITS, PREFIX, REPLACED_PREFIX, VERSION_KEY};
use crate::{ShardOutcomes, StoredPart};

/// Whether `lab` wrote this file. Drafts and the tables of a measurement are known by their own or
/// their folder's name, even if they are cut short, other Parquet files by their metadata, and
/// archives by their start.
pub fn is_ours(path: &Path) -> bool {
    let last_names = path.iter().rev().take(2);
    last_names.filter_map(|name| name.to_str()).any(is_our_name)
        || path.extension() == Some("parquet".as_ref()) && has_version_key(path).unwrap_or(false)
        || path.extension() == Some("tar".as_ref()) && is_archive(path)
}

fn is_our_name(name: &str) -> bool {
    let replaced = name.strip_prefix(REPLACED_PREFIX);
    let replaced = replaced.and_then(|rest| rest.split_once('-'));
    let name = replaced.map_or(name, |(_number, former_name)| former_name);
    name.starts_with(DRAFT_PREFIX) || is_part_name(name) || is_named_as(name, RealFaults::NAME)
}

/// Whether a folder with this name holds a coverage, a kill matrix or a shard.
pub(crate) fn is_part_name(name: &str) -> bool {
    let parts = [Coverage::NAME, KillMatrix::NAME, ShardOutcomes::NAME];
    parts.iter().any(|part| is_named_as(name, part))
}

/// Whether a name is that of this kind of part, followed by a whole key.
fn is_named_as(name: &str, kind: &str) -> bool {
    name.split_once('-').is_some_and(|(part, key)| {
        part == kind && key.len() == KEY_DIGITS && key.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

fn has_version_key(path: &Path) -> io::Result<bool> {
    let (mut file, mut footer) = (File::open(path)?, Vec::new());
    let start = file.metadata()?.len().saturating_sub(64 << 10);
    file.seek(SeekFrom::Start(start))?;
    file.read_to_end(&mut footer)?;
    let key = format!("{PREFIX}{VERSION_KEY}").into_bytes();
    Ok(footer.windows(key.len()).any(|bytes| bytes == key))
}

#[cfg(test)]
mod tests {
    use super::is_our_name;

    #[test]
    fn a_part_is_known_by_its_kind_and_a_whole_key() {
        assert!(is_our_name("states-0123456789abcdef"));
        assert!(is_our_name("replaced-2-shard-0123456789abcdef"));
        assert!(!is_our_name("states-2019") && !is_our_name("other-0123456789abcdef"));
    }
}

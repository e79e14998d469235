//! Reads a text that a user saved, on whatever system.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::notice::Notice;

/// With no byte order mark, and with `\n` at the end of each line.
pub fn read_text(path: &Path, max_bytes: u64, notices: &mut Vec<Notice>) -> io::Result<String> {
    let mut bytes = Vec::new();
    let is_large = path.metadata()?.len() > max_bytes
        || File::open(path)?
            .take(max_bytes + 1)
            .read_to_end(&mut bytes)? as u64
            > max_bytes;
    if is_large {
        return Err(io::Error::other(format!(
            "it is larger than {} MiB",
            max_bytes >> 20
        )));
    }
    let (text, encoding, is_faulty) = UTF_8.decode(&bytes);
    let text = match is_faulty {
        _ if text.contains('\0') => return Err(io::Error::other("it is not plain text")),
        false => text,
        true if encoding != UTF_8 => return Err(io::Error::other("it is no valid UTF-16")),
        true => {
            notices.push(Notice::Warning(format!(
                "{} is not UTF-8, and is read as Windows-1252",
                path.display()
            )));
            WINDOWS_1252.decode(&bytes).0
        }
    };
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

//! Reads a text file that a user saved, on whatever system.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::error::Error;
use crate::notice::Notice;

const MAX_REPORT_BYTES: u64 = 1 << 30;

/// Reads another tool's report of mutants or of coverage.
pub(crate) fn read_report(path: &Path, notices: &mut Vec<Notice>) -> Result<String, Error> {
    read_text(path, MAX_REPORT_BYTES, notices).map_err(|cause| {
        let fix = "name an XML, JSON, CSV or LCOV file of up to 1 GiB that is not compressed";
        Error::Invalid(format!("cannot read {}: {cause}; {fix}", path.display()))
    })
}

/// Reads a file as UTF-8, as UTF-16 if it has that mark, or else, with a warning, as Windows-1252.
/// The text has no byte order mark, and its lines end in `\n`.
pub fn read_text(path: &Path, max_bytes: u64, notices: &mut Vec<Notice>) -> io::Result<String> {
    let mut bytes = Vec::new();
    // A pipe has no length, so the reading itself is limited too.
    let mut read = || {
        File::open(path)?
            .take(max_bytes + 1)
            .read_to_end(&mut bytes)
    };
    if path.metadata()?.len() > max_bytes || read()? as u64 > max_bytes {
        let fault = format!("it is larger than {} MiB", max_bytes >> 20);
        return Err(io::Error::other(fault));
    }
    let (mut text, encoding, is_malformed) = UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(io::Error::other("it is not plain text"));
    } else if is_malformed && encoding != UTF_8 {
        return Err(io::Error::other("it is no valid UTF-16"));
    } else if is_malformed {
        let warning = format!(
            "{} is not UTF-8, and is read as Windows-1252",
            path.display()
        );
        notices.push(Notice::Warning(warning));
        text = WINDOWS_1252.decode(&bytes).0;
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

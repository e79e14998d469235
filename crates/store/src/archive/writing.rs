//! Writes an archive. The same files give the same bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;

use tar::{Builder, EntryType, Header};

use super::checksums::{self, Checksums, LIST, ROOT};

/// The time of each file, 2000-01-01. Some versions of tar warn of a time of 0.
const FIXED_TIME: u64 = 946_684_800;

/// What one file of an archive holds.
pub enum Content {
    /// The content of this file.
    File(PathBuf),
    /// This text.
    Text(String),
}

/// Writes these files, each under its path, with a list of their checksums. The archive holds no
/// owner and no time of this machine.
pub fn pack(files: &BTreeMap<String, Content>, archive: &File) -> io::Result<()> {
    let mut sums = Checksums::new();
    for (path, content) in files {
        sums.insert(path.clone(), checksums::of_content(content.open()?.0)?);
    }
    let list = Content::Text(checksums::to_text(&sums));
    let others = files.iter().map(|(path, content)| (path.as_str(), content));
    let mut builder = Builder::new(BufWriter::new(archive));
    for (path, content) in [(LIST, &list)].into_iter().chain(others) {
        let (reader, size) = content.open()?;
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::Regular);
        header.set_size(size);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(FIXED_TIME);
        builder.append_data(&mut header, format!("{ROOT}{path}"), reader.take(size))?;
    }
    builder.into_inner()?.flush()?;
    archive.sync_all()
}

impl Content {
    /// A reader of the content, and its size.
    fn open(&self) -> io::Result<(Box<dyn Read + '_>, u64)> {
        match self {
            Self::Text(text) => Ok((Box::new(text.as_bytes()), text.len() as u64)),
            Self::File(path) => {
                let named = |error: io::Error| {
                    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
                };
                let file = File::open(path).map_err(named)?;
                let size = file.metadata()?.len();
                Ok((Box::new(file), size))
            }
        }
    }
}

//! Spares cargo the crates whose instrumented text is what it was in the last run.
//!
//! Between two runs the copy holds the unchanged text, so each file is written anew, and cargo goes
//! by its time of modification. A file that has its old text again therefore gets its old time back.
//! The wrapper of rustc removes the record of those times whenever it compiles a member, so one that
//! exists is true of all that was built.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use lab_producer::{Error, Shortcut, files};

use super::builder::Builder;
use crate::project::digest::{Digest, Digester};

/// The time of modification of each instrumented file, by a digest of its path and its text.
type Record = BTreeMap<Digest, SystemTime>;

/// Gives each instrumented file the time that its text had in the last build, or else the present.
/// It is for a builder's first build. The unchanged text is always written anew, so that no other
/// kind of build meets an old time. Returns the files that have got an old one.
pub(super) fn restore<'a>(builder: &'a Builder) -> Result<BTreeSet<&'a Path>, Error> {
    // Build scripts that call the subject must run again, to show what they call.
    let may_keep = builder.context.takes(Shortcut::Reuse) && builder.used_while_building.is_empty();
    let bytes = fs::read(builder.cargo.timestamps())
        .ok()
        .filter(|_| may_keep);
    let record: Option<Record> = bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok());
    let record = record.unwrap_or_default();
    let mut as_before = BTreeSet::new();
    for path in instrumented_files(builder) {
        let Some(time) = record.get(&digest(path)?) else {
            files::write_anew(path, files::read(path)?)?;
            continue;
        };
        File::open(path)
            .and_then(|file| file.set_modified(*time))
            .map_err(Error::file("write", path))?;
        as_before.insert(path);
    }
    Ok(as_before)
}

/// Notes the times of the instrumented files that have just been built.
pub(super) fn record(builder: &Builder) -> Result<(), Error> {
    let mut record = Record::new();
    for path in instrumented_files(builder) {
        let time = path.metadata().and_then(|metadata| metadata.modified());
        record.insert(digest(path)?, time.map_err(Error::file("read", path))?);
    }
    let bytes = postcard::to_stdvec(&record).unwrap_or_default();
    files::write(&builder.cargo.timestamps(), bytes)
}

fn instrumented_files<'a>(builder: &'a Builder) -> BTreeSet<&'a Path> {
    let parsed = builder.sources.files.iter().map(|file| &file.path);
    let all = parsed.chain(&builder.sources.roots);
    all.map(|path| path.as_path()).collect()
}

fn digest(path: &Path) -> Result<Digest, Error> {
    let mut digester = Digester::default();
    digester.and(path.as_os_str().as_encoded_bytes());
    Ok(digester.and(files::read(path)?).finish())
}

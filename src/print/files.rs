//! The pages and plots that `lab report` writes. They replace only others of their kind.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use lab_experiment::Failure;
use lab_report::SIGNATURE;

/// Whether `lab` wrote this file, so that it is no part of the subject around it.
pub fn is_ours(path: &Path) -> bool {
    let is_figure = path
        .extension()
        .is_some_and(|extension| extension == "html" || extension == "svg");
    lab_store::is_ours(path) || is_figure && is_signed(path)
}

/// Fails if the path holds something that `lab report` did not write.
pub fn check(path: &Path) -> Result<(), Failure> {
    match path.metadata() {
        Ok(found) if !found.is_file() || found.len() > 0 && !is_signed(path) => {
            Err(Failure::input(format!(
                "{} exists, and `lab report` did not write it; move it, or name another",
                path.display()
            )))
        }
        _ => Ok(()),
    }
}

/// Writes a page or a plot, unless that would replace a file of the user.
pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    check(path).and_then(|()| replace(path, text))
}

/// Writes a file in place of whatever is there. A reader sees the old file or the new one, whole.
pub fn replace(path: &Path, text: &str) -> Result<(), Failure> {
    let write = || -> io::Result<File> {
        let folder = path.with_file_name("").join(".");
        fs::create_dir_all(path.with_file_name(""))?;
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        draft.write_all(text.as_bytes())?;
        Ok(draft.persist(path)?)
    };
    write().map(drop).map_err(|error| {
        let what = format!("cannot write {}", path.display());
        Failure::io(what, &error, "name a place that can be written")
    })
}

fn is_signed(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| {
        file.take(2 * SIGNATURE.len() as u64)
            .read_to_end(&mut start)
    });
    read.is_ok() && String::from_utf8_lossy(&start).contains(SIGNATURE)
}

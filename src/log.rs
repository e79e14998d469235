//! The log of a run, which says what was decided and why.
//!
//! `--verbose` prints it, and a run that measures writes it to a file under `logs/` in the cache.
//! A log that cannot be written never fails the run.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::SystemTime;

use lab_producer::files::CACHE_TAG;
use lab_report::visible;

use crate::print::terminal;

const FOLDER: &str = "logs";
/// How many log files the cache keeps. The oldest are deleted.
const KEPT: usize = 20;

static SINK: Mutex<Sink> = Mutex::new(Sink::Memory(Vec::new()));

/// Where the lines of the log go, besides stderr.
enum Sink {
    /// The lines so far, while it is unknown whether the run will measure.
    Memory(Vec<u8>),
    File(File),
    /// The log file could not be created.
    Nowhere,
}

/// Receives each event of the log as one formatted line.
struct EventWriter {
    is_verbose: bool,
}

/// Starts to record the events of all crates, and prints them on stderr if `is_verbose`.
pub fn start(is_verbose: bool) {
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_writer(move || EventWriter { is_verbose })
        .init();
}

/// Writes the log, from its start, to a new file in the cache. Only the first call does anything.
pub fn keep_in(cache: &Path) {
    static CREATED: Once = Once::new();
    CREATED.call_once(|| match create(cache) {
        Ok((mut file, path)) => {
            let mut sink = sink();
            if let Sink::Memory(lines) = &*sink {
                let _ = file.write_all(lines);
            }
            *sink = Sink::File(file);
            drop(sink);
            tracing::info!("this log is kept in {}", path.display());
        }
        Err(error) => {
            *sink() = Sink::Nowhere;
            tracing::info!("this log is not kept in the cache: {error}");
        }
    });
}

/// Deletes the log files in the cache, and returns how many bytes they held.
pub fn clean(cache: &Path) -> u64 {
    let folder = cache.join(FOLDER);
    if !folder.join(CACHE_TAG).exists() {
        return 0;
    }
    let bytes = keep_newest(&folder, 0);
    if fs::read_dir(&folder).is_ok_and(|entries| entries.count() == 1) {
        let _ = fs::remove_file(folder.join(CACHE_TAG)).and_then(|()| fs::remove_dir(&folder));
    }
    bytes
}

/// Creates the run's log file, which only its owner can read, and deletes the oldest ones.
fn create(cache: &Path) -> io::Result<(File, PathBuf)> {
    let folder = cache.join(FOLDER);
    // The user chooses the cache, and may have logs of their own there.
    let has_files = fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some());
    if has_files && !folder.join(CACHE_TAG).exists() {
        return Err(io::Error::other("lab did not make its folder `logs`"));
    }
    cache.parent().map_or(Ok(()), fs::create_dir_all)?;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(cache)?;
    lab_producer::cache::tag(&folder).map_err(io::Error::other)?;
    keep_newest(&folder, KEPT - 1);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let path = folder.join(format!(
        "lab-{}-{}.log",
        now.as_millis(),
        std::process::id()
    ));
    let file = File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(&path)?;
    Ok((file, path))
}

/// Deletes all log files in a folder but the newest `count`, and returns the bytes freed.
fn keep_newest(folder: &Path, count: usize) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.flat_map(|entry| entry.file_name().into_string()));
    names.retain(|name| name.starts_with("lab-") && name.ends_with(".log"));
    names.sort();
    let mut bytes = 0;
    for path in names.iter().rev().skip(count).map(|name| folder.join(name)) {
        let size = path.metadata().map_or(0, |file| file.len());
        bytes += fs::remove_file(path).map_or(0, |()| size);
    }
    bytes
}

fn sink() -> MutexGuard<'static, Sink> {
    SINK.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Write for EventWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = visible(&String::from_utf8_lossy(event));
        if self.is_verbose {
            terminal::line(line.trim_end());
        }
        match &mut *sink() {
            Sink::Memory(lines) => lines.extend(line.as_bytes()),
            Sink::File(file) => _ = file.write_all(line.as_bytes()),
            Sink::Nowhere => {}
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

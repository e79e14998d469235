//! Keeps each confirmed cell as soon as it is known, so that an interrupted command can go on.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, RwLock};

use lab_model::{Inputs, Outcome};
use lab_producer::{Error, Shortcut, files, inputs};
use serde::{Deserialize, Serialize};

use crate::run::{pool::PoolTest, session::Session};

/// The finished cells of the kill matrix, in a file that lasts until the subject is built anew.
pub struct Journal<'a> {
    session: &'a Session<'a>,
    path: PathBuf,
    /// The finished cells, by the id of the mutant and the name of the test.
    cells: RwLock<HashMap<(String, String), FinishedCell>>,
    /// The open journal file, and the fingerprints of the outside inputs that it already records.
    file: Mutex<(File, Inputs)>,
}

/// The outcome of one test on one mutant. A kill has been confirmed by running the test again.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct FinishedCell {
    pub outcome: Outcome,
    /// Whether the test was already known to be flaky, so that a kill was repeated many times.
    pub was_flaky: bool,
}

/// One line of the journal file.
#[derive(Serialize, Deserialize)]
struct Entry {
    mutant: String,
    test: String,
    cell: FinishedCell,
    /// The outside files and environment variables that tests have read since the previous entry.
    inputs: Inputs,
}

impl FinishedCell {
    /// Whether this is a kill that was repeated too seldom, as its test has since proved flaky.
    pub fn needs_recheck(self, test: &PoolTest) -> bool {
        self.outcome.is_kill() && !self.was_flaky && test.is_flaky()
    }
}

impl<'a> Journal<'a> {
    /// Loads the kill matrix cells that earlier commands finished, and marks the `tests` found
    /// flaky. The journal starts empty if reuse is off, or if anything that those runs read has
    /// changed.
    pub fn open(session: &'a Session, tests: &[PoolTest]) -> Result<Self, Error> {
        let name = format!("journal-{}", session.isolation.name());
        let path = session.project.work.join(name);
        let text = std::fs::read(&path).unwrap_or_default();
        // A line that was cut short is no JSON.
        let lines = text.split(|byte| *byte == b'\n');
        let mut entries: Vec<Entry> = lines.flat_map(serde_json::from_slice).collect();
        let read = entries.iter().flat_map(|entry| entry.inputs.iter());
        let mut read: Inputs = read.cloned().collect();
        let is_off = !session.project.context.takes(Shortcut::Reuse);
        let turned_off = is_off.then(|| "reuse is off".into());
        if let Some(reason) = turned_off.or_else(|| inputs::changed(&read)) {
            tracing::info!("no earlier cell is reused: {reason}");
            (entries, read) = Default::default();
            files::remove(&path)?;
        }
        tracing::debug!("the journal holds {} finished cells", entries.len());
        session.reads.merge(read.clone());
        let file = File::options().append(true).create(true).open(&path);
        let file = file.map_err(Error::file("write", &path))?;
        let (mut cells, mut flaky) = (HashMap::new(), BTreeSet::new());
        for entry in entries {
            if entry.cell.was_flaky {
                flaky.insert(entry.test.clone());
            }
            cells.insert((entry.mutant, entry.test), entry.cell);
        }
        for test in tests.iter().filter(|test| flaky.contains(&test.case.name)) {
            test.mark_flaky();
        }
        Ok(Self {
            session,
            path,
            cells: cells.into(),
            file: Mutex::new((file, read)),
        })
    }

    /// The finished cell for the mutant with this id and the test with this name, if there is one.
    pub fn get(&self, mutant: &str, test: &str) -> Option<FinishedCell> {
        let cells = self.cells.read().unwrap_or_else(PoisonError::into_inner);
        cells.get(&(mutant.into(), test.into())).copied()
    }

    /// Records a test's outcome on a mutant, unless it is unmeasured, with the inputs read
    /// meanwhile.
    pub fn add(&self, mutant: &str, test: &str, cell: FinishedCell) -> Result<(), Error> {
        if cell.outcome == Outcome::Unmeasured {
            return Ok(());
        }
        let (file, written) = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let all = self.session.reads.inputs();
        let known = BTreeSet::from_iter(written.iter());
        let new = all.iter().filter(|input| !known.contains(input));
        let entry = Entry {
            mutant: mutant.into(),
            test: test.into(),
            cell,
            inputs: new.cloned().collect(),
        };
        // The line starts with its break, as the one before may have been cut short.
        let line = format!("\n{}", serde_json::json!(entry));
        if let Err(cause) = file.write_all(line.as_bytes()) {
            self.session.isolation.check_free_space()?;
            return Err(Error::file("write", &self.path)(cause));
        }
        *written = all;
        let mut cells = self.cells.write().unwrap_or_else(PoisonError::into_inner);
        cells.insert((entry.mutant, entry.test), cell);
        Ok(())
    }
}

//! Keeps each confirmed cell as soon as it is known, so that an interrupted command can go on.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, RwLock};

use lab_model::{Inputs, Outcome};
use lab_producer::{Error, Shortcut, files, inputs};
use serde::{Deserialize, Serialize};

use crate::project::Project;

/// The finished cells. Their file lies in the work folder, which is removed when the subject's
/// digest changes.
pub struct Journal<'a> {
    project: &'a Project<'a>,
    path: PathBuf,
    /// By the id of the mutant and the name of the test.
    cells: RwLock<HashMap<(String, String), Finished>>,
    /// The tests that earlier commands have seen vary.
    flaky: BTreeSet<String>,
    /// With the inputs that have been written to it.
    file: Mutex<(File, Inputs)>,
}

/// A cell that needs no further run.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Finished {
    pub outcome: Outcome,
    /// Whether its test was known to vary, so that a kill has been repeated many times.
    pub was_flaky: bool,
}

/// One line of the file.
#[derive(Serialize, Deserialize)]
struct Entry {
    mutant: String,
    test: String,
    cell: Finished,
    /// What had been read by then, unless an earlier line holds it.
    inputs: Inputs,
}

impl<'a> Journal<'a> {
    /// It is empty if reuse is off, or if anything has changed that the earlier runs read.
    pub fn open(project: &'a Project) -> Result<Self, Error> {
        let path = (project.work).join(format!("journal-{}", project.isolation.name()));
        let text = std::fs::read(&path).unwrap_or_default();
        // A line that was cut short is no JSON.
        let lines = text.split(|byte| *byte == b'\n');
        let mut entries: Vec<Entry> = lines.flat_map(serde_json::from_slice).collect();
        let read = entries.iter().flat_map(|entry| entry.inputs.iter());
        let mut read: Inputs = read.cloned().collect();
        if !project.context.takes(Shortcut::Reuse) || inputs::changed(&read).is_some() {
            (entries, read) = Default::default();
            files::remove(&path)?;
        }
        project.reads.merge(read.clone());
        let file = File::options().append(true).create(true).open(&path);
        let file = file.map_err(Error::file("write", &path))?;
        let (mut cells, mut flaky) = (HashMap::new(), BTreeSet::new());
        for entry in entries {
            if entry.cell.was_flaky {
                flaky.insert(entry.test.clone());
            }
            cells.insert((entry.mutant, entry.test), entry.cell);
        }
        Ok(Self {
            file: Mutex::new((file, read)),
            project,
            path,
            cells: cells.into(),
            flaky,
        })
    }

    /// The cell, if it is finished.
    pub fn get(&self, mutant: &str, test: &str) -> Option<Finished> {
        let cells = self.cells.read().unwrap_or_else(PoisonError::into_inner);
        cells.get(&(mutant.into(), test.into())).copied()
    }

    /// Whether an earlier command has seen this test vary.
    pub fn is_flaky(&self, test: &str) -> bool {
        self.flaky.contains(test)
    }

    /// Appends a cell, with all that has been read since the last one.
    pub fn add(&self, mutant: &str, test: &str, cell: Finished) -> Result<(), Error> {
        let (file, written) = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let (all, known) = (
            self.project.reads.inputs(),
            BTreeSet::from_iter(written.iter()),
        );
        let entry = Entry {
            mutant: mutant.into(),
            test: test.into(),
            inputs: (all.iter().filter(|input| !known.contains(input)).cloned()).collect(),
            cell,
        };
        // The line starts with its break, as the one before may have been cut short.
        let line = format!("\n{}", serde_json::json!(entry));
        if let Err(cause) = file.write_all(line.as_bytes()) {
            self.project.isolation.check_free_space()?;
            return Err(Error::file("write", &self.path)(cause));
        }
        *written = all;
        let mut cells = self.cells.write().unwrap_or_else(PoisonError::into_inner);
        cells.insert((entry.mutant, entry.test), cell);
        Ok(())
    }
}

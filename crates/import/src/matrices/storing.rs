//! Stores an imported measurement where `lab measure` stores its own.

use std::path::PathBuf;

use lab_model::{Coverage, KillMatrix, Measurement};
use lab_store::{Key, Store, StoredPart};

use crate::error::Error;
use crate::notice::Notice;

/// What follows the tool's name in the toolchain of an imported measurement.
const MARK: &str = " (imported)";

/// A measurement that was read from another tool's files.
pub struct Imported {
    /// The kill matrix, with the lines that each test runs if LCOV was given. It has no states.
    pub measurement: Measurement,
    /// The tool that wrote the kill matrix, with its version if the file has one.
    pub tool: String,
}

impl Imported {
    /// The key under which the measurement is stored for this subject. It has no settings, as the
    /// files do not record them in lab's terms.
    pub fn key(&self, subject: &str) -> Key {
        Key {
            subject: subject.into(),
            subject_digest: self.digest(),
            toolchain: format!("{}{MARK}", self.tool),
            settings: serde_json::json!({}),
            ..Key::default()
        }
    }

    /// Stores the lines and the kill matrix, and returns their folders. An earlier import of the
    /// subject is set aside, so that its folder holds one measurement.
    pub fn save(
        &self,
        store: &Store,
        key: &Key,
        notices: &mut Vec<Notice>,
    ) -> Result<[PathBuf; 2], Error> {
        let subject = &key.subject;
        let (states, outcomes) = (
            store.list::<Coverage>(Some(subject))?,
            store.list::<KillMatrix>(Some(subject))?,
        );
        if states
            .iter()
            .chain(&outcomes)
            .any(|earlier| !earlier.toolchain.ends_with(MARK))
        {
            return Err(Error::Invalid(format!(
                "lab has measured a subject called `{subject}` into this folder; give the import another --name"
            )));
        }
        let folders = [
            replace(store, key, self.measurement.coverage(), &states)?,
            replace(store, key, self.measurement.kills(), &outcomes)?,
        ];
        if outcomes
            .iter()
            .any(|earlier| earlier.subject_digest != key.subject_digest)
        {
            notices.push(Notice::Note(format!(
                "{subject}: an earlier import is set aside as `replaced-…`; to keep two, give each a --name"
            )));
        }
        Ok(folders)
    }

    /// A hash of what the measurement holds, which does not depend on how its files were saved.
    fn digest(&self) -> String {
        let (coverage, kills) = (self.measurement.coverage(), self.measurement.kills());
        let mut hasher = blake3::Hasher::new();
        let mut add = |part: serde_json::Value| _ = hasher.update(part.to_string().as_bytes());
        add(serde_json::json!([
            self.tool,
            kills.completeness.name(),
            kills.tests,
            coverage.sources
        ]));
        for (id, mutant) in kills.mutant_ids().zip(&kills.mutants) {
            let cells = kills.cells_of(id).iter();
            let cells = Vec::from_iter(cells.map(|cell| (cell.test.0, cell.outcome.name())));
            let place = (&mutant.file, mutant.line, mutant.column, &mutant.function);
            let edit = (&mutant.operator, &mutant.original, &mutant.replacement);
            add(serde_json::json!([
                mutant.id,
                place,
                edit,
                mutant.viability.name(),
                cells
            ]));
        }
        for line in &coverage.lines {
            add(serde_json::json!([line.file, line.number]));
        }
        for test in &coverage.tests {
            add(test.lines.iter().map(|(line, _)| line.0).collect());
        }
        hasher.finalize().to_hex().to_string()
    }
}

/// Stores a part unless it is there, sets the `earlier` ones aside, and returns its folder.
fn replace<Part: StoredPart>(
    store: &Store,
    key: &Key,
    part: &Part,
    earlier: &[Key],
) -> Result<PathBuf, Error> {
    if !store.holds::<Part>(key) {
        store.save(key, part)?;
    }
    for other in earlier
        .iter()
        .filter(|other| other.subject_digest != key.subject_digest)
    {
        store.set_aside::<Part>(other)?;
    }
    Ok(store.folder::<Part>(key))
}

//! The folder of tables that holds one part of a measurement.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use lab_model::Omission;

use crate::Error;
use crate::format::Keys;
use crate::parquet::draft::Draft;
use crate::parquet::table::Table;

/// The folder of a stored coverage or kill matrix, with the metadata that each of its tables has.
pub struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) keys: Keys,
}

impl Folder {
    pub(crate) fn write<Row>(
        &self,
        table: &str,
        draft: Draft<Row>,
        more: &[(&str, String)],
    ) -> io::Result<()> {
        let mut keys = self.keys.clone();
        for (key, value) in more {
            keys.insert(key.to_string(), value.clone());
        }
        draft.write(&File::create(self.file(table))?, table, &keys)
    }

    pub(crate) fn read(&self, name: &str) -> Result<Table, Error> {
        let fix = format!("delete {} to measure it again", self.path.display());
        let table = Table::read_part(&self.file(name), name, &fix)?;
        let agrees = |key| table.keys.get(key) == self.keys.get(key);
        let belongs = agrees("subject_digest") && agrees("settings");
        table.check(belongs, "is not a part of this measurement")?;
        Ok(table)
    }

    pub(crate) fn has(&self, table: &str) -> bool {
        self.file(table).exists()
    }

    pub(crate) fn write_omissions(&self, omissions: &[Omission]) -> io::Result<()> {
        let draft = Draft::new(omissions)
            .column("kind", |omission| omission.kind.name())
            .column("reason", |omission| omission.reason.as_str())
            .column("file", |omission| omission.file.as_deref())
            .column("line", |omission| omission.line)
            .column("name", |omission| omission.name.as_str())
            .column("amount", |omission| omission.amount);
        self.write("omissions", draft, &[])
    }

    pub(crate) fn read_omissions(&self) -> Result<Vec<Omission>, Error> {
        let table = self.read("omissions")?;
        let kinds = table.variants("kind")?;
        let (reasons, names) = (table.texts("reason")?, table.texts("name")?);
        let files = table.optional_texts("file")?;
        let lines = table.optional_numbers("line")?;
        let amounts = table.numbers("amount")?;
        let omission = |row: usize| Omission {
            kind: kinds[row],
            reason: reasons[row].clone(),
            file: files[row].clone(),
            line: lines[row],
            name: names[row].clone(),
            amount: amounts[row],
            failure: None,
        };
        Ok((0..table.height()).map(omission).collect())
    }

    fn file(&self, table: &str) -> PathBuf {
        self.path.join(format!("{table}.parquet"))
    }
}

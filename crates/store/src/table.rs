//! Reads one Parquet file: typed columns, and our keys in its metadata.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use lab_model::{Coverage, KillMatrix};
use polars::prelude::{Column, DataFrame, DataType, ParquetReader, PolarsResult, SerReader};

use crate::measurement::{DRAFT_PREFIX, KEY_DIGITS, REPLACED_PREFIX};
use crate::{Error, Half, ShardOutcomes};

/// The version of all files that this release writes.
pub const FORMAT_VERSION: u32 = 1;

pub(crate) const PREFIX: &str = "lab.";
pub(crate) const VERSION_KEY: &str = "format_version";
pub(crate) const TABLE_KEY: &str = "table";

/// Metadata, without the prefix of its keys.
pub(crate) type Keys = BTreeMap<String, String>;

/// A table that was read.
pub(crate) struct Table {
    pub keys: Keys,
    path: PathBuf,
    frame: DataFrame,
    /// What the user can do if it is damaged.
    fix: String,
}

/// Whether `lab` wrote this file.
pub fn is_ours(path: &Path) -> bool {
    let footer = || {
        let mut file = File::open(path)?;
        let start = file.metadata()?.len().saturating_sub(64 << 10);
        let mut footer = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut footer).map(|_| footer)
    };
    let key = format!("{PREFIX}{VERSION_KEY}");
    // Our drafts and the tables of a measurement are known by their place, even if they are cut.
    let is_our_place = |name: &str| {
        let replaced = name
            .strip_prefix(REPLACED_PREFIX)
            .and_then(|rest| rest.split_once('-'));
        let name = replaced.map_or(name, |(_number, former_name)| former_name);
        name.starts_with(DRAFT_PREFIX)
            || name.split_once('-').is_some_and(|(half, key)| {
                [Coverage::NAME, KillMatrix::NAME, ShardOutcomes::NAME].contains(&half)
                    && key.len() == KEY_DIGITS
                    && key.bytes().all(|it| it.is_ascii_hexdigit())
            })
    };
    path.iter()
        .rev()
        .take(2)
        .filter_map(|it| it.to_str())
        .any(is_our_place)
        || path.extension().is_some_and(|it| it == "parquet")
            && footer().is_ok_and(|it| it.windows(key.len()).any(|it| it == key.as_bytes()))
}

impl Table {
    /// Reads a file that holds this table, or that does not say what it holds.
    pub fn read(path: &Path, table: &str, fix: &str) -> Result<Self, Error> {
        Self::read_some(path, table, fix, |_, _| true)
    }

    /// Likewise, with only the columns that are wanted, given the file's keys.
    pub fn read_some(
        path: &Path,
        table: &str,
        fix: &str,
        is_wanted: impl Fn(&str, &Keys) -> bool,
    ) -> Result<Self, Error> {
        let unreadable = |cause| Error::Read {
            path: path.into(),
            cause,
        };
        let file = File::open(path).map_err(unreadable)?;
        let mut this = Self {
            keys: Keys::new(),
            path: path.into(),
            frame: DataFrame::empty(),
            fix: fix.into(),
        };
        if path.is_dir() {
            return Err(this.fault("is a folder"));
        }
        let mut reader = ParquetReader::new(file);
        let metadata = this.decode(|| reader.get_metadata().cloned())?;
        let pairs = metadata.key_value_metadata.iter().flatten();
        let pairs =
            pairs.filter_map(|it| Some((it.key.strip_prefix(PREFIX)?.into(), it.value.clone()?)));
        this.keys = pairs.collect();
        match this.keys.get(VERSION_KEY).map(|it| it.parse()) {
            Some(Ok(version)) if version > FORMAT_VERSION => {
                let path = path.into();
                return Err(Error::Newer { path, version });
            }
            Some(Err(_) | Ok(0)) => return Err(this.fault("has no valid format version")),
            _ => {}
        }
        if let Some(other) = this.keys.get(TABLE_KEY).filter(|it| *it != table) {
            return Err(this.fault(format!("holds {other}, not {table}")));
        }
        // No list is needed, and the tests of the suites are most of their file.
        let schema = this.decode(|| reader.schema())?;
        let is_list = |field| DataType::from_arrow_field(field).is_list();
        let wanted = schema
            .iter_values()
            .enumerate()
            .filter(|(_, it)| !is_list(it) && is_wanted(&it.name, &this.keys))
            .map(|it| it.0);
        let wanted = Some(wanted.collect());
        this.frame = this.decode(|| reader.with_projection(wanted).finish())?;
        Ok(this)
    }

    /// Likewise, for a file that `lab` looks for and the user did not name.
    pub fn read_part(path: &Path, table: &str, fix: &str) -> Result<Self, Error> {
        Self::read(path, table, fix).map_err(|error| match error {
            Error::Read { path, cause } => {
                let (fault, fix) = (format!("cannot be read: {cause}"), fix.into());
                Error::Content { path, fault, fix }
            }
            other => other,
        })
    }

    pub fn fault(&self, fault: impl Into<String>) -> Error {
        Error::Content {
            path: self.path.clone(),
            fault: fault.into(),
            fix: self.fix.clone(),
        }
    }

    pub fn check(&self, holds: bool, fault: &str) -> Result<(), Error> {
        holds.then_some(()).ok_or_else(|| self.fault(fault))
    }

    pub fn has(&self, column: &str) -> bool {
        self.frame.column(column).is_ok()
    }

    pub fn height(&self) -> usize {
        self.frame.height()
    }

    pub fn key<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<T, Error> {
        let value = (self.keys.get(key)).and_then(|it| serde_json::from_str(it).ok());
        value.ok_or_else(|| self.fault(format!("has no valid `{PREFIX}{key}` in its metadata")))
    }

    pub fn optional_texts(&self, name: &str) -> Result<Vec<Option<String>>, Error> {
        self.cells(name, DataType::String, |it| {
            Ok(it.str()?.iter().map(|it| it.map(String::from)).collect())
        })
    }

    pub fn optional_numbers(&self, name: &str) -> Result<Vec<Option<u32>>, Error> {
        self.cells(name, DataType::UInt32, |it| Ok(it.u32()?.iter().collect()))
    }

    pub fn optional_hashes(&self, name: &str) -> Result<Vec<Option<u64>>, Error> {
        self.cells(name, DataType::UInt64, |it| Ok(it.u64()?.iter().collect()))
    }

    pub fn optional_floats(&self, name: &str) -> Result<Vec<Option<f64>>, Error> {
        self.cells(name, DataType::Float64, |it| Ok(it.f64()?.iter().collect()))
    }

    pub fn texts(&self, name: &str) -> Result<Vec<String>, Error> {
        self.filled(name, self.optional_texts(name)?)
    }

    pub fn numbers(&self, name: &str) -> Result<Vec<u32>, Error> {
        self.filled(name, self.optional_numbers(name)?)
    }

    pub fn hashes(&self, name: &str) -> Result<Vec<u64>, Error> {
        self.filled(name, self.optional_hashes(name)?)
    }

    /// Numbers that are positions in a table of this many rows.
    pub fn positions(&self, name: &str, rows: usize) -> Result<Vec<u32>, Error> {
        let valid = |it: u32| ((it as usize) < rows).then_some(it);
        self.filled(name, self.numbers(name)?.into_iter().map(valid).collect())
    }

    /// Texts that name the variants of an enum.
    pub fn variants<T>(&self, name: &str, parse: fn(&str) -> Option<T>) -> Result<Vec<T>, Error> {
        self.filled(name, self.texts(name)?.iter().map(|it| parse(it)).collect())
    }

    fn filled<T>(&self, name: &str, cells: Vec<Option<T>>) -> Result<Vec<T>, Error> {
        (cells.into_iter().collect::<Option<_>>()).ok_or_else(|| {
            self.fault(format!(
                "has an empty or invalid cell in the column `{name}`"
            ))
        })
    }

    fn cells<T>(
        &self,
        name: &str,
        kind: DataType,
        read: impl FnOnce(&Column) -> PolarsResult<T>,
    ) -> Result<T, Error> {
        let column =
            (self.frame.column(name)).map_err(|_| self.fault(format!("has no column `{name}`")))?;
        (column.strict_cast(&kind).and_then(|it| read(&it))).map_err(|_| {
            self.fault(format!(
                "has values of the wrong type in the column `{name}`"
            ))
        })
    }

    /// Polars panics on some damaged files.
    fn decode<T>(&self, read: impl FnOnce() -> PolarsResult<T>) -> Result<T, Error> {
        let result = catch_unwind(AssertUnwindSafe(read))
            .ok()
            .and_then(Result::ok);
        result.ok_or_else(|| self.fault("is cut short, damaged or no Parquet file"))
    }
}

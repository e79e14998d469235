//! Reads one Parquet file: typed columns, and our keys in its metadata.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use lab_model::{Coverage, KillMatrix};
use polars::prelude::{DataType, PolarsResult, Series};

use crate::columns::{Columns, Unreadable, guarded};
use crate::measurement::{DRAFT_PREFIX, KEY_DIGITS, REPLACED_PREFIX};
use crate::{Error, ShardOutcomes, StoredPart};

/// The version of all files that this release writes.
pub const FORMAT_VERSION: u32 = 1;

pub(crate) const PREFIX: &str = "lab.";
pub(crate) const VERSION_KEY: &str = "format_version";
pub(crate) const TABLE_KEY: &str = "table";

/// Metadata, without the prefix of its keys.
pub(crate) type Keys = BTreeMap<String, String>;

/// An open table. A column is decoded when it is asked for.
pub(crate) struct Table {
    pub keys: Keys,
    path: PathBuf,
    columns: Columns,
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
        let file = File::open(path).map_err(|cause| Error::Read {
            path: path.into(),
            cause,
        })?;
        let columns = Columns::open(file).map_err(|fault| Error::Content {
            path: path.into(),
            fault: if path.is_dir() { "is a folder" } else { fault }.into(),
            fix: fix.into(),
        })?;
        let pairs = columns.metadata.key_value_metadata.iter().flatten();
        let pairs =
            pairs.filter_map(|it| Some((it.key.strip_prefix(PREFIX)?.into(), it.value.clone()?)));
        let this = Self {
            keys: pairs.collect(),
            path: path.into(),
            columns,
            fix: fix.into(),
        };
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
        Ok(this)
    }

    /// Reads a table that `lab` looks for and the user did not name, so a missing file is damage.
    pub fn read_part(path: &Path, table: &str, fix: &str) -> Result<Self, Error> {
        Self::read(path, table, fix).map_err(|error| match error {
            Error::Read { path, cause } if cause.kind() == ErrorKind::NotFound => {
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
        self.columns.has(column)
    }

    pub fn height(&self) -> usize {
        self.columns.metadata.num_rows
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
    pub fn variants<T: FromStr>(&self, name: &str) -> Result<Vec<T>, Error> {
        self.filled(
            name,
            self.texts(name)?
                .iter()
                .map(|text| text.parse().ok())
                .collect(),
        )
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
        read: impl FnOnce(&Series) -> PolarsResult<T>,
    ) -> Result<T, Error> {
        let wanted = match kind {
            DataType::String => "text",
            DataType::Float64 => "numbers",
            _ => "whole numbers from 0",
        };
        let wrong_type = |found: &str| Error::Content {
            path: self.path.clone(),
            fault: format!("has {found} in the column `{name}`"),
            fix: format!("it must hold {wanted}"),
        };
        let column = self.columns.read(name).map_err(|why| match why {
            Unreadable::Missing => self.fault(format!("has no column `{name}`")),
            Unreadable::Repeated => self.fault(format!("has two columns `{name}`")),
            Unreadable::Holds(found) => wrong_type(found),
            Unreadable::Damaged => self.fault(format!("is damaged in the column `{name}`")),
        })?;
        let cast = || {
            let cast = column.strict_cast(&kind)?;
            // Even a strict cast cuts off a fraction.
            let is_cut = column.dtype().is_float()
                && kind.is_integer()
                && !cast.cast(column.dtype())?.equals_missing(&column);
            if is_cut {
                Ok(None)
            } else {
                read(&cast).map(Some)
            }
        };
        let cells = guarded(cast).flatten();
        cells.ok_or_else(|| wrong_type("values of the wrong type"))
    }
}

//! Reads one Parquet file: typed columns, and our keys in its metadata.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use lab_model::Provenance;
use polars_arrow::array::{Array, ArrayRef, PrimitiveArray, Utf8ViewArray};
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::types::NativeType;
use polars_compute::cast::cast_default;

use super::columns::{Columns, Unreadable, guarded};
use crate::Error;
use crate::format::{FORMAT_VERSION, Keys, PREFIX, TABLE_KEY, VERSION_KEY};

/// An open table. A column is decoded when it is asked for.
pub(crate) struct Table {
    pub keys: Keys,
    path: PathBuf,
    columns: Columns,
    /// What the user can do if the file is damaged.
    fix: String,
}

impl Table {
    /// Opens a Parquet file, unless its metadata names another table or a newer version.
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
        let pairs = pairs
            .filter_map(|pair| Some((pair.key.strip_prefix(PREFIX)?.into(), pair.value.clone()?)));
        let this = Self {
            keys: pairs.collect(),
            path: path.into(),
            columns,
            fix: fix.into(),
        };
        match this.keys.get(VERSION_KEY).map(|text| text.parse()) {
            Some(Ok(version)) if version > FORMAT_VERSION => {
                let path = path.into();
                return Err(Error::Newer { path, version });
            }
            Some(Err(_) | Ok(0)) => return Err(this.fault("has no valid format version")),
            _ => {}
        }
        if let Some(other) = this.keys.get(TABLE_KEY).filter(|found| *found != table) {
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
        let text = self.keys.get(key);
        let value = text.and_then(|text| serde_json::from_str(text).ok());
        value.ok_or_else(|| self.fault(format!("has no valid `{PREFIX}{key}` in its metadata")))
    }

    /// What the metadata records of how the results of this subject were made.
    pub fn provenance(&self, subject: &str) -> Provenance {
        Provenance::from_entries(subject, |key| self.keys.get(key).map(String::as_str))
    }

    pub fn optional_texts(&self, name: &str) -> Result<Vec<Option<String>>, Error> {
        let parts = self.parts::<Utf8ViewArray>(name, ArrowDataType::Utf8View)?;
        let cells = parts.iter().flatten();
        Ok(cells.map(|cell| cell.map(String::from)).collect())
    }

    pub fn optional_numbers(&self, name: &str) -> Result<Vec<Option<u32>>, Error> {
        self.values(name)
    }

    pub fn optional_hashes(&self, name: &str) -> Result<Vec<Option<u64>>, Error> {
        self.values(name)
    }

    pub fn optional_floats(&self, name: &str) -> Result<Vec<Option<f64>>, Error> {
        self.values(name)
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

    /// Reads two columns of positions in other tables. Each comes with that table's number of rows.
    pub fn position_pairs(
        &self,
        first: (&str, usize),
        second: (&str, usize),
    ) -> Result<impl Iterator<Item = (u32, u32)> + use<>, Error> {
        let read = |(name, rows): (&str, usize)| {
            let valid = |number: u32| ((number as usize) < rows).then_some(number);
            self.filled(name, self.numbers(name)?.into_iter().map(valid).collect())
        };
        Ok(std::iter::zip(read(first)?, read(second)?))
    }

    /// Reads a column of texts that name the variants of an enum.
    pub fn variants<T: FromStr>(&self, name: &str) -> Result<Vec<T>, Error> {
        let texts = self.texts(name)?;
        self.filled(name, texts.iter().map(|text| text.parse().ok()).collect())
    }

    fn filled<T>(&self, name: &str, cells: Vec<Option<T>>) -> Result<Vec<T>, Error> {
        let fault = || format!("has an empty or invalid cell in the column `{name}`");
        let cells: Option<Vec<T>> = cells.into_iter().collect();
        cells.ok_or_else(|| self.fault(fault()))
    }

    fn values<T: NativeType>(&self, name: &str) -> Result<Vec<Option<T>>, Error> {
        let parts = self.parts::<PrimitiveArray<T>>(name, T::PRIMITIVE.into())?;
        Ok(parts.iter().flatten().map(|cell| cell.copied()).collect())
    }

    /// Reads a column as arrays of the type `A`, which must be those of `kind`.
    fn parts<A: Array + Clone>(&self, name: &str, kind: ArrowDataType) -> Result<Vec<A>, Error> {
        let wanted = match kind {
            ArrowDataType::Utf8View => "text",
            ArrowDataType::Float64 => "numbers",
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
        let convert = |part| {
            Some(
                cast_exactly(part, &kind)?
                    .as_any()
                    .downcast_ref::<A>()?
                    .clone(),
            )
        };
        let parts: Option<_> = column.iter().map(convert).collect();
        parts.ok_or_else(|| wrong_type("values of the wrong type"))
    }
}

/// Converts an array. Returns `None` if a value has no counterpart, or would lose its fraction.
fn cast_exactly(array: &ArrayRef, kind: &ArrowDataType) -> Option<ArrayRef> {
    use ArrowDataType::{Float32, Float64, UInt32, UInt64};
    let cast = |array: &ArrayRef, kind| guarded(|| cast_default(&**array, kind));
    let converted = cast(array, kind)?;
    let may_be_cut = matches!((array.dtype(), kind), (Float32 | Float64, UInt32 | UInt64));
    let is_cut = may_be_cut && cast(&converted, array.dtype())? != *array;
    (!is_cut && converted.null_count() == array.null_count()).then_some(converted)
}

//! Decodes single columns of a Parquet file, whatever program wrote it.
//!
//! Only Parquet's own schema counts, and only for the column that is asked for. So the other
//! columns may have any type, and a categorical column is read as its plain values.

use std::fs::File;
use std::io::Cursor;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use polars_arrow::array::{ArrayRef, PrimitiveArray};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_arrow::types::NativeType;
use polars_error::{PolarsResult, polars_ensure, polars_err};
use polars_parquet::read::schema::parquet_to_arrow_schema;
use polars_parquet::read::{BasicDecompressor, PageReader, column_iter_to_arrays};
use polars_parquet::read::{FileMetadata, ParquetType, PrimitiveLogicalType, RowGroupMetadata};
use polars_utils::float16::pf16;
use rayon::prelude::*;

/// An open Parquet file, whose columns are decoded one at a time.
pub(crate) struct Columns {
    file: File,
    pub metadata: FileMetadata,
}

/// Why a column cannot be read.
pub(crate) enum Unreadable {
    Missing,
    Repeated,
    /// The column holds neither numbers nor text, but what this phrase names, such as "bytes".
    Holds(&'static str),
    Damaged,
}

impl Columns {
    /// Reads the footer. An error is a phrase that follows the file's name, such as "is cut short".
    pub fn open(mut file: File) -> Result<Self, &'static str> {
        match guarded(|| Ok(polars_parquet::read::read_metadata(&mut file))) {
            Some(Ok(metadata)) => Ok(Self { file, metadata }),
            // Polars gives up on the whole footer, so the column's name is unknown.
            Some(Err(error)) if error.to_string().contains("LogicalType") => {
                Err("has a column of a type that lab cannot read, such as VARIANT")
            }
            _ => Err("is cut short, damaged or no Parquet file"),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// The values of a column of numbers, booleans or text, in parts.
    pub fn read(&self, name: &str) -> Result<Vec<ArrayRef>, Unreadable> {
        let mut named = self.named(name);
        let column = named.next().ok_or(Unreadable::Missing)?;
        if named.next().is_some() {
            return Err(Unreadable::Repeated);
        }
        let field = Field::new(name.into(), type_to_decode(column)?, true);
        let decode = || {
            let groups = self.metadata.row_groups.par_iter();
            let groups = groups.map(|group| self.decode(group, &field));
            let groups: Vec<Vec<ArrayRef>> = groups.collect::<PolarsResult<_>>()?;
            let parts = Vec::from_iter(groups.into_iter().flatten().map(widened));
            let rows: usize = parts.iter().map(|part| part.len()).sum();
            polars_ensure!(rows == self.metadata.num_rows, ComputeError: "rows are missing");
            Ok(parts)
        };
        guarded(decode).ok_or(Unreadable::Damaged)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &ParquetType> {
        let columns = self.metadata.schema().fields().iter();
        columns.filter(move |column| column.name() == name)
    }

    fn decode(&self, group: &RowGroupMetadata, field: &Field) -> PolarsResult<Vec<ArrayRef>> {
        if group.num_rows() == 0 {
            return Ok(Vec::new());
        }
        let chunks = group.columns_under_root_iter(&field.name);
        let chunk = chunks.and_then(|mut chunks| chunks.next());
        let chunk = chunk.ok_or_else(|| polars_err!(ComputeError: "a row group lacks it"))?;
        let range = chunk.byte_range();
        let is_inside = range.start <= range.end && range.end <= self.file.metadata()?.len();
        polars_ensure!(is_inside, ComputeError: "it lies outside the file");
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.read_exact_at(&mut bytes, range.start)?;
        let pages = PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX);
        let (arrays, _) = column_iter_to_arrays(
            vec![BasicDecompressor::new(pages, Vec::new())],
            vec![&chunk.descriptor().descriptor.primitive_type],
            field.clone(),
            None,
        )?;
        Ok(arrays)
    }
}

/// The type to decode a column as.
fn type_to_decode(column: &ParquetType) -> Result<ArrowDataType, Unreadable> {
    use ArrowDataType::*;
    if let ParquetType::PrimitiveType(primitive) = column
        && primitive.logical_type == Some(PrimitiveLogicalType::Float16)
    {
        return Ok(Float16);
    }
    let schema = guarded(|| Ok(parquet_to_arrow_schema(std::slice::from_ref(column))));
    let field = schema.and_then(|schema| schema.iter_values().next().cloned());
    match field.ok_or(Unreadable::Damaged)?.dtype {
        Int8 | Int16 | UInt8 | UInt16 => Ok(Int32),
        Decimal(precision, _) if precision > 38 => {
            Err(Unreadable::Holds("decimals of over 38 digits"))
        }
        plain @ (Boolean | Int32 | Int64 | UInt32 | UInt64 | Float32 | Float64 | Decimal(..)
        | Utf8View | BinaryView) => Ok(plain),
        Timestamp(..) | Date32 | Date64 | Time32(_) | Time64(_) | Interval(_) => {
            Err(Unreadable::Holds("dates or times"))
        }
        FixedSizeBinary(_) => Err(Unreadable::Holds("bytes")),
        _ => Err(Unreadable::Holds("lists or other nested values")),
    }
}

/// Turns decimals and half-precision floats into `f64`, as polars is built without casts for them.
fn widened(array: ArrayRef) -> ArrayRef {
    let floats = match *array.dtype() {
        ArrowDataType::Decimal(_, scale) => to_floats(&array, |digits: i128| {
            format!("{digits}e-{scale}").parse().ok()
        }),
        ArrowDataType::Float16 => to_floats(&array, |half: pf16| Some(half.into())),
        _ => None,
    };
    floats.unwrap_or(array)
}

fn to_floats<T: NativeType>(
    array: &ArrayRef,
    convert: impl Fn(T) -> Option<f64>,
) -> Option<ArrayRef> {
    let cells = array.as_any().downcast_ref::<PrimitiveArray<T>>()?.iter();
    Some(PrimitiveArray::from_iter(cells.map(|cell| convert(*cell?))).boxed())
}

/// Runs a read, and gives `None` if it fails or panics, as polars does on some damaged files.
pub(crate) fn guarded<T>(read: impl FnOnce() -> PolarsResult<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(read)).ok()?.ok()
}

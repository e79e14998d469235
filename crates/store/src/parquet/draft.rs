//! Writes one Parquet file: typed columns, and our keys in its metadata.

use std::fs::File;
use std::io::{self, Write};

use polars_arrow::array::Utf8ViewArray;
use polars_arrow::array::{ArrayRef, ListArray, MutableBinaryViewArray, PrimitiveArray};
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, Field};
use polars_arrow::offset::Offsets;
use polars_error::PolarsResult;
use polars_parquet::write::{CompressedPage, CompressionOptions, DynIter, DynStreamingIterator};
use polars_parquet::write::{FileWriter, KeyValue, ParquetType, StatisticsOptions, Version};
use polars_parquet::write::{WriteOptions, array_to_columns, compress, get_dtype_encoding};
use polars_parquet::write::{fallible_streaming_iterator, schema_to_metadata_key};
use rayon::prelude::*;

use crate::format::{FORMAT_VERSION, Keys, PREFIX, TABLE_KEY, VERSION_KEY};

/// The size of a row group. It is fixed, so that a file does not depend on the number of threads.
const GROUP_ROWS: usize = 1 << 14;

/// A table that is being built, column by column, from a slice of rows.
pub(crate) struct Draft<'a, Row> {
    rows: &'a [Row],
    columns: Vec<(String, ArrayRef)>,
}

/// A value that a column can hold. `None` is an empty cell.
pub(crate) trait Cell: Sized {
    fn array(cells: impl Iterator<Item = Option<Self>>) -> ArrayRef;
}

macro_rules! number_cells {
    ($($number:ty),+) => {$(
        impl Cell for $number {
            fn array(cells: impl Iterator<Item = Option<Self>>) -> ArrayRef {
                PrimitiveArray::from_iter(cells).boxed()
            }
        }
    )+};
}

number_cells!(u32, u64, i64, f64);

impl Cell for &str {
    fn array(cells: impl Iterator<Item = Option<Self>>) -> ArrayRef {
        let texts: Utf8ViewArray = MutableBinaryViewArray::from_iterator(cells).into();
        texts.boxed()
    }
}

impl<T: Cell> Cell for Option<T> {
    fn array(cells: impl Iterator<Item = Option<Self>>) -> ArrayRef {
        T::array(cells.map(Option::flatten))
    }
}

/// The compressed pages of each column of one row group, after its number of rows.
type Group = (usize, Vec<Vec<CompressedPage>>);

impl<'a, Row> Draft<'a, Row> {
    pub fn new(rows: &'a [Row]) -> Self {
        let columns = Vec::new();
        Self { rows, columns }
    }

    pub fn column<T: Cell>(mut self, name: &str, cell: impl Fn(&'a Row) -> T) -> Self {
        let cells = self.rows.iter().map(|row| Some(cell(row)));
        self.columns.push((name.into(), T::array(cells)));
        self
    }

    pub fn text_lists<I: Iterator<Item = &'a str>>(
        mut self,
        name: &str,
        cell: impl Fn(&'a Row) -> I,
    ) -> Self {
        let (mut texts, mut ends) = (Vec::new(), Offsets::<i64>::new());
        for row in self.rows {
            let before = texts.len();
            texts.extend(cell(row).map(Some));
            ends.try_push(texts.len() - before)
                .expect("a list fits into memory");
        }
        let kind = ListArray::<i64>::default_datatype(ArrowDataType::Utf8View);
        let lists = ListArray::new(kind, ends.into(), Cell::array(texts.into_iter()), None);
        self.columns.push((name.into(), lists.boxed()));
        self
    }

    /// Writes the table as Parquet, and waits until it is on the disk.
    pub fn write(self, file: &File, table: &str, keys: &Keys) -> io::Result<()> {
        write_file((file, table, keys), self.schema(), |writer, types| {
            write_group(writer, self.compress(types)?)
        })
    }

    fn schema(&self) -> ArrowSchema {
        let field = |(name, array): &(String, ArrayRef)| {
            Field::new(name.as_str().into(), array.dtype().clone(), true)
        };
        self.columns.iter().map(field).collect()
    }

    fn compress(self, types: &[ParquetType]) -> PolarsResult<Group> {
        let (mut columns, options) = (Vec::new(), options());
        for ((_, array), kind) in self.columns.into_iter().zip(types) {
            let encodings = get_dtype_encoding(array.dtype());
            for pages in array_to_columns(array, kind.clone(), options, &encodings)? {
                let compressed =
                    pages.map(|page| Ok(compress(page?, Vec::new(), options.compression)?));
                columns.push(compressed.collect::<PolarsResult<_>>()?);
            }
        }
        Ok((self.rows.len(), columns))
    }
}

/// Like [`Draft::write`], for many rows: each thread drafts and compresses one group at a time.
pub(crate) fn write_in_groups<'a, Row: Sync>(
    rows: &'a [Row],
    draft: impl Fn(&'a [Row]) -> Draft<'a, Row> + Sync,
    destination: (&File, &str, &Keys),
) -> io::Result<()> {
    write_file(destination, draft(&[]).schema(), |writer, types| {
        // A few groups for each thread, so that few threads wait for the slowest.
        for round in rows.chunks(GROUP_ROWS * 4 * rayon::current_num_threads()) {
            let groups = round
                .par_chunks(GROUP_ROWS)
                .map(|rows| draft(rows).compress(types));
            for group in groups.collect::<PolarsResult<Vec<_>>>()? {
                write_group(writer, group)?;
            }
        }
        Ok(())
    })
}

/// A file that remembers why a write failed, as polars keeps only the text of the error.
struct Sink<'a> {
    file: &'a File,
    failure: Option<io::Error>,
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.file.write_all(bytes) {
            Ok(()) => Ok(bytes.len()),
            Err(error) => Err(self.failure.insert(error).kind().into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn options() -> WriteOptions {
    WriteOptions {
        statistics: StatisticsOptions::default(),
        version: Version::V1,
        compression: CompressionOptions::Zstd(None),
        data_page_size: None,
    }
}

/// Has `write_groups` write the rows, adds the metadata, and waits until the file is on the disk.
fn write_file(
    (file, table, keys): (&File, &str, &Keys),
    schema: ArrowSchema,
    write_groups: impl FnOnce(&mut FileWriter<&mut Sink>, &[ParquetType]) -> PolarsResult<()>,
) -> io::Result<()> {
    let metadata = metadata(&schema, table, keys);
    let mut sink = Sink {
        file,
        failure: None,
    };
    let written = FileWriter::try_new(&mut sink, schema, options()).and_then(|mut writer| {
        let types = writer.parquet_schema().fields().to_vec();
        write_groups(&mut writer, &types)?;
        writer.end(Some(metadata))
    });
    match written {
        Ok(_) => file.sync_all(),
        Err(error) => Err(sink.failure.unwrap_or_else(|| io::Error::other(error))),
    }
}

fn write_group(writer: &mut FileWriter<&mut Sink>, (rows, columns): Group) -> PolarsResult<()> {
    if rows == 0 {
        return Ok(());
    }
    let columns = columns.iter().map(|pages| {
        let pages = fallible_streaming_iterator::convert(pages.iter().map(PolarsResult::Ok));
        Ok(DynStreamingIterator::new(pages))
    });
    writer.write(rows as u64, DynIter::new(columns))
}

fn metadata(schema: &ArrowSchema, table: &str, keys: &Keys) -> Vec<KeyValue> {
    let own = [
        (VERSION_KEY.to_owned(), FORMAT_VERSION.to_string()),
        (TABLE_KEY.to_owned(), table.to_owned()),
    ];
    let keys = own.into_iter().chain(keys.clone());
    let keys = keys.map(|(key, value)| KeyValue::new(format!("{PREFIX}{key}"), value));
    let declared = schema.iter_values().map(without_views).collect();
    keys.chain([schema_to_metadata_key(&declared)]).collect()
}

/// Declares text as plain strings, since pandas cannot read a list of Arrow's string views.
fn without_views(field: &Field) -> Field {
    let kind = match &field.dtype {
        ArrowDataType::Utf8View => ArrowDataType::LargeUtf8,
        ArrowDataType::LargeList(item) => ArrowDataType::LargeList(without_views(item).into()),
        other => other.clone(),
    };
    Field::new(field.name.clone(), kind, field.is_nullable)
}

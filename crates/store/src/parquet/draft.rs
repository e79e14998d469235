//! Writes one Parquet file: typed columns, and our keys in its metadata.

use std::fs::File;
use std::io::{self, Write};

use polars::prelude::{Column, DataFrame, IntoColumn, NamedFrom, PolarsResult, Series};
use polars::prelude::{CompatLevel, KeyValueMetadata, ParquetCompression, ParquetWriter};
use polars::prelude::{ListBuilderTrait, ListStringChunkedBuilder, Schema, SchemaExt};
use polars_parquet::write::{
    CompressedPage, ParquetType, StatisticsOptions, Version, WriteOptions,
};
use polars_parquet::write::{
    array_to_columns, compress, get_dtype_encoding, schema_to_metadata_key,
};
use rayon::prelude::*;

use crate::format::{FORMAT_VERSION, Keys, PREFIX, TABLE_KEY, VERSION_KEY};

/// The size of a row group. It is fixed, so that a file does not depend on the number of threads.
const GROUP_ROWS: usize = 1 << 14;

/// A table that is being built, column by column, from a slice of rows.
pub(crate) struct Draft<'a, Row> {
    rows: &'a [Row],
    columns: Vec<Column>,
}

impl<'a, Row> Draft<'a, Row> {
    pub fn new(rows: &'a [Row]) -> Self {
        let columns = Vec::new();
        Self { rows, columns }
    }

    pub fn column<T>(mut self, name: &str, cell: impl Fn(&'a Row) -> T) -> Self
    where
        Series: NamedFrom<Vec<T>, [T]>,
    {
        let cells: Vec<T> = self.rows.iter().map(cell).collect();
        self.columns.push(Series::new(name.into(), cells).into());
        self
    }

    pub fn text_lists<I: Iterator<Item = &'a str>>(
        mut self,
        name: &str,
        cell: impl Fn(&'a Row) -> I,
    ) -> Self {
        let mut lists =
            ListStringChunkedBuilder::new(name.into(), self.rows.len(), self.rows.len());
        for row in self.rows {
            lists.append_values_iter(cell(row));
        }
        self.columns.push(lists.finish().into_column());
        self
    }

    /// Writes the table as Parquet, and waits until it is on the disk.
    pub fn write(self, file: &File, table: &str, keys: &Keys) -> io::Result<()> {
        write_durably(file, |sink| {
            let mut frame = self.into_frame()?;
            writer(sink, frame.schema(), table, keys).finish(&mut frame)
        })
    }

    fn into_frame(self) -> PolarsResult<DataFrame> {
        DataFrame::new(self.rows.len(), self.columns)
    }

    /// The pages of each column, as [`ParquetWriter`] would make them.
    fn compress(self, types: &[ParquetType]) -> PolarsResult<Vec<Vec<CompressedPage>>> {
        let options = WriteOptions {
            statistics: StatisticsOptions::default(),
            version: Version::V1,
            compression: ParquetCompression::default().into(),
            data_page_size: None,
        };
        let mut columns = Vec::new();
        for (column, kind) in self.columns.into_iter().zip(types) {
            let array = column.rechunk_to_arrow(CompatLevel::newest());
            let encodings = get_dtype_encoding(array.dtype());
            for pages in array_to_columns(array, kind.clone(), options, &encodings)? {
                let compressed =
                    pages.map(|page| Ok(compress(page?, Vec::new(), options.compression)?));
                columns.push(compressed.collect::<PolarsResult<_>>()?);
            }
        }
        Ok(columns)
    }
}

/// Like [`Draft::write`], for many rows: each thread drafts and compresses one group at a time.
pub(crate) fn write_in_groups<'a, Row: Sync>(
    rows: &'a [Row],
    draft: impl Fn(&'a [Row]) -> Draft<'a, Row> + Sync,
    (file, table, keys): (&File, &str, &Keys),
) -> io::Result<()> {
    write_durably(file, |sink| {
        let schema = draft(&[]).into_frame()?.schema().clone();
        let mut writer = writer(sink, &schema, table, keys).batched(&schema)?;
        let types = writer.parquet_schema().fields().to_vec();
        // A few groups for each thread, so that few threads wait for the slowest.
        for round in rows.chunks(GROUP_ROWS * 4 * rayon::current_num_threads()) {
            let group = |rows: &'a [Row]| Ok((rows.len(), draft(rows).compress(&types)?));
            let groups: PolarsResult<Vec<_>> = round.par_chunks(GROUP_ROWS).map(group).collect();
            for (rows, columns) in groups? {
                writer.write_row_group(rows as u64, &columns)?;
            }
        }
        writer.finish()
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

fn write_durably(
    file: &File,
    write: impl FnOnce(&mut Sink) -> PolarsResult<u64>,
) -> io::Result<()> {
    let mut sink = Sink {
        file,
        failure: None,
    };
    match write(&mut sink) {
        Ok(_) => file.sync_all(),
        Err(error) => Err(sink.failure.unwrap_or_else(|| io::Error::other(error))),
    }
}

fn writer<W: Write>(sink: W, schema: &Schema, table: &str, keys: &Keys) -> ParquetWriter<W> {
    let own = [
        (VERSION_KEY.to_owned(), FORMAT_VERSION.to_string()),
        (TABLE_KEY.to_owned(), table.to_owned()),
    ];
    let keys = own.into_iter().chain(keys.clone());
    let keys = keys.map(|(key, value)| (format!("{PREFIX}{key}"), value));
    // Polars would declare text as Arrow's string views, and pandas cannot read a list of those.
    let arrow = schema_to_metadata_key(&schema.to_arrow(CompatLevel::oldest()));
    let arrow = (arrow.key, arrow.value.unwrap_or_default());
    let metadata = KeyValueMetadata::from_static(keys.chain([arrow]).collect());
    ParquetWriter::new(sink).with_key_value_metadata(Some(metadata))
}

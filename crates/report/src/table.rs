//! A table for people, in no format yet.

use crate::one_line;

/// Rows under a heading. A heading or a figure may take several lines.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) title: String,
    pub(crate) heading: Vec<String>,
    /// How many columns hold names. The others hold figures.
    pub(crate) labels: usize,
    pub(crate) rows: Vec<Vec<String>>,
    pub(crate) notes: Vec<String>,
}

impl Table {
    /// The first `labels` columns hold names, and the others figures.
    pub fn new(
        heading: &[impl AsRef<str>],
        labels: usize,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let tidy = |mut row: Vec<String>| {
            (row.iter_mut().take(labels)).for_each(|it| *it = one_line(it));
            row
        };
        Self {
            heading: heading.iter().map(|it| it.as_ref().into()).collect(),
            rows: rows.into_iter().map(tidy).collect(),
            labels,
            ..Self::default()
        }
    }

    /// What stands above it.
    pub fn titled(self, title: &str) -> Self {
        let title = one_line(title);
        Self { title, ..self }
    }

    /// The sentences below it.
    pub fn noted(self, notes: impl IntoIterator<Item = String>) -> Self {
        let notes = notes.into_iter().map(|it| one_line(&it)).collect();
        Self { notes, ..self }
    }
}

/// A cell of several lines as one.
pub(crate) fn joined(cell: &str) -> String {
    one_line(cell.replace('\n', " ").trim())
}

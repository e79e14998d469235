//! A table for people, in no format yet.

use crate::one_line;

/// A table for people, to be rendered in any format. A heading or a figure may take several lines.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) title: String,
    pub(crate) heading: Vec<String>,
    /// How many columns, from the left, hold names. The others hold figures.
    pub(crate) labels: usize,
    pub(crate) rows: Vec<Vec<String>>,
    pub(crate) notes: Vec<String>,
    /// Whether the rows are criteria, which a paper names in words and not by their columns.
    pub(crate) lists_criteria: bool,
    pub(crate) paper: Option<InPaper>,
}

/// What a paper says of a table, in place of its title and its notes.
#[derive(Clone, Debug)]
pub(crate) struct InPaper {
    /// The name of the table's file and of its label.
    pub name: String,
    pub caption: String,
    pub notes: Vec<String>,
}

impl Table {
    /// Makes a table whose first `labels` columns hold names, and whose other columns hold figures.
    pub fn new(
        heading: &[impl AsRef<str>],
        labels: usize,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let tidy = |mut row: Vec<String>| {
            for label in row.iter_mut().take(labels) {
                *label = one_line(label);
            }
            row
        };
        Self {
            heading: heading.iter().map(|name| name.as_ref().into()).collect(),
            rows: rows.into_iter().map(tidy).collect(),
            labels,
            ..Self::default()
        }
    }

    /// Sets the title that is shown above the table.
    pub fn titled(self, title: &str) -> Self {
        let title = one_line(title);
        Self { title, ..self }
    }

    /// Sets the sentences that are shown below the table.
    pub fn noted(self, notes: impl IntoIterator<Item = String>) -> Self {
        let notes = notes.into_iter().map(|note| one_line(&note)).collect();
        Self { notes, ..self }
    }

    /// Sets the name, the caption and the notes that the table has in a paper.
    pub(crate) fn in_paper(
        self,
        name: &str,
        caption: &str,
        notes: impl IntoIterator<Item = String>,
    ) -> Self {
        let paper = InPaper {
            name: name.into(),
            caption: one_line(caption),
            notes: notes.into_iter().collect(),
        };
        Self {
            paper: Some(paper),
            ..self
        }
    }

    /// Says that each row starts with the name of a criterion's column.
    pub(crate) fn of_criteria(self) -> Self {
        Self {
            lists_criteria: true,
            ..self
        }
    }
}

/// Joins the lines of a cell into one line.
pub(crate) fn joined(cell: &str) -> String {
    one_line(cell.replace('\n', " ").trim())
}

/// Renders each table that has a row, with a blank line between two.
pub(crate) fn render_all(tables: &[Table], render: impl Fn(&Table) -> String) -> String {
    let filled = tables.iter().filter(|table| !table.rows.is_empty());
    Vec::from_iter(filled.map(|table| render(table).trim_end().to_owned())).join("\n\n")
}

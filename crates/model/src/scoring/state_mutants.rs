//! Tells which mutants edit a read or a write of shared state.

use std::collections::HashMap;

use crate::{Coverage, Mutant, Site, kind};

/// A line and a column, each counted from 1.
type Position = (u32, u32);

/// The statements and conditions of a subject that read or write shared state.
pub struct StateAccesses<'a> {
    /// For each file, the start and the end of each.
    ranges: HashMap<&'a str, Vec<(Position, Position)>>,
}

impl Site {
    /// The name of a site that spans the source from `start` to just before `end`.
    pub fn name_of_range(file: &str, start: (u32, u32), end: (u32, u32)) -> String {
        Self::name_at(file, start.0, start.1, &format!("to {}:{}", end.0, end.1))
    }

    fn range(&self) -> Option<(&str, Position, Position)> {
        let (start, end) = self.name.rsplit_once(" to ")?;
        let (place, column) = start.rsplit_once(':')?;
        let ((file, line), (end_line, end_column)) =
            (place.rsplit_once(':')?, end.split_once(':')?);
        let position = |line: &str, column: &str| Some((line.parse().ok()?, column.parse().ok()?));
        Some((
            file,
            position(line, column)?,
            position(end_line, end_column)?,
        ))
    }
}

impl<'a> StateAccesses<'a> {
    /// Reads the accesses that a coverage records. It has none unless its state was traced.
    pub fn of(coverage: &'a Coverage) -> Self {
        let mut ranges = HashMap::<_, Vec<_>>::new();
        let accesses = coverage.observed.get(kind::ACCESSES).into_iter();
        for (file, start, end) in accesses.flat_map(|all| &all.sites).filter_map(Site::range) {
            ranges.entry(file).or_default().push((start, end));
        }
        Self { ranges }
    }

    /// Whether the text that a mutant replaces lies within one of the statements or conditions.
    pub fn are_edited_by(&self, mutant: &Mutant) -> bool {
        let (start, end) = ((mutant.line, mutant.column), mutant.end());
        let mut ranges = self.ranges.get(&*mutant.file).into_iter().flatten();
        ranges.any(|(first, last)| *first <= start && end <= *last)
    }
}

//! Finds what else must be undone, if old code does not compile among the fixed code.

use super::change::{Action, Change, ChangeSet};
use super::changes::Changes;
use crate::tokens::text::words;

/// What the compiler says about files whose lines have kept their numbers. A place is the position
/// of a file among those of the fixed version, and a line.
#[derive(Default)]
pub struct CompileError {
    /// The error's message, with its labels and notes.
    pub message: String,
    /// The source lines on which the error lies.
    pub code: String,
    /// Where the error lies, and the calls of macros that lead there.
    pub places: Vec<(usize, u32)>,
    /// Where the error's labels and notes point, such as at the definition of a called function.
    pub related: Vec<(usize, u32)>,
}

impl Changes<'_> {
    /// The further changes that most likely mend the errors of undoing `set`. It is empty if none may.
    ///
    /// The rules go from the surest to the loosest, and the first that finds anything decides, so
    /// that unrelated fixes stay apart.
    pub fn companions(&self, set: &ChangeSet, errors: &[CompileError]) -> ChangeSet {
        let named = Vec::from_iter(errors.iter().flat_map(quoted_words));
        let on_lines = Vec::from_iter(errors.iter().flat_map(|error| words(&error.code)));
        let undone = Vec::from_iter(set.iter().map(|&id| &self.list[id]));
        let mentions = undone.iter().flat_map(|change| &change.mentions);
        let mentioned = Vec::from_iter(mentions.map(String::as_str));
        let places = Vec::from_iter(errors.iter().flat_map(|error| &error.places));
        let related = Vec::from_iter(errors.iter().flat_map(|error| &error.related));

        let is_near_error = |change: &Change| {
            change.is_import() && places.iter().any(|(file, _)| *file == change.place.file)
        };
        let is_missed = |change: &Change| match change.action {
            Action::InsertImport => is_near_error(change),
            Action::InsertAlias | Action::InsertFunction | Action::InsertItem => true,
            _ => false,
        };
        let alters_interface = |change: &Change| change.action == Action::ReplaceInterface;
        let is_in_fixed = |change: &Change| {
            alters_interface(change)
                || matches!(change.action, Action::ReplaceBody | Action::Delete)
        };
        let rules: [&dyn Fn(&Change) -> bool; 6] = [
            &|change| is_missed(change) && change.is_among(&named),
            &|change| {
                is_in_fixed(change) && change.holds_any(&places)
                    || alters_interface(change) && change.holds_any(&related)
            },
            &|change| {
                alters_interface(change) && (change.is_among(&named) || change.is_among(&on_lines))
            },
            &|change| change.action == Action::Delete && change.holds_any(&related),
            &|change| alters_interface(change) && change.is_among(&mentioned),
            &|change| is_near_error(change) && change.names[0].ends_with('*'),
        ];
        let matches = |rule: &dyn Fn(&Change) -> bool| {
            let others = (0..self.list.len()).filter(|id| !set.contains(id));
            ChangeSet::from_iter(others.filter(|&id| rule(&self.list[id])))
        };
        let mut found = rules.into_iter().map(matches);
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }
}

impl Change {
    fn is_among(&self, words: &[&str]) -> bool {
        self.names.iter().any(|name| words.contains(&name.as_str()))
    }

    fn holds_any(&self, places: &[&(usize, u32)]) -> bool {
        let holds = |(file, line): &&(usize, u32)| {
            *file == self.place.file && self.place.lines.contains(line)
        };
        places.iter().any(holds)
    }
}

/// The words that an error's message has between backticks.
fn quoted_words(error: &CompileError) -> impl Iterator<Item = &str> {
    error.message.split('`').skip(1).step_by(2).flat_map(words)
}

//! The kinds of edit, after the SQL mutation operators of Tuya et al. (2007).
//!
//! No edit removes, adds or moves a parameter. Otherwise the mutant would die when the program binds
//! its values, whatever the tests assert.

mod conditions;
mod constraints;
mod queries;
mod writes;

use super::edit::{Edit, Editor};
use super::statement::Statement;

/// All edits of a statement or a clause. With `is_condition`, the tokens are a bare condition.
pub(super) fn edits(sql: &Statement, is_condition: bool) -> Vec<Edit> {
    let mut editor = Editor {
        sql,
        is_condition,
        edits: Vec::new(),
    };
    conditions::edit(&mut editor);
    queries::edit(&mut editor);
    writes::edit(&mut editor);
    constraints::edit(&mut editor);
    editor.edits
}

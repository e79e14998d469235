//! The file through which `lab` asks a test process which edits of SQL the database rejects.
//!
//! It holds [`SIGNATURE`] and then records. Each has a kind and further fields. `lab` writes the
//! first records, and the processes of the test append the others.

/// The descriptor of the file. Children inherit it, even with a cleared environment.
pub const DESCRIPTOR: i32 = 197;
/// The start of the file, which tells it from whatever else may be open at [`DESCRIPTOR`].
pub const SIGNATURE: &str = "lab-sql1";

/// From `lab`: the pieces of an unchanged statement, and then as many of the edited one. The edits
/// are numbered in their order.
pub const EDIT: &str = "edit";
/// From `lab`: the program holds the edited statements, and not the unchanged ones.
pub const IS_EDITED: &str = "is-edited";
/// From the test: SQLite prepares the unchanged statement of the edit with this number.
pub const PREPARED: &str = "prepared";
/// From the test: SQLite rejects the edit with this number, with this message.
pub const REJECTED: &str = "rejected";

const RECORD_END: char = '\0';
const FIELD_END: char = '\x1f';

/// The text of one record.
pub fn record<'a>(kind: &str, fields: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = kind.to_owned();
    for field in fields {
        text.push(FIELD_END);
        text += &field.replace([RECORD_END, FIELD_END], " ");
    }
    text.push(RECORD_END);
    text
}

/// The kind and the further fields of each record of a file.
pub fn records(file: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    let text = file.strip_prefix(SIGNATURE).unwrap_or_default();
    text.split_terminator(RECORD_END).map(|record| {
        let mut fields = record.split(FIELD_END);
        (fields.next().unwrap_or_default(), fields.collect())
    })
}

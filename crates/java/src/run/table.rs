//! The files of tab-separated rows through which lab talks with its Java programs.

use std::path::Path;
use std::process::Command;

use lab_producer::isolation::{Code, Permissions};
use lab_producer::pool::DEFAULT_TIMEOUT;
use lab_producer::{Error, files};

use super::jvm::{self, JvmFolder};
use super::session::Session;

/// The fields of one line in a tab-separated file that lab exchanges with its Java programs.
pub type Row = Vec<String>;

/// Reads the complete lines of a tab-separated file. A missing file has no rows.
pub fn read(path: &Path) -> Vec<Row> {
    let bytes = std::fs::read(path).unwrap_or_default();
    parse(&String::from_utf8_lossy(&bytes))
}

/// Splits tab-separated text into rows. A last line without a line break is left out.
pub fn parse(text: &str) -> Vec<Row> {
    let lines = text.split_inclusive('\n');
    let lines = lines.filter_map(|line| line.strip_suffix('\n'));
    Vec::from_iter(lines.map(|line| line.split('\t').map(String::from).collect()))
}

/// Writes each of the lines to a file, with a line break after it.
pub fn write(path: &Path, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), Error> {
    let lines = lines.into_iter().map(|line| format!("{}\n", line.as_ref()));
    files::write(path, String::from_iter(lines))
}

/// Runs one of lab's Java programs in a sandbox, to turn these lines into a table. `command` gets
/// the paths of the input and the output, and `purpose` completes "cannot …" in an error.
pub fn query(
    session: &Session,
    purpose: &str,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
    command: impl Fn(&JvmFolder, [&Path; 2]) -> Result<Command, Error>,
) -> Result<Vec<Row>, Error> {
    let (isolation, input) = (&session.isolation, session.project.work.join("question"));
    write(&input, lines)?;
    let limit = session.timeout().max(DEFAULT_TIMEOUT);
    let ran = isolation.run(&mut Permissions::default(), Code::Unchanged, |policy| {
        let folder = JvmFolder::new(session)?;
        let output = folder.path("answer");
        let command = command(&folder, [&input, &output]).map_err(std::io::Error::other)?;
        let (ended, activity) = jvm::run_to_end(session, command, &policy, &folder, limit)?;
        Ok((ended.map(|()| read(&output)), activity))
    });
    let (answer, _) = ran.map_err(|cause| session.jvm_error(cause))?;
    isolation.check_free_space()?;
    answer.map_err(|report| Error::Unusable(format!("cannot {purpose}:\n{report}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_cells_are_kept_and_an_unfinished_line_is_not() {
        assert_eq!(parse("a\t\nb\tc\nd\te"), [["a", ""], ["b", "c"]]);
    }
}

//! The scores of suites, from our files or from a user's own table.

mod columns;
mod csv_table;
mod headings;
mod rows;
mod shares;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lab_model::Provenance;
use lab_store::Pooled;

use crate::error::Error;
use crate::notice::Notice;
pub use columns::ColumnNames;
pub use headings::meaning as column_of_heading;

const TABLE_EXTENSIONS: [&str; 8] = ["parquet", "tar", "csv", "tsv", "tab", "txt", "xlsx", "ods"];

/// Reads the scored suites in Parquet or CSV files, subject by subject. `wanted` names the metrics
/// that the user asked for, so that columns with those headings are read too.
pub fn read_suite_tables(
    files: &[PathBuf],
    wanted: &[&str],
    columns: &ColumnNames,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Pooled>, Error> {
    // A shell hands over a pattern as it is when nothing matches.
    let is_pattern =
        |file: &&PathBuf| !file.exists() && file.to_string_lossy().contains(['*', '?', '[']);
    if let Some(pattern) = files.iter().find(is_pattern) {
        let fix = "run `lab sample` first, and leave the pattern unquoted";
        let fault = format!("no file matches {}; {fix}", pattern.display());
        return Err(Error::Invalid(fault));
    }
    files.iter().try_for_each(|file| refuse_archive(file))?;
    let (parquet, texts): (Vec<_>, Vec<_>) =
        files.iter().cloned().partition(|file| is_parquet(file));
    if texts.is_empty() && !columns.is_empty() {
        let fault = "the flags that name columns are for CSV and TSV; leave them out, as Parquet needs lab's own names";
        return Err(Error::Invalid(fault.into()));
    }
    let mut subjects = lab_store::pool(&parquet)?;
    for path in texts {
        for new in csv_table::read(&path, wanted, columns, notices)? {
            let name = &new.table.subject;
            if let Some(known) = subjects.iter().find(|known| known.table.subject == *name) {
                return Err(Error::Invalid(format!(
                    "{} and {} both hold `{name}`; give one of them, or put their rows into one table",
                    known.files[0].display(),
                    path.display()
                )));
            }
            subjects.push(new);
        }
    }
    subjects.sort_by_key(|subject| files.iter().position(|file| *file == subject.files[0]));
    for subject in subjects.iter().filter(|subject| subject.files.len() > 1) {
        let (name, count) = (&subject.table.subject, subject.files.len());
        let note = format!("{name}: pooling the suites of {count} files");
        notices.push(Notice::Note(note));
    }
    Ok(subjects)
}

/// Fails if a file is a packed study, and names the command that reads one.
pub fn refuse_archive(file: &Path) -> Result<(), Error> {
    if lab_store::archive::is_archive(file) {
        return Err(Error::Invalid(format!(
            "{} is a packed study; `lab unpack` checks it, and gives its files and its tables",
            file.display()
        )));
    }
    Ok(())
}

/// Whether a name on the command line is that of a table, and not of a subject.
pub fn is_table(name: &str) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    TABLE_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        && !Path::new(name).is_dir()
}

/// One warning for each subject whose settings are unknown or differ from the first known ones.
pub fn setting_differences(subjects: &[Pooled]) -> Vec<String> {
    let recorded = subjects.iter().map(|subject| &subject.table.provenance);
    let reference = recorded.clone().find(|subject| !subject.settings.is_null());
    // Each subject has old versions of its own, from which its real faults are.
    let shared = |subject: &Provenance| {
        let mut settings = subject.settings.as_object().cloned().unwrap_or_default();
        settings.remove("from");
        settings
    };
    let difference = |subject: &Provenance| {
        let (reference, name, settings) = (reference?, &subject.subject, &subject.settings);
        if settings.is_null() {
            return Some(format!(
                "{name}: lab did not write its file, so its settings are unknown"
            ));
        }
        let other = &reference.subject;
        (shared(subject) != shared(reference))
            .then(|| format!("{name} was scored with other settings than {other}: {settings}"))
    };
    recorded.filter_map(difference).collect()
}

/// Whether a path is to be read as Parquet. A folder counts, as that reader has an error for it.
fn is_parquet(path: &Path) -> bool {
    let mut start = [0; 4];
    let mut read = || File::open(path)?.read_exact(&mut start);
    let extension = path.extension().unwrap_or_default();
    path.is_dir()
        || extension.eq_ignore_ascii_case("parquet")
        || path.is_file() && read().is_ok() && start == *b"PAR1"
}

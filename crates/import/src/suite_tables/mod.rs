//! The scores of suites, from our files or from a user's own table.

mod headings;
mod own_table;
mod rows;
mod shares;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lab_store::Pooled;

use crate::error::Error;
use crate::notice::Notice;

const TABLE_EXTENSIONS: [&str; 7] = ["parquet", "csv", "tsv", "tab", "txt", "xlsx", "ods"];

/// The subjects in these files. `wanted` names the metrics that were asked for.
pub fn read_suite_tables(
    files: &[PathBuf],
    wanted: &[&str],
    notices: &mut Vec<Notice>,
) -> Result<Vec<Pooled>, Error> {
    // A shell hands over a pattern as it is when nothing matches.
    let is_pattern = |it: &&PathBuf| !it.exists() && it.to_string_lossy().contains(['*', '?', '[']);
    if let Some(pattern) = files.iter().find(is_pattern) {
        let fix = "run `lab sample` first, and leave the pattern unquoted";
        return Err(Error::Invalid(format!(
            "no file matches {}; {fix}",
            pattern.display()
        )));
    }
    let (parquet, own): (Vec<_>, Vec<_>) = files.iter().cloned().partition(|it| is_parquet(it));
    let mut subjects = lab_store::pool(&parquet)?;
    for path in own {
        for new in own_table::read(&path, wanted, notices)? {
            let name = &new.table.subject;
            if let Some(known) = subjects.iter().find(|it| it.table.subject == *name) {
                return Err(Error::Invalid(format!(
                    "{} and {} both hold `{name}`; give one of them, or put their rows into one table",
                    known.files[0].display(),
                    path.display()
                )));
            }
            subjects.push(new);
        }
    }
    subjects.sort_by_key(|it| files.iter().position(|file| *file == it.files[0]));
    for it in subjects.iter().filter(|it| it.files.len() > 1) {
        notices.push(Notice::Note(format!(
            "{}: pooling the suites of {} files",
            it.table.subject,
            it.files.len()
        )));
    }
    Ok(subjects)
}

/// Whether a name on the command line is that of a table, and not of a subject.
pub fn is_table(name: &str) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    (TABLE_EXTENSIONS.iter()).any(|it| extension.eq_ignore_ascii_case(it))
        && !Path::new(name).is_dir()
}

/// Why the subjects may not be comparable.
pub fn setting_differences(subjects: &[Pooled]) -> Vec<String> {
    let first = subjects.iter().find(|it| !it.settings.is_null());
    let doubt = |it: &Pooled| match (&it.table.subject, first?) {
        (name, _) if it.settings.is_null() => Some(format!(
            "{name}: lab did not write its file, so its settings are unknown"
        )),
        (name, first) if it.settings != first.settings => Some(format!(
            "{name} was scored with other settings than {}: {}",
            first.table.subject, it.settings
        )),
        _ => None,
    };
    subjects.iter().filter_map(doubt).collect()
}

/// The store also has the messages for what is no file at all.
fn is_parquet(path: &Path) -> bool {
    let mut start = [0; 4];
    let mut read = || File::open(path)?.read_exact(&mut start);
    path.is_dir()
        || path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("parquet"))
        || path.is_file() && read().is_ok() && start == *b"PAR1"
}

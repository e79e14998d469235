//! The pages, plots and baselines that `lab` writes. They replace only others of their kind.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use lab_experiment::Failure;
use lab_report::baseline::BASELINE_HEADING;
use lab_report::{SIGNATURE, WRITTEN_BY_LAB};

/// The file in which `--export` lists what it has written to a folder, one name in each line.
pub const EXPORT_LIST: &str = ".lab-export";
/// The commands that take `--export`, after which its files are named.
const EXPORTERS: [&str; 5] = ["mutants", "coverage", "sample", "correlate", "run"];

/// How far into a file a short signature is looked for. A PDF has its own header before it.
const SIGNED_BYTES: usize = 60;

/// Whether `lab` wrote this file, so that it is no part of the subject around it.
pub fn is_ours(path: &Path) -> bool {
    let is_figure = path
        .extension()
        .is_some_and(|extension| extension == "html" || extension == "svg");
    let is_for_paper = path
        .extension()
        .is_some_and(|extension| extension == "tex" || extension == "pdf");
    // Only likely files are opened. A baseline of another name is copied, which does no harm.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let may_be_baseline = name.contains("baseline") || name.ends_with(".txt");
    let may_be_export = name
        .split_once('.')
        .is_some_and(|(stem, _)| EXPORTERS.contains(&stem));
    lab_store::is_ours(path)
        || name == EXPORT_LIST
        || may_be_export && exported_to(&path.with_file_name("")).contains(&name.to_string())
        || is_figure && starts_with(path, SIGNATURE)
        || is_for_paper && starts_with(path, WRITTEN_BY_LAB)
        || may_be_baseline && starts_with(path, BASELINE_HEADING)
}

/// The names of the files that `--export` has written to a folder.
pub fn exported_to(folder: &Path) -> Vec<String> {
    let list = fs::read_to_string(folder.join(EXPORT_LIST)).unwrap_or_default();
    list.lines().map(String::from).collect()
}

/// Fails if the path holds something that is neither empty nor a baseline.
pub fn check_baseline(path: &Path) -> Result<(), Failure> {
    check_signed(path, BASELINE_HEADING, "--save-baseline")
}

/// Fails if the path holds something that `lab report` did not write.
pub fn check(path: &Path) -> Result<(), Failure> {
    check_signed(path, SIGNATURE, "`lab report`")
}

/// Fails if the path holds something that is not empty and lacks the signature of this writer.
pub fn check_signed(path: &Path, signature: &str, writer: &str) -> Result<(), Failure> {
    match path.metadata() {
        Ok(found) if !found.is_file() || found.len() > 0 && !starts_with(path, signature) => {
            Err(Failure::input(format!(
                "{} exists, and {writer} did not write it; move it, or name another",
                path.display()
            )))
        }
        _ => Ok(()),
    }
}

/// Writes a page or a plot, unless that would replace a file of the user.
pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    check(path).and_then(|()| replace(path, text))
}

/// Writes a file in place of whatever is there. A reader sees the old file or the new one, whole.
pub fn replace(path: &Path, text: &str) -> Result<(), Failure> {
    replace_with(path, |mut file| {
        file.write_all(text.as_bytes())
            .map_err(|error| cannot_write(path, &error))
    })
}

/// Replaces a file, like [`replace`], by what `fill` writes to an empty one.
pub fn replace_with(
    path: &Path,
    fill: impl FnOnce(File) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let fail = |error: io::Error| cannot_write(path, &error);
    fs::create_dir_all(path.with_file_name("")).map_err(fail)?;
    let draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.with_file_name("").join("."));
    let (file, draft) = draft.map_err(fail)?.into_parts();
    fill(file)?;
    draft.persist(path).map_err(|error| fail(error.into()))
}

/// The failure of a write to a file that the user has named.
pub fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    let what = format!("cannot write {}", path.display());
    Failure::io(what, error, "name a place that can be written")
}

/// Whether the signature stands near the start of a file.
fn starts_with(path: &Path, signature: &str) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| {
        file.take((2 * signature.len()).max(SIGNED_BYTES) as u64)
            .read_to_end(&mut start)
    });
    read.is_ok() && String::from_utf8_lossy(&start).contains(signature)
}

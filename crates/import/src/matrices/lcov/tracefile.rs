//! Reads the lines of LCOV files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ::lcov::Record;
use indexmap::IndexMap;

use crate::error::Error;
use crate::notice::Notice;
use crate::text_file::read_report;

const EXTENSIONS: [&str; 3] = ["info", "lcov", "dat"];
/// The starts of the records that are read. Those of functions and branches differ between
/// releases of LCOV, and no score needs them.
const READ: [&str; 4] = ["TN:", "SF:", "DA:", "end_of_record"];

/// The content of all LCOV files.
#[derive(Default)]
pub struct Traces {
    /// The executable lines of each source file: those that any record lists.
    pub files: IndexMap<String, BTreeSet<u32>>,
    pub traces: Vec<Trace>,
}

/// The lines that ran under one test name in one LCOV file.
pub struct Trace {
    /// What the test may be called: by its `TN:`, or else by its file or that file's folder.
    pub labels: Vec<String>,
    /// Each line that ran, as a position in [`Traces::files`] and a number.
    pub lines: Vec<(usize, u32)>,
}

impl Traces {
    /// Reads these files, and the LCOV files below these folders.
    pub fn read(paths: &[PathBuf], notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let mut all = Self::default();
        for path in paths {
            for file in files_at(path)? {
                let text = read_report(&file, notices)?;
                all.add(&file, &text)
                    .map_err(|fault| Error::in_file(&file, fault))?;
            }
        }
        Ok(all)
    }

    fn add(&mut self, path: &Path, text: &str) -> Result<(), String> {
        let mut by_test: BTreeMap<String, Vec<(usize, u32)>> = BTreeMap::new();
        let (mut test, mut source) = (String::new(), None);
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if !READ.iter().any(|start| line.starts_with(start)) {
                continue;
            }
            let fault = |cause: &dyn std::fmt::Display| {
                format!(
                    "line {number}: it is no valid LCOV ({cause}); give the file as its tool wrote it"
                )
            };
            match line.parse().map_err(|cause| fault(&cause))? {
                Record::TestName { name } => test = name.trim().into(),
                Record::SourceFile { path } => {
                    let path = path.to_string_lossy().trim().replace('\\', "/");
                    let entry = self.files.entry(path.trim_start_matches("./").into());
                    source = Some(entry.index());
                    entry.or_default();
                    by_test.entry(test.clone()).or_default();
                }
                Record::LineData { line, count, .. } => {
                    let file = source.ok_or_else(|| fault(&"no SF: record names its file"))?;
                    self.files[file].insert(line);
                    if count > 0 {
                        by_test.entry(test.clone()).or_default().push((file, line));
                    }
                }
                _ => source = None,
            }
        }
        if source.is_some() {
            return Err("it ends before its last end_of_record; give the whole file".into());
        } else if by_test.is_empty() {
            if !text
                .lines()
                .all(|line| line.trim().is_empty() || line.starts_with("TN:"))
            {
                return Err("it has no SF: record; convert the coverage to LCOV".into());
            }
            // Some tools write nothing for a test that loads no measured file.
            by_test.insert(test, Vec::new());
        }
        let names = [path.file_stem(), path.parent().and_then(Path::file_name)];
        let names = names
            .into_iter()
            .flatten()
            .map(|name| name.to_string_lossy().into_owned());
        let fallbacks = Vec::from_iter(names.filter(|_| by_test.len() == 1));
        for (test, lines) in by_test {
            let mut labels = [&[test], &fallbacks[..]].concat();
            labels.retain(|label| !label.is_empty());
            self.traces.push(Trace { labels, lines });
        }
        Ok(())
    }
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let entry =
            entry.map_err(|cause| Error::in_file(path, format!("{cause}; make it readable")))?;
        let extension = entry.path().extension().unwrap_or_default();
        if EXTENSIONS
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
            && entry.path().is_file()
        {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        let fault = "no file in it ends in .info, .lcov or .dat; name the LCOV files themselves";
        return Err(Error::in_file(path, fault));
    }
    Ok(files)
}

//! `--export`: the result of one run in several formats, as files in a folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use lab_experiment::Failure;
use lab_report::counted;

use super::files::{self, EXPORT_LIST};
use super::format::Format;
use super::terminal;

#[derive(clap::Args)]
pub struct ExportFlags {
    /// Also write the result to this folder, as one file for each format
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// The formats that --export writes [default: all that the command has]
    #[arg(
        long,
        value_name = "FORMAT,…",
        value_delimiter = ',',
        requires = "export"
    )]
    export_formats: Vec<Format>,
}

/// The files that a command is about to write. There are none without `--export`.
#[derive(Default)]
pub struct Export {
    folder: PathBuf,
    files: Vec<(Format, String)>,
}

impl ExportFlags {
    /// Checks, before any work is done, that the command has the formats, and that their files
    /// would replace none of the user's. `known` are the formats of the command.
    pub fn prepare(&self, command: &str, known: &[Format]) -> Result<Export, Failure> {
        let Some(folder) = self.export.clone() else {
            return Ok(Export::default());
        };
        for format in &self.export_formats {
            format.check(known)?;
        }
        // Only some subjects have a graph, so DOT is written only on request.
        let is_chosen = |format: &&Format| {
            self.export_formats.is_empty() && **format != Format::Dot
                || self.export_formats.contains(format)
        };
        let named = |format: &Format| (*format, format!("{command}.{}", format.extension()));
        let export = Export {
            files: known.iter().filter(is_chosen).map(named).collect(),
            folder,
        };
        export.check()?;
        Ok(export)
    }
}

impl Export {
    /// Whether a file in this format is to be written.
    pub fn has(&self, format: Format) -> bool {
        self.files.iter().any(|(own, _)| *own == format)
    }

    /// Calls `print` for each format, and has what it prints go to that format's file, uncut.
    pub fn write(&self, print: impl Fn(Format) -> Result<(), Failure>) -> Result<(), Failure> {
        if self.files.is_empty() {
            return Ok(());
        }
        self.check()?;
        let mut names = BTreeSet::from_iter(files::exported_to(&self.folder));
        names.extend(self.files.iter().map(|(_, name)| name.clone()));
        let list = String::from_iter(names.iter().map(|name| format!("{name}\n")));
        files::replace(&self.folder.join(EXPORT_LIST), &list)?;
        for (format, name) in &self.files {
            let path = self.folder.join(name);
            files::replace_with(&path, |file| {
                terminal::into_file(file, &path, true, || print(*format))
            })?;
        }
        let count = counted(self.files.len(), "file");
        terminal::line(&format!("Wrote {count} to {}", self.folder.display()));
        Ok(())
    }

    fn check(&self) -> Result<(), Failure> {
        let ours = files::exported_to(&self.folder);
        let is_taken = |path: &Path| fs::symlink_metadata(path).is_ok();
        let mut above = self.folder.ancestors().filter(|path| is_taken(path));
        if let Some(file) = above.next().filter(|path| !path.is_dir()) {
            let file = file.display();
            return Err(Failure::input(format!(
                "{file} is no folder; give --export another"
            )));
        }
        for (_, name) in &self.files {
            let path = self.folder.join(name);
            if is_taken(&path) && !ours.contains(name) {
                return Err(Failure::input(format!(
                    "{} exists, and --export did not write it; move it, or name another folder",
                    path.display()
                )));
            }
        }
        Ok(())
    }
}

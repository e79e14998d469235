//! Computes the results of a packed study again, from its data alone.

use std::fs;
use std::path::{Component, Path, PathBuf};

use lab_analysis::Comparison;
use lab_model::LAB_VERSION;
use lab_producer::Selection;
use lab_store::Store;

use super::contents::{EXPERIMENT, FORMAT, MANIFEST, Manifest, RESULTS, Recipe, TABLES};
use crate::definition::{Experiment, RESAMPLES, Settings};
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::{Measured, Wanted, load_folder};
use crate::study::{AnalysisOptions, Study, StudyResults, read_suites};
use crate::subjects::check_names;
use crate::subjects::document::{Document, with_slashes};

const MAX_MANIFEST_BYTES: u64 = 16 << 20;
const ASK_THE_AUTHOR: &str = "ask its author to pack it again";

/// A study whose files have been checked, and lie in a folder.
pub struct Unpacked {
    folder: PathBuf,
    manifest: Manifest,
    /// The number of its files.
    pub files: usize,
}

/// The results of a packed study.
pub enum Recomputed {
    /// The results of suites that were compared as by `lab correlate`.
    Comparison(Box<Comparison>),
    /// The results of an experiment.
    Experiment(Box<(Experiment, StudyResults)>),
}

impl Unpacked {
    /// Checks an archive, and unpacks it to a folder that is new or holds the same files.
    pub fn new(host: &Host, archive: &Path, folder: &Path) -> Result<Self, Failure> {
        let files = lab_store::archive::unpack(archive, folder).map_err(|error| match error {
            lab_store::Error::Write { path, cause } => {
                let what = format!("cannot write {}", path.display());
                Failure::io(what, &cause, "give --to a folder that can be written")
            }
            other => other.into(),
        })?;
        let (path, shown) = (folder.join(MANIFEST), archive.display());
        let invalid = |error: &dyn std::fmt::Display| {
            Failure::input(format!(
                "{shown} has no valid {MANIFEST}: {error}; {ASK_THE_AUTHOR}"
            ))
        };
        let text =
            host.with_notices(|notices| lab_import::read_text(&path, MAX_MANIFEST_BYTES, notices));
        let json: serde_json::Value = text
            .map_err(|error| invalid(&error))?
            .parse()
            .map_err(|error| invalid(&error))?;
        if let Some(format) = json["format"]
            .as_u64()
            .filter(|&format| format > FORMAT.into())
        {
            return Err(Failure::input(format!(
                "{shown} has format version {format}, and this lab reads up to {FORMAT}; upgrade lab"
            )));
        }
        Ok(Self {
            folder: folder.into(),
            manifest: serde_json::from_value(json).map_err(|error| invalid(&error))?,
            files,
        })
    }

    /// The folder of the suite files and the measurements.
    pub fn results_folder(&self) -> PathBuf {
        self.folder.join(RESULTS)
    }

    /// Computes the study's results. It reads only the study's own files, and builds nothing.
    pub fn recompute(&self, host: &Host) -> Result<Recomputed, Failure> {
        match &self.manifest.recipe {
            Recipe::Correlate { files, options } => self.correlate(host, files, options),
            Recipe::Run => self.run(host),
        }
    }

    /// Whether the study holds a table with this name. A later version of lab may make more.
    pub fn has_table(&self, name: &str) -> bool {
        self.folder.join(TABLES).join(name).exists()
    }

    /// Fails unless each of these tables, given as the name and the text of its file, is the one
    /// that was packed. Comments are not compared.
    pub fn check_tables(&self, tables: &[(String, String)]) -> Result<(), Failure> {
        let content = |text: &str| {
            Vec::from_iter(text.lines().filter(|line| !line.starts_with('%'))).join("\n")
        };
        let differs = |(name, text): &&(String, String)| {
            let packed = fs::read_to_string(self.folder.join(TABLES).join(name));
            content(&packed.unwrap_or_default()) != content(text)
        };
        let names = Vec::from_iter(tables.iter().filter(differs).map(|(name, _)| name.as_str()));
        if names.is_empty() {
            return Ok(());
        }
        let packer = &self.manifest.lab_version;
        let cause = if packer == LAB_VERSION {
            format!("they were not made from its data, so {ASK_THE_AUTHOR}")
        } else {
            format!(
                "lab {packer} packed them and this is lab {LAB_VERSION}, so unpack with that version"
            )
        };
        Err(Failure::check(format!(
            "the study's data do not give the tables in {}: {}; {cause}",
            self.folder.join(TABLES).display(),
            names.join(", ")
        )))
    }

    fn correlate(
        &self,
        host: &Host,
        files: &[PathBuf],
        options: &AnalysisOptions,
    ) -> Result<Recomputed, Failure> {
        if files.is_empty() || !RESAMPLES.contains(&options.resamples.into()) {
            return Err(self.fault("names no file, or a number of resamples that is out of range"));
        }
        let inside = |paths: &[PathBuf]| -> Result<Vec<PathBuf>, Failure> {
            paths.iter().map(|path| self.inside(path)).collect()
        };
        let options = AnalysisOptions {
            custom: inside(&options.custom)?,
            ..options.clone()
        };
        let (comparison, _) =
            options.compare(host, read_suites(host, &inside(files)?, &options)?)?;
        Ok(Recomputed::Comparison(comparison.into()))
    }

    fn run(&self, host: &Host) -> Result<Recomputed, Failure> {
        let document = Document {
            host,
            path: self.folder.join(EXPERIMENT),
            is_builtin: false,
        };
        let experiment: Experiment = document.parse("experiment")?;
        let in_file = |failure: Failure| failure.about(document.path.display());
        experiment.check().map_err(in_file)?;
        let names = experiment.subjects.clone();
        check_names(&Vec::from_iter(names.iter().map(String::as_str))).map_err(in_file)?;
        for path in &experiment.outside {
            self.inside(Path::new(&with_slashes(path)))?;
        }
        let selection = Selection {
            doctests: experiment.doctests.filter(|takes| !takes),
            ..Selection::default()
        };
        let load = |name: &str, wanted: &Wanted| {
            let folder = self.results_folder().join(name);
            if !lab_store::holds_measurement(&folder) {
                return Err(self.fault(&format!("lacks a measurement of {name}")));
            }
            let measured = load_folder(host, name, &folder, wanted, &selection);
            measured.map_err(|failure| failure.about(folder.display()))
        };
        let wanted = Wanted::by(&experiment)?;
        let measured = names.iter().map(|name| load(name, &wanted));
        let measured = measured.collect::<Result<_, _>>()?;
        // The suites are drawn again, and must not replace those that have checksums.
        let scratch = tempfile::tempdir().map_err(|error| {
            Failure::io(
                "cannot make a temporary folder",
                &error,
                "set TMPDIR to a folder that can be written",
            )
        })?;
        let study = Study::new(document, experiment, &names)?;
        let remeasure = |_, earlier: &Measured, settings: &Settings| {
            load(
                &earlier.name,
                &Wanted::by_variant(&study.experiment, settings)?,
            )
        };
        let mut results = study.analyse(&Store::at(scratch.path()), measured, &remeasure)?;
        let files = results.samples.iter_mut().map(|sample| &mut sample.file);
        for file in files.chain(
            results
                .sweep
                .iter_mut()
                .flat_map(|variant| &mut variant.files),
        ) {
            *file = self
                .results_folder()
                .join(file.strip_prefix(scratch.path()).unwrap_or(file));
        }
        Ok(Recomputed::Experiment(Box::new((
            study.experiment,
            results,
        ))))
    }

    /// The path of a file that the study names, unless it could lie outside the study's folder.
    fn inside(&self, path: &Path) -> Result<PathBuf, Failure> {
        if path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return Ok(self.folder.join(path));
        }
        Err(self.fault(&format!(
            "names the file {}, which is outside it",
            path.display()
        )))
    }

    fn fault(&self, fault: &str) -> Failure {
        let folder = self.folder.display();
        Failure::input(format!("the study in {folder} {fault}; {ASK_THE_AUTHOR}"))
    }
}

//! Chooses the files of a study for its archive.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use lab_model::LAB_VERSION;
use lab_store::Pooled;
use lab_store::archive::{self, Content};

use super::contents::{EXPERIMENT, FORMAT, MANIFEST, Manifest, RESULTS, Recipe, TABLES};
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::Measured;
use crate::study::{AnalysisOptions, Study, StudyResults, measurement_behind};

/// The table of a measurement that names files and variables of the machine that made it.
const INPUTS: &str = "inputs.parquet";
/// The table of a measurement that holds the subject's source.
const SOURCES: &str = "sources.parquet";

const README: &str = "\
This is a study of test coverage and mutation score, packed by lab.

results/     the scored suites, and the measurements that they were drawn from, as Parquet
tables/      the tables and the method as LaTeX, and the correlations as CSV
study.json   how the tables are computed from the results
SHA256SUMS   the checksum of each file, for `sha256sum -c SHA256SUMS`

`lab unpack FILE.tar` checks the files, and computes the tables again. It builds nothing.
`lab report --out results` in this folder writes a page to browse.
";

/// The files of a study that is being packed.
pub struct Packing {
    files: BTreeMap<String, Content>,
    has_source: bool,
}

impl Packing {
    /// Starts an archive, which gets the source of the subjects only if `has_source`.
    pub fn new(has_source: bool) -> Self {
        let files = BTreeMap::from([("README.txt".into(), Content::Text(README.into()))]);
        Self { files, has_source }
    }

    /// Adds these `files`, which hold the `suites`, with the measurements beside them and the
    /// options by which they are compared.
    pub fn add_suites(
        &mut self,
        host: &Host,
        files: &[PathBuf],
        suites: &[Pooled],
        options: &AnalysisOptions,
    ) -> Result<(), Failure> {
        let files = Vec::from_iter(files.iter().map(|file| self.add_file(RESULTS, file).into()));
        for pooled in suites {
            let recorded = &pooled.table.provenance;
            match measurement_behind(pooled)? {
                Some((_, measured)) => self.add_with_faults(&measured)?,
                None if recorded.subject_digest.is_some() => host.reporter.note(&format!(
                    "{}: its measurement is not beside {}, so only its suites are packed",
                    recorded.subject,
                    pooled.files[0].display()
                )),
                None => {}
            }
        }
        let custom = self.add_custom_metrics(options.custom.iter().cloned());
        let options = AnalysisOptions {
            custom: custom.into_iter().map(PathBuf::from).collect(),
            ..options.clone()
        };
        self.add_manifest(Recipe::Correlate { files, options });
        Ok(())
    }

    /// Adds an experiment that has been run, with all its measurements and suites.
    pub fn add_experiment(&mut self, study: &Study, results: &StudyResults) -> Result<(), Failure> {
        for (measured, sample) in results.measured.iter().zip(&results.samples) {
            self.add_with_faults(measured)?;
            self.add_file(RESULTS, &sample.file);
        }
        for variant in &results.sweep {
            for (measured, folders) in results.measured.iter().zip(&variant.folders) {
                self.add_measurement(&measured.name, folders)?;
            }
            for (measured, file) in results.measured.iter().zip(&variant.files) {
                self.add_file(&format!("{RESULTS}/{}", measured.name), file);
            }
        }
        // The file's own paths are of this machine, so names and packed paths take their place.
        let mut keys: toml::Table = study.document.parse("experiment")?;
        let names = results
            .measured
            .iter()
            .map(|measured| measured.name.clone());
        keys.insert("subjects".into(), Vec::from_iter(names).into());
        if !study.experiment.pairs.is_empty() {
            let pairs = toml::Value::try_from(&study.experiment.pairs);
            keys.insert("pairs".into(), pairs.expect("a pair holds only texts"));
        }
        let custom = study.experiment.outside.iter();
        let custom = self.add_custom_metrics(custom.map(|path| study.document.beside(path)));
        keys.insert("outside".into(), custom.into());
        self.files
            .insert(EXPERIMENT.into(), Content::Text(keys.to_string()));
        self.add_manifest(Recipe::Run);
        Ok(())
    }

    /// Adds the finished tables, each as the name and the text of its file.
    pub fn add_tables(&mut self, tables: Vec<(String, String)>) {
        for (name, text) in tables {
            self.files
                .insert(format!("{TABLES}/{name}"), Content::Text(text));
        }
    }

    /// The number of files, without the list of their checksums.
    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// Writes the archive to an empty file.
    pub fn write(&self, file: &File) -> io::Result<()> {
        archive::pack(&self.files, file)
    }

    fn add_manifest(&mut self, recipe: Recipe) {
        let manifest = Manifest {
            format: FORMAT,
            lab_version: LAB_VERSION.into(),
            recipe,
        };
        let text = format!("{:#}\n", serde_json::json!(manifest));
        self.files.insert(MANIFEST.into(), Content::Text(text));
    }

    /// Adds tables of custom metrics. Each keeps its name, as that may name its metric.
    fn add_custom_metrics(&mut self, files: impl Iterator<Item = PathBuf>) -> Vec<String> {
        let add =
            |(number, file): (u32, PathBuf)| self.add_file(&format!("outside/{number}"), &file);
        (1..).zip(files).map(add).collect()
    }

    /// Adds a file to a folder of the archive, under a name that is free, and returns its path.
    fn add_file(&mut self, folder: &str, file: &Path) -> String {
        let name = plain_name(file);
        let (mut path, mut number) = (format!("{folder}/{name}"), 1);
        // Some file systems do not tell capitals from small letters.
        while self
            .files
            .keys()
            .any(|taken| taken.eq_ignore_ascii_case(&path))
        {
            number += 1;
            path = format!("{folder}/{number}-{name}");
        }
        self.files.insert(path.clone(), Content::File(file.into()));
        path
    }

    /// Adds a measurement, with the real faults that are stored beside it.
    fn add_with_faults(&mut self, measured: &Measured) -> Result<(), Failure> {
        let mut folders = measured.folders();
        let faults = measured.stored_faults()?.into_iter();
        folders.extend(faults.map(|found| found.stored.folder));
        self.add_measurement(&measured.name, &folders)
    }

    /// Adds the tables in these folders of stored states and kill matrices.
    fn add_measurement(&mut self, subject: &str, folders: &[String]) -> Result<(), Failure> {
        let subject = plain_name(Path::new(subject));
        for folder in folders.iter().map(Path::new) {
            let entries = fs::read_dir(folder).map_err(|error| {
                Failure::io(
                    format!("cannot read {}", folder.display()),
                    &error,
                    "measure it again",
                )
            })?;
            for file in entries.flatten().map(|entry| entry.path()) {
                let name = plain_name(&file);
                if name.ends_with(".parquet")
                    && name != INPUTS
                    && (self.has_source || name != SOURCES)
                {
                    let path = format!("{RESULTS}/{subject}/{}/{name}", plain_name(folder));
                    self.files.insert(path, Content::File(file));
                }
            }
        }
        Ok(())
    }
}

/// The last part of a path, with no character that an archive refuses.
fn plain_name(path: &Path) -> String {
    let is_odd = |character: char| character.is_control() || "\\\u{fffd}".contains(character);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end().replace(is_odd, "_")
}

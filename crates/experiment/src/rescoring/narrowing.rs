//! Applies filters to a measurement, with the result of measuring afresh with them.

use std::collections::BTreeSet;
use std::path::Path;

use lab_model::{Coverage, KillMatrix, Measurement, Omission, Omitted};
use lab_model::{RealFault, Site, StateAccesses};
use lab_producer::{Error, FileFilter, Selection, globs};

use super::functions::{self, Functions, LABELLED};
use super::keep::Keep;
use super::test_names::RustTestName;
use crate::failure::Failure;

/// A measurement that filters are applied to.
#[derive(Clone, Copy)]
pub struct Whole<'a> {
    pub measurement: &'a Measurement,
    /// Whether the names of the tests start with their binaries, as those of cargo do.
    pub is_rust: bool,
}

impl Keep {
    /// Fails if a filter matches nothing in any of these measurements, as it is then misspelt.
    pub(crate) fn check(&self, all: &[Whole]) -> Result<(), Failure> {
        let mutants = all
            .iter()
            .flat_map(|whole| &whole.measurement.kills().mutants);
        self.check_operators(mutants)?;
        if self.state_mutants && !all.iter().any(Whole::has_state_mutant) {
            return Err(Failure::input(
                "no mutant edits a traced read or write of state; leave out `state-mutants`, or, \
                 for a stored measurement, make it with `lab sample --criteria state_uses`",
            ));
        }
        let files = Vec::from_iter(all.iter().flat_map(Whole::files).map(String::from));
        let mut selection = self.selection();
        widen_file_names(&mut selection, &files);
        let patterns = [selection.files, selection.exclude_files].concat();
        globs::check(&patterns, &files, "source file")?;
        self.check_foreign_patterns(&files)?;
        let mut names = Vec::new();
        for whole in all.iter().filter(|_| self.filters_functions()) {
            let places = functions::places(whole.measurement.coverage(), whole.measurement.kills());
            names.extend(places.into_iter().map(|(_, _, name)| name.to_owned()));
            let left_out = functions::left_out(whole.measurement.coverage());
            names.extend(left_out.map(|omission| omission.name.clone()));
        }
        for filter in self.functions.iter().chain(&self.exclude_functions) {
            if !names.iter().any(|name| name.contains(filter)) {
                return Err(Error::unmatched(filter, "function", &names).into());
            }
        }
        self.check_tests(all)
    }

    /// Checks the globs of cargo-mutants and the regular expressions of cargo-llvm-cov.
    fn check_foreign_patterns(&self, files: &[String]) -> Result<(), Failure> {
        let check = |pattern: &str, alone: Selection| -> Result<(), Failure> {
            let filter = FileFilter::new(&alone, Path::new(""), Path::new(""))?;
            if files.iter().any(|file| filter.excludes(file)) {
                return Ok(());
            }
            Err(Error::unmatched(pattern, "source file", files).into())
        };
        for glob in self.examine_globs.iter().chain(&self.exclude_globs) {
            let mut alone = Selection::default();
            alone.exclude_globs.push(glob.clone());
            check(glob, alone)?;
        }
        for regex in &self.ignore_filename_regex {
            let mut alone = Selection::default();
            alone.ignore_filename_regex.push(regex.clone());
            check(regex, alone)?;
        }
        Ok(())
    }

    fn check_tests(&self, all: &[Whole]) -> Result<(), Failure> {
        for filter in self.test.iter().chain(&self.tests).chain(&self.skip_tests) {
            let alone = Self {
                test: vec![filter.clone()],
                exact: self.exact,
                ..Self::default()
            };
            let matches = |whole: &Whole| {
                let selection = whole.selection(&alone);
                let mut pool = whole.measurement.pool().iter();
                pool.any(|name| whole.takes_test(&selection, name))
            };
            if !all.iter().any(matches) {
                let names = all.iter().flat_map(|whole| whole.measurement.pool());
                return Err(
                    Error::unmatched(filter, "test", &Vec::from_iter(names.cloned())).into(),
                );
            }
        }
        Ok(())
    }
}

impl Whole<'_> {
    /// The part of the measurement that the filters keep.
    pub fn narrow(&self, keep: &Keep) -> Result<(Coverage, KillMatrix), Failure> {
        let (mut coverage, mut kills) = (
            self.measurement.coverage().clone(),
            self.measurement.kills().clone(),
        );
        let selection = self.selection(keep);
        let takes_test = |name: &str| {
            self.takes_test(&selection, name) && !(keep.no_doctests && self.is_doctest(name))
        };
        let mut pool = kills.tests.clone();
        pool.retain(|name| takes_test(name));
        if pool.is_empty() && !kills.tests.is_empty() {
            return Err(Failure::input(
                "the filters leave none of its tests; widen them",
            ));
        }
        if pool.len() < kills.tests.len() {
            kills
                .completeness
                .require_all_kills()
                .map_err(Failure::input)?;
            kills.forget_unknown_killers();
        }
        let mut kills = kills.with_pool(pool);
        for omissions in [&mut coverage.omissions, &mut kills.omissions] {
            omissions.retain(|omission| !is_of_test(omission) || takes_test(&omission.name));
        }
        self.narrow_code(&selection, keep, &mut coverage, &mut kills)?;
        kills.retain_mutants(|mutant| keep.takes_operator(&mutant.operator));
        if keep.state_mutants {
            let accesses = StateAccesses::of(self.measurement.coverage());
            kills.retain_mutants(|mutant| accesses.are_edited_by(mutant));
        }
        Ok((coverage, kills))
    }

    /// The real faults of whose changed items the filters keep one.
    pub fn kept_faults(
        &self,
        keep: &Keep,
        mut faults: Vec<RealFault>,
    ) -> Result<Vec<RealFault>, Failure> {
        let selection = self.selection(keep);
        let filter = FileFilter::new(&selection, Path::new(""), Path::new(""))?;
        faults.retain(|fault| {
            let mut items = fault.changes.iter();
            items.any(|item| filter.takes(&item.file) && selection.takes_function(&item.name))
        });
        Ok(faults)
    }

    fn has_state_mutant(&self) -> bool {
        let accesses = StateAccesses::of(self.measurement.coverage());
        let mut mutants = self.measurement.kills().mutants.iter();
        mutants.any(|mutant| accesses.are_edited_by(mutant))
    }

    /// Whether the pool has a doctest.
    pub fn has_doctests(&self) -> bool {
        let mut pool = self.measurement.pool().iter();
        pool.any(|name| self.is_doctest(name))
    }

    /// Whether the filters choose functions, and the measurement has lines that it cannot assign to
    /// any. Such filters then choose only among the mutants.
    pub fn keeps_all_lines_despite(&self, keep: &Keep) -> bool {
        let (coverage, kills) = (self.measurement.coverage(), self.measurement.kills());
        keep.filters_functions()
            && !coverage.lines.is_empty()
            && Functions::of(coverage, kills).is_none()
    }

    fn narrow_code(
        &self,
        selection: &Selection,
        keep: &Keep,
        coverage: &mut Coverage,
        kills: &mut KillMatrix,
    ) -> Result<(), Failure> {
        let filter = FileFilter::new(selection, Path::new(""), Path::new(""))?;
        let mut files = self.files();
        let all_files = files.len();
        files.retain(|file| filter.takes(file));
        if files.len() == all_files && !keep.filters_functions() {
            return Ok(());
        }
        let functions = Functions::of(self.measurement.coverage(), self.measurement.kills());
        let functions = functions.filter(|_| keep.filters_functions());
        let takes_function = |name: &str| selection.takes_function(name);
        let takes_line = |file: &str, line: u32| match &functions {
            _ if !files.contains(file) => Ok(false),
            Some(functions) => functions.takes_line(file, line, takes_function),
            None => Ok(true),
        };
        for line in &coverage.lines {
            takes_line(&line.file, line.number).map_err(|inner| {
                Failure::input(format!(
                    "it lacks the source that tells where `{inner}` ends within another function; \
                     filter by the outer function, or take a measurement that has its source"
                ))
            })?;
        }
        let takes_line = |file: &str, line: u32| takes_line(file, line).unwrap_or(true);
        coverage.retain_lines(|line| takes_line(&line.file, line.number));
        coverage.sources.retain(|file, _| filter.takes(file));
        kills.retain_mutants(|mutant| {
            files.contains(&*mutant.file) && takes_function(&mutant.function)
        });
        for (kind, observations) in coverage.observed.iter_mut().chain(&mut kills.observed) {
            observations.retain_sites(|site| match (site.place(), line_of(site)) {
                (Some((file, _, function)), _) if LABELLED.contains(&kind.as_str()) => {
                    files.contains(file) && takes_function(function)
                }
                (Some((file, line, _)), _) | (None, Some((file, line))) => takes_line(file, line),
                (None, None) => true,
            });
        }
        for omissions in [&mut coverage.omissions, &mut kills.omissions] {
            omissions.retain(|omission| match (&omission.file, omission.line) {
                _ if is_of_test(omission) => true,
                (Some(file), Some(line)) if files.contains(file.as_str()) => takes_line(file, line),
                (Some(file), _) => filter.takes(file),
                (None, _) => true,
            });
        }
        let had_lines = !self.measurement.coverage().lines.is_empty();
        if coverage.lines.is_empty() && (had_lines || kills.mutants.is_empty()) {
            return Err(Failure::input(
                "the filters leave none of its code; widen them",
            ));
        }
        Ok(())
    }

    /// The filters as a selection, with the names of files and of test targets resolved.
    fn selection(&self, keep: &Keep) -> Selection {
        let mut selection = keep.selection();
        let pool = self.measurement.pool().iter().filter(|_| self.is_rust);
        let names = pool.map(|name| RustTestName::parse(name));
        let targets = names.filter(|name| name.kind == "test");
        selection.resolve_test_targets(&Vec::from_iter(targets.filter_map(|name| name.target)));
        widen_file_names(&mut selection, &Vec::from_iter(self.files()));
        selection
    }

    fn takes_test(&self, selection: &Selection, name: &str) -> bool {
        if !self.is_rust {
            return selection.takes_test(name, name);
        }
        let parts = RustTestName::parse(name);
        let is_named = |pattern: &String| {
            parts.kind == "test" && globs::names(pattern, parts.target.unwrap_or_default())
        };
        (selection.test.is_empty() || selection.test.iter().any(is_named))
            && selection.takes_test(name, parts.case.unwrap_or(name))
    }

    fn is_doctest(&self, name: &str) -> bool {
        self.is_rust && RustTestName::parse(name).is_doctest()
    }

    /// The files that have a line, a mutant or a stored source.
    fn files(&self) -> BTreeSet<&str> {
        let (coverage, kills) = (self.measurement.coverage(), self.measurement.kills());
        let mutated = kills.mutants.iter().map(|mutant| &mutant.file);
        let files = coverage.lines.iter().map(|line| &line.file).chain(mutated);
        let mut files =
            BTreeSet::from_iter(files.chain(coverage.sources.keys()).map(String::as_str));
        let sites = coverage
            .observed
            .values()
            .flat_map(|observations| &observations.sites);
        files.extend(sites.filter_map(|site| Some(site.place()?.0)));
        files
    }
}

fn is_of_test(omission: &Omission) -> bool {
    matches!(omission.kind, Omitted::Test | Omitted::States)
}

/// The file and the number of a site that is a whole line, and is named `file:line`.
fn line_of(site: &Site) -> Option<(&str, u32)> {
    let (file, line) = site.name.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

/// Lets the bare name of a file stand for that file in any folder, unless one lies at the root.
fn widen_file_names(selection: &mut Selection, files: &[impl AsRef<str>]) {
    for glob in selection
        .files
        .iter_mut()
        .chain(&mut selection.exclude_files)
    {
        let is_at_root = files
            .iter()
            .any(|file| Path::new(file.as_ref()).starts_with(&*glob));
        if glob.contains('.') && !glob.contains(['/', '*']) && glob != "." && !is_at_root {
            glob.insert_str(0, "**/");
        }
    }
}

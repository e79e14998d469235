//! Makes and filters the mutants of a project's files by the settings of their packages.

use std::path::Path;

use lab_mutant_generator::{MutantFilter, Mutator, OperatorSet, Patterns};
use lab_producer::{Error, files};
use lab_syntax::syn;

use super::open::Project;
use super::sources::SourceFile;

impl Project<'_> {
    /// Prepares to list the mutants of a file. It fails if a skip comment names no operator.
    pub fn mutator<'a>(
        &'a self,
        file: &'a SourceFile,
        operators: OperatorSet,
    ) -> Result<Mutator<'a>, Error> {
        let errors = &self.members[file.member].selection.error_values;
        for value in errors {
            // A line break would move the code below, and a comment would swallow the rest.
            if value.contains('\n') || syn::parse_str::<syn::Expr>(&format!("({value})")).is_err() {
                return Err(Error::Input(format!(
                    "the error value `{value}` is no Rust expression on one line; correct it"
                )));
            }
        }
        // From the root of the workspace, an id is the same in whichever folder lab is started.
        let path = file.path.strip_prefix(&self.workspace).ok();
        let path = path.and_then(Path::to_str).unwrap_or(&file.name);
        match Mutator::new(path, &file.source, &file.macros, operators) {
            Ok(mutator) => Ok(mutator.with_errors(errors)),
            Err(error) => Err(Error::Input(format!("{}: {error}", file.name))),
        }
    }

    /// Whether a pattern is set that is no error if it matches nothing.
    pub(crate) fn has_patterns(&self) -> bool {
        self.members.iter().any(|member| {
            let own = &member.selection;
            let lists = [
                &own.examine_globs,
                &own.exclude_globs,
                &own.examine_re,
                &own.exclude_re,
            ];
            lists.iter().any(|patterns| !patterns.is_empty())
        })
    }

    /// For each source file, the filter that chooses among its mutants by name.
    pub(crate) fn mutant_filters(&self) -> Result<Vec<MutantFilter<'_>>, Error> {
        let mut patterns = Vec::new();
        for member in &self.members {
            let own = &member.selection;
            let compiled = Patterns::new(&own.examine_re, &own.exclude_re, &own.skip_calls);
            patterns.push(compiled.map_err(|error| Error::Input(error.to_string()))?);
        }
        let mut filters = Vec::new();
        for file in &self.sources.files {
            let path = files::relative(&file.path, &self.workspace);
            let patterns = patterns[file.member].clone();
            let filter = MutantFilter::new(patterns, &path.to_string_lossy(), &file.source);
            filters.push(filter.map_err(|error| Error::Input(format!("{}: {error}", file.name)))?);
        }
        Ok(filters)
    }
}

impl SourceFile {
    /// Whether any function of the file is measured.
    pub(crate) fn is_measured(&self) -> bool {
        self.functions().any(|(.., is_measured)| is_measured)
    }
}

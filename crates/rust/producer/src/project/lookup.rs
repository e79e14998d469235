//! Finds one mutant by its id, with no build.

use lab_mutant_generator::{Mutant, OperatorSet, padded};
use lab_producer::Error;

use crate::project::Project;
use crate::project::sources::SourceFile;

/// A mutant with the source file that it changes.
pub(crate) struct FoundMutant<'a> {
    pub file: &'a SourceFile,
    pub mutant: Mutant,
}

/// Finds the one mutant whose id starts with `id`. It is an error if there is none, or several.
pub(crate) fn find<'a>(
    project: &'a Project,
    preset: OperatorSet,
    id: &str,
) -> Result<FoundMutant<'a>, Error> {
    let mut found = Vec::new();
    for file in project
        .sources
        .files
        .iter()
        .filter(|file| file.is_measured())
    {
        let mutator = project.mutator(file, preset)?;
        for (function, flow, is_measured) in file.functions() {
            if !is_measured {
                continue;
            }
            let mutants = mutator.mutants(function, flow).into_iter();
            let matching = mutants.filter(|mutant| mutant.id.starts_with(id));
            found.extend(matching.map(|mutant| FoundMutant { file, mutant }));
        }
    }
    match <[FoundMutant; 1]>::try_from(found) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => Err(Error::Input(format!(
            "there is no mutant `{id}`; an edit of its function may have changed its id, and \
             --list in place of --id shows them all"
        ))),
        Err(many) => Err(Error::Input(format!(
            "{} ids start with `{id}`; give more of it",
            many.len()
        ))),
    }
}

impl FoundMutant<'_> {
    pub fn line(&self) -> u32 {
        self.file.source.line(self.mutant.span.start)
    }

    /// The mutant's edit as a unified diff, for `patch -p1` in the subject's folder.
    pub fn patch(&self) -> String {
        let (text, span) = (&self.file.source.text, &self.mutant.span);
        let replacement = padded(text, span, &self.mutant.replacement);
        let edited = [&text[..span.start], &replacement, &text[span.end..]].concat();
        self.file.patch_to(&edited)
    }
}

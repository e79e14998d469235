//! Finds one mutant by its id, with no build.

use diffy::DiffOptions;
use lab_mutant_generator::{Mutant, Mutator, OperatorSet, padded};

use crate::project::Project;
use crate::project::sources::SourceFile;
use lab_producer::Error;

pub(crate) struct Found<'a> {
    pub file: &'a SourceFile,
    pub mutant: Mutant,
}

/// The start of an id will do, if no other has it.
pub(crate) fn find<'a>(
    project: &'a Project,
    preset: OperatorSet,
    id: &str,
) -> Result<Found<'a>, Error> {
    let mut found = Vec::new();
    for file in &project.sources.files {
        let mutator = Mutator::new(&file.name, &file.source, &file.macros, preset);
        for (function, flow, _) in file.functions().filter(|it| it.2) {
            let mutator = (mutator.as_ref())
                .map_err(|error| Error::Input(format!("{}: {error}", file.name)))?;
            let mutants = mutator.mutants(function, flow).into_iter();
            let matching = mutants.filter(|it| it.id.starts_with(id));
            found.extend(matching.map(|mutant| Found { file, mutant }));
        }
    }
    match <[Found; 1]>::try_from(found) {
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

impl Found<'_> {
    pub fn line(&self) -> u32 {
        self.file.source.line(self.mutant.span.start)
    }

    /// A unified diff, for `patch -p1` at the subject's root.
    pub fn patch(&self) -> String {
        let (text, span) = (&self.file.source.text, &self.mutant.span);
        let replacement = padded(text, span, &self.mutant.replacement);
        let edited = [&text[..span.start], &replacement, &text[span.end..]].concat();
        let patch = (DiffOptions::new())
            .set_original_filename(format!("a/{}", self.file.name))
            .set_modified_filename(format!("b/{}", self.file.name))
            .create_patch(text, &edited)
            .to_string();
        // Without a tab after it, `patch` ends a name at its first space.
        match self.file.name.contains(' ') {
            true => patch.replacen('\n', "\t\n", 2),
            false => patch,
        }
    }
}

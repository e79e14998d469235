//! Takes back the instrumentation that the compiler's errors point at.

use std::collections::BTreeSet;

use cargo_metadata::diagnostic as rustc;
use lab_syntax::{Diagnostic, Rewrite};

use super::diagnostics::Located;
use crate::project::Project;

/// A piece of code that is instrumented as a whole: its file's index, and its number in the file.
pub(super) type Unit = (usize, usize);

/// Finds the places of the errors of one compilation.
///
/// An error in a rule of a macro shows at each call, also at those in the copy of a mutant, which is
/// then not to blame. Such an echo is left out while a call outside all copies has the same error.
pub(super) fn locate<'a>(
    project: &Project,
    rewrites: &[impl Rewrite],
    errors: &'a [rustc::Diagnostic],
) -> Vec<Located<'a>> {
    let in_copy = |parts: &[(usize, Diagnostic)]| {
        let mut parts = parts.iter();
        parts.any(|(file, part)| rewrites[*file].lies_in_copy(part))
    };
    let mut errors = Vec::from_iter(errors.iter().map(|error| Located::new(project, error)));
    let mut of_rules = BTreeSet::new();
    for error in &errors {
        if error.parts.iter().any(|(_, part)| part.is_in_macro) && !in_copy(&error.parts) {
            of_rules.insert(error.code());
        }
    }
    errors.retain(|error| {
        let may_be_echo = of_rules.contains(error.code()) && in_copy(&error.parts);
        // A value that is moved in a rule is shown where the macro is given it.
        let is_of_flow =
            |(_, part): &(usize, Diagnostic)| part.is_in_macro && part.is_of_borrowing();
        !may_be_echo
            || !error.parts.iter().any(is_of_flow) && in_copy(&error.without_calls(project))
    });
    errors
}

/// Withdraws each mutant or probe that an error points at. Returns the files that had any.
pub(super) fn withdraw(rewrites: &mut [impl Rewrite], errors: &[Located]) -> BTreeSet<usize> {
    let mut files = BTreeSet::new();
    for error in errors {
        let mut parts = error.parts.iter();
        if let Some((file, _)) = parts.find(|(file, part)| rewrites[*file].withdraw(part)) {
            tracing::debug!("withdrew the instrumentation that causes {error}");
            files.insert(*file);
        }
    }
    files
}

/// Reduces the instrumentation of each piece of code with a compile error. Returns the files in
/// which it could.
pub(super) fn retreat(rewrites: &mut [impl Rewrite], errors: &[Located]) -> BTreeSet<usize> {
    let mut units = BTreeSet::<Unit>::new();
    for error in errors {
        let mut parts = error.parts.iter();
        let found = parts.find_map(|(file, part)| Some((*file, rewrites[*file].unit_at(part)?)));
        if let Some((file, unit)) = found
            && units.insert((file, unit))
        {
            tracing::debug!("instrumenting unit {unit} less, as it holds {error}");
        }
    }
    units.retain(|&(file, unit)| rewrites[file].retreat(unit));
    units.into_iter().map(|(file, _)| file).collect()
}

/// Whether errors that point at no instrumentation are still more likely its fault than that of the
/// unchanged code. If they are not, it runs out, and the unchanged code is built then.
pub(super) fn suggest_instrumentation(errors: &[Located]) -> bool {
    let mut parts = errors.iter().flat_map(|error| &error.parts);
    parts.all(|(_, part)| part.is_of_borrowing())
}

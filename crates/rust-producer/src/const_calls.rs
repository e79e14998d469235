//! Finds the `const fn`s that the compiler may call. No switch is thrown in such a call.
//!
//! It goes by names, so it may take a function for its namesake.

use std::collections::HashSet;

use lab_syntax::{Function, words};

use crate::sources::SourceFile;

/// Each with its file.
pub(crate) fn find(files: &[SourceFile]) -> Vec<(&SourceFile, &Function)> {
    let mut named: HashSet<&str> = HashSet::new();
    let mut candidates = Vec::new();
    for file in files {
        let source = &file.source;
        named.extend(
            source
                .constants
                .iter()
                .flat_map(|it| words(&source.text[it.clone()])),
        );
        let functions = source
            .functions
            .iter()
            .filter(|it| it.signature.constness.is_some());
        candidates.extend(functions.map(|it| (file, it)));
    }
    let mut called = Vec::new();
    while let Some(next) = candidates.iter().position(|(_, it)| is_named(it, &named)) {
        let (file, function) = candidates.swap_remove(next);
        named
            .extend(words(&file.source.text[function.inside.clone()]).chain(words(&function.name)));
        called.push((file, function));
    }
    called
}

/// A method counts only if its type is named too, as many are called `new`.
fn is_named(function: &Function, named: &HashSet<&str>) -> bool {
    let mut path = function
        .name
        .rsplit("::")
        .map(|it| (words(it).next().unwrap_or_default(), it));
    let (own, _) = path.next().unwrap_or_default();
    match path.next() {
        Some((owner, text)) if text.ends_with('!') => named.contains(own) || named.contains(owner),
        Some((owner, _)) if owner.starts_with(char::is_uppercase) => {
            named.contains(own) && named.contains(owner)
        }
        _ => named.contains(own),
    }
}

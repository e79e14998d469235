//! Tells from its symbols whether a proc macro can do anything but return tokens.

use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

/// The statics of these crates keep nothing of one expansion that could change the next.
const HARMLESS_CRATES: [&str; 10] = [
    "__lab",
    "alloc",
    "core",
    "getrandom",
    "memchr",
    "proc_macro",
    "proc_macro2",
    "std",
    "std_detect",
    "syn",
];
/// The prefixes of the statics that the compiler and the C library add to every library.
const HARMLESS_NAMES: [&str; 5] = [
    "DW.ref.",
    "_rust_extern_with_linkage",
    "completed.",
    "__",
    ".L",
];
/// Functions whose effect outlasts the expansion that calls them.
const LASTING_FUNCTIONS: [&str; 5] = [
    "Diagnostic>::emit",
    "Diagnostic::emit",
    "std::env::remove_var",
    "std::env::set_var",
    "std::env::set_current_dir",
];

/// Whether an expansion by this built macro leaves no trace, so that it can be repeated with one
/// mutant after another in one process. A macro without symbols may leave anything.
pub(super) fn leaves_no_trace(library: &Path) -> bool {
    let bytes = std::fs::read(library).unwrap_or_default();
    let Ok(file) = object::File::parse(&*bytes) else {
        return false;
    };
    let writable = Vec::from_iter(
        file.sections()
            .filter(is_writable)
            .map(|section| section.index()),
    );
    let mut symbols = file.symbols().peekable();
    symbols.peek().is_some()
        && symbols.all(|symbol| {
            let mangled = symbol.name().unwrap_or_default();
            let is_static = matches!(symbol.kind(), SymbolKind::Data | SymbolKind::Tls)
                && symbol
                    .section_index()
                    .is_some_and(|index| writable.contains(&index));
            // Demangling takes time, and most symbols are of no interest.
            if !is_static && !mangled.contains("4emit") && !mangled.contains("3env") {
                return true;
            }
            let name = format!("{:#}", rustc_demangle::demangle(mangled));
            let is_lasting = LASTING_FUNCTIONS
                .iter()
                .any(|function| name.contains(function));
            let leaves_trace = is_lasting || is_static && !is_harmless(&name);
            if leaves_trace {
                tracing::debug!(name, "a proc macro may keep state between expansions");
            }
            !leaves_trace
        })
}

fn is_writable(section: &object::Section) -> bool {
    use SectionKind::{Data, Tls, TlsVariables, UninitializedData, UninitializedTls};
    let name = section.name().unwrap_or_default();
    // The loader writes the last two, and then makes them read-only.
    matches!(
        section.kind(),
        Data | UninitializedData | Tls | UninitializedTls | TlsVariables
    ) && !name.contains(".rel.ro")
        && name != "__const"
}

fn is_harmless(name: &str) -> bool {
    let is_harmless_path = |path: &str| {
        let owner = path.trim_start_matches('<').split("::").next();
        owner.is_some_and(|owner| HARMLESS_CRATES.contains(&owner))
    };
    if name.contains("::") {
        name.split(" as ").all(is_harmless_path)
    } else {
        HARMLESS_NAMES.iter().any(|start| name.starts_with(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_static_of_the_macro_is_not_harmless_wherever_it_stands() {
        assert!(is_harmless("proc_macro2::detection::WORKS"));
        assert!(is_harmless("<syn::Ident as core::fmt::Debug>::fmt::CACHE"));
        assert!(!is_harmless("derive::COUNTER"));
        assert!(!is_harmless("<syn::Ident as derive::Id>::id::NEXT"));
    }
}

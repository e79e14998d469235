//! What the symbols of a test binary say about the state that its tests can share.

use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

/// The statics of these crates only cache what the machine can do, or are in every test binary.
const HARMLESS_CRATES: [&str; 9] = [
    "__lab",
    "__lab_rewinder",
    "alloc",
    "core",
    "getrandom",
    "memchr",
    "std",
    "std_detect",
    "test",
];
/// The prefixes of the statics that the compiler and the C library add to every binary.
const HARMLESS_NAMES: [&str; 4] = ["DW.ref.", "_rust_extern_with_linkage", "completed.", "__"];
/// Functions that change the whole process, and that libtest itself never calls.
const CHANGING_THE_PROCESS: [&str; 5] = [
    "std::env::set_var",
    "std::env::set_current_dir",
    "std::panic::update_hook",
    "umask",
    // An optimised build inlines `set_var`, and only this import is left of it.
    "setenv",
];

/// What the code in a test binary may do, judged by its symbols.
#[derive(Clone, Copy, Default)]
pub(crate) struct Abilities {
    /// Whether one test can leave something in the process for the next.
    pub keeps_state: bool,
    /// Whether the binary can iterate over all environment variables.
    pub lists_variables: bool,
    /// Whether code with mutants is linked in. A test that only starts the subject's program has none.
    pub holds_mutants: bool,
}

/// Reads from its symbols what a test binary may do. One that has no symbols may do anything.
pub(crate) fn abilities(binary: &Path) -> Abilities {
    read(binary, is_harmless).unwrap_or(Abilities {
        keeps_state: true,
        lists_variables: true,
        holds_mutants: true,
    })
}

/// Whether a test can leave something in its process other than in the statics that are exempt.
pub(crate) fn keeps_state_besides(binary: &Path, is_exempt: impl Fn(&str) -> bool) -> bool {
    let abilities = read(binary, |name| is_harmless(name) || is_exempt(name));
    abilities.is_none_or(|abilities| abilities.keeps_state)
}

fn read(binary: &Path, is_harmless: impl Fn(&str) -> bool) -> Option<Abilities> {
    let bytes = std::fs::read(binary).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    file.symbols().next()?;
    let is_writable = |section: &object::Section| matches!(section.name(), Ok(".data" | ".bss"));
    let writable = file.sections().filter(is_writable);
    let writable = Vec::from_iter(writable.map(|section| section.index()));
    let mut abilities = Abilities::default();
    for symbol in file.symbols() {
        let Ok(mangled) = symbol.name() else { continue };
        let section = symbol.section_index();
        let is_static = symbol.kind() == SymbolKind::Data
            && symbol.size() > 0
            && section.is_some_and(|index| writable.contains(&index));
        // Most symbols are of no interest, and demangling takes time.
        let hints = ["3env", "5panic", "umask", "setenv", "5chdir", "5enter"];
        if !is_static && !hints.iter().any(|hint| mangled.contains(hint)) {
            continue;
        }
        let name = format!("{:#}", rustc_demangle::demangle(mangled));
        // GNU's linker adds the version of an import to its name, as in `setenv@GLIBC_2.2.5`.
        let unversioned = name.split('@').next().unwrap_or_default();
        let function = unversioned.split("::<").next().unwrap_or_default();
        abilities.keeps_state |= is_static && !is_harmless(&name);
        abilities.keeps_state |= CHANGING_THE_PROCESS.contains(&function);
        // It inlines `set_current_dir` too, into a function whose module differs between versions.
        abilities.keeps_state |= function.starts_with("std::sys") && function.ends_with("::chdir");
        abilities.holds_mutants |= function.starts_with("__lab::") && function.ends_with("::enter");
        abilities.lists_variables |= function == "std::env::vars";
    }
    Some(abilities)
}

fn is_harmless(name: &str) -> bool {
    match name.trim_start_matches('<').split_once("::") {
        Some((owner, _)) => HARMLESS_CRATES.contains(&owner) && !name.contains(" as "),
        None => HARMLESS_NAMES.iter().any(|start| name.starts_with(start)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_statics_of_the_standard_library_and_the_linker_are_harmless() {
        assert!(is_harmless("std::io::stdio::STDOUT"));
        assert!(is_harmless("completed.0"));
        assert!(!is_harmless("subject::COUNTER"));
        assert!(!is_harmless(
            "<std::string::String as subject::Id>::id::NEXT"
        ));
    }
}

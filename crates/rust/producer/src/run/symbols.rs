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
/// How the names start that the compiler and the C library add.
const HARMLESS_NAMES: [&str; 4] = ["DW.ref.", "_rust_extern_with_linkage", "completed.", "__"];
/// Libtest uses none of these. Each changes the whole process.
const CHANGING_THE_PROCESS: [&str; 4] = [
    "std::env::set_var",
    "std::env::set_current_dir",
    "std::panic::update_hook",
    "umask",
];

/// What the code in a binary may do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Abilities {
    /// Whether one test can leave something in the process for the next.
    pub keeps_state: bool,
    /// Whether it can go through all environment variables.
    pub lists_variables: bool,
}

/// A binary that has no symbols may do anything.
pub(crate) fn abilities(binary: &Path) -> Abilities {
    read(binary).unwrap_or(Abilities {
        keeps_state: true,
        lists_variables: true,
    })
}

fn read(binary: &Path) -> Option<Abilities> {
    let bytes = std::fs::read(binary).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    file.symbols().next()?;
    let is_writable = |section: &object::Section| matches!(section.name(), Ok(".data" | ".bss"));
    let writable = Vec::from_iter(
        file.sections()
            .filter(is_writable)
            .map(|section| section.index()),
    );
    let mut abilities = Abilities::default();
    for symbol in file.symbols() {
        let Ok(mangled) = symbol.name() else { continue };
        let is_static = symbol.kind() == SymbolKind::Data
            && symbol.size() > 0
            && symbol
                .section_index()
                .is_some_and(|index| writable.contains(&index));
        // Most symbols are of no interest, and demangling takes time.
        if !is_static
            && !["3env", "5panic", "umask"]
                .iter()
                .any(|part| mangled.contains(part))
        {
            continue;
        }
        let name = format!("{:#}", rustc_demangle::demangle(mangled));
        let function = name.split("::<").next().unwrap_or_default();
        abilities.keeps_state |= is_static && !is_harmless(&name);
        abilities.keeps_state |= CHANGING_THE_PROCESS.contains(&function);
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

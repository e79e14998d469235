//! The doctests in a merged binary, read from the sources that rustdoc leaves beside it.

use std::path::Path;

use lab_syntax::syn::{self, LitStr};

/// With this variable, a merged binary runs only the doctest of that number, in its own process.
pub(super) const NUMBER_VARIABLE: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

/// Code of a library that learns where its caller stands, or what a type of the caller is called.
const SIGNS_IN_LIBRARY: [&str; 7] = [
    "type_name",
    "module_path!",
    "Location::caller",
    "line!",
    "file!",
    "column!",
    "CARGO_CRATE_NAME",
];
/// Other code of a doctest that may act otherwise as a module of a larger program.
const SIGNS_IN_DOCTEST: [&str; 12] = [
    "Backtrace",
    ".location()",
    "current_exe",
    "env::vars",
    "include!",
    "include_",
    "#[test]",
    "insta::",
    "log::",
    "tracing",
    "#[track_caller]",
    "#[path",
];
/// Code of one doctest that may act on all others of its binary.
const SIGNS_OF_SHARING: [&str; 8] = [
    "no_mangle",
    "export_name",
    "link_section",
    "ctor]",
    "ctor::",
    "inventory",
    "distributed_slice",
    "typetag",
];

/// One doctest of a merged binary.
pub(super) struct Entry {
    pub number: usize,
    pub name: String,
    pub is_ignored: bool,
    pub is_only_compiled: bool,
    pub should_panic: bool,
    /// Whether it might end otherwise in a binary of its own.
    pub may_notice_merging: bool,
}

/// Whether a doctest that calls the code in this text might end otherwise when it is merged.
pub(super) fn library_may_notice(text: &str) -> bool {
    let mut code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    code.any(|line| holds_any(line, &SIGNS_IN_LIBRARY))
}

/// The doctests in a binary. There are none if it is not merged. `None` if this rustdoc merges them
/// in a way that we cannot read.
pub(super) fn entries(binary: &Path) -> Option<Vec<Entry>> {
    let folder = binary.with_file_name("");
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let Some(key) = folder_name.strip_prefix("merged_doctest_") else {
        return Some(Vec::new());
    };
    let edition = key.split('_').next().unwrap_or_default();
    let read =
        |part: &str| std::fs::read_to_string(folder.join(format!("doctest_{part}_{edition}.rs")));
    parse(&read("runner").ok()?, &read("bundle").ok()?)
}

/// The runner describes each doctest, and the bundle holds its code in a module.
fn parse(runner: &str, bundle: &str) -> Option<Vec<Entry>> {
    let descriptions = Vec::from_iter(runner.split("::new_doctest(\n").skip(1));
    let modules = Vec::from_iter(bundle.split("pub mod __doctest_").skip(1));
    if !runner.contains(NUMBER_VARIABLE)
        || modules.is_empty()
        || modules.len() != descriptions.len()
    {
        return None;
    }
    let is_shared = holds_any(bundle, &SIGNS_OF_SHARING);
    let mut entries = Vec::new();
    for (number, (description, code)) in descriptions.into_iter().zip(modules).enumerate() {
        // "name", ignored, "file", line, no_run, should_panic,
        let (arguments, body) = description.split_once('\n')?;
        let (name, is_ignored) = match arguments.rsplit_once(", true, \"") {
            Some((name, _)) => (name, true),
            None => (arguments.rsplit_once(", false, \"")?.0, false),
        };
        let mut flags = arguments.trim_end_matches(',').rsplit(", ");
        let should_panic: bool = flags.next()?.parse().ok()?;
        entries.push(Entry {
            name: syn::parse_str::<LitStr>(name).ok()?.value(),
            is_only_compiled: flags.next()?.parse().ok()?,
            // Some versions of rustdoc say so in the call that starts the doctest.
            should_panic: should_panic || body.contains(&format!("(bin_path, {number}, true)")),
            may_notice_merging: !is_ignored
                && (is_shared
                    || holds_any(code, &SIGNS_IN_LIBRARY)
                    || holds_any(code, &SIGNS_IN_DOCTEST)),
            is_ignored,
            number,
        });
    }
    Some(entries)
}

fn holds_any(code: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| code.contains(sign))
}

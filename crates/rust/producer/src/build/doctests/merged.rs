//! The doctests in a merged binary, read from the sources that rustdoc leaves beside it.

use std::path::Path;

use lab_syntax::syn::{self, LitStr};

/// The environment variable that makes a binary of merged doctests run only the one of that number.
pub(super) const NUMBER_VARIABLE: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

/// Text which shows that code can learn where its caller stands, or what a type of the caller is
/// called. Both differ when doctests are merged.
const SIGNS_IN_LIBRARY: [&str; 7] = [
    "type_name",
    "module_path!",
    "Location::caller",
    "line!",
    "file!",
    "column!",
    "CARGO_CRATE_NAME",
];
/// Text which shows that a doctest may act otherwise as a module of a larger program.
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
/// Text which shows that one doctest may affect all others in its binary.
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

/// One doctest of a binary into which rustdoc has merged several.
pub(super) struct MergedDoctest {
    pub number: usize,
    pub name: String,
    pub is_ignored: bool,
    pub is_only_compiled: bool,
    pub should_panic: bool,
    /// Whether the doctest might have another result in a binary of its own.
    pub may_notice_merging: bool,
}

/// Whether a doctest that calls the code in this text might have another result when it is merged.
pub(super) fn library_may_notice(text: &str) -> bool {
    let mut lines = text.lines();
    lines.any(|line| !line.trim_start().starts_with("//") && holds_any(line, &SIGNS_IN_LIBRARY))
}

/// The doctests in a binary. There are none if it is not merged. `None` if this rustdoc merges them
/// in a way that we cannot read.
pub(super) fn entries(binary: &Path) -> Option<Vec<MergedDoctest>> {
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

/// Reads the doctests from the two files that rustdoc generates: the runner describes each doctest,
/// and the bundle holds the code of each in a module.
fn parse(runner: &str, bundle: &str) -> Option<Vec<MergedDoctest>> {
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
        entries.push(MergedDoctest {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_outside_comments_can_notice_merging() {
        assert!(library_may_notice("fn f() -> u32 { line!() }"));
        assert!(!library_may_notice(
            "  /// Unlike line!(), it is fixed.\nfn f() {}"
        ));
    }

    #[test]
    fn the_runner_gives_the_flags_and_the_bundle_the_code() {
        let runner = format!(
            "{NUMBER_VARIABLE}::new_doctest(\n\"a\", false, \"f.rs\", 1, false, true,\n)\
             ::new_doctest(\n\"b\", false, \"f.rs\", 5, true, false,\n)"
        );
        let bundle = "pub mod __doctest_0 { f() } pub mod __doctest_1 { file!() }";
        let [a, b] = &parse(&runner, bundle).unwrap()[..] else {
            panic!()
        };
        assert!(a.name == "a" && a.should_panic && !a.is_only_compiled && !a.may_notice_merging);
        assert!(b.name == "b" && !b.should_panic && b.is_only_compiled && b.may_notice_merging);
        assert!(parse(&runner, "pub mod __doctest_0 {}").is_none());
    }
}

//! Whether a test can tell that code has moved to another line.

use std::path::Path;

use walkdir::WalkDir;

use crate::build::{Builder, Compiled};

/// Code that learns a line number holds one of these texts, be it from a macro, a panic, a backtrace
/// or what another process of the subject prints.
const SIGNS: [&str; 10] = [
    "line!",
    "::caller",
    ".location()",
    "Backtrace",
    "backtrace::",
    "set_hook",
    "update_hook",
    "CARGO_BIN_EXE",
    "current_exe",
    ".line()",
];

/// Whether a test may see line numbers. It searches the text of all that is compiled, dependencies
/// too, and so errs towards yes.
pub(super) fn may_be_seen(builder: &Builder, compiled: &Compiled) -> bool {
    let in_file = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "rs")
            && has_sign(&String::from_utf8_lossy(
                &std::fs::read(path).unwrap_or_default(),
            ))
    };
    let walk = |folder| WalkDir::new(folder).follow_links(true);
    let mut entries = compiled.source_folders.iter().flat_map(walk).flatten();
    let mut own_files = builder.sources.files.iter();
    own_files.any(|file| has_sign(&file.source.text)) || entries.any(|entry| in_file(entry.path()))
}

fn has_sign(text: &str) -> bool {
    let holds_sign = |text: &str| SIGNS.iter().any(|sign| text.contains(sign));
    let is_code = |line: &&str| !line.trim_start().starts_with("//");
    holds_sign(text) && text.lines().filter(is_code).any(holds_sign)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_counts_in_code_and_not_in_a_comment() {
        assert!(has_sign("fn f() -> u32 {\n    line!()\n}"));
        assert!(!has_sign("  /// Like `line!()`.\nfn f() {}"));
    }
}

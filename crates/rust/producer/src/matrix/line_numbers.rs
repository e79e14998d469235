//! Whether a test can tell that code has moved to another line.

use std::path::Path;

use walkdir::WalkDir;

use crate::build::Builder;
use crate::build::Compiled;

/// Code that learns of a line number holds one of these, be it from a macro, a panic, a backtrace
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

/// Goes by the text of all that is compiled, dependencies too, and so errs towards yes.
pub(crate) fn may_be_seen(project: &Builder, built: &Compiled) -> bool {
    let has_sign = |text: &str| {
        let mut code = text.lines().filter(|it| !it.trim_start().starts_with("//"));
        SIGNS.iter().any(|it| text.contains(it))
            && code.any(|line| SIGNS.iter().any(|it| line.contains(it)))
    };
    let in_folder = |folder: &Path| {
        let entries = WalkDir::new(folder)
            .follow_links(true)
            .into_iter()
            .flatten();
        let mut sources = entries.filter(|it| it.path().extension().is_some_and(|it| it == "rs"));
        sources.any(|it| {
            has_sign(&String::from_utf8_lossy(
                &std::fs::read(it.path()).unwrap_or_default(),
            ))
        })
    };
    project
        .sources
        .files
        .iter()
        .any(|file| has_sign(&file.source.text))
        || built.source_folders.iter().any(|it| in_folder(it))
}

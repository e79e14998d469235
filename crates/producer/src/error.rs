//! Why a subject could not be measured.

use std::io;
use std::path::{Path, PathBuf};

use lab_model::text::nearest;

use crate::advice;

/// Why a subject could not be measured. Each message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The subject or its selection names something that does not exist.
    #[error("{0}")]
    Input(String),
    /// The subject's code, or that of a dependency, could not be fetched.
    #[error(
        "cannot download {what}:\n{report}\nCheck the network and cargo's registry settings, \
         or fetch it once while online."
    )]
    Download {
        /// The crate or repository that could not be fetched.
        what: String,
        /// What cargo or git said.
        report: String,
    },
    /// The subject does not build, even without instrumentation. It holds the build tool's report.
    #[error(
        "the subject does not build:\n{0}\nIf `cargo test --no-run` fails too, fix that first. If it \
         passes, the build depends on something that lab's copy lacks, such as a file in `target`."
    )]
    Build(String),
    /// There is nothing to measure in the subject, or nothing to measure it with.
    #[error("{0}")]
    Unusable(String),
    /// The subject builds, but none of its selected tests passes. It holds lines on why some fail.
    #[error(
        "the subject has no passing test among those selected{0}\nAdd or repair one. A test that \
         passes only outside lab depends on its folder's path, or on what confinement denies."
    )]
    NoTest(String),
    /// The toolchain cannot compile lab's runtime library, which instrumented code calls.
    #[error(
        "lab's runtime does not compile with {toolchain}:\n{report}\n\
         Use Rust 1.95, as with `RUSTUP_TOOLCHAIN=1.95`."
    )]
    Toolchain {
        /// The compiler's version line.
        toolchain: String,
        /// The compiler's errors.
        report: String,
    },
    /// A program could not be started.
    #[error("cannot start {program}: {cause}{}", advice::after_start(cause))]
    Start {
        /// The name of the program.
        program: String,
        /// The operating system's error on starting the program.
        cause: io::Error,
    },
    /// A file of the subject or the cache could not be used.
    #[error("cannot {action} {}: {cause}{}", path.display(), advice::after_file(action, cause))]
    File {
        /// A verb for what was tried, such as `read`.
        action: &'static str,
        /// The file or folder that could not be used.
        path: PathBuf,
        /// The operating system's error on using the file.
        cause: io::Error,
    },
    /// The subject builds, and the instrumented copy does not.
    #[error("the subject builds, but not with lab's instrumentation:\n{0}")]
    Instrumentation(String),
}

impl Error {
    /// The error for a program that could not be started.
    pub fn start(program: &str, cause: io::Error) -> Self {
        let program = program.into();
        Self::Start { program, cause }
    }

    /// The error for a pattern that matches none of the names, which suggests the nearest. `what`
    /// says what they name, such as `test`.
    pub fn unmatched(pattern: &str, what: &str, names: &[String]) -> Self {
        Self::Input(match nearest(pattern, names.iter().map(String::as_str)) {
            none if none.is_empty() => format!("`{pattern}` matches no {what}, as there is none"),
            some => format!("`{pattern}` matches no {what}; the nearest are {some}"),
        })
    }

    /// A function for `map_err` that adds the path to an I/O error, and a verb for what was tried.
    pub fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.into();
        move |cause| Self::File {
            action,
            path,
            cause,
        }
    }
}

/// The last 30 lines of what a program printed, for an error message.
pub fn last_lines(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(30)..].join("\n")
}

//! Lab as the wrapper of rustc for programs other than its own cargo.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::call::CompilerCall;
use super::served::{SERVED_VARIABLE, ServedMacros};

/// What lab does when it is started through the link of this role.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// Record how rustdoc would compile a doctest, and fail.
    ForDoctests,
    /// Hand the instrumented proc macros to a cargo that a test has started.
    InTest,
}

impl Role {
    pub(crate) const ALL: [Self; 2] = [Self::ForDoctests, Self::InTest];

    /// The path of the link to lab that has this role.
    pub(crate) fn link(self, scratch: &Path) -> PathBuf {
        scratch.join("wrappers").join(self.name())
    }

    fn name(self) -> &'static str {
        match self {
            Self::ForDoctests => "lab-rustc-of-doctest",
            Self::InTest => "lab-rustc-of-test",
        }
    }

    /// Stands in for a call of rustc with these words, and returns the exit code.
    fn serve(self, words: &[OsString]) -> io::Result<i32> {
        match self {
            Self::ForDoctests => {
                // Merged doctests come in a file. Once they fail, rustdoc compiles each alone.
                if words.last().is_some_and(|word| word == "-") {
                    let source = io::read_to_string(io::stdin())?;
                    let start = words.iter().position(is_option).unwrap_or(1);
                    CompilerCall::record(words[..start].into(), &words[start..], Some(source))?;
                }
                Ok(1)
            }
            Self::InTest => {
                let macros = std::env::var(SERVED_VARIABLE).unwrap_or_default();
                let macros: ServedMacros = serde_json::from_str(&macros).unwrap_or_default();
                if macros.serve(words)? {
                    return Ok(0);
                }
                let wrapper = Vec::from_iter(macros.user_wrapper.map(OsString::from));
                let words = [&wrapper, words].concat();
                Err(Command::new(&words[0]).args(&words[1..]).exec())
            }
        }
    }
}

/// Acts in a [`Role`] and never returns, if this process was started through the link of one.
pub(super) fn serve_if_in_role(arguments: &[OsString]) {
    let [own, words @ ..] = arguments else { return };
    for role in Role::ALL {
        if Path::new(own).ends_with(role.name()) && !words.is_empty() {
            std::process::exit(role.serve(words).unwrap_or_else(|error| {
                eprintln!("error: lab cannot stand in for rustc: {error}");
                1
            }));
        }
    }
}

fn is_option(word: &OsString) -> bool {
    word.to_string_lossy().starts_with(['-', '@'])
}

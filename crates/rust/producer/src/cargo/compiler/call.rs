//! A call of rustc with all that it takes to repeat it. It holds the values of environment
//! variables, so it is passed through a file in memory and never stored.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde::{Deserialize, Serialize};

use super::compilation::{values, with_files_expanded};
use super::recorder::RECORDS_FD;
use crate::cargo::process::Run;

/// The environment variable that has lab's wrapper of rustc record each call.
const CALLS_VARIABLE: &str = "LAB_COMPILER_CALLS";

/// The environment variables that mean something only to the processes of one run of cargo.
const OF_ONE_RUN: [&str; 4] = [CALLS_VARIABLE, "CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"];

/// One call of rustc, by cargo or by rustdoc.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CompilerCall {
    /// The compiler, after the user's wrappers.
    pub program: Vec<OsString>,
    pub options: Vec<String>,
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    /// The source code, if the compiler reads it from stdin, as it does for a doctest.
    pub input: Option<String>,
}

/// Collects the calls of rustc that lab's wrapper sees while some commands run.
pub(crate) struct CallRecorder(File);

impl CallRecorder {
    pub fn new() -> io::Result<Self> {
        lab_process::anonymous_file().map(Self)
    }

    /// Has `run` start a command whose calls of rustc are recorded.
    pub fn run(
        &self,
        run: Run,
        command: &mut Command,
        passed: &[(BorrowedFd, RawFd)],
    ) -> io::Result<Output> {
        command.env(CALLS_VARIABLE, "1");
        run(command, &[passed, &[(self.0.as_fd(), RECORDS_FD)]].concat())
    }

    /// The recorded calls, in the order in which they began.
    pub fn calls(&self) -> io::Result<Vec<CompilerCall>> {
        let bytes = lab_process::contents(&self.0)?;
        let calls = serde_json::Deserializer::from_slice(&bytes).into_iter();
        Ok(calls.collect::<Result<_, _>>()?)
    }
}

impl CompilerCall {
    /// Whether a [`CallRecorder`] waits for the call that this process stands in for.
    pub(super) fn is_wanted() -> bool {
        std::env::var_os(CALLS_VARIABLE).is_some()
    }

    /// Hands a call with the folder and the environment of this process to the [`CallRecorder`].
    pub(super) fn record(
        program: Vec<OsString>,
        options: &[OsString],
        input: Option<String>,
    ) -> io::Result<()> {
        let is_lasting = |(name, _): &(OsString, _)| !OF_ONE_RUN.iter().any(|other| name == other);
        let call = Self {
            options: with_files_expanded(options),
            folder: std::env::current_dir()?,
            environment: std::env::vars_os().filter(is_lasting).collect(),
            program,
            input,
        };
        lab_process::append_to_inherited(RECORDS_FD, &serde_json::to_vec(&call)?)
    }

    /// The values of an option, such as `--extern`.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        values(&self.options, name)
    }

    /// The value of one of the call's environment variables.
    pub fn variable(&self, name: &str) -> Option<&OsString> {
        let pair = self.environment.iter().find(|(own, _)| own == name)?;
        Some(&pair.1)
    }

    /// The folder of the package that is compiled.
    pub fn package(&self) -> Option<&Path> {
        self.variable("CARGO_MANIFEST_DIR").map(Path::new)
    }

    pub fn is_test(&self) -> bool {
        self.options.iter().any(|option| option == "--test")
            || self.values("--cfg").any(|value| value == "test")
    }

    pub fn has_crate_type(&self, wanted: &str) -> bool {
        self.values("--crate-type").any(|kind| kind == wanted)
    }

    /// The path of the compiled file, without the `lib` and the extension that a library has.
    pub fn output(&self) -> PathBuf {
        if let Some(file) = self.values("-o").next() {
            return file.into();
        }
        let suffix = self
            .values("-C")
            .find_map(|value| value.strip_prefix("extra-filename="));
        let name = self.values("--crate-name").next().unwrap_or_default();
        let folder = Path::new(self.values("--out-dir").next().unwrap_or_default());
        folder.join(format!("{name}{}", suffix.unwrap_or_default()))
    }

    /// The path of the compiled file, if that is a proc macro.
    pub fn macro_library(&self) -> Option<PathBuf> {
        let output = self.output();
        let name = format!("lib{}", output.file_name()?.display());
        let file = output.with_file_name(name);
        let is_macro = self.has_crate_type("proc-macro") && !self.is_test();
        is_macro.then(|| file.with_added_extension(std::env::consts::DLL_EXTENSION))
    }

    /// The options less those with one of these `names`, and less incremental compilation.
    pub fn options_without(&self, names: &[&str]) -> Vec<String> {
        let (mut kept, mut rest) = (Vec::new(), self.options.iter().peekable());
        let is_incremental = |value: &&String| value.starts_with("incremental=");
        while let Some(option) = rest.next() {
            let name = option.split('=').next().unwrap_or(option);
            if names.contains(&option.as_str()) {
                rest.next();
            } else if option == "-C" && rest.next_if(is_incremental).is_some() {
                continue;
            } else if !names.contains(&name) {
                kept.push(option.clone());
            }
        }
        kept
    }

    /// The command that repeats the call with other options.
    pub fn command(&self, options: &[String]) -> Command {
        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]).args(options);
        command.current_dir(&self.folder).env_clear();
        command.envs(self.environment.iter().cloned());
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(line: &str) -> CompilerCall {
        CompilerCall {
            program: Vec::new(),
            options: line.split(' ').map(String::from).collect(),
            folder: PathBuf::new(),
            environment: Vec::new(),
            input: None,
        }
    }

    #[test]
    fn an_option_is_dropped_with_its_value_in_either_form() {
        let call = call("a.rs --emit=link --out-dir d -C incremental=i -C opt-level=1 --test");
        let kept = call.options_without(&["--emit", "--out-dir"]);
        assert_eq!(kept, ["a.rs", "-C", "opt-level=1", "--test"]);
    }

    #[test]
    fn the_output_is_named_by_the_crate_or_by_an_option() {
        let by_cargo = call("--crate-name a -C extra-filename=-1 --out-dir /d");
        assert_eq!(by_cargo.output(), Path::new("/d/a-1"));
        assert_eq!(call("-o /d/out -").output(), Path::new("/d/out"));
    }
}

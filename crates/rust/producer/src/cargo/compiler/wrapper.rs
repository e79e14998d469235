//! Stands between cargo and rustc, to link the runtime in without a change of `RUSTFLAGS`.
//!
//! Cargo starts this program through two links. It calls the outer one for each crate, and passes
//! the inner one as the first argument for a member of the workspace. The path of the inner link
//! goes into cargo's hashes, which keeps the builds for different runtimes and wrappers apart.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use lab_producer::{Error, files};
use serde::{Deserialize, Serialize};

use super::call::CompilerCall;
use super::compilation::{Compilation, values};
use super::retry;
use super::runtime::Runtime;
use crate::cargo::settings::toolchain::Toolchain;

/// The environment variable through which the wrapper gets its [`Settings`], as JSON.
pub(crate) const SETTINGS_VARIABLE: &str = "LAB_WRAPPER";
/// The environment variable that has lints count as under `cargo test`, but in the crates it names.
pub(crate) const UNLINTED_VARIABLE: &str = "LAB_UNLINTED_CRATES";
const OUTER_NAME: &str = "lab-rustc";
const INNER_NAME: &str = "lab-rustc-member";

/// Options that silence every lint but those which tell lab what is compiled, that a constant is
/// endless, and that a body holds an impl for other code. They come first, as nothing overrides an
/// earlier `--forbid`.
const LINT_OPTIONS: [&str; 4] = [
    "--cap-lints=allow",
    "--force-warn=non_local_definitions",
    "--force-warn=deprecated",
    "--force-warn=long_running_const_eval",
];
/// The option that tells lab which probes no run can reach. Switches would draw it in vain.
const UNREACHABLE_OPTION: &str = "--force-warn=unreachable_code";
/// The options for a crate whose lints count. It may not use the runtime that it is given.
const OWN_LINT_OPTIONS: [&str; 2] = [
    "--force-warn=unused_crate_dependencies",
    "--force-warn=long_running_const_eval",
];
const SCOPE_OPTION: &str = "--remap-path-scope";

/// The settings that lab passes to itself when cargo calls it as a wrapper of rustc.
#[derive(Serialize, Deserialize)]
pub(crate) struct Settings {
    /// Lab's runtime library for code that is built for the platform of the tests.
    pub runtime: Runtime,
    /// Lab's runtime library for build scripts, proc macros and their dependencies.
    pub host_runtime: Runtime,
    pub rewinder: Option<PathBuf>,
    pub user_wrapper: Option<PathBuf>,
    pub user_member_wrapper: Option<PathBuf>,
    /// The folder in which each [`Compilation`] is noted.
    pub notes: PathBuf,
    /// Whether rustc compiles incrementally. Cargo is not told, as it would build all again.
    pub is_incremental: bool,
    /// The record of what was last built, which any compilation of a member makes untrue.
    pub timestamps: PathBuf,
}

/// How a member of the workspace is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Without lints, and with the stand-in for libtest if there is one.
    Rewindable,
    /// Without lints.
    Plain,
    Linted,
}

/// The paths of the links to lab that serve as `RUSTC_WRAPPER` and `RUSTC_WORKSPACE_WRAPPER`.
pub(crate) fn links(
    scratch: &Path,
    runtime: &Runtime,
    toolchain: &Toolchain,
    is_plain: bool,
) -> [PathBuf; 2] {
    let folder = scratch.join("wrappers");
    let inputs = format!(
        "{:?}",
        (&runtime.folder, &toolchain.member_wrapper, is_plain)
    );
    let own = folder.join(&blake3::hash(inputs.as_bytes()).to_hex()[..16]);
    [folder.join(OUTER_NAME), own.join(INNER_NAME)]
}

/// Creates the symbolic links through which cargo calls lab.
pub(crate) fn install(links: impl IntoIterator<Item = PathBuf>) -> Result<(), Error> {
    let program = std::env::current_exe().map_err(|cause| Error::start("lab", cause))?;
    for link in links {
        files::create_folder(&link.with_file_name(""))?;
        files::remove(&link)?;
        std::os::unix::fs::symlink(&program, &link).map_err(Error::file("create", &link))?;
    }
    Ok(())
}

/// Acts as a wrapper of rustc or as the recorder and never returns, if cargo has started this
/// process as one. A program that measures Rust must call this first in its `main`.
pub fn serve_if_compiler_wrapper() {
    super::recorder::serve_if_recorder();
    let mut arguments = Vec::from_iter(std::env::args_os());
    super::roles::serve_if_in_role(&arguments);
    let is_named = |name: &str, word: &OsString| Path::new(word).ends_with(name);
    let is_link = |word: &&OsString| is_named(OUTER_NAME, word) || is_named(INNER_NAME, word);
    let links = arguments.iter().take_while(is_link).count();
    if links == 0 || links == arguments.len() {
        return;
    }
    let is_member = is_named(INNER_NAME, &arguments[links - 1]);
    let options = arguments.split_off(links + 1);
    let error = match command(&arguments[links], options, is_member) {
        Ok((mut command, compilation)) => {
            let call = compilation.filter(|_| is_member);
            let cause = match call.and_then(|call| retry::compile(&mut command, &call)) {
                Some(Ok(code)) => std::process::exit(code),
                Some(Err(cause)) => cause,
                None => command.exec(),
            };
            Error::start(&command.get_program().display().to_string(), cause)
        }
        Err(error) => error,
    };
    eprintln!("error: {error}");
    std::process::exit(1);
}

/// The call of rustc that lab makes of cargo's, and the crate that it compiles, if any.
fn command(
    rustc: &OsStr,
    mut options: Vec<OsString>,
    is_member: bool,
) -> Result<(Command, Option<Compilation>), Error> {
    let (mut words, mut is_recorded, mut compiled) = (Vec::new(), false, None);
    // A build script may start the wrapper with a cleared environment.
    let settings = std::env::var(SETTINGS_VARIABLE).unwrap_or_default();
    if let Ok(settings) = serde_json::from_str::<Settings>(&settings) {
        words.extend(settings.user_wrapper.clone());
        words.extend(settings.user_member_wrapper.clone().filter(|_| is_member));
        // Cargo and build scripts also call the compiler to ask what it can do.
        if let Some(compilation) = Compilation::of_this_process(&options) {
            compilation.save(&settings.notes)?;
            if is_member {
                files::remove(&settings.timestamps)?;
            }
            let unlinted = std::env::var(UNLINTED_VARIABLE).ok();
            let is_linted = unlinted
                .is_some_and(|names| names.split(' ').all(|name| name != compilation.crate_name));
            let amended =
                |given, kind| settings.amend(given, &compilation.options, is_member, kind);
            let plain = if is_linted { Kind::Linted } else { Kind::Plain };
            is_recorded = CompilerCall::is_wanted();
            if is_recorded {
                // Lab repeats a recorded call on the source without instrumentation.
                let program = words.iter().map(OsString::from).chain([rustc.into()]);
                CompilerCall::record(program.collect(), &amended(options.clone(), plain), None)
                    .map_err(|cause| Error::start("rustc", cause))?;
            }
            let kind = if is_linted && !is_recorded {
                plain
            } else {
                Kind::Rewindable
            };
            options = amended(options, kind);
            compiled = Some(compilation);
        }
    }
    words.push(rustc.into());
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(options);
    if is_recorded {
        // What the macros run is observed when the call is repeated.
        command.env(lab_runtime::layout::DETACHED, "1");
    }
    Ok((command, compiled))
}

impl Settings {
    /// Adds lab's options to those that cargo has `given` to rustc. `expanded` holds the given
    /// options with each `@file` replaced by its contents.
    fn amend(
        &self,
        mut given: Vec<OsString>,
        expanded: &[String],
        is_member: bool,
        kind: Kind,
    ) -> Vec<OsString> {
        let is_incremental_option = |pair: &[OsString]| {
            pair[0] == "-C" && pair[1].to_string_lossy().starts_with("incremental=")
        };
        if !self.is_incremental
            && let Some(at) = given.windows(2).position(is_incremental_option)
        {
            given.drain(at..at + 2);
        }
        let runtime = match values(expanded, "--target").next() {
            Some(_) => &self.runtime,
            None => &self.host_runtime,
        };
        // A crate outside the workspace may depend on a member.
        let mut options = vec![runtime.search_option()];
        if !is_member {
            options.extend(given);
            return options;
        }
        let lints: &[&str] = if kind == Kind::Linted {
            &OWN_LINT_OPTIONS
        } else {
            &LINT_OPTIONS
        };
        options.extend(lints.iter().map(OsString::from));
        if kind != Kind::Linted && runtime.has_probes {
            options.push(UNREACHABLE_OPTION.into());
        }
        options.extend(runtime.extern_options(""));
        // A sanitizer's own state cannot be put back, and it looks for leaks only at the exit.
        let is_sanitized = values(expanded, "-Z").any(|value| value.starts_with("sanitizer"));
        if let Some(rewinder) = &self.rewinder
            && expanded.iter().any(|option| option == "--test")
            && !is_sanitized
            && kind == Kind::Rewindable
        {
            options.push(format!("--extern=test={}", rewinder.display()).into());
        }
        // Debug info is turned off here and not in the profile, which build scripts see as `DEBUG`.
        options.push("-Cstrip=debuginfo".into());
        options.extend(keep_paths_in_messages(given, expanded));
        options.push("-Cdebuginfo=0".into());
        options
    }
}

/// Has `--remap-path-prefix` spare the compiler's messages, which must name the real files. What
/// the code sees, such as `file!()`, is remapped as before.
fn keep_paths_in_messages(given: Vec<OsString>, expanded: &[String]) -> Vec<OsString> {
    if values(expanded, "--remap-path-prefix").next().is_none() {
        return given;
    }
    let asked = values(expanded, SCOPE_OPTION).next().unwrap_or("all");
    let mut scopes = vec!["debuginfo"];
    for scope in asked.split(',').filter(|scope| *scope != "diagnostics") {
        scopes.push(if scope == "all" { "object" } else { scope });
    }
    let (mut options, mut rest) = (Vec::new(), given.into_iter());
    while let Some(option) = rest.next() {
        if option == SCOPE_OPTION {
            rest.next();
        } else if !option.to_string_lossy().starts_with(SCOPE_OPTION) {
            options.push(option);
        }
    }
    options.push(format!("{SCOPE_OPTION}={}", scopes.join(",")).into());
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(given: &str, expected: &str) {
        let words = Vec::from_iter(given.split(' ').map(String::from));
        let options = keep_paths_in_messages(words.iter().map(OsString::from).collect(), &words);
        assert_eq!(options.join(OsStr::new(" ")), expected);
    }

    #[test]
    fn remapping_spares_messages_and_keeps_its_other_scopes() {
        check("a.rs --test", "a.rs --test");
        check(
            "--remap-path-prefix a=b",
            "--remap-path-prefix a=b --remap-path-scope=debuginfo,object",
        );
        check(
            "--remap-path-scope macro,diagnostics --remap-path-prefix=a=b",
            "--remap-path-prefix=a=b --remap-path-scope=debuginfo,macro",
        );
    }
}

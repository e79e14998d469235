//! Lets lab rewrite a crate that does not compile, and has the wrapper of rustc try it again.
//!
//! Cargo sees only the last attempt. So it need not stop, and the crates that depend on this one get
//! their turn in the same build. The wrapper reaches lab through an inherited socket, over which it
//! sends a socket of its own for each question.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::compilation::Compilation;
use super::recorder::RECORDS_FD;

/// The environment variable that tells the wrapper that lab waits for its questions.
const RETRIES_VARIABLE: &str = "LAB_RETRIES";
/// The number under which the wrapper inherits the socket. A build with retries records no calls.
const SOCKET_FD: RawFd = RECORDS_FD;

/// How often lab had rewritten sources in one build when an attempt began.
pub(crate) type Version = u32;

/// What the wrapper tells lab about one crate.
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    /// The first attempt is about to begin.
    Starting,
    /// The unit tests of the package in this folder are about to be compiled. They are checked without
    /// their `#[test]` functions if lab answers, as it does when it expects them to fail.
    MayCheck(PathBuf),
    /// Such a check has found these errors. Whatever lab answers, the first attempt follows.
    Checked(Version, Vec<Diagnostic>),
    /// The crate has passed all checks. The file with this path lists its sources.
    Passed(Version, PathBuf),
    Failed(Version, Vec<Diagnostic>),
}

/// Lab's answer: the version with which to run the compiler, or `None` if it need not run.
pub(crate) type Answer = Option<Version>;

/// Lab's side of the socket.
pub(crate) struct Reports(UnixStream);

/// The wrappers' side of the socket. Dropping it ends the [`Reports`].
pub(crate) struct Reporters(UnixStream);

/// The message with which rustc announces a file that it has written.
#[derive(Deserialize)]
struct Artifact {
    emit: String,
}

/// Makes the socket for one build.
pub(crate) fn retry_channel() -> io::Result<(Reports, Reporters)> {
    let (ours, theirs) = UnixStream::pair()?;
    Ok((Reports(ours), Reporters(theirs)))
}

impl Reports {
    /// Answers one report at a time, until the build ends.
    pub fn answer_all(self, mut answer: impl FnMut(Report) -> Answer) -> io::Result<()> {
        while let Some(sockets) = lab_process::receive_descriptors(self.0.as_fd())? {
            for socket in sockets.into_iter().map(UnixStream::from) {
                // A wrapper that has been killed fails the build by itself.
                if let Ok(report) = receive(&socket) {
                    let _ = send(&socket, &answer(report));
                }
            }
        }
        Ok(())
    }
}

impl Reporters {
    /// Has the wrappers of a cargo command report. Returns the descriptor that it must inherit.
    pub fn attach(&self, command: &mut Command) -> (BorrowedFd<'_>, RawFd) {
        command.env(RETRIES_VARIABLE, "1");
        (self.0.as_fd(), SOCKET_FD)
    }
}

impl Drop for Reporters {
    fn drop(&mut self) {
        // A daemon that a build script has started may keep its copy open for ever.
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

/// Runs the compiler until an attempt stands, and returns the exit code of that one. `None` if lab
/// does not wait for reports.
pub(super) fn compile(command: &mut Command, call: &Compilation) -> Option<io::Result<i32>> {
    std::env::var_os(RETRIES_VARIABLE)?;
    check_without_tests(command, call);
    let mut version = ask(&Report::Starting)?;
    command.stderr(Stdio::piped()).env_remove(RETRIES_VARIABLE);
    loop {
        match attempt(command, version, &call.dep_info()) {
            Ok((_, Some(next))) => version = next,
            Ok((status, None)) => return Some(Ok(exit_code(status))),
            Err(error) => return Some(Err(error)),
        }
    }
}

/// Finds the errors of a crate with unit tests, if lab expects any, at the price of a library. Its
/// `#[test]` functions have no mutants, and often are most of the code.
fn check_without_tests(command: &Command, call: &Compilation) -> Option<()> {
    // Only integration tests and benchmarks have a temporary folder.
    if call.temporary.is_some() || command.get_args().all(|option| option != "--test") {
        return None;
    }
    let version = ask(&Report::MayCheck(call.package.clone()))?;
    let output = call.dep_info().with_extension("lab-check");
    let mut check = Command::new(command.get_program());
    for option in command.get_args() {
        if option == "--test" {
            check.args(["--cfg=test", "--crate-type=lib"]);
        } else if option.as_encoded_bytes().starts_with(b"--emit=") {
            check.arg(format!("--emit=metadata={}", output.to_str()?));
        } else {
            check.arg(option);
        }
    }
    let messages = check.env_remove(RETRIES_VARIABLE).output().ok()?.stderr;
    let _ = std::fs::remove_file(output);
    ask(&Report::Checked(version, errors_among(&messages)));
    Some(())
}

/// Runs the compiler once. What it says is held back until lab has answered that the attempt stands.
fn attempt(
    command: &mut Command,
    version: Version,
    dep_info: &Path,
) -> io::Result<(ExitStatus, Answer)> {
    let mut child = command.spawn()?;
    let mut messages = BufReader::new(child.stderr.take().expect("stderr is piped"));
    let (mut held, mut has_metadata) = (Vec::new(), false);
    while !has_metadata {
        let start = held.len();
        if messages.read_until(b'\n', &mut held)? == 0 {
            break;
        }
        has_metadata = announces_metadata(&held[start..]);
    }
    // Cargo starts the crates that depend on this one as soon as it hears of the metadata.
    let answer = if has_metadata || child.wait()?.success() {
        ask(&Report::Passed(version, dep_info.into()))
    } else {
        ask(&Report::Failed(version, errors_among(&held)))
    };
    if answer.is_some() {
        // A compiler that is killed would keep the tokens of cargo's jobserver.
        io::copy(&mut messages, &mut io::sink())?;
    } else {
        io::stderr().write_all(&held)?;
        io::copy(&mut messages, &mut io::stderr())?;
    }
    Ok((child.wait()?, answer))
}

/// Sends lab a report. An attempt stands if lab cannot be reached.
fn ask(report: &Report) -> Answer {
    let (ours, theirs) = UnixStream::pair().ok()?;
    let shared = lab_process::inherited(SOCKET_FD).ok()?;
    lab_process::send_descriptors(shared.as_fd(), &[theirs.as_fd()]).ok()?;
    // On macOS, a socket in transit that is open nowhere else may be taken for garbage.
    let _kept = cfg!(target_os = "macos").then_some(theirs);
    send(&ours, report).ok()?;
    receive(&ours).ok()?
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

fn receive<T: DeserializeOwned>(socket: &UnixStream) -> io::Result<T> {
    let mut line = Vec::new();
    BufReader::new(socket).read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}

fn announces_metadata(line: &[u8]) -> bool {
    // Most lines are long warnings, which need not be parsed.
    !line.starts_with(br#"{"$message_type":"diagnostic""#)
        && serde_json::from_slice(line).is_ok_and(|Artifact { emit }| emit == "metadata")
}

fn errors_among(messages: &[u8]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for line in String::from_utf8_lossy(messages).lines() {
        if line.contains(r#""level":"error"#)
            && let Ok(error) = serde_json::from_str::<Diagnostic>(line)
            && matches!(error.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
        {
            errors.push(error);
        }
    }
    errors
}

fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| {
        eprintln!("error: the compiler ended with {status}");
        128 + status.signal().unwrap_or_default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_announcement_of_metadata_ends_the_checks() {
        let announces = |kind: &str| {
            let line = format!(r#"{{"$message_type":"artifact","artifact":"a","emit":"{kind}"}}"#);
            announces_metadata(line.as_bytes())
        };
        assert!(announces("metadata"));
        assert!(!announces("dep-info"));
        assert!(!announces_metadata(b"a macro prints metadata"));
    }
}

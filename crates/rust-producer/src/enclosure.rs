//! What a test process gets, and the verdict on how it ends.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use lab_model::Outcome;
use lab_process::Child;
use lab_runtime::layout::{CASE_BYTES, FOLDER_BYTES};
use serde::{Deserialize, Serialize};

use crate::harness::{Harness, Test};

const MEMORY_BYTES: u64 = 768 << 20;
const FILE_BYTES: u64 = 128 << 20;
/// Four times the default, as instrumented frames are larger.
const STACK_BYTES: u64 = 8 << 20;
/// The verdict stands in this many bytes at the end of the output.
const TAIL_BYTES: u64 = 4096;
/// How a test reports a thread that cannot start, or memory that it cannot have.
const NO_THREAD: [&str; 2] = ["temporarily unavailable", "Cannot allocate"];
const NO_MEMORY: [&str; 1] = ["AllocError"];
const PORT_TAKEN: [&str; 2] = ["AddrInUse", "Address already in use"];

/// The output and the temporary folder of one test.
pub(crate) struct Enclosure<'a> {
    pub test: &'a Test,
    pub room: Room,
    /// Whether its process learns the test from the session.
    pub is_cast: bool,
    output: File,
    temporary: PathBuf,
    /// A batch needs no folder, and must leave alone that of another run of its test.
    owns_temporary: bool,
}

/// The caps, in quarters of the usual ones.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Room {
    /// For the unchanged code. A test that passes here is far from the usual caps.
    Trial = 1,
    Usual = 4,
    /// For a test that does not.
    Wide = 32,
}

pub(crate) struct Run {
    pub outcome: Outcome,
    pub time: Duration,
    /// Whether it must be repeated with [`Room::Wide`].
    pub needs_room: bool,
    /// Whether another test may have been in its way.
    pub may_have_clashed: bool,
}

impl<'a> Enclosure<'a> {
    pub fn new(test: &'a Test, scratch: &Path) -> io::Result<Self> {
        Ok(Self {
            test,
            room: Room::Trial,
            output: lab_process::anonymous_file()?,
            temporary: scratch.join("tmp").join(folder_name(test)),
            is_cast: false,
            owns_temporary: false,
        })
    }

    /// Turns to another test of the same binary.
    pub fn recast(&mut self, test: &'a Test) {
        self.temporary.set_file_name(folder_name(test));
        (self.test, self.room) = (test, Room::Trial);
    }

    pub fn remove_temporary(&mut self) {
        if std::mem::take(&mut self.owns_temporary) {
            let _ = fs::remove_dir_all(&self.temporary);
        }
    }

    /// Clears what the last run left.
    pub fn clear(&mut self) -> io::Result<()> {
        self.owns_temporary = true;
        if !fs::read_dir(&self.temporary).is_ok_and(|mut it| it.next().is_none()) {
            let _ = fs::remove_dir_all(&self.temporary);
            fs::create_dir_all(&self.temporary)?;
        }
        self.output.set_len(0)?;
        self.output.rewind()
    }

    pub fn spawn(&self, descriptors: &[(BorrowedFd, RawFd)]) -> io::Result<Child> {
        let mut command = self.test.binary.command();
        if self.test.binary.harness == Harness::Libtest {
            command.args(["--test-threads=1", "--color=never", "--exact", "--"]);
            match self.is_cast {
                true => command.arg("_".repeat(CASE_BYTES)),
                false => command.args(&self.test.cases),
            };
        }
        if std::env::var_os("RUST_MIN_STACK").is_none() {
            command.env("RUST_MIN_STACK", STACK_BYTES.to_string());
        }
        // A backtrace costs more than most tests.
        command
            .env("RUST_BACKTRACE", "0")
            .env("TMPDIR", &self.temporary);
        // A test that updates its snapshot accepts any mutant.
        command.env("INSTA_UPDATE", "no");
        for updating in [
            "INSTA_FORCE_PASS",
            "UPDATE_EXPECT",
            "UPDATE_GOLDENFILES",
            "SNAPSHOTS",
            "TRYCMD",
        ] {
            command.env_remove(updating);
        }
        command
            .stdout(self.output.try_clone()?)
            .stderr(self.output.try_clone()?);
        let quarters = self.room as u64;
        let child = Child::spawn(&mut command, descriptors)?;
        child.cap(MEMORY_BYTES / 4 * quarters, FILE_BYTES / 4 * quarters);
        Ok(child)
    }

    /// `ending` is the exit status, or the outcome if there is none.
    pub fn judge(&self, ending: Result<ExitStatus, Outcome>, time: Duration) -> io::Result<Run> {
        let length = self.output.metadata()?.len();
        let mut tail = vec![0; length.min(TAIL_BYTES) as usize];
        let read = (self.output).read_at(&mut tail, length.saturating_sub(TAIL_BYTES))?;
        let tail = String::from_utf8_lossy(&tail[..read]);
        let outcome = match (ending.map(|it| it.code()), self.test.binary.harness) {
            (Err(outcome), _) => outcome,
            (Ok(None), _) if tail.contains("memory allocation of") => Outcome::Memory,
            // An exit code alone is no verdict, as the code under test may call `exit` itself.
            (Ok(Some(0)), Harness::Libtest) if tail.contains("test result: ok.") => Outcome::Passed,
            (Ok(Some(1..)), Harness::Libtest) if tail.contains("test result: FAILED.") => {
                Outcome::Failed
            }
            (Ok(Some(code)), Harness::ExitCode { should_fail }) if (code != 0) == should_fail => {
                Outcome::Passed
            }
            (Ok(Some(_)), Harness::ExitCode { .. }) => Outcome::Failed,
            _ => Outcome::Crashed,
        };
        let fails_with =
            |texts: &[&str]| outcome == Outcome::Failed && texts.iter().any(|it| tail.contains(it));
        Ok(Run {
            needs_room: match self.room {
                Room::Trial if matches!(outcome, Outcome::Memory | Outcome::Crashed) => true,
                Room::Trial => fails_with(&NO_THREAD) || fails_with(&NO_MEMORY),
                // Stacks count as memory, and how many threads live at once is chance.
                Room::Usual => fails_with(&NO_THREAD),
                Room::Wide => false,
            },
            may_have_clashed: fails_with(&PORT_TAKEN),
            outcome,
            time,
        })
    }
}

impl Room {
    /// The caps for mutants, after a trial that ended with these.
    pub fn for_mutants(self) -> Self {
        if self == Self::Trial {
            Self::Usual
        } else {
            self
        }
    }
}

impl Drop for Enclosure<'_> {
    fn drop(&mut self) {
        self.remove_temporary();
    }
}

/// Short, as the path of a socket in it must be.
pub(crate) fn folder_name(test: &Test) -> String {
    blake3::hash(test.name.as_bytes()).to_hex()[..FOLDER_BYTES].into()
}

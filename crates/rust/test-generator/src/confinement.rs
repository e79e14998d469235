//! Starts the programs that call the subject's functions, so that they can do no harm.

use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::Path;
use std::process::Command;

use lab_process::{Policy, Program, Sandbox};
use lab_producer::isolation::Isolation;

use lab_producer::Error;
use lab_rust_producer::Builder;

/// Tells the loader where shared libraries are.
pub(crate) const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Allows no write, no network and no signal.
pub(crate) struct Confinement {
    isolation: Isolation,
    policy: Policy,
    /// Whether no call may be made unless the runtime's own filter of system calls is in place.
    pub needs_fence: bool,
}

impl Confinement {
    pub fn new(project: &Builder) -> Result<Self, Error> {
        let selection = &project.cargo.selection;
        let isolation = Isolation::new(&project.cargo.scratch, &[], selection)?;
        let mut policy = isolation.run_sealed(|usual| Policy::strict(usual.tier, &usual.work));
        policy.file_bytes = MAX_FILE_BYTES;
        Ok(Self {
            needs_fence: !selection.unconfined,
            isolation,
            policy,
        })
    }

    /// Whether the runtime's filter is all that confines a program.
    pub fn rests_on_fence(&self) -> bool {
        self.needs_fence && !self.isolation.sees_runs()
    }

    /// The error for a system on which the runtime's filter is needed, and cannot be installed.
    pub fn cannot_confine(&self) -> Error {
        let reason = "`generate` calls your functions with arbitrary arguments";
        self.isolation.cannot_confine(reason)
    }

    /// Starts the program with this file as its stdout. What it prints to stderr is dropped.
    pub fn spawn(
        &self,
        program: Program,
        stdout: &File,
        descriptors: &[(BorrowedFd, RawFd)],
    ) -> io::Result<Sandbox> {
        Sandbox::spawn(program, &self.policy, [stdout, &nowhere()?], descriptors)
    }
}

/// A command that sets only the variables which loading the program takes.
pub(crate) fn bare_command(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder);
    if let Some(folders) = std::env::var_os(LIBRARY_PATH) {
        command.env(LIBRARY_PATH, folders);
    }
    command
}

/// A file that drops what is written to it.
pub(crate) fn nowhere() -> io::Result<File> {
    File::options().write(true).open("/dev/null")
}

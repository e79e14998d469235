//! Starts the programs that call the subject's functions, so that they can do no harm.

use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::Path;
use std::process::Command;

use lab_process::{Policy, Program, Sandbox};
use lab_producer::Error;
use lab_producer::isolation::Isolation;
use lab_rust_producer::Builder;

use crate::compile::environment::LIBRARY_PATH;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// The sandbox for generated calls and tests. It allows no write, no network and no signal.
pub struct Confinement {
    isolation: Isolation,
    policy: Policy,
    /// Whether no call may be made unless the runtime's own seccomp filter is in place.
    pub needs_filter: bool,
}

impl Confinement {
    pub fn new(builder: &Builder) -> Result<Self, Error> {
        if lab_process::is_portable() {
            return Err(Error::Unusable(
                "`generate` calls your functions with arbitrary arguments, and needs seccomp to keep \
                 them from your files; run it on Linux, and without LAB_PORTABLE"
                    .into(),
            ));
        }
        let selection = &builder.cargo.selection;
        let isolation = Isolation::new(&builder.cargo.scratch, &[], selection)?;
        let mut policy = isolation.run_sealed(|usual| Policy::strict(usual.tier, &usual.work));
        policy.file_bytes = MAX_FILE_BYTES;
        Ok(Self {
            needs_filter: !selection.unconfined,
            isolation,
            policy,
        })
    }

    /// Whether this system has no sandbox, so that only the runtime's seccomp filter confines.
    pub fn has_only_filter(&self) -> bool {
        self.needs_filter && !self.isolation.sees_runs()
    }

    /// Makes the error for a system that needs the runtime's seccomp filter and cannot have it.
    pub fn cannot_confine(&self) -> Error {
        let reason = "`generate` calls your functions with arbitrary arguments";
        self.isolation.cannot_confine(reason)
    }

    /// Starts a program in the sandbox, with this file as its stdout and no stderr.
    pub fn spawn(
        &self,
        program: Program,
        stdout: &File,
        descriptors: &[(BorrowedFd, RawFd)],
    ) -> io::Result<Sandbox> {
        Sandbox::spawn(program, &self.policy, [stdout, &dev_null()?], descriptors)
    }
}

/// Makes a command that sets only the environment variables which are needed to load the program.
pub fn bare_command(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder);
    if let Some(folders) = std::env::var_os(LIBRARY_PATH) {
        command.env(LIBRARY_PATH, folders);
    }
    command
}

pub fn dev_null() -> io::Result<File> {
    File::options().write(true).open("/dev/null")
}

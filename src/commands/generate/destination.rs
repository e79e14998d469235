//! The file that `--emit` names.

use std::path::Path;

use lab_experiment::Failure;

use crate::print::files;

pub struct Destination<'a> {
    path: &'a Path,
    may_replace: bool,
}

impl<'a> Destination<'a> {
    /// Checks the file for generated tests before any work, and fails if writing would lose
    /// something.
    pub fn new(path: &'a Path, may_replace: bool) -> Result<Self, Failure> {
        let destination = Self { path, may_replace };
        destination.check().map(|()| destination)
    }

    pub fn write(&self, source: &str) -> Result<&'a Path, Failure> {
        self.check()?;
        files::replace(self.path, source).map(|()| self.path)
    }

    fn check(&self) -> Result<(), Failure> {
        let is_folder =
            self.path.is_dir() || self.path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let fault = match self.path.symlink_metadata() {
            _ if is_folder => "is a folder; name a file, such as tests/generated.rs",
            Ok(found) if !found.is_file() => "is no plain file; name another",
            Ok(_) if !self.may_replace => {
                "exists; name another file, or pass --force to replace it"
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotADirectory => {
                "lies under a file; name another"
            }
            _ => return Ok(()),
        };
        Err(Failure::input(format!("{} {fault}", self.path.display())))
    }
}

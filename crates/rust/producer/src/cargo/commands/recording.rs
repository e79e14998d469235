//! Learns how a program would have been started, from a recorder that stands in for it.

use std::ffi::{OsStr, OsString};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use lab_producer::Error;

pub(crate) use crate::cargo::compiler::recorder::RECORDED;
use crate::cargo::compiler::recorder::RECORDS_FD;
use crate::cargo::process::{Run, log};

/// How `cargo test` starts a test binary.
#[derive(Clone, Default)]
pub(crate) struct Launch {
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    /// The user's runner with its arguments, which come before the path of the binary.
    pub runner: Vec<OsString>,
}

/// The arguments, folder and environment variables of one call that the recorder intercepted.
pub(crate) struct Record {
    pub arguments: Vec<OsString>,
    pub launch: Launch,
}

impl Launch {
    /// The value of an environment variable of the test.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let pair = self.environment.iter().find(|(own, _)| own == name)?;
        Some(&pair.1)
    }

    /// Sets an environment variable of the test.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.unset(name);
        self.environment.push((name.into(), value.into()));
    }

    /// Sets an environment variable, or unsets it if the value is `None`.
    pub(super) fn restore(&mut self, name: &str, value: Option<impl Into<OsString>>) {
        match value {
            Some(value) => self.set(name, value),
            None => self.unset(name),
        }
    }

    pub(super) fn unset(&mut self, name: &str) {
        self.environment.retain(|(own, _)| own != name);
    }
}

impl Record {
    /// The test binary that would have run in place of the recorder.
    pub fn binary(&self) -> &Path {
        self.arguments.first().map_or(Path::new(""), Path::new)
    }
}

/// Runs a command, and returns what it printed and each call that the recorder intercepted.
pub(super) fn record(command: &mut Command, run: Run) -> Result<(Output, Vec<Record>), Error> {
    if command.get_program() == "cargo" {
        log(command);
    }
    let mut attempt = || {
        let file = lab_process::anonymous_file()?;
        let output = run(command, &[(file.as_fd(), RECORDS_FD)])?;
        Ok((output, parse(&lab_process::contents(&file)?)))
    };
    attempt().map_err(|cause| Error::start(&command.get_program().to_string_lossy(), cause))
}

fn parse(bytes: &[u8]) -> Vec<Record> {
    let mut fields = bytes.split(|&byte| byte == 0).map(OsStr::from_bytes);
    std::iter::from_fn(|| next_record(&mut fields)).collect()
}

fn next_record<'a>(fields: &mut impl Iterator<Item = &'a OsStr>) -> Option<Record> {
    let count = fields.next()?.to_str()?.parse().ok()?;
    let arguments = fields.by_ref().take(count).map(OsString::from).collect();
    let folder = fields.next()?.into();
    let pairs = fields.take_while(|pair| !pair.is_empty());
    let launch = Launch {
        environment: pairs.filter_map(split_variable).collect(),
        runner: Vec::new(),
        folder,
    };
    Some(Record { arguments, launch })
}

fn split_variable(pair: &OsStr) -> Option<(OsString, OsString)> {
    let mut parts = pair.as_bytes().splitn(2, |&byte| byte == b'=');
    let mut next = || Some(OsStr::from_bytes(parts.next()?).into());
    Some((next()?, next()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_argument_or_value_does_not_end_a_record() {
        let records = parse(b"2\0a\0\0/one\0A=\0B=c=d\0\x000\0/two\0\0");
        assert_eq!(records[0].arguments, ["a", ""]);
        let variables = [("A".into(), "".into()), ("B".into(), "c=d".into())];
        assert_eq!(records[0].launch.environment, variables);
        assert_eq!(records[1].launch.folder.to_str(), Some("/two"));
        assert_eq!(records.len(), 2);
    }
}

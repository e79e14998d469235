//! Learns how a program would have been started, from a script that stands in for it.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Output};

use super::Launch;
use lab_producer::Error;

/// What the recorder prints before its first argument.
pub(crate) const RECORDED: &str = "lab recorded ";
/// The number under which `recorder.sh` finds the file for its records.
const RECORDS_FD: RawFd = 199;

/// Runs a command to its end, and hands these descriptors down to it.
pub(crate) type Run<'a> = &'a dyn Fn(&mut Command, &[(BorrowedFd, RawFd)]) -> io::Result<Output>;

/// One start of the recorder.
pub(crate) struct Record {
    pub arguments: Vec<OsString>,
    pub launch: Launch,
}

/// Runs a command, and returns what it printed and each start of the recorder under it.
pub(super) fn record(command: &mut Command, run: Run) -> Result<(Output, Vec<Record>), Error> {
    let mut attempt = || {
        let mut file = lab_process::anonymous_file()?;
        let output = run(command, &[(file.as_fd(), RECORDS_FD)])?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok((output, parse(&bytes)))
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

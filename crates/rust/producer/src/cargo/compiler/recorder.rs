//! Stands in for a test binary or for rustdoc, and notes how it was started.
//!
//! Cargo and rustdoc start this program through a link. A shell script would not do, as macOS takes
//! the loader's variables from its shells.

use std::io;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

/// The words that the recorder prints before its first argument.
pub(crate) const RECORDED: &str = "lab recorded ";
/// The number under which the recorder inherits the file for its records. That file has no name,
/// as variables may hold secrets.
pub(crate) const RECORDS_FD: RawFd = 199;
/// The environment variable that makes the recorder fail, whatever its value.
pub(crate) const FAILS_VARIABLE: &str = "LAB_RECORDER_FAILS";
const NAME: &str = "lab-recorder";

/// The path of the link to lab that serves as the recorder.
pub(crate) fn link(scratch: &Path) -> PathBuf {
    scratch.join("wrappers").join(NAME)
}

/// Records how this process was started and exits, if it was started as the recorder.
pub(super) fn serve_if_recorder() {
    let mut arguments = std::env::args_os();
    if !arguments
        .next()
        .is_some_and(|own| Path::new(&own).ends_with(NAME))
    {
        return;
    }
    if let Err(error) = record() {
        eprintln!("error: lab cannot record how a test is started: {error}");
        std::process::exit(1);
    }
    println!(
        "{RECORDED}{}",
        arguments.next().unwrap_or_default().display()
    );
    std::process::exit(std::env::var_os(FAILS_VARIABLE).is_some().into());
}

/// Writes the number of arguments, those arguments, the working folder and the variables, each
/// ended by a zero, and then one more zero.
fn record() -> io::Result<()> {
    let arguments = std::env::args_os().skip(1);
    let mut fields = vec![arguments.len().to_string().into()];
    fields.extend(arguments);
    fields.push(std::env::current_dir()?.into_os_string());
    fields.extend(std::env::vars_os().map(|(name, value)| [name, value].join("=".as_ref())));
    let mut record = fields.join("\0".as_ref());
    record.push("\0\0");
    lab_process::append_to_inherited(RECORDS_FD, record.as_encoded_bytes())
}

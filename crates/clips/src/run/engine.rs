//! Finds the user's `clips`.

use std::io::{ErrorKind, Write};
use std::process::Command;

use lab_producer::{Error, last_lines};

pub const PROGRAM: &str = "clips";

/// The engine's name and version as it prints them, such as `CLIPS (6.30 3/17/15)`.
pub fn version() -> Result<String, Error> {
    let folder = std::env::temp_dir();
    let cannot_write = || Error::file("write in", &folder);
    // At the end of its input the engine waits for ever, so it is told to exit.
    let mut script = tempfile::NamedTempFile::new().map_err(cannot_write())?;
    writeln!(script, "(exit)").map_err(cannot_write())?;
    let output = match lab_process::output(Command::new(PROGRAM).arg("-f").arg(script.path())) {
        Ok(output) => output,
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            return Err(Error::Unusable(format!(
                "a rule base needs the engine CLIPS, and there is no `{PROGRAM}` on the path. On \
                 Debian and Ubuntu, `sudo apt install clips` gets it; elsewhere see clipsrules.net."
            )));
        }
        Err(cause) => return Err(Error::start(PROGRAM, cause)),
    };
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut lines = printed.lines().map(str::trim);
    match lines.find(|line| line.starts_with("CLIPS (")) {
        Some(banner) => Ok(banner.into()),
        None => Err(Error::Unusable(format!(
            "the `{PROGRAM}` on the path does not start as the engine CLIPS does; repair it, or \
             put the engine before it\n{}",
            last_lines(&output.stderr)
        ))),
    }
}

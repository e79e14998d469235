//! `cargo lab`: hands over to the `lab` that is installed beside it.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).peekable();
    // Cargo passes the name of the subcommand first.
    arguments.next_if(|first| first == "lab");
    let error = match std::env::current_exe() {
        Ok(own) => Command::new(own.with_file_name("lab"))
            .args(arguments)
            .exec(),
        Err(error) => error,
    };
    eprintln!("error: cannot start the `lab` beside `cargo-lab`: {error}; install both again");
    ExitCode::from(2)
}

//! The `lab` command: it parses, calls the libraries, and prints.

mod builtin;
mod cli;
mod commands;
mod flags;
#[cfg(test)]
mod flags_page;
mod help;
mod host;
mod interruption;
mod log;
mod print;
mod producer;

use std::process::ExitCode;
use std::sync::Mutex;

use lab_experiment::{Failure, FailureKind};

use crate::cli::Cli;
use crate::print::terminal;

/// The message of the latest panic. Libraries catch some, so one is reported only if it ends the command.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

fn main() -> ExitCode {
    lab_process::serve_if_launcher();
    lab_rust_producer::serve_if_compiler_wrapper();
    let (cli, matches) = Cli::read();
    terminal::choose_colours(cli.color);
    if cli.quiet {
        terminal::hide_progress();
    }
    log::start(cli.verbose);
    std::panic::set_hook(Box::new(|panic| {
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = panic.to_string();
        }
    }));
    interruption::handle_signals();
    let thread = std::thread::Builder::new().stack_size(lab_producer::STACK_BYTES);
    let result = match thread.spawn(move || cli.run(&matches)) {
        Ok(thread) => thread.join().unwrap_or_else(|_| {
            let panic = LAST_PANIC.lock().map(|message| message.clone());
            Err(Failure::panic(&panic.unwrap_or_default()))
        }),
        Err(cause) => Err(lab_producer::Error::start("a thread", cause).into()),
    };
    lab_process::end_all();
    let code = result.as_ref().map_or_else(exit_code, |()| 0);
    // The message of a failure stays out of the log, as it may quote a test's output.
    tracing::info!("ending with the exit code {code}");
    if let Err(failure) = result {
        terminal::error(&failure.message);
    }
    ExitCode::from(code)
}

fn exit_code(failure: &Failure) -> u8 {
    match failure.kind {
        FailureKind::Check => 1,
        FailureKind::Input => 2,
        FailureKind::Subject => 3,
        FailureKind::Bug => 70,
    }
}

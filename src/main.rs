//! The `lab` command: it parses, calls the libraries, and prints.

mod account;
mod arguments;
mod builtin;
mod campaign;
mod commands;
mod criteria;
mod dossier;
mod experiment;
mod failure;
mod format;
mod github;
mod hints;
mod invocation;
mod laboratory;
mod manifest;
mod output;
mod producer;
mod question;
mod reuse;
mod sampling;
mod select;
mod shards;
mod shortcuts;
mod slurm;
mod study;
mod subjects;
mod sweep;
mod terminal;
mod threshold;

use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;

use crate::arguments::Arguments;
use crate::failure::{Exit, Failure};

/// Libraries catch some panics, so one is reported only if it comes all the way up.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

fn main() -> ExitCode {
    lab_process::serve_if_launcher();
    lab_rust_producer::serve_if_compiler_wrapper();
    let arguments = Arguments::parse();
    terminal::choose_colours(arguments.color);
    std::panic::set_hook(Box::new(|panic| {
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = panic.to_string();
        }
    }));
    // Should this fail, the default action ends us, and the watchdog ends our children.
    let _ = ctrlc::set_handler(|| {
        slurm::cancel_for_exit();
        lab_process::end_all();
        terminal::error("interrupted; finished pairs and measurements are kept");
        std::process::exit(Exit::Interrupted as i32);
    });
    let thread = std::thread::Builder::new().stack_size(lab_producer::STACK_BYTES);
    let result = match thread.spawn(move || commands::run(&arguments)) {
        Ok(thread) => thread.join().unwrap_or_else(|_| {
            let panic = LAST_PANIC.lock().map(|message| message.clone());
            Err(Failure::panic(&panic.unwrap_or_default()))
        }),
        Err(cause) => Err(lab_producer::Error::start("a thread", cause).into()),
    };
    lab_process::end_all();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            terminal::error(&failure.message);
            ExitCode::from(failure.exit as u8)
        }
    }
}

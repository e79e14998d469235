//! `lab completions`.

use lab_experiment::Failure;

use crate::print::{Format, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Whose script
    shell: clap_complete::Shell,
}

#[derive(serde::Serialize)]
struct CompletionsJson<'a> {
    script: &'a str,
}

pub fn run(arguments: &Args, mut cli: clap::Command, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut cli, "lab", &mut script);
    let script = &String::from_utf8_lossy(&script);
    match format {
        Format::Json => terminal::print_json(&CompletionsJson { script }),
        _ => terminal::print(script),
    }
}

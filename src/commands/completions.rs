//! `lab completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Arguments;
use crate::failure::Failure;
use crate::format::Format;
use crate::terminal;

pub fn run(shell: Shell, format: Format) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "lab", &mut script);
    let script = String::from_utf8_lossy(&script);
    match format {
        Format::Json => terminal::print_json(&serde_json::json!({ "script": script })),
        _ => terminal::print(&script),
    }
}

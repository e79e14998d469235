//! The flag that turns shortcuts off.

use clap::Args;
use clap::builder::PossibleValuesParser;
use lab_producer::Shortcut;

const ALL: &str = "all";
const NAMES: [(&str, Shortcut); 7] = [
    ("reach", Shortcut::Reach),
    ("forking", Shortcut::Forking),
    ("sleeping", Shortcut::Sleeping),
    ("rewinding", Shortcut::Rewinding),
    ("cycles", Shortcut::Cycles),
    ("trimming", Shortcut::Trimming),
    ("reuse", Shortcut::Reuse),
];

#[derive(Args)]
pub struct Shortcuts {
    /// Turn off a way of saving time; the result is the same
    #[arg(long = "no-shortcut", value_name = "NAME,…", value_delimiter = ',', value_parser = names(), help_heading = "General")]
    pub names: Vec<String>,
}

impl Shortcuts {
    pub fn turned_off(&self) -> Vec<Shortcut> {
        let is_named = |name: &str| self.names.iter().any(|it| it == name || it == ALL);
        NAMES
            .iter()
            .filter(|it| is_named(it.0))
            .map(|it| it.1)
            .collect()
    }
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(NAMES.iter().map(|it| it.0).chain([ALL]))
}

//! The flag that turns shortcuts off.

use clap::Args;
use clap::builder::PossibleValuesParser;
use lab_producer::Shortcut;

const ALL: &str = "all";
const NAMES: [(&str, Shortcut); 19] = [
    ("reach", Shortcut::Reach),
    ("infection", Shortcut::Infection),
    ("forking", Shortcut::Forking),
    ("sleeping", Shortcut::Sleeping),
    ("stopping", Shortcut::Stopping),
    ("rewinding", Shortcut::Rewinding),
    ("branching", Shortcut::Branching),
    ("merging", Shortcut::Merging),
    ("cycles", Shortcut::Cycles),
    ("loading", Shortcut::Loading),
    ("overlapping", Shortcut::Overlapping),
    ("deadlocks", Shortcut::Deadlocks),
    ("independence", Shortcut::Independence),
    ("screening", Shortcut::Screening),
    ("foresight", Shortcut::Foresight),
    ("settling", Shortcut::Settling),
    ("precompiling", Shortcut::Precompiling),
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
        let is_named = |name: &str| self.names.iter().any(|given| given == name || given == ALL);
        NAMES
            .iter()
            .filter(|(name, _)| is_named(name))
            .map(|(_, shortcut)| *shortcut)
            .collect()
    }
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(NAMES.iter().map(|(name, _)| *name).chain([ALL]))
}

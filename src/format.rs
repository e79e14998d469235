//! How results are printed.

use clap::ValueEnum;

use crate::arguments::Command;
use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Csv,
    #[value(alias = "tex")]
    Latex,
    Stryker,
    Github,
    Lcov,
}

impl Format {
    /// Refuses a format that the command lacks, before any work is done.
    pub fn check(self, command: &Command) -> Result<(), Failure> {
        use Format::{Csv, Github, Json, Latex, Lcov, Markdown, Stryker, Text};
        let known: &[Self] = match command {
            Command::Mutants(it) if it.list || it.patch => &[Text, Json],
            Command::Mutants(_) => &[Text, Json, Markdown, Csv, Latex, Stryker, Github],
            Command::Coverage(_) => &[Text, Json, Markdown, Csv, Latex, Lcov],
            Command::Measure(it) if it.shard.is_some() => &[Text, Json],
            Command::Sample(_)
            | Command::Correlate(_)
            | Command::Run(_)
            | Command::Measure(_)
            | Command::Merge(_) => &[Text, Json, Markdown, Csv, Latex],
            _ => &[Text, Json],
        };
        match known.contains(&self) {
            true => Ok(()),
            false => Err(Failure::input(format!(
                "this command has no format `{}`; choose from {}",
                self.name(),
                Vec::from_iter(known.iter().map(|it| it.name())).join(", ")
            ))),
        }
    }

    fn name(self) -> String {
        (self.to_possible_value()).map_or(String::new(), |it| it.get_name().into())
    }
}

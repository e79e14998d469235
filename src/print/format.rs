//! The formats in which results are printed.

use clap::ValueEnum;
use lab_experiment::Failure;

/// The value of `--format`.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Csv,
    Latex,
    Stryker,
    Github,
    Lcov,
    Cobertura,
    Dot,
}

impl Format {
    /// The formats that every command has.
    pub const BASIC: &[Self] = &[Self::Text, Self::Json];
    /// The formats of a command whose result is a table.
    pub const TABULAR: &[Self] = &[
        Self::Text,
        Self::Json,
        Self::Markdown,
        Self::Csv,
        Self::Latex,
    ];

    /// Fails unless this format is among those that the command has. Call it before any work is done.
    pub fn check(self, known: &[Self]) -> Result<(), Failure> {
        if known.contains(&self) {
            return Ok(());
        }
        Err(Failure::input(format!(
            "this command has no format `{}`; choose from {}",
            self.name(),
            Vec::from_iter(known.iter().map(|format| format.name())).join(", ")
        )))
    }

    /// How the name of a file in this format ends, after the first dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Text => "txt",
            Self::Json => "json",
            Self::Markdown => "md",
            Self::Csv => "csv",
            Self::Latex => "tex",
            Self::Stryker => "stryker.json",
            Self::Github => "github.txt",
            Self::Lcov => "lcov",
            Self::Cobertura => "cobertura.xml",
            Self::Dot => "dot",
        }
    }

    fn name(self) -> String {
        self.to_possible_value()
            .map_or(String::new(), |value| value.get_name().into())
    }
}

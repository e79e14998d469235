//! The flags that mean what they mean to `cargo test`.

use clap::{ArgGroup, Args};
use lab_experiment::Failure;
use lab_experiment::subjects::CargoArguments;
use lab_producer::Selection;

#[derive(Args, Clone)]
#[command(group(ArgGroup::new("binaries").multiple(true).conflicts_with("doc")))]
pub struct CargoFlags {
    /// Features to turn on, apart by commas or spaces
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Do not turn on the default features
    #[arg(long)]
    no_default_features: bool,
    /// Build in the profile release
    #[arg(short, long, conflicts_with = "profile")]
    release: bool,
    /// Build in this profile [default: test]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Build for this platform, which this machine must be able to run
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Only the library's unit tests
    #[arg(long, group = "binaries")]
    lib: bool,
    /// The test binaries that `cargo test` runs, and no doctests
    #[arg(long = "tests", group = "binaries")]
    all_tests: bool,
    /// Only the unit tests of all programs
    #[arg(long, group = "binaries")]
    bins: bool,
    /// Only the unit tests of this program
    #[arg(long, value_name = "NAME", group = "binaries")]
    bin: Vec<String>,
    /// Only the tests in all examples
    #[arg(long, group = "binaries")]
    examples: bool,
    /// Only the tests in this example
    #[arg(long, value_name = "NAME", group = "binaries")]
    example: Vec<String>,
    /// Only the targets that `cargo bench` runs, as tests
    #[arg(long, group = "binaries")]
    benches: bool,
    /// Only this benchmark, as a test
    #[arg(long, value_name = "NAME", group = "binaries")]
    bench: Vec<String>,
    /// The tests of all targets, with examples and benchmarks, and no doctests
    #[arg(long, group = "binaries")]
    all_targets: bool,
    /// Only the doctests
    #[arg(long)]
    doc: bool,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// Fail if Cargo.lock would have to change
    #[arg(long)]
    locked: bool,
    /// Both --offline and --locked
    #[arg(long)]
    frozen: bool,
    /// One argument, as if it stood after --
    #[arg(
        short = 'C',
        long,
        alias = "cargo-test-arg",
        value_name = "ARGUMENT",
        allow_hyphen_values = true
    )]
    cargo_arg: Vec<String>,
    /// After --, arguments of libtest or of `cargo test`, such as a filter or --include-ignored
    #[arg(last = true, value_name = "ARGUMENT")]
    trailing: Vec<String>,
}

impl CargoFlags {
    /// Adds these flags to what the other flags of the command select.
    pub fn add_to(self, others: Selection) -> Result<Selection, Failure> {
        let mut passed_on = CargoArguments::all_known(&[self.cargo_arg, self.trailing].concat())?;
        let mut selection = Selection {
            features: self.features,
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            release: self.release,
            profile: self.profile,
            target: self.target,
            lib: self.lib,
            all_tests: self.all_tests,
            bins: self.bins,
            bin: self.bin,
            examples: self.examples,
            example: self.example,
            benches: self.benches,
            bench: self.bench,
            all_targets: self.all_targets,
            doc: self.doc,
            offline: self.offline,
            locked: self.locked,
            frozen: self.frozen,
            ..others
        };
        // Both sides of `--` are one command, so neither overrides these of the other.
        passed_on.test.append(&mut selection.test);
        passed_on.doctests = selection.doctests;
        Ok(selection.under(&passed_on))
    }
}

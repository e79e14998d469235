//! The error that ends a command.

use std::fmt::Display;
use std::io;

/// What Rust and polars panic with when the system refuses them a thread.
const NO_THREAD: [&str; 2] = ["failed to spawn thread", "could not spawn threads"];

/// An error that ends a command, worded for the user.
#[derive(Debug)]
pub struct Failure {
    /// What is to blame for the error.
    pub kind: FailureKind,
    /// The cause of the error, and its fix.
    pub message: String,
}

/// What is to blame for a [`Failure`]. Each kind has an exit code of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// A check that the user asked for failed, such as `--fail-under`.
    Check,
    /// The arguments or an input file are wrong.
    Input,
    /// The subject cannot be fetched or built, or has no usable test.
    Subject,
    /// There is a bug in lab.
    Bug,
}

impl Failure {
    /// Makes a failure that blames the arguments or an input file.
    pub fn input(message: impl Display) -> Self {
        Self::new(FailureKind::Input, message)
    }

    /// Makes the failure of a check that the user asked for.
    pub fn check(message: impl Display) -> Self {
        Self::new(FailureKind::Check, message)
    }

    /// Makes a failure from an I/O error. The message ends with `fix`, unless the machine is to
    /// blame, as with a full disk, and there is better advice.
    pub fn io(what: impl Display, cause: &io::Error, fix: &str) -> Self {
        let fix = lab_producer::advice(cause).unwrap_or(fix);
        Self::input(format!("{what}: {cause}; {fix}"))
    }

    /// Makes a failure from the message of a panic. It is a bug, unless the machine ran out of threads.
    pub fn panic(message: &str) -> Self {
        if NO_THREAD.iter().any(|text| message.contains(text)) {
            let cause = io::ErrorKind::WouldBlock.into();
            let fix = lab_producer::advice(&cause).unwrap_or_default();
            Self::input(format!("the system refuses another thread; {fix}"))
        } else {
            Self::bug(message)
        }
    }

    /// Starts the message with the name of the subject or file that the failure is about.
    pub fn about(self, what: impl Display) -> Self {
        Self::new(self.kind, format!("{what}: {}", self.message))
    }

    fn bug(message: impl Display) -> Self {
        let plea = "This is a bug in lab; please report it with the command.";
        Self::new(FailureKind::Bug, format!("{message}\n{plea}"))
    }

    fn new(kind: FailureKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self { kind, message }
    }
}

impl From<lab_producer::Error> for Failure {
    fn from(error: lab_producer::Error) -> Self {
        use lab_producer::Error;
        match error {
            Error::Input(_) | Error::File { .. } => Self::input(error),
            Error::Instrumentation(_) => Self::bug(error),
            _ => Self::new(FailureKind::Subject, error),
        }
    }
}

impl From<lab_store::Error> for Failure {
    fn from(error: lab_store::Error) -> Self {
        use lab_store::Error;
        let (cause, fix) = match &error {
            Error::Write { cause, .. } => (cause, "give --out a writable folder"),
            Error::Read { cause, .. } => (cause, "name a suite file that `lab sample` wrote"),
            _ => return Self::input(error),
        };
        let fix = lab_producer::advice(cause).unwrap_or(fix);
        Self::input(format!("{error}; {fix}"))
    }
}

impl From<lab_import::Error> for Failure {
    fn from(error: lab_import::Error) -> Self {
        use lab_import::Error;
        match error {
            Error::Read { path, cause } => {
                let what = format!("cannot read {}", path.display());
                Self::io(what, &cause, "name a table that is saved as CSV")
            }
            Error::Invalid(message) => Self::input(message),
            Error::Store(error) => error.into(),
        }
    }
}

impl From<lab_sampler::DesignError> for Failure {
    fn from(error: lab_sampler::DesignError) -> Self {
        Self::input(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_bug_unless_the_system_refused_a_thread() {
        let refused =
            Failure::panic("panicked at mod.rs:1:1:\nfailed to spawn thread: Os { code: 11 }");
        assert!(refused.kind == FailureKind::Input && refused.message.contains("--jobs"));
        let own = Failure::panic("panicked at main.rs:1:1:\nindex out of bounds");
        assert!(own.kind == FailureKind::Bug && own.message.contains("bug in lab"));
    }
}

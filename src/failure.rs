//! How a command fails.

use std::fmt::Display;
use std::io;

/// What Rust and polars panic with when the system refuses them a thread.
const NO_THREAD: [&str; 2] = ["failed to spawn thread", "could not spawn threads"];

/// The exit codes besides 0.
#[derive(Clone, Copy, Debug)]
pub enum Exit {
    /// A check that the user asked for failed.
    Check = 1,
    /// Bad usage or input.
    Input = 2,
    /// The subject cannot be fetched or built, or has no usable test.
    Subject = 3,
    /// A bug of ours.
    Bug = 70,
    Interrupted = 130,
}

#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    /// The cause and the fix.
    pub message: String,
}

impl Failure {
    pub fn input(message: impl Display) -> Self {
        Self {
            exit: Exit::Input,
            message: message.to_string(),
        }
    }

    /// An error of the system. `fix` is the advice for when the state of the machine is not to blame.
    pub fn io(what: impl Display, cause: &io::Error, fix: &str) -> Self {
        let fix = lab_producer::advice(cause).unwrap_or(fix);
        Self::input(format!("{what}: {cause}; {fix}"))
    }

    /// A panic is a bug, unless the machine ran out of threads.
    pub fn panic(message: &str) -> Self {
        if NO_THREAD.iter().any(|text| message.contains(text)) {
            let cause = io::ErrorKind::WouldBlock.into();
            let fix = lab_producer::advice(&cause).unwrap_or_default();
            Self::input(format!("the system refuses another thread; {fix}"))
        } else {
            Self::bug(message)
        }
    }

    fn bug(message: impl Display) -> Self {
        Self {
            exit: Exit::Bug,
            message: format!("{message}\nThis is a bug in lab; please report it with the command."),
        }
    }

    /// Says which subject or file it is about.
    pub fn about(self, what: impl Display) -> Self {
        let message = format!("{what}: {}", self.message);
        Self { message, ..self }
    }
}

impl From<lab_producer::Error> for Failure {
    fn from(error: lab_producer::Error) -> Self {
        use lab_producer::Error;
        match error {
            Error::Input(_) | Error::File { .. } => Self::input(error),
            Error::Instrumentation(_) => Self::bug(error),
            _ => Self {
                exit: Exit::Subject,
                message: error.to_string(),
            },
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
        assert!(matches!(refused.exit, Exit::Input) && refused.message.contains("--jobs"));
        let own = Failure::panic("panicked at main.rs:1:1:\nindex out of bounds");
        assert!(matches!(own.exit, Exit::Bug) && own.message.contains("bug in lab"));
    }
}

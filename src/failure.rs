//! How a command fails.

use std::fmt::Display;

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

    pub fn bug(message: impl Display) -> Self {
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

impl From<lab_workshop::Error> for Failure {
    fn from(error: lab_workshop::Error) -> Self {
        use lab_workshop::Error;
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
        Self::input(error)
    }
}

impl From<lab_sampler::DesignError> for Failure {
    fn from(error: lab_sampler::DesignError) -> Self {
        Self::input(error)
    }
}

//! A command with its whole environment, in a form that can be sent to another process.

use std::ffi::OsString;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

/// The environment variables that git sets for a hook. With them, any git that we start would work
/// on the hook's repository.
pub(crate) const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// What a sandbox starts: an executable with its arguments, its working folder and all its
/// environment variables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub(crate) path: OsString,
    pub(crate) arguments: Vec<OsString>,
    pub(crate) folder: OsString,
    pub(crate) environment: Vec<(OsString, OsString)>,
}

impl Program {
    /// Takes a command, and gives it only the environment variables that are set on it.
    pub fn isolated(command: &Command) -> Self {
        let set = command.get_envs();
        Self {
            path: command.get_program().into(),
            arguments: command.get_args().map(OsString::from).collect(),
            folder: command.get_current_dir().unwrap_or("/".as_ref()).into(),
            environment: set
                .filter_map(|(name, value)| Some((name.into(), value?.into())))
                .collect(),
        }
    }

    /// Takes a command, and adds each of our own environment variables that it neither sets nor
    /// removes.
    pub fn inheriting(command: &Command) -> Self {
        let mut program = Self::isolated(command);
        for (name, value) in std::env::vars_os() {
            let is_decided = command.get_envs().any(|(own, _)| own == name);
            if !is_decided && !REPOSITORY_VARIABLES.iter().any(|other| name == *other) {
                program.environment.push((name, value));
            }
        }
        program
    }

    /// Removes an environment variable, and returns its value.
    pub(crate) fn take_variable(&mut self, name: &str) -> Option<OsString> {
        let position = self.environment.iter().position(|(own, _)| own == name)?;
        Some(self.environment.remove(position).1)
    }

    /// Makes a command that runs the program, with nothing to read on stdin.
    pub(crate) fn into_command(self) -> Command {
        let mut command = Command::new(self.path);
        command.args(self.arguments).current_dir(self.folder);
        command.env_clear().envs(self.environment);
        command.stdin(Stdio::null());
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_decides_over_the_variables_that_it_names() {
        let mut command = Command::new("true");
        command
            .env("CARGO_PKG_NAME", "set")
            .env_remove("CARGO_PKG_VERSION");
        let check = |program: Program, expected: [Option<&str>; 3]| {
            let names = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_PKG_LICENSE"];
            let variable = |name| program.environment.iter().find(|(own, _)| own == name);
            assert_eq!(names.map(|name| variable(name)?.1.to_str()), expected);
        };
        check(Program::isolated(&command), [Some("set"), None, None]);
        check(
            Program::inheriting(&command),
            [Some("set"), None, Some("MIT")],
        );
    }
}

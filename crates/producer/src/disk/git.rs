//! Runs git on a repository of our choice, whatever the environment says.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::Error;

/// The variables that change what a pattern such as `*.rs` matches, which a hook may inherit from
/// an editor. `lab_process` already keeps those that name a repository from every child.
const PATHSPEC_VARIABLES: [&str; 4] = [
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Runs git in one folder.
pub struct Git {
    /// The folder in which git is started.
    pub folder: PathBuf,
    /// The repository, if git would not find it from the folder.
    repository: Option<PathBuf>,
}

impl Git {
    /// Git as it would run in this folder from a plain shell.
    pub fn in_folder(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            repository: None,
        }
    }

    /// Git at the top of the work tree that holds a folder, or what git says if there is none.
    ///
    /// A hook gets `GIT_DIR` alone, which makes git take any current folder for the top. So that
    /// variable counts only with `GIT_WORK_TREE`, or where the folder lies in no other repository.
    pub fn around(folder: &Path) -> Result<Result<Self, Output>, Error> {
        let output = Self::in_folder(folder).run(&["rev-parse", "--show-toplevel"])?;
        let found = printed_path(&output);
        let named = Self::named_by_variables().filter(|named| folder.starts_with(&named.folder));
        Ok(match (found, named) {
            (Some(top), Some(named))
                if std::env::var_os("GIT_WORK_TREE").is_some()
                    && named.folder.starts_with(&top)
                    && named.repository != Self::in_folder(&top).own_repository() =>
            {
                Ok(named)
            }
            (Some(top), _) => Ok(Self::in_folder(&top)),
            (None, Some(named)) => Ok(named),
            (None, None) => Err(output),
        })
    }

    /// Runs git to its end. It asks for no password, and does not refresh the user's index.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Output, Error> {
        // The other arguments are not logged, as a URL may hold a password.
        let mut words = arguments.iter().map(|word| word.as_ref().to_string_lossy());
        let action = words.find(|word| !word.starts_with('-') && !word.contains('='));
        tracing::debug!(
            "running `git {}` in {}",
            action.unwrap_or_default(),
            self.folder.display()
        );

        let mut command = Command::new("git");
        command.current_dir(&self.folder);
        for name in PATHSPEC_VARIABLES {
            command.env_remove(name);
        }
        if let Some(repository) = &self.repository {
            command.arg("--git-dir").arg(repository);
            command.arg("--work-tree").arg(&self.folder);
        }
        command.env("GIT_TERMINAL_PROMPT", "0");
        command.args(["--no-optional-locks", "-c", "diff.autoRefreshIndex=false"]);
        lab_process::output(command.args(arguments)).map_err(|cause| Error::start("git", cause))
    }

    fn own_repository(&self) -> Option<PathBuf> {
        printed_path(&self.run(&["rev-parse", "--absolute-git-dir"]).ok()?)
    }

    fn named_by_variables() -> Option<Self> {
        let repository = std::env::var_os("GIT_DIR")?;
        let ask = |question| {
            let mut command = Command::new("git");
            command.arg("--git-dir").arg(&repository);
            if let Some(work_tree) = std::env::var_os("GIT_WORK_TREE") {
                command.arg("--work-tree").arg(work_tree);
            }
            printed_path(&lab_process::output(command.args(["rev-parse", question])).ok()?)
        };
        Some(Self {
            folder: ask("--show-toplevel")?,
            repository: Some(ask("--absolute-git-dir")?),
        })
    }
}

fn printed_path(output: &Output) -> Option<PathBuf> {
    let line = output.stdout.strip_suffix(b"\n")?;
    let path = OsString::from_vec(line.to_vec());
    output.status.success().then(|| path.into())
}

//! The compiler that cargo uses for a subject, and the platform that it builds for.

use std::path::{Path, PathBuf};
use std::process::Command;

use lab_producer::{Error, last_lines};

use super::configuration::{Configuration, Variable};

const RUSTUP_VARIABLE: &str = "RUSTUP_TOOLCHAIN";
/// Compiler wrappers that lab leaves out. They change no output, and they hand the work to a
/// server, which would outlive lab and run a mutated proc macro outside its sandbox.
const COMPILER_CACHES: [&str; 4] = ["buildcache", "cachepot", "kache", "sccache"];

/// The compiler that cargo uses for a subject, with its wrappers and its target.
#[derive(Clone)]
pub struct Toolchain {
    /// The output of `rustc -vV`.
    pub(crate) description: String,
    pub(crate) rustc: PathBuf,
    pub(crate) rustdoc: PathBuf,
    /// The user's wrapper around each call of the compiler.
    pub(crate) wrapper: Option<PathBuf>,
    /// The user's wrapper around the calls for members of the workspace.
    pub(crate) member_wrapper: Option<PathBuf>,
    /// The value of `--target` or `build.target`.
    pub(crate) target: Option<String>,
    /// The environment variables that cargo's configuration sets for the compiler.
    pub variables: Vec<Variable>,
    /// Rustup's name for the toolchain, once [`Self::pinned`] has asked for it.
    rustup_name: Option<String>,
    /// The user's folder of the subject, by which rustup chooses a toolchain.
    folder: PathBuf,
}

impl Toolchain {
    /// The toolchain of `cargo test` in this folder.
    pub(crate) fn in_folder(folder: &Path, configuration: &Configuration) -> Result<Self, Error> {
        let wrapper = |key| {
            let is_cache = |path: &PathBuf| COMPILER_CACHES.iter().any(|name| path.ends_with(name));
            configuration.tool(key).filter(|path| !is_cache(path))
        };
        let mut toolchain = Self {
            description: String::new(),
            rustc: configuration.tool("rustc").unwrap_or("rustc".into()),
            rustdoc: configuration.tool("rustdoc").unwrap_or("rustdoc".into()),
            wrapper: wrapper("rustc-wrapper"),
            member_wrapper: wrapper("rustc-workspace-wrapper"),
            target: None,
            variables: configuration.variables(),
            rustup_name: None,
            folder: folder.into(),
        };
        let output = toolchain.run(toolchain.compiler().arg("-vV"))?;
        if !output.status.success() {
            return Err(Error::Unusable(format!(
                "its compiler does not run:\n{}\nCheck that toolchain, and any wrapper around it.",
                last_lines(&output.stderr)
            )));
        }
        toolchain.description = String::from_utf8_lossy(&output.stdout).into();
        // A target that cannot be used is refused by `for_target`, unless another is selected.
        let configured = choose_target(&configuration.targets(), toolchain.host());
        toolchain.target = configured.unwrap_or_default();
        if configuration.builds_std() && toolchain.version().contains("nightly") {
            return Err(Error::Unusable(
                "`build-std` gives it a standard library of its own, and lab's runtime is built \
                 with the toolchain's; take that setting out for this run"
                    .into(),
            ));
        }
        tracing::debug!("using {} for {}", toolchain.version(), toolchain.platform());
        Ok(toolchain)
    }

    /// Has the toolchain build for the `selected` target, or else for the configured one. It fails
    /// if this machine cannot build or run tests for that target.
    pub(crate) fn for_target(
        mut self,
        selected: Option<&String>,
        configuration: &Configuration,
    ) -> Result<Self, Error> {
        let targets = selected.map_or_else(|| configuration.targets(), |name| vec![name.clone()]);
        self.target = choose_target(&targets, self.host())?;
        let platform = self.platform();
        if platform != self.host() {
            let mut command = self.compiler();
            let output = self.run(command.args(["--print=target-libdir", "--target", platform]))?;
            if !Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).is_dir() {
                return Err(Error::Unusable(format!(
                    "the toolchain lacks the target {platform}; run `rustup target add {platform}`"
                )));
            }
        }
        Ok(self)
    }

    /// Asks rustup which toolchain it chooses in the user's folder, so that commands in the copy
    /// can use the same one. An override of rustup's holds only for its own path.
    pub(crate) fn pinned(mut self) -> Self {
        let mut command = Command::new("rustup");
        command.current_dir(&self.folder);
        if std::env::var_os(RUSTUP_VARIABLE).is_none()
            && let Ok(output) = lab_process::output(command.args(["show", "active-toolchain"]))
            && output.status.success()
        {
            // As in `stable-x86_64-unknown-linux-gnu (default)`.
            let answer = String::from_utf8_lossy(&output.stdout);
            self.rustup_name = answer.split_once(" (").map(|(name, _)| name.into());
        }
        self
    }

    /// The first line of `rustc -vV`.
    pub(crate) fn version(&self) -> &str {
        self.description.lines().next().unwrap_or_default()
    }

    /// The target triple of the machine that runs the compiler.
    pub(crate) fn host(&self) -> &str {
        let mut lines = self.description.lines();
        let host = lines.find_map(|line| line.strip_prefix("host: "));
        host.unwrap_or_default()
    }

    /// The platform that the tests are built for.
    pub fn platform(&self) -> &str {
        self.target.as_deref().unwrap_or(self.host())
    }

    /// Has a command, and all that it starts, use this toolchain.
    pub(crate) fn select_for(&self, command: &mut Command) {
        if let Some(name) = &self.rustup_name {
            command.env(RUSTUP_VARIABLE, name);
        }
    }

    /// A call of rustc, without arguments.
    pub fn compiler(&self) -> Command {
        let mut command = Command::new(self.wrapper.as_ref().unwrap_or(&self.rustc));
        if self.wrapper.is_some() {
            command.arg(&self.rustc);
        }
        self.select_for(&mut command);
        for variable in &self.variables {
            command.env(&variable.name, &variable.value);
        }
        command.current_dir(&self.folder);
        command
    }

    /// Runs a command of this toolchain to its end, such as one from [`Self::compiler`].
    pub fn run(&self, command: &mut Command) -> Result<std::process::Output, Error> {
        let program = command.get_program().to_string_lossy().into_owned();
        lab_process::output(command).map_err(|cause| Error::start(&program, cause))
    }
}

/// The one target among those that are configured. It must be one that this machine runs itself.
fn choose_target(configured: &[String], host: &str) -> Result<Option<String>, Error> {
    let mut targets = Vec::new();
    for name in configured {
        targets.push(if name == "host-tuple" { host } else { name });
    }
    targets.dedup();
    let processor = |name: &str| name.split('-').next().map(String::from);
    let runs_here = |name: &str| {
        processor(name) == processor(host)
            && host.contains("-linux-")
            && (name.ends_with("-linux-gnu") || name.ends_with("-linux-musl"))
    };
    match targets[..] {
        [] => Ok(None),
        [only] if only == host || runs_here(only) => Ok(Some(only.into())),
        [foreign] => Err(Error::Unusable(format!(
            "it is built for the target {foreign}, and lab runs tests only on this machine; \
             pass --target {host}"
        ))),
        _ => Err(Error::Unusable(format!(
            "it is built for several targets ({}), and lab measures one at a time; name it with \
             --target",
            targets.join(", ")
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: &str = "x86_64-unknown-linux-gnu";

    fn chosen(configured: &[&str]) -> Result<Option<String>, String> {
        let configured = Vec::from_iter(configured.iter().map(|name| name.to_string()));
        choose_target(&configured, HOST).map_err(|error| error.to_string())
    }

    #[test]
    fn a_target_is_taken_if_this_machine_runs_it() {
        assert_eq!(chosen(&[]), Ok(None));
        assert_eq!(chosen(&["host-tuple", HOST]), Ok(Some(HOST.into())));
        let musl = "x86_64-unknown-linux-musl";
        assert_eq!(chosen(&[musl]), Ok(Some(musl.into())));
        for foreign in ["aarch64-unknown-linux-gnu", "x86_64-pc-windows-gnu"] {
            assert!(chosen(&[foreign]).unwrap_err().contains(foreign));
        }
        assert!(chosen(&[HOST, musl]).unwrap_err().contains("several"));
    }
}

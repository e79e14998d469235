//! Every call of cargo.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message, Metadata};

use crate::error::last_lines;
use crate::session::Session;
use crate::{Error, Selection, files};

/// What cargo says when it cannot reach a registry.
const NETWORK_FAULTS: [&str; 6] = [
    "failed to download",
    "failed to fetch",
    "failed to query",
    "failed to update",
    "download of",
    "offline mode",
];

/// What the recorder prints before the path of a binary.
pub(crate) const RECORDED: &str = "lab recorded ";

/// The Cargo project around a folder.
pub struct EnclosingProject {
    /// The folder of the nearest `Cargo.toml`.
    pub folder: PathBuf,
    /// The folder of its workspace.
    pub workspace: PathBuf,
    /// What `[workspace.metadata.lab]` holds, or null.
    pub settings: serde_json::Value,
}

/// Builds one copy.
pub(crate) struct Cargo {
    pub folder: PathBuf,
    pub scratch: PathBuf,
    /// The folder of the built runtime and its scripts.
    pub runtime: PathBuf,
    pub host: String,
    pub selection: Selection,
    /// Whether the last build was. A round of instrumentation changes too much to gain from it.
    pub is_incremental: std::cell::Cell<bool>,
}

/// What a build is for.
#[derive(Clone, Copy)]
pub(crate) enum Mode<'a> {
    /// One of many builds with small edits between.
    Plain,
    /// Code that runs during the build joins this session, if there is one.
    Instrumented(Option<&'a Session>),
}

pub(crate) struct Build {
    pub succeeded: bool,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub test_binaries: Vec<Artifact>,
    stderr: Vec<u8>,
}

/// How `cargo test` starts a test binary.
pub(crate) struct Launch {
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
}

/// Finds the project that cargo would use in this folder.
pub fn enclosing_project(folder: &Path) -> Result<Option<EnclosingProject>, Error> {
    let Some(folder) = folder
        .ancestors()
        .find(|it| it.join("Cargo.toml").is_file())
    else {
        return Ok(None);
    };
    let metadata = metadata(folder)?;
    Ok(Some(EnclosingProject {
        folder: folder.into(),
        workspace: metadata.workspace_root.into(),
        settings: metadata.workspace_metadata["lab"].clone(),
    }))
}

/// The members of a workspace. It resolves no dependency, and so writes nothing.
pub(crate) fn metadata(folder: &Path) -> Result<Metadata, Error> {
    let output = run(cargo(folder).args(["metadata", "--format-version=1", "--no-deps"]))?;
    serde_json::from_slice(&output.stdout).map_err(|_| Error::Build(last_lines(&output.stderr)))
}

/// The configuration files that cargo reads in a folder, the nearest first.
pub(crate) fn configurations(folder: &Path) -> Vec<PathBuf> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let folders = folder.ancestors().map(|it| it.join(".cargo")).chain(home);
    let files = folders.flat_map(|it| [it.join("config"), it.join("config.toml")]);
    files.filter(|it| it.is_file()).collect()
}

/// Has cargo unpack a published crate, as the dependency of an empty project, and says where.
pub(crate) fn download(
    name: &str,
    version: &str,
    scratch: &Path,
    offline: bool,
) -> Result<PathBuf, Error> {
    let requirement = format!("={version}");
    let manifest = toml::toml! {
        [workspace]
        [package]
        name = "lab-download"
        edition = "2021"
        [dependencies.subject]
        package = name
        version = requirement
        default-features = false
    };
    files::write(&scratch.join("Cargo.toml"), manifest.to_string())?;
    files::write(&scratch.join("src/lib.rs"), "")?;
    let mut command = cargo(scratch);
    command.args(["metadata", "--format-version=1"]);
    let output = run(command.args(offline.then_some("--offline")))?;
    let metadata = serde_json::from_slice::<Metadata>(&output.stdout);
    let mut packages = metadata.into_iter().flat_map(|it| it.packages);
    let package = packages.find(|it| it.name == name && it.version.to_string() == version);
    let report = last_lines(&output.stderr);
    match package {
        Some(package) => Ok(package.manifest_path.with_file_name("").into()),
        None if is_network_fault(&report) => Err(Error::Download {
            what: format!("{name}@{version}"),
            report,
        }),
        None => Err(Error::Input(format!(
            "cargo finds no {name}@{version}:\n{report}\nCheck the name, and give the whole version."
        ))),
    }
}

impl Cargo {
    /// Builds the tests, as far as they build.
    pub fn build(&self, mode: Mode) -> Result<Build, Error> {
        let mut command = match (self.selection.doctests, self.selection.takes_only_library()) {
            (true, _) => self.command(&["build", "--keep-going", "--tests", "--lib"]),
            (false, false) => self.command(&["build", "--keep-going", "--tests"]),
            (false, true) => self.command(&["test", "--no-run", "--lib"]),
        };
        self.is_incremental.set(matches!(mode, Mode::Plain));
        self.set_incremental(&mut command);
        let descriptors = match mode {
            Mode::Instrumented(Some(session)) => vec![session.descriptor()],
            _ => Vec::new(),
        };
        let output = lab_process::output_with(command.arg("--message-format=json"), &descriptors);
        let output = output.map_err(|cause| Error::start("cargo", cause))?;
        let mut build = Build {
            succeeded: output.status.success(),
            errors: Vec::new(),
            warnings: Vec::new(),
            test_binaries: Vec::new(),
            stderr: output.stderr,
        };
        for message in Message::parse_stream(&output.stdout[..]).flatten() {
            match message {
                Message::CompilerMessage(it) => match it.message.level {
                    DiagnosticLevel::Error | DiagnosticLevel::Ice => build.errors.push(it.message),
                    DiagnosticLevel::Warning => build.warnings.push(it.message),
                    _ => {}
                },
                Message::CompilerArtifact(it) if it.profile.test && it.executable.is_some() => {
                    build.test_binaries.push(it);
                }
                _ => {}
            }
        }
        if build.is_out_of_space() {
            return Err(build.failure());
        }
        Ok(build)
    }

    /// Asks cargo itself for each binary's folder and variables, by standing in as its runner.
    pub fn launches(&self, binaries: &[&Path]) -> Result<Vec<Launch>, Error> {
        if binaries.is_empty() {
            return Ok(Vec::new());
        }
        binaries
            .iter()
            .try_for_each(|it| files::remove(&it.with_added_extension("folder")))?;
        let targets = if self.selection.takes_only_library() {
            "--lib"
        } else {
            "--tests"
        };
        let output = run(&mut self.recording(targets, "0"))?;
        let launches = binaries.iter().map(|it| Launch::recorded(it));
        launches.collect::<Option<_>>().ok_or_else(|| {
            let report = last_lines(&output.stderr);
            Error::Unusable(format!("cargo does not let lab start its tests; remove the `runner` from its configuration:\n{report}"))
        })
    }

    /// Builds the doctests into a folder, and returns what rustdoc says of the recorder's runs.
    pub fn record_doctests(&self, folder: &Path) -> Result<String, Error> {
        let mut command = self.recording("--doc", "1");
        command.env(
            "LAB_RUSTDOC",
            std::env::var_os("RUSTDOC").unwrap_or("rustdoc".into()),
        );
        command
            .env("RUSTDOC", self.runtime.join("rustdoc.sh"))
            .env("LAB_DOCTESTS", folder);
        let threads = format!("--test-threads={}", rayon::current_num_threads());
        let output =
            run(command
                .env_remove("RUST_TEST_NOCAPTURE")
                .args(["--", "--color=never", &threads]))?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        match stdout.contains("test result:") {
            true => Ok(stdout.into()),
            false => Err(Error::Build(last_lines(&output.stderr))),
        }
    }

    /// Lets every crate that depends on an instrumented one find the runtime.
    pub fn offer_runtime(&self) -> Result<(), Error> {
        let name = format!("lib{}.rlib", lab_runtime::CRATE_NAME);
        let folder = self.target().join("debug/deps");
        files::create_folder(&folder)?;
        files::remove(&folder.join(&name))?;
        let link = std::os::unix::fs::symlink(self.runtime.join(&name), folder.join(&name));
        link.map_err(Error::file("write in", &folder))
    }

    /// What tests know as `CARGO_TARGET_TMPDIR`.
    pub fn temporary(&self) -> PathBuf {
        self.target().join("tmp")
    }

    fn target(&self) -> PathBuf {
        self.scratch.join("target")
    }

    fn recording(&self, targets: &str, exit_code: &str) -> Command {
        let recorder = self.runtime.join("recorder.sh");
        let runner = toml::Value::from(vec![&*recorder.to_string_lossy(), exit_code]);
        let setting = format!("target.{}.runner={runner}", self.host);
        let mut command = self.command(&["test", targets, "--no-fail-fast", "--config", &setting]);
        self.set_incremental(&mut command);
        command
    }

    fn set_incremental(&self, command: &mut Command) {
        command.env(
            "CARGO_INCREMENTAL",
            if self.is_incremental.get() { "1" } else { "0" },
        );
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let selection = &self.selection;
        let mut command = cargo(&self.folder);
        command.args(arguments).arg("--profile=test");
        command.arg(format!("--jobs={}", rayon::current_num_threads()));
        command.args(
            selection
                .packages
                .iter()
                .map(|it| format!("--package={it}")),
        );
        command.args(
            selection
                .features
                .iter()
                .map(|it| format!("--features={it}")),
        );
        for (flag, is_set) in [
            ("--all-features", selection.all_features),
            ("--no-default-features", selection.no_default_features),
            ("--offline", selection.offline),
            ("--locked", selection.locked),
        ] {
            command.args(is_set.then_some(flag));
        }
        command
            .env("CARGO_TARGET_DIR", self.target())
            .env("CARGO_BUILD_BUILD_DIR", self.target());
        command.env("RUSTC_WORKSPACE_WRAPPER", self.runtime.join("wrapper.sh"));
        // Nobody debugs these binaries.
        command
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("CARGO_PROFILE_TEST_DEBUG", "0");
        command
    }
}

impl Launch {
    /// What the recorder noted beside a binary.
    pub fn recorded(binary: &Path) -> Option<Self> {
        let read = |kind| std::fs::read(binary.with_added_extension(kind)).ok();
        let variable = |pair: &[u8]| {
            let (name, value) = pair.split_at(pair.iter().position(|&it| it == b'=')?);
            Some((
                OsStr::from_bytes(name).into(),
                OsStr::from_bytes(&value[1..]).into(),
            ))
        };
        let environment = read("environment")?;
        Some(Self {
            folder: OsStr::from_bytes(&read("folder")?).into(),
            environment: environment
                .split(|&it| it == 0)
                .filter_map(variable)
                .collect(),
        })
    }
}

impl Build {
    /// The first errors, as the compiler or cargo words them.
    pub fn report(&self) -> String {
        let mut errors: Vec<&str> = Vec::new();
        for error in self.errors.iter().filter_map(|it| it.rendered.as_deref()) {
            if errors.len() < 3 && !errors.contains(&error) {
                errors.push(error);
            }
        }
        match errors.concat().trim_end() {
            "" => last_lines(&self.stderr),
            errors => errors.into(),
        }
    }

    /// Such a failure says nothing about the code.
    fn is_out_of_space(&self) -> bool {
        let messages = self.errors.iter().filter_map(|it| it.rendered.as_deref());
        let stderr = String::from_utf8_lossy(&self.stderr);
        let mut texts = messages.chain([&*stderr]);
        !self.succeeded
            && texts
                .any(|it| it.contains("No space left on device") || it.contains("quota exceeded"))
    }

    /// Why the unchanged subject does not build.
    pub fn failure(&self) -> Error {
        let report = self.report();
        if self.is_out_of_space() {
            Error::Input(format!(
                "{report}\nFree some space, as with `lab clean`, and run the command again."
            ))
        } else if self.errors.is_empty() && is_network_fault(&report) {
            let what = "its dependencies".into();
            Error::Download { what, report }
        } else if self.errors.is_empty() && report.contains("not contain th") {
            Error::Input(format!("{report}\nName features from its Cargo.toml."))
        } else {
            Error::Build(report)
        }
    }
}

fn is_network_fault(report: &str) -> bool {
    NETWORK_FAULTS.iter().any(|it| report.contains(it))
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new("cargo");
    command.current_dir(folder).arg("--color=never");
    command
}

fn run(command: &mut Command) -> Result<Output, Error> {
    lab_process::output(command).map_err(|cause| Error::start("cargo", cause))
}

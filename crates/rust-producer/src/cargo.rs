//! Every call of cargo.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message, Metadata};

use crate::error::last_lines;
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
    pub wrapper: PathBuf,
    pub host: String,
    pub selection: Selection,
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
    pub fn build(&self) -> Result<Build, Error> {
        let mut command = self.command("build");
        let output = run(command.args(["--keep-going", "--message-format=json"]))?;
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
        Ok(build)
    }

    /// Asks cargo itself for each binary's folder and variables, by standing in as its runner.
    pub fn launches(&self, binaries: &[&Path]) -> Result<Vec<Launch>, Error> {
        let records = self.scratch.join("launches");
        let recorder = records.join("recorder.sh");
        files::remove(&records)?;
        files::write(&recorder, include_str!("recorder.sh"))?;
        let runner = toml::Value::from(vec!["/bin/sh", &*recorder.to_string_lossy()]);
        let setting = format!("target.{}.runner={runner}", self.host);
        let output = run(self.command("test").args(["--config", &setting]))?;
        let launch = |binary: &&Path| {
            let name = binary.file_name().unwrap_or_default().display();
            let read = |kind| std::fs::read(records.join(format!("{name}.{kind}"))).ok();
            let variable = |pair: &[u8]| {
                let (name, value) = pair.split_at(pair.iter().position(|&it| it == b'=')?);
                Some((
                    OsStr::from_bytes(name).into(),
                    OsStr::from_bytes(&value[1..]).into(),
                ))
            };
            Some(Launch {
                folder: OsStr::from_bytes(&read("folder")?).into(),
                environment: read("environment")?
                    .split(|&it| it == 0)
                    .filter_map(variable)
                    .collect(),
            })
        };
        binaries.iter().map(launch).collect::<Option<_>>().ok_or_else(|| {
            Error::Unusable(format!(
                "its tests do not run directly on {}; unset the build target and the runner:\n{}",
                self.host,
                last_lines(&output.stderr)
            ))
        })
    }

    fn command(&self, subcommand: &str) -> Command {
        let selection = &self.selection;
        let mut command = cargo(&self.folder);
        command.args([subcommand, "--profile=test"]);
        command.arg(if selection.lib { "--lib" } else { "--tests" });
        command.arg(format!("--jobs={}", rayon::current_num_threads()));
        for (flag, values) in [
            ("--package", &selection.packages),
            ("--exclude", &selection.exclude),
            ("--features", &selection.features),
        ] {
            command.args(values.iter().map(|value| format!("{flag}={value}")));
        }
        for (flag, is_set) in [
            ("--workspace", selection.workspace),
            ("--all-features", selection.all_features),
            ("--no-default-features", selection.no_default_features),
            ("--offline", selection.offline),
            ("--locked", selection.locked),
        ] {
            command.args(is_set.then_some(flag));
        }
        let target = self.scratch.join("target");
        command
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_BUILD_BUILD_DIR", &target);
        command.env("RUSTC_WORKSPACE_WRAPPER", &self.wrapper);
        // Each round changes nearly every function, and nobody debugs these binaries.
        command.env("CARGO_INCREMENTAL", "0");
        command
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("CARGO_PROFILE_TEST_DEBUG", "0");
        command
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

    /// Why the unchanged subject does not build.
    pub fn failure(&self) -> Error {
        let report = self.report();
        if self.errors.is_empty() && is_network_fault(&report) {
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

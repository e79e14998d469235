//! The home of Maven, which resolves all that is downloaded.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Maven;
use lab_producer::{Error, files, last_lines};

use crate::{Java, jdk};

const PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1";

/// Maven ends each report of a failure with the same advice.
const ADVICE: [&str; 2] = ["-> [Help", "[ERROR] To see the full stack trace"];

pub struct Mvn {
    program: PathBuf,
    /// What each command is given, such as `--offline`.
    pub options: Vec<String>,
}

impl Mvn {
    /// The `mvn` on the path. If there is none, the project's wrapper.
    pub fn new(java: Java) -> Self {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut program = PathBuf::from("mvn");
        if let Maven::Folder(folder) = java.maven
            && !std::env::split_paths(&path).any(|folder| folder.join("mvn").is_file())
        {
            let mut wrappers = folder.ancestors().map(|folder| folder.join("mvnw"));
            program = wrappers.find(|file| file.is_file()).unwrap_or(program);
        }
        let mut options = vec!["--quiet".into()];
        if java.selection().offline {
            options.push("--offline".into());
        }
        Self { program, options }
    }

    /// The jars of Maven itself.
    pub fn libraries(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut command = self.bare_command(folder);
        // With `--quiet` in one of these, Maven would print only its number.
        command.env_remove("MAVEN_ARGS").env_remove("MAVEN_CONFIG");
        let printed = Self::output(command.arg("--version"))?;
        let text = printed.unwrap_or_else(|text| text);
        let Some(home) = text
            .lines()
            .find_map(|line| line.strip_prefix("Maven home: "))
        else {
            return Err(Error::Unusable(format!("`mvn --version` fails:\n{text}")));
        };
        let entries = Path::new(home).join("lib").read_dir().into_iter().flatten();
        let paths = entries.flatten().map(|entry| entry.path());
        Ok(paths
            .filter(|path| path.extension().is_some_and(|it| it == "jar"))
            .collect())
    }

    /// Puts the artifact's jar, sources, test sources and POM into the folder, and returns them.
    pub fn download(&self, coordinates: &str, folder: &Path) -> Result<[PathBuf; 4], Error> {
        let parts = [
            "",
            "<classifier>sources</classifier>",
            "<classifier>test-sources</classifier>",
            "<type>pom</type>",
        ];
        write_pom(
            folder,
            &parts.map(|it| dependency(coordinates, it)).concat(),
        )?;
        let goal = format!("{PLUGIN}:copy-dependencies");
        let options = [
            "-DexcludeTransitive",
            "-DoutputDirectory=.",
            "-Dmdep.stripVersion",
            &goal,
        ];
        Self::run(self.command(folder).args(options))?.map_err(|report| {
            let fix = "Check its coordinates, the network and Maven's settings. It needs jars of its sources and \
                       of its test sources; without those, clone it and name its folder.";
            Error::Unusable(format!("cannot resolve {coordinates}:\n{report}\n{fix}"))
        })?;
        let name = coordinates.split(':').nth(1).unwrap_or_default();
        Ok([".jar", "-sources.jar", "-test-sources.jar", ".pom"]
            .map(|it| folder.join(format!("{name}{it}"))))
    }

    /// The class path of these artifacts, and of all that they need.
    pub fn resolve(&self, coordinates: &[String], folder: &Path) -> Result<Vec<PathBuf>, Error> {
        write_pom(
            folder,
            &String::from_iter(coordinates.iter().map(|it| dependency(it, ""))),
        )?;
        self.class_path(folder)
    }

    /// The libraries that the tests of the project in this folder need.
    pub fn class_path(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let goal = format!("{PLUGIN}:build-classpath");
        Self::run(self.command(folder).args(["-Dmdep.outputFile=target/class.path", &goal]))?.map_err(|report| {
            Error::Unusable(format!("cannot resolve its dependencies or lab's tools:\n{report}\nCheck the network and Maven's settings."))
        })?;
        let text =
            String::from_utf8_lossy(&files::read(&folder.join("target/class.path"))?).into_owned();
        Ok(text
            .trim()
            .split_terminator(':')
            .map(PathBuf::from)
            .collect())
    }

    /// Maven in this folder, which prints only errors. The goals come next.
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = self.bare_command(folder);
        command.args(&self.options);
        command
    }

    /// The inner error is Maven's report of the failure.
    pub fn run(command: &mut Command) -> Result<Result<(), String>, Error> {
        let Err(printed) = Self::output(command)? else {
            return Ok(Ok(()));
        };
        let mut report = printed.as_str();
        for advice in ADVICE {
            report = report.split(advice).next().unwrap_or_default();
        }
        let report = report.trim_end().trim_end_matches("[ERROR]");
        Ok(Err(last_lines(report.as_bytes())))
    }

    fn bare_command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(folder).env("PWD", folder);
        jdk::leave_repository(&mut command).args(["--batch-mode", "-Dstyle.color=never"]);
        command
    }

    /// All that it printed, as the inner error if it failed.
    fn output(command: &mut Command) -> Result<Result<String, String>, Error> {
        let output = lab_process::output(command).map_err(|cause| {
            let program = command.get_program().display();
            Error::Unusable(format!(
                "cannot start {program}: {cause}; install Maven, and put it on the PATH"
            ))
        })?;
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat())
            .replace("\x1b[0m", "");
        Ok(if output.status.success() {
            Ok(text)
        } else {
            Err(text)
        })
    }
}

/// Coordinates hold no markup, as their reader has checked.
fn dependency(coordinates: &str, more: &str) -> String {
    let tags = ["groupId", "artifactId", "version"]
        .into_iter()
        .zip(coordinates.split(':'));
    format!(
        "<dependency>{}{more}</dependency>",
        String::from_iter(tags.map(|(tag, it)| format!("<{tag}>{it}</{tag}>")))
    )
}

fn write_pom(folder: &Path, dependencies: &str) -> Result<(), Error> {
    let own = "<modelVersion>4.0.0</modelVersion><groupId>lab</groupId><artifactId>lab</artifactId><version>0</version>";
    files::write(
        &folder.join("pom.xml"),
        format!("<project>{own}<dependencies>{dependencies}</dependencies></project>"),
    )
}

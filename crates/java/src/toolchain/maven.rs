//! Starts Maven, which builds a project in a folder and makes every download.

use std::path::{Path, PathBuf};
use std::process::Command;

use lab_producer::{Error, files, last_lines};

const PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1";
/// The starts of the general advice with which Maven ends each report of a failure.
const ADVICE: [&str; 2] = ["-> [Help", "[ERROR] To see the full stack trace"];

/// The Maven program, with the options that lab starts it with.
pub struct Maven {
    program: PathBuf,
    /// The options that every Maven command gets, such as `--offline`.
    pub options: Vec<String>,
}

impl Maven {
    /// Takes the `mvn` on the path, or else the `mvnw` in or above the project's folder.
    pub fn find(project_folder: Option<&Path>, is_offline: bool) -> Self {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut program = PathBuf::from("mvn");
        if let Some(folder) = project_folder
            && !std::env::split_paths(&path).any(|folder| folder.join("mvn").is_file())
        {
            tracing::debug!("no mvn is on the path, so the project's wrapper is looked for");
            let mut wrappers = folder.ancestors().map(|folder| folder.join("mvnw"));
            program = wrappers.find(|file| file.is_file()).unwrap_or(program);
        }
        let mut options = vec!["--quiet".into()];
        if is_offline {
            options.push("--offline".into());
        }
        Self { program, options }
    }

    /// The jars of Maven itself, against which an extension is compiled.
    pub fn libraries(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut command = self.bare_command(folder);
        // With `--quiet` in one of these, Maven would print only its number.
        command.env_remove("MAVEN_ARGS").env_remove("MAVEN_CONFIG");
        let (_, printed) = output(command.arg("--version"))?;
        let mut lines = printed.lines();
        let home = lines.find_map(|line| line.strip_prefix("Maven home: "));
        let no_home = || Error::Unusable(format!("`mvn --version` fails:\n{printed}"));
        let library = Path::new(home.ok_or_else(no_home)?).join("lib");
        let mut jars = Vec::from_iter(files::names(&library).iter().map(|name| library.join(name)));
        jars.retain(|path| path.extension() == Some("jar".as_ref()));
        Ok(jars)
    }

    /// Downloads an artifact's jar, sources, test sources and POM, and returns their paths.
    pub fn download(&self, coordinates: &str, folder: &Path) -> Result<[PathBuf; 4], Error> {
        let parts = [
            "",
            "<classifier>sources</classifier>",
            "<classifier>test-sources</classifier>",
            "<type>pom</type>",
        ];
        write_pom(folder, parts.map(|tags| dependency(coordinates, tags)))?;
        let mut command = self.command(folder);
        command.args(["-DexcludeTransitive", "-DoutputDirectory=."]);
        command.args([
            "-Dmdep.stripVersion",
            &format!("{PLUGIN}:copy-dependencies"),
        ]);
        run(&mut command)?.map_err(|report| {
            Error::Unusable(format!(
                "cannot resolve {coordinates}:\n{report}\nCheck its coordinates, the network and \
                 Maven's settings. It needs jars of its sources and of its test sources; without \
                 those, clone it and name its folder."
            ))
        })?;
        let name = coordinates.split(':').nth(1).unwrap_or_default();
        let endings = [".jar", "-sources.jar", "-test-sources.jar", ".pom"];
        Ok(endings.map(|ending| folder.join(format!("{name}{ending}"))))
    }

    /// Downloads these artifacts with all their dependencies, and returns the class path.
    pub fn resolve(&self, artifacts: &[String], folder: &Path) -> Result<Vec<PathBuf>, Error> {
        write_pom(folder, artifacts.iter().map(|name| dependency(name, "")))?;
        self.class_path(folder)
    }

    /// Downloads the libraries that the tests of the project in `folder` need, and returns them.
    pub fn class_path(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut command = self.command(folder);
        command.arg("-Dmdep.outputFile=target/class.path");
        run(command.arg(format!("{PLUGIN}:build-classpath")))?.map_err(|report| {
            Error::Unusable(format!(
                "cannot resolve its dependencies or lab's tools:\n{report}\n\
                 Check the network and Maven's settings."
            ))
        })?;
        let bytes = files::read(&folder.join("target/class.path"))?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.trim().split_terminator(':').map(Into::into).collect())
    }

    /// A Maven command in this folder that prints only errors. The caller adds the goals.
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = self.bare_command(folder);
        command.args(&self.options);
        command
    }

    fn bare_command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(folder).env("PWD", folder);
        command.args(["--batch-mode", "-Dstyle.color=never"]);
        command
    }
}

/// Runs a Maven command. If it fails, the inner error is Maven's report.
pub fn run(command: &mut Command) -> Result<Result<(), String>, Error> {
    let (succeeded, printed) = output(command)?;
    if succeeded {
        return Ok(Ok(()));
    }
    Ok(Err(without_advice(&printed)))
}

/// Runs a Maven command, and returns whether it succeeded and all that it printed.
fn output(command: &mut Command) -> Result<(bool, String), Error> {
    let program = command.get_program().display().to_string();
    tracing::debug!("starting {program} {:?}", command.get_args().last());
    let output = lab_process::output(command).map_err(|cause| {
        let fix = "install Maven, and put it on the PATH";
        Error::Unusable(format!("cannot start {program}: {cause}; {fix}"))
    })?;
    let printed = [output.stderr, output.stdout].concat();
    let printed = String::from_utf8_lossy(&printed).replace("\x1b[0m", "");
    Ok((output.status.success(), printed))
}

fn without_advice(mut report: &str) -> String {
    for advice in ADVICE {
        report = report.split(advice).next().unwrap_or_default();
    }
    last_lines(report.trim_end().trim_end_matches("[ERROR]").as_bytes())
}

/// The POM element for `group:artifact:version`, which has been checked to hold no markup.
fn dependency(coordinates: &str, more_tags: &str) -> String {
    let names = ["groupId", "artifactId", "version"];
    let parts = coordinates.split(':').zip(names);
    let tags = String::from_iter(parts.map(|(part, tag)| format!("<{tag}>{part}</{tag}>")));
    format!("<dependency>{tags}{more_tags}</dependency>")
}

fn write_pom(folder: &Path, dependencies: impl IntoIterator<Item = String>) -> Result<(), Error> {
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>lab</groupId><artifactId>lab\
         </artifactId><version>0</version><dependencies>{}</dependencies></project>",
        String::from_iter(dependencies)
    );
    files::write(&folder.join("pom.xml"), pom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(printed: &str, report: &str) {
        assert_eq!(without_advice(printed), report);
    }

    #[test]
    fn a_report_ends_before_mavens_general_advice() {
        check(
            "[ERROR] no goal -> [Help 1]\n[ERROR] more",
            "[ERROR] no goal",
        );
        check("[ERROR] A.java:1\n[ERROR] -> [Help 1]", "[ERROR] A.java:1");
        check("bad\n[ERROR] \n[ERROR] To see the full stack trace", "bad");
    }

    #[test]
    fn coordinates_become_a_dependency() {
        assert_eq!(
            dependency("a.b:c:1", "<type>pom</type>"),
            "<dependency><groupId>a.b</groupId><artifactId>c</artifactId><version>1</version>\
             <type>pom</type></dependency>"
        );
    }
}

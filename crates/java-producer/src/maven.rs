//! The home of Maven, which resolves all that is downloaded.

use std::path::{Path, PathBuf};
use std::process::Command;

use lab_workshop::{Error, files};

use crate::jdk;

const PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1";

#[derive(Clone, Copy)]
pub struct Mvn {
    pub is_offline: bool,
}

impl Mvn {
    /// Puts the artifact's jar, sources, test sources and POM into the folder, and returns them.
    pub fn download(self, coordinates: &str, folder: &Path) -> Result<[PathBuf; 4], Error> {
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
        self.run(folder, &options)?.map_err(|report| {
            let fix = "Check its coordinates, the network and Maven's settings. It needs jars of its sources and \
                       of its test sources; without those, clone it and name its folder.";
            Error::Unusable(format!("cannot resolve {coordinates}:\n{report}\n{fix}"))
        })?;
        let name = coordinates.split(':').nth(1).unwrap_or_default();
        Ok([".jar", "-sources.jar", "-test-sources.jar", ".pom"]
            .map(|it| folder.join(format!("{name}{it}"))))
    }

    /// The class path of these artifacts, and of all that they need.
    pub fn resolve(self, coordinates: &[String], folder: &Path) -> Result<Vec<PathBuf>, Error> {
        write_pom(
            folder,
            &String::from_iter(coordinates.iter().map(|it| dependency(it, ""))),
        )?;
        self.class_path(folder)
    }

    /// The libraries that the tests of the project in this folder need.
    pub fn class_path(self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let goal = format!("{PLUGIN}:build-classpath");
        self.run(folder, &["-Dmdep.outputFile=target/class.path", &goal])?.map_err(|report| {
            Error::Unusable(format!("cannot resolve its dependencies or lab's tools:\n{report}\nCheck the pom.xml, the network and Maven's settings."))
        })?;
        let text =
            String::from_utf8_lossy(&files::read(&folder.join("target/class.path"))?).into_owned();
        Ok(text
            .trim()
            .split_terminator(':')
            .map(PathBuf::from)
            .collect())
    }

    pub fn compile(self, folder: &Path) -> Result<(), Error> {
        self.run(folder, &["-Dmaven.compiler.debug=true", "test-compile"])?.map_err(|report| {
            Error::Unusable(format!("the subject does not build:\n{report}\nMake `mvn test-compile` pass in its folder alone, then run lab again."))
        })
    }

    fn run(self, folder: &Path, arguments: &[&str]) -> Result<Result<(), String>, Error> {
        let mut command = Command::new("mvn");
        command
            .current_dir(folder)
            .args(["--batch-mode", "--quiet", "-Dstyle.color=never"]);
        match jdk::run(
            command
                .args(self.is_offline.then_some("--offline"))
                .args(arguments),
        ) {
            Err(Error::Start { cause, .. }) => Err(Error::Unusable(format!(
                "cannot start mvn: {cause}; install Maven, and put it on the PATH"
            ))),
            // What follows is the same advice for every error.
            other => Ok(other?.map_err(|it| {
                it.split("-> [Help")
                    .next()
                    .unwrap_or_default()
                    .replace("\x1b[0m", "")
            })),
        }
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

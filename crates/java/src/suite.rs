//! The tests of one module, with the settings that they run under.

use std::path::{Path, PathBuf};
use std::process::Command;

use lab_producer::Error;
use serde::{Deserialize, Serialize};

use crate::jdk;
use crate::jvm::Draft;

/// What Surefire gives to one fork, or what stands for that in a published artifact.
#[derive(Default, Serialize, Deserialize)]
pub struct Suite {
    /// Tells its tests from those of the same name in another suite.
    pub label: String,
    /// The classes that are searched for tests.
    pub classes: Vec<String>,
    pub frameworks: Vec<Framework>,
    /// The subject, its tests and their libraries.
    pub class_path: Vec<PathBuf>,
    /// Surefire's provider, and the engines that Surefire adds.
    pub provider_path: Vec<PathBuf>,
    /// Our programs, PIT, and the JUnit that suits the libraries.
    pub tools: Vec<PathBuf>,
    /// The `java` that the project asks for, if it is not that of the JDK.
    pub java: Option<PathBuf>,
    /// The options of the JVM.
    pub options: Vec<String>,
    /// Each is `NAME=value`, or the name alone if the tests must not inherit it.
    pub variables: Vec<String>,
    pub working_folder: PathBuf,
    /// The folder with Surefire's files, which `Surefire.java` reads.
    pub settings: PathBuf,
}

/// What finds and runs tests.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Framework {
    /// JUnit 4, which runs the tests of JUnit 3 too.
    JUnit4,
    /// The JUnit Platform, with the engines on the class path.
    Platform,
    /// The JUnit Platform, with only the engine of Jupiter.
    Jupiter,
    /// The JUnit Platform, with only its engine for TestNG.
    TestNg,
}

impl Framework {
    /// As `Framework.java` knows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::JUnit4 => "junit4",
            Self::Platform => "platform",
            Self::Jupiter => "junit-jupiter",
            Self::TestNg => "testng",
        }
    }
}

impl Suite {
    /// A JVM with the suite's settings and this class path. The main class comes next.
    pub fn command(&self, class_path: &[PathBuf], draft: &Draft) -> Result<Command, Error> {
        let mut command = (self.java.as_ref()).map_or_else(|| jdk::program("java"), Command::new);
        command.args(jdk::quick_start(&self.options));
        command.args(&self.options).args(self.mocking_agent());
        command.arg(draft.option());
        command.arg("-cp").arg(jdk::joined(class_path)?);
        self.enter(&mut command);
        Ok(command)
    }

    /// Gives a command the suite's working folder and variables.
    pub fn enter(&self, command: &mut Command) {
        command.current_dir(&self.working_folder);
        for variable in &self.variables {
            match variable.split_once('=') {
                Some((name, value)) => command.env(name, value),
                None => command.env_remove(variable),
            };
        }
    }

    /// The option that loads Byte Buddy's agent, if the tests have it. Mockito would otherwise start
    /// a second JVM to attach it, through a socket in `/tmp` that no confined run may use.
    fn mocking_agent(&self) -> Option<String> {
        let name = format!(
            "byte-buddy-agent-{}.jar",
            self.version_of("byte-buddy-agent")?
        );
        let jar = self.class_path.iter().find(|jar| jar.ends_with(&name))?;
        Some(format!("-javaagent:{}", jar.display()))
    }

    /// All that a test can load.
    pub fn test_path(&self) -> Vec<PathBuf> {
        let junit = junit(&self.tools);
        [&self.class_path[..], &self.provider_path, &junit].concat()
    }

    /// For a JVM that loads the subject itself. JUnit is ours, and PIT's libraries hide none of its.
    pub fn plain_class_path(&self) -> Vec<PathBuf> {
        [junit(&self.tools), self.test_path(), self.tools.clone()].concat()
    }

    /// Whether its tests load this class from this folder, and not another of the same name.
    pub fn loads(&self, class: &str, folder: &Path) -> bool {
        let file = class.replace('.', "/") + ".class";
        let mut entries = self.class_path.iter();
        entries.find(|entry| entry.join(&file).is_file()) == Some(&folder.to_owned())
    }

    /// The version of a library of its tests. A repository keeps a jar in `artifact/version/`.
    pub fn version_of(&self, artifact: &str) -> Option<&str> {
        let jars = self.class_path.iter().chain(&self.provider_path);
        jars.filter_map(|jar| jar.parent())
            .filter(|version| version.with_file_name("").ends_with(artifact))
            .find_map(|version| version.file_name()?.to_str())
    }
}

/// The jars of JUnit among the tools.
pub fn junit(tools: &[PathBuf]) -> Vec<PathBuf> {
    let is_junit = |jar: &&PathBuf| {
        let name = jar.file_name().unwrap_or_default().to_string_lossy();
        let prefixes = ["junit", "opentest4j", "apiguardian", "testng-engine"];
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    };
    tools.iter().filter(is_junit).cloned().collect()
}

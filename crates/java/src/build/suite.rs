//! The tests of one module, with the settings that they run under.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::project::java_files::class_file;

/// The test classes of one Surefire execution or published artifact, with their JVM's settings.
#[derive(Default, Serialize, Deserialize)]
pub struct Suite {
    /// A prefix for the names of tests that another suite has too, such as the module's name.
    pub label: String,
    /// The classes that are searched for tests.
    pub classes: Vec<String>,
    pub frameworks: Vec<Framework>,
    /// The class path of the subject, its tests and their libraries.
    pub class_path: Vec<PathBuf>,
    /// The class path of Surefire's provider, and of the test engines that Surefire adds.
    pub provider_path: Vec<PathBuf>,
    /// The class path of lab's harness, of PIT, and of a JUnit that suits the suite's libraries.
    pub tools: Vec<PathBuf>,
    /// The `java` program that the project chooses for its tests. `None` stands for the JDK's.
    pub java: Option<PathBuf>,
    /// The JVM options for the tests, such as Surefire's `argLine`.
    pub options: Vec<String>,
    /// The tests' environment variables: `NAME=value` sets one, and `NAME` alone removes it.
    pub variables: Vec<String>,
    pub working_folder: PathBuf,
    /// The folder with Surefire's properties and test filters, which `Surefire.java` reads.
    pub settings: PathBuf,
}

/// The test framework that finds and runs a test.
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

impl Suite {
    /// The names by which `Framework.java` knows the suite's test frameworks.
    pub fn framework_names(&self) -> impl Iterator<Item = &str> {
        self.frameworks.iter().map(|framework| match framework {
            Framework::JUnit4 => "junit4",
            Framework::Platform => "platform",
            Framework::Jupiter => "junit-jupiter",
            Framework::TestNg => "testng",
        })
    }

    /// The JVM option that loads Byte Buddy's agent, if the tests have it. Mockito would otherwise
    /// start a second JVM to attach it, through a socket in `/tmp` that no confined run may use.
    pub fn mocking_agent(&self) -> Option<String> {
        let version = self.version_of("byte-buddy-agent")?;
        let name = format!("byte-buddy-agent-{version}.jar");
        let jar = self.class_path.iter().find(|jar| jar.ends_with(&name))?;
        Some(format!("-javaagent:{}", jar.display()))
    }

    /// The class path of all that a test of this suite can load.
    pub fn test_path(&self) -> Vec<PathBuf> {
        let junit = junit_jars(&self.tools);
        [&self.class_path[..], &self.provider_path, &junit].concat()
    }

    /// The class path of a JVM that loads the subject without a class loader of lab's. Lab's JUnit
    /// comes first, and PIT comes last so that its libraries hide none of the subject's.
    pub fn plain_class_path(&self) -> Vec<PathBuf> {
        [
            junit_jars(&self.tools),
            self.test_path(),
            self.tools.clone(),
        ]
        .concat()
    }

    /// Whether the suite's tests load this class from this folder, and not from an earlier one.
    pub fn loads(&self, class: &str, folder: &Path) -> bool {
        let file = class_file(class);
        let mut entries = self.class_path.iter();
        entries.find(|entry| entry.join(&file).is_file()) == Some(&folder.to_owned())
    }

    /// The version of a library on the suite's class path, read from its path: `artifact/version/`.
    pub fn version_of(&self, artifact: &str) -> Option<&str> {
        let jars = self.class_path.iter().chain(&self.provider_path);
        jars.filter_map(|jar| jar.parent())
            .filter(|version| version.with_file_name("").ends_with(artifact))
            .find_map(|version| version.file_name()?.to_str())
    }
}

/// Picks the jars of JUnit and its engines from a class path.
pub fn junit_jars(tools: &[PathBuf]) -> Vec<PathBuf> {
    let is_junit = |jar: &&PathBuf| {
        let name = jar.file_name().unwrap_or_default().to_string_lossy();
        let prefixes = ["junit", "opentest4j", "apiguardian", "testng-engine"];
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    };
    tools.iter().filter(is_junit).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_and_its_version_are_known_by_the_path_of_its_jar() {
        let agent = "/m2/byte-buddy-agent/1.2/byte-buddy-agent-1.2.jar";
        let suite = Suite {
            class_path: vec![agent.into()],
            provider_path: vec!["/m2/junit/junit/4.13/junit-4.13.jar".into()],
            ..Suite::default()
        };
        assert_eq!(suite.version_of("junit"), Some("4.13"));
        assert_eq!(suite.version_of("byte-buddy"), None);
        assert_eq!(suite.mocking_agent(), Some(format!("-javaagent:{agent}")));
    }
}

//! Builds a copy of a folder by `mvn test`, and learns from Maven what that would run.
//!
//! The extension in `mutationlab/maven` joins the build. It stops Surefire short of running a test,
//! and writes a file of facts for each module and each fork.

use std::path::{Path, PathBuf};

use lab_producer::{Error, files};
use walkdir::WalkDir;

use crate::build::{Build, Module};
use crate::layout::{Layout, normalize};
use crate::maven::Mvn;
use crate::suite::{Framework, Suite};
use crate::{Java, copy, harness, jdk};

/// The providers of Surefire whose tests JUnit 4 can run.
const JUNIT_PROVIDERS: [&str; 3] = ["JUnit3Provider", "JUnit4Provider", "JUnitCoreProvider"];

/// What the extension says of one module or fork.
struct Facts {
    folder: PathBuf,
    pairs: Vec<(String, String)>,
}

/// Gives `mvn` the settings and the local repository that the project chooses, as by `.mvn/maven.config`.
pub fn build(java: Java, mvn: &mut Mvn, folder: &Path, scratch: &Path) -> Result<Build, Error> {
    java.context.progress.phase("building", None);
    let (layout, work) = (Layout::of(folder), scratch.join("work"));
    let extension = harness::build_extension(mvn, &work.join("extension"))?;
    let (root, answers) = (copy::place(scratch, folder), work.join("answers"));
    let attempt = |reactor: Option<&PathBuf>| {
        copy::create(java.context, &layout, folder, scratch)?;
        files::remove(&answers)?;
        files::create_folder(&answers)?;
        let mut command = mvn.command(&root);
        if let Some(pom) = reactor {
            command.arg("--file").arg(copy::place(scratch, pom));
        }
        command.arg(format!("-Dmaven.ext.class.path={}", extension.display()));
        command.args(["-Dmaven.build.cache.enabled=false", "test"]);
        command
            .env("LAB_ANSWERS", &answers)
            .env("LAB_FOLDER", &root);
        command.env("LAB_COPY", copy::tree(scratch));
        let tests_dependents = java.selection().test_workspace;
        command.env("LAB_TESTS_DEPENDENTS", tests_dependents.to_string());
        let tree = copy::tree(scratch).display().to_string();
        Ok::<_, Error>(Mvn::run(&mut command)?.map_err(|report| report.replace(&tree, "")))
    };
    let mut build = Build::default();
    if let Err(report) = attempt(layout.reactor.as_ref())? {
        // The module may be in a profile that is off, or need siblings that only `install` completes.
        if layout.reactor.is_none() || attempt(None)?.is_err() {
            return Err(Error::Unusable(format!(
                "`mvn test` fails on a copy of the project, before it runs a test:\n{report}"
            )));
        }
        build.remarks.push(format!(
            "the module is built alone, with the installed jars of its siblings, as its reactor fails:\n{report}"
        ));
    }
    copy::link_neighbours(&layout, scratch)?;

    let all = Facts::read_all(&answers)?;
    let (forks, modules): (Vec<_>, Vec<_>) = all.iter().partition(|facts| facts.has("provider"));
    if let Some(module) = modules.first() {
        mvn.options
            .extend(module.all("maven-option").map(String::from));
    }
    for fork in &forks {
        let mut suite = suite(fork, &mut build.remarks)?;
        let is_beside = |other: &&&Facts| other.one("module") == fork.one("module");
        if forks.iter().filter(is_beside).count() > 1 {
            suite.label = format!("{}@{}", suite.label, fork.one("execution"));
        }
        unpack_siblings(&mut suite, &modules);
        build.suites.push(suite);
    }
    build.suites.sort_by(|a, b| a.label.cmp(&b.label));
    build.modules = measured(&modules, &mut build.remarks);
    build.remarks.sort();
    build.remarks.dedup();
    build.poms = Vec::from_iter(layout.poms);
    Ok(build)
}

/// The subject's modules that have code. If it has only tests, those that it depends on.
fn measured(modules: &[&Facts], remarks: &mut Vec<String>) -> Vec<Module> {
    let (mut own, mut others) = (Vec::new(), Vec::new());
    for facts in modules {
        let module = Module {
            folder: normalize(Path::new(facts.one("folder"))),
            classes: normalize(Path::new(facts.one("classes"))),
            sources: facts.paths("sources"),
            class_path: facts.paths("class-path"),
        };
        if module.class_files().is_empty() {
            continue;
        } else if facts.one("own") == "true" {
            own.push(module);
        } else {
            others.push(module);
        }
    }
    if own.is_empty() && !others.is_empty() {
        remarks
            .push("the module has no code, so the modules that it depends on are measured".into());
        own = others;
    }
    own.sort_by(|a, b| a.folder.cmp(&b.folder));
    own
}

fn suite(fork: &Facts, remarks: &mut Vec<String>) -> Result<Suite, Error> {
    let (module, version) = (fork.one("module"), fork.one("version"));
    let mut suite = Suite {
        label: module.into(),
        classes: fork.all("class").map(String::from).collect(),
        class_path: fork.paths("class-path"),
        provider_path: fork.paths("provider-path"),
        variables: fork.all("variable").map(String::from).collect(),
        working_folder: fork.one("folder").into(),
        settings: fork.folder.clone(),
        ..Suite::default()
    };
    if fork.one("assertions") == "true" {
        suite.options.push("-ea".into());
    }
    let options = fork.all("option").filter(|option| !only_observes(option));
    suite.options.extend(options.map(String::from));
    if let Some(java) = fork.all("java").find(|java| !java.is_empty()) {
        if jdk::can_run_harness(Path::new(java)) {
            suite.java = Some(java.into());
        } else {
            remarks.push(format!(
                "Surefire runs tests with {java}, which is older than lab needs, so they run on the JDK of Maven"
            ));
        }
    }

    let provider = fork.one("provider").rsplit('.').next().unwrap_or_default();
    if provider == "JUnitPlatformProvider" {
        suite.frameworks.push(Framework::Platform);
    } else if provider == "TestNGProvider" {
        if fork.has("suite-file") {
            return Err(Error::Unusable(format!(
                "Surefire takes the tests of {module} from `suiteXmlFiles`, which lab cannot run one by one"
            )));
        }
        suite.frameworks.push(Framework::TestNg);
    } else if JUNIT_PROVIDERS.contains(&provider) {
        suite.frameworks.push(Framework::JUnit4);
        if fork.one("pinned") == "false" && suite.version_of("junit-jupiter-api").is_some() {
            suite.frameworks.push(Framework::Jupiter);
            remarks.push(format!(
                "the POM names no version of Surefire, and this Maven's {version} passes over the tests of \
                 JUnit Jupiter; lab runs them, as Maven 3.9 does"
            ));
        }
    } else {
        return Err(Error::Unusable(format!(
            "Surefire runs the tests of {module} with its {provider}; lab runs only those of JUnit 3, \
             JUnit 4, TestNG and the JUnit Platform"
        )));
    }
    if suite.classes.is_empty() {
        return Err(Error::Unusable(format!(
            "Surefire {version} does not say which tests of {module} it runs; use version 2.12.2 or later"
        )));
    }
    Ok(suite)
}

/// Whether the option adds JaCoCo's agent or a debugger. They change no outcome, and would have each
/// JVM write the same file or take the same port.
fn only_observes(option: &str) -> bool {
    let agent = option.strip_prefix("-javaagent:").unwrap_or_default();
    let jar = Path::new(agent.split('=').next().unwrap_or_default());
    let name = jar.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("org.jacoco.agent")
        || name.starts_with("jacocoagent")
        || option.starts_with("-agentlib:jdwp")
}

/// Where the tests get a module as a jar, puts its classes first, as those are what is measured.
fn unpack_siblings(suite: &mut Suite, modules: &[&Facts]) {
    for module in modules {
        let jars = module.paths("artifact");
        let is_jar = |entry: &PathBuf| jars.contains(entry) && entry.is_file();
        if let Some(position) = suite.class_path.iter().position(is_jar) {
            let classes = normalize(Path::new(module.one("classes")));
            suite.class_path.insert(position, classes);
        }
    }
}

impl Facts {
    fn read_all(answers: &Path) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for entry in WalkDir::new(answers)
            .sort_by_file_name()
            .into_iter()
            .flatten()
        {
            if entry.file_name() == "facts" {
                let text = String::from_utf8_lossy(&files::read(entry.path())?).into_owned();
                let mut cells = text.split('\0').map(String::from);
                all.push(Self {
                    folder: entry.path().with_file_name(""),
                    pairs: std::iter::from_fn(|| cells.next().zip(cells.next())).collect(),
                });
            }
        }
        if all.is_empty() {
            return Err(Error::Unusable(
                "Maven did not load lab's extension; it needs Maven 3.3 or later, and no other `maven.ext.class.path`".into(),
            ));
        }
        Ok(all)
    }

    fn all(&self, key: &'static str) -> impl Iterator<Item = &str> {
        let pairs = self.pairs.iter().filter(move |(name, _)| name == key);
        pairs.map(|(_, value)| value.as_str())
    }

    fn has(&self, key: &'static str) -> bool {
        self.all(key).next().is_some()
    }

    /// The first value of the key, or nothing.
    fn one(&self, key: &'static str) -> &str {
        self.all(key).next().unwrap_or_default()
    }

    fn paths(&self, key: &'static str) -> Vec<PathBuf> {
        let paths = self.all(key).map(Path::new);
        let tidy = |path: &Path| {
            if path.is_absolute() {
                normalize(path)
            } else {
                path.into()
            }
        };
        paths.map(tidy).collect()
    }
}

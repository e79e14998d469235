//! Builds a copy of a folder by `mvn test`, and learns from Maven what that would run.
//!
//! The extension in `mutationlab/maven` joins the build. It stops Surefire short of running a test,
//! and writes a file of facts for each module and each fork.

use std::path::{Path, PathBuf};

use lab_producer::{Error, files};

use super::facts::Facts;
use super::harness;
use super::output::{Build, Module};
use super::suite::{Framework, Suite};
use crate::project::layout::Layout;
use crate::project::pom::normalize;
use crate::project::{Project, copy};
use crate::toolchain::jdk;
use crate::toolchain::maven::{self, Maven};

/// The providers (Surefire's adapters to test frameworks) whose tests JUnit 4 can run.
const JUNIT_PROVIDERS: [&str; 3] = ["JUnit3Provider", "JUnit4Provider", "JUnitCoreProvider"];

/// Copies and builds the project in `folder`. It also adds to `maven`'s options the settings and
/// the local repository that the project chooses, as by `.mvn/maven.config`.
pub fn build(project: &Project, maven: &mut Maven, folder: &Path) -> Result<Build, Error> {
    project.context.progress.phase("building", None);
    let (layout, tree) = (Layout::of(folder), &project.tree);
    let extension = harness::build_extension(maven, &project.work.join("extension"))?;
    let answers = project.work.join("answers");
    let attempt = |reactor: Option<&PathBuf>| {
        copy::create(project.context, &layout, folder, tree)?;
        files::remove(&answers)?;
        files::create_folder(&answers)?;
        let mut command = maven.command(&project.root);
        if let Some(pom) = reactor {
            tracing::debug!("the module is built in the reactor of {}", pom.display());
            command.arg("--file").arg(copy::path_in(tree, pom));
        }
        command.arg(format!("-Dmaven.ext.class.path={}", extension.display()));
        command.args(["-Dmaven.build.cache.enabled=false", "test"]);
        command.env("LAB_ANSWERS", &answers).env("LAB_COPY", tree);
        command.env("LAB_FOLDER", &project.root);
        let tests_dependents = project.selection.test_workspace;
        command.env("LAB_TESTS_DEPENDENTS", tests_dependents.to_string());
        let prefix = tree.display().to_string();
        Ok::<_, Error>(maven::run(&mut command)?.map_err(|report| report.replace(&prefix, "")))
    };
    let mut build = Build::default();
    if let Err(report) = attempt(layout.reactor.as_ref())? {
        // The module may be in a profile that is off, or need siblings that are installed.
        if layout.reactor.is_none() || attempt(None)?.is_err() {
            return Err(Error::Unusable(format!(
                "`mvn test` fails on a copy of the project, before it runs a test:\n{report}"
            )));
        }
        build.remarks.push(format!(
            "the module is built alone, with the installed jars of its siblings, as its reactor fails:\n{report}"
        ));
    }
    copy::link_neighbours(&layout, tree)?;

    let all = Facts::read_all(&answers)?;
    let (forks, modules): (Vec<_>, Vec<_>) = all.iter().partition(|facts| facts.has("provider"));
    if let Some(module) = modules.first() {
        let options = module.all("maven-option");
        maven.options.extend(options.map(String::from));
    }
    for fork in &forks {
        let mut suite = suite_of(fork, &mut build.remarks)?;
        let is_in_module = |other: &&&Facts| other.first("module") == fork.first("module");
        if forks.iter().filter(is_in_module).count() > 1 {
            suite.label = format!("{}@{}", suite.label, fork.first("execution"));
        }
        prefer_classes_to_jars(&mut suite, &modules);
        build.suites.push(suite);
    }
    build.suites.sort_by(|a, b| a.label.cmp(&b.label));
    build.modules = measured_modules(&modules, &mut build.remarks);
    build.remarks.sort();
    build.remarks.dedup();
    build.poms = Vec::from_iter(layout.poms);
    Ok(build)
}

/// The subject's modules that have code. If it has only tests, the modules that it depends on.
fn measured_modules(modules: &[&Facts], remarks: &mut Vec<String>) -> Vec<Module> {
    let (mut own, mut others) = (Vec::new(), Vec::new());
    for facts in modules {
        let module = Module {
            folder: normalize(Path::new(facts.first("folder"))),
            classes: normalize(Path::new(facts.first("classes"))),
            sources: facts.paths("sources"),
            class_path: facts.paths("class-path"),
        };
        if module.class_files().is_empty() {
            continue;
        } else if facts.first("own") == "true" {
            own.push(module);
        } else {
            others.push(module);
        }
    }
    if own.is_empty() && !others.is_empty() {
        let remark = "the module has no code, so the modules that it depends on are measured";
        remarks.push(remark.into());
        own = others;
    }
    own.sort_by(|a, b| a.folder.cmp(&b.folder));
    own
}

fn suite_of(fork: &Facts, remarks: &mut Vec<String>) -> Result<Suite, Error> {
    let (module, version) = (fork.first("module"), fork.first("version"));
    let mut suite = Suite {
        label: module.into(),
        classes: fork.all("class").map(String::from).collect(),
        class_path: fork.paths("class-path"),
        provider_path: fork.paths("provider-path"),
        variables: fork.all("variable").map(String::from).collect(),
        working_folder: fork.first("folder").into(),
        settings: fork.folder.clone(),
        ..Suite::default()
    };
    if fork.first("assertions") == "true" {
        suite.options.push("-ea".into());
    }
    let options = fork
        .all("option")
        .filter(|option| !is_jacoco_or_debugger(option));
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

    let provider = fork
        .first("provider")
        .rsplit('.')
        .next()
        .unwrap_or_default();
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
        if fork.first("pinned") == "false" && suite.version_of("junit-jupiter-api").is_some() {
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

/// Whether a JVM option adds JaCoCo's agent or a debugger. Such options are left out: they change
/// no outcome, and would have each JVM write the same file or take the same port.
fn is_jacoco_or_debugger(option: &str) -> bool {
    let agent = option.strip_prefix("-javaagent:").unwrap_or_default();
    let jar = Path::new(agent.split('=').next().unwrap_or_default());
    let name = jar.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("org.jacoco.agent")
        || name.starts_with("jacocoagent")
        || option.starts_with("-agentlib:jdwp")
}

/// Puts a module's folder of classes before its jar on the class path, as the folder is measured.
fn prefer_classes_to_jars(suite: &mut Suite, modules: &[&Facts]) {
    for module in modules {
        let jars = module.paths("artifact");
        let is_jar = |entry: &PathBuf| jars.contains(entry) && entry.is_file();
        if let Some(position) = suite.class_path.iter().position(is_jar) {
            let classes = normalize(Path::new(module.first("classes")));
            suite.class_path.insert(position, classes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a fork of the module `m`, whose keys and values are separated by spaces.
    fn suite(facts: &str) -> Result<Suite, String> {
        let text = format!("module m version 2.12 {facts} ").replace(' ', "\0");
        let fork = Facts::parse("".into(), &text);
        suite_of(&fork, &mut Vec::new()).map_err(|error| error.to_string())
    }

    #[track_caller]
    fn check(facts: &str, expected: Result<&[&str], &str>) {
        match (suite(facts), expected) {
            (Ok(suite), Ok(names)) => assert_eq!(Vec::from_iter(suite.framework_names()), names),
            (Err(message), Err(part)) => assert!(message.contains(part), "{message}"),
            (found, _) => panic!("{:?}", found.err()),
        }
    }

    #[test]
    fn surefires_provider_decides_the_framework() {
        check("class T provider a.JUnit3Provider", Ok(&["junit4"]));
        check("class T provider JUnitPlatformProvider", Ok(&["platform"]));
        check("class T provider TestNGProvider", Ok(&["testng"]));
        let old = "class T provider JUnit4Provider class-path /junit-jupiter-api/5/a.jar pinned";
        check(&format!("{old} false"), Ok(&["junit4", "junit-jupiter"]));
        check(&format!("{old} true"), Ok(&["junit4"]));
    }

    #[test]
    fn tests_that_cannot_be_run_one_by_one_are_refused() {
        check("provider TestNGProvider suite-file a", Err("suiteXmlFiles"));
        check("class T provider a.Own", Err("of m with its Own"));
        check("provider JUnit4Provider", Err("Surefire 2.12 does not say"));
    }

    #[test]
    fn jacoco_and_debuggers_are_left_out_of_the_options() {
        let facts = "class T provider JUnit4Provider assertions true \
                     option -javaagent:/m2/org.jacoco.agent-1.jar=destfile=/a/b \
                     option -agentlib:jdwp=server=y option -javaagent:/own.jar";
        assert_eq!(
            suite(facts).unwrap().options,
            ["-ea", "-javaagent:/own.jar"]
        );
    }
}

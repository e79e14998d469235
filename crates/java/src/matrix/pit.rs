//! Runs PIT, which makes the mutants and can fill a first kill matrix.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use lab_process::Activity;
use lab_producer::isolation::{Code, Permissions};
use lab_producer::{Error, files};

use super::mutant::PitMutant;
use crate::build::{output::Module, suite::junit_jars};
use crate::run::jvm::{self, JvmFolder};
use crate::run::{lines::MeasuredLines, session::Session, table};
use crate::toolchain::jdk;

/// The mutation operators: PIT's defaults of 2018, with the five that have since replaced its
/// mutator of return values, and the mutator of constants.
const MUTATORS: &str = "CONDITIONALS_BOUNDARY,INCREMENTS,INVERT_NEGS,MATH,NEGATE_CONDITIONALS,VOID_METHOD_CALLS,\
                        EMPTY_RETURNS,FALSE_RETURNS,NULL_RETURNS,PRIMITIVE_RETURNS,TRUE_RETURNS,INLINE_CONSTS";
/// The name of PIT's report, of which the cache keeps a copy for `lab import`.
const REPORT: &str = "mutations.xml";
/// How long PIT may run. It ends an endless mutant itself, so only a stuck PIT takes this long.
const TIME_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
/// The environment variable whose options the `java` command puts before its own.
const OPTIONS_VARIABLE: &str = "JDK_JAVA_OPTIONS";

/// PIT's mutants of all measured classes. Their `killers` mean something only if PIT is given
/// `test_classes` to run. PIT's output is kept until the subject changes.
pub fn mutants(
    session: &Session,
    lines: &MeasuredLines,
    test_classes: Option<&BTreeSet<String>>,
) -> Result<Vec<PitMutant>, Error> {
    let mut all = Vec::new();
    for lines in lines.all.chunk_by(|a, b| a.module == b.module) {
        let position = lines[0].module;
        let module = &session.build.modules[position];
        let kind = test_classes.map_or("pit-list", |_| "pit");
        let folder = session.project.work.join(format!("{kind}-{position}"));
        if folder.join("mutants").exists() {
            tracing::debug!("PIT's mutants in {} are reused", folder.display());
        } else {
            let classes = lines.iter().map(|line| line.class.as_str()).collect();
            write_mutants(session, module, classes, test_classes, &folder)?;
        }
        let place = files::relative(&module.folder, &session.project.root);
        for (number, row) in table::read(&folder.join("mutants")).iter().enumerate() {
            let classes = folder.join(format!("classes/{number}"));
            let mutant = PitMutant::parse(row, position, &place, classes);
            all.push(mutant.ok_or_else(|| failure("its report cannot be read".into()))?);
        }
    }
    Ok(all)
}

/// Runs PIT on classes of one module. In `folder` it leaves its report and the table `mutants`,
/// if there are any, and the class file of each mutant below `classes/`.
fn write_mutants(
    session: &Session,
    module: &Module,
    classes: BTreeSet<&str>,
    test_classes: Option<&BTreeSet<String>>,
    folder: &Path,
) -> Result<(), Error> {
    session.progress.phase("running PIT", None);
    files::remove(folder)?;
    let reports = JvmFolder::new(session).map_err(|cause| session.jvm_error(cause))?;
    let class_path = [junit_jars(&session.build.tools), module.class_path.clone()].concat();
    let entries = class_path.iter().map(|entry| entry.to_string_lossy());
    table::write(&folder.join("class-path"), entries)?;
    // PIT cannot always leave out one test of a class. Given no class, it would take all.
    let mut tests = BTreeSet::from(["none.of.them"]);
    tests.extend(test_classes.into_iter().flatten().map(String::as_str));
    let jvm_options = [&jdk::quick_start(&[])[..], &jdk::PORTABLE].concat();
    let arguments = [
        "org.pitest.mutationtest.commandline.MutationCoverageReport",
        &format!("--reportDir={}", reports.path("").display()),
        &format!("--classPathFile={}", folder.join("class-path").display()),
        "--sourceDirs=.",
        &format!("--mutableCodePaths={}", module.classes.display()),
        &format!("--targetClasses={}", Vec::from_iter(classes).join(",")),
        &format!("--targetTests={}", Vec::from_iter(tests).join(",")),
        &format!("--mutators={MUTATORS}"),
        &format!("--threads={}", session.threads()),
        &format!("--jvmArgs={},-Xmx512m", jvm_options.join(",")),
        &format!("--dryRun={}", test_classes.is_none()),
        "--fullMutationMatrix=true",
        "--outputFormats=XML",
        // Or the Commons Lang that PIT itself uses would stand in for a subject's.
        "--includeLaunchClasspath=false",
        "--skipFailingTests=true",
        "--failWhenNoMutations=false",
        "--timestampedReports=false",
    ];
    // The lists can be longer than an argument may be.
    table::write(&folder.join("arguments"), arguments.map(quote))?;
    let code = test_classes.map_or(Code::Unchanged, |_| Code::Mutated);
    run_pit(session, &folder.join("arguments"), &reports, code)?;

    let report = reports.path(REPORT);
    // PIT writes no report for code in which it finds nothing to mutate.
    if !report.exists() {
        return Ok(());
    }
    let kept = folder.join(REPORT);
    std::fs::copy(&report, &kept).map_err(Error::file("write", &kept))?;
    let (unfinished, table) = (folder.join("draft"), folder.join("mutants"));
    let mut command = jdk::java(&session.build.tools)?;
    command.arg("mutationlab.Mutants").arg(report);
    command.arg(jdk::join_paths(&module.class_path)?);
    command.arg(MUTATORS).arg(folder.join("classes"));
    jdk::run(command.arg(&unfinished))?.map_err(failure)?;
    std::fs::rename(&unfinished, &table).map_err(Error::file("write", &table))
}

/// Runs PIT in a sandbox, with the arguments in a file.
fn run_pit(session: &Session, file: &Path, reports: &JvmFolder, code: Code) -> Result<(), Error> {
    // The JVMs that PIT starts inherit this. In `--jvmArgs`, a comma in the path would split it.
    let inherited = std::env::var(OPTIONS_VARIABLE).unwrap_or_default();
    let inherited = format!("{inherited} {}", quote(&reports.tmpdir_option()));
    let isolation = &session.isolation;
    let ran = isolation.run(&mut Permissions::default(), code, |mut policy| {
        let mut command = jdk::java(&session.build.tools).map_err(std::io::Error::other)?;
        command.arg(format!("@{}", file.display()));
        command.env(OPTIONS_VARIABLE, &inherited);
        policy.traces_reads = false;
        // PIT talks to its JVMs on ports that the kernel chooses.
        policy.shares = true;
        let (ended, _) = jvm::run_to_end(session, command, &policy, reports, TIME_LIMIT)?;
        // No cell of PIT's is kept, so what a mutant was denied here is no reason to start again.
        Ok((ended, Activity::default()))
    });
    let (ended, _) = ran.map_err(|cause| session.jvm_error(cause))?;
    isolation.check_free_space()?;
    ended.map_err(failure)
}

/// Quotes an argument for a file of arguments of the `java` command.
fn quote(argument: &str) -> String {
    let escaped = argument.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}

fn failure(report: String) -> Error {
    Error::Unusable(format!("PIT failed:\n{report}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_backslashes_in_an_argument_are_escaped() {
        assert_eq!(super::quote(r#"a "b"\c"#), r#""a \"b\"\\c""#);
    }
}

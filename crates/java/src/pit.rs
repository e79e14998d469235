//! The home of PIT, which makes the mutants and a first matrix.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lab_process::{Activity, Policy};
use lab_producer::isolation::{Code, Permissions};
use lab_producer::{Error, files};

use crate::harness::{read_table, write_table};
use crate::jdk;
use crate::jvm::{self, Draft};
use crate::pool::Pool;
use crate::project::Project;
use crate::suite::junit;

/// PIT's defaults when the paper was written, with the five that have since replaced its mutator of
/// return values, and the mutator of constants that the paper's example uses.
const MUTATORS: &str = "CONDITIONALS_BOUNDARY,INCREMENTS,INVERT_NEGS,MATH,NEGATE_CONDITIONALS,VOID_METHOD_CALLS,\
                        EMPTY_RETURNS,FALSE_RETURNS,NULL_RETURNS,PRIMITIVE_RETURNS,TRUE_RETURNS,INLINE_CONSTS";
/// PIT ends an endless mutant itself, and so only runs this long if it is stuck.
const LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
/// The `java` command puts the options in this variable before its own.
const OPTIONS_VARIABLE: &str = "JDK_JAVA_OPTIONS";

/// A mutant as PIT reports it.
pub struct Mutation {
    /// It stays the same when other methods are edited.
    pub id: String,
    /// The position of its module in the build.
    pub module: usize,
    pub class: String,
    /// With its descriptor.
    pub method: String,
    pub line: u32,
    /// The number of its instruction.
    pub index: u32,
    pub mutator: String,
    pub description: String,
    pub status: String,
    pub killers: Vec<String>,
    /// A class path that holds the mutated class alone.
    pub folder: PathBuf,
}

/// Unless it `runs_tests`, no status or killer is meant.
pub fn mutations(project: &Project, pool: &Pool, runs_tests: bool) -> Result<Vec<Mutation>, Error> {
    let mut all = Vec::new();
    for module in BTreeSet::from_iter(project.points.iter().map(|point| point.module)) {
        all.extend(of_module(project, module, pool, runs_tests)?);
    }
    Ok(all)
}

fn of_module(
    project: &Project,
    module: usize,
    pool: &Pool,
    runs_tests: bool,
) -> Result<Vec<Mutation>, Error> {
    let kind = if runs_tests { "pit" } else { "pit-list" };
    let folder = project.work.join(format!("{kind}-{module}"));
    let built = &project.build.modules[module];
    // Two modules may have classes of the same name.
    let place = files::relative(&built.folder, &project.root);
    let (table, classes) = (folder.join("mutants"), folder.join("classes"));
    if !table.exists() {
        project.progress.phase("running PIT", None);
        files::remove(&folder)?;
        let draft = folder.join("draft");
        let reports = Draft::new(project).map_err(|cause| jvm::failure(project, cause))?;
        run(project, module, pool, &folder, &reports, runs_tests)?;
        let report = reports.path("mutations.xml");
        // PIT writes no report for code in which it finds nothing to mutate.
        if !report.exists() {
            return Ok(Vec::new());
        }
        let mut command = jdk::java(&project.build.tools)?;
        command.arg("mutationlab.Mutants").arg(report);
        command
            .arg(jdk::joined(&built.class_path)?)
            .arg(MUTATORS)
            .args([&classes, &draft]);
        jdk::run(&mut command)?.map_err(failure)?;
        std::fs::rename(&draft, &table).map_err(Error::file("write", &table))?;
    }
    let mutation = |(number, row): (usize, Vec<String>)| {
        let [
            class,
            method,
            line,
            index,
            mutator,
            description,
            status,
            killers,
        ] = <[String; 8]>::try_from(row).ok()?;
        let key = format!("{}{class} {method} {index} {mutator}", place.display());
        Some(Mutation {
            module,
            id: blake3::hash(key.as_bytes()).to_hex()[..12].into(),
            line: line.parse().ok()?,
            index: index.parse().ok()?,
            mutator: mutator
                .rsplit('.')
                .next()?
                .trim_end_matches("Mutator")
                .into(),
            killers: killers.split_whitespace().map(String::from).collect(),
            folder: classes.join(number.to_string()),
            class,
            method,
            description,
            status,
        })
    };
    let mutations = read_table(&table).into_iter().enumerate().map(mutation);
    mutations
        .collect::<Option<_>>()
        .ok_or_else(|| failure("its report cannot be read".into()))
}

impl Mutation {
    pub fn file(&self) -> PathBuf {
        self.folder.join(self.class.replace('.', "/") + ".class")
    }

    /// PIT knows nothing of single tests once it has had to end their JVM.
    pub fn has_cells(&self) -> bool {
        ["KILLED", "SURVIVED", "NO_COVERAGE"].contains(&self.status.as_str())
    }
}

fn run(
    project: &Project,
    module: usize,
    pool: &Pool,
    folder: &Path,
    reports: &Draft,
    runs_tests: bool,
) -> Result<(), Error> {
    let list = |names: BTreeSet<&str>| Vec::from_iter(names).join(",");
    let built = &project.build.modules[module];
    let points = project.points.iter().filter(|point| point.module == module);
    // PIT cannot always leave out one test of a class. Given no class, it would take all.
    let mut tests = BTreeSet::from(["none.of.them"]);
    if runs_tests {
        tests.extend(pool.classes.iter().map(String::as_str));
    }
    let class_path = folder.join("class-path");
    write_table(
        &class_path,
        [junit(&project.build.tools), built.class_path.clone()]
            .concat()
            .iter()
            .map(|it| it.to_string_lossy()),
    )?;
    let options = vec![
        format!("--reportDir={}", reports.path("").display()),
        format!("--classPathFile={}", class_path.display()),
        "--sourceDirs=.".into(),
        format!("--mutableCodePaths={}", built.classes.display()),
        format!(
            "--targetClasses={}",
            list(points.map(|point| &*point.class).collect())
        ),
        format!("--targetTests={}", list(tests)),
        format!("--mutators={MUTATORS}"),
        format!("--threads={}", project.threads()),
        format!(
            "--jvmArgs={},{},-Xmx512m",
            jdk::quick_start(&[]).join(","),
            jdk::PORTABLE.join(",")
        ),
        format!("--dryRun={}", !runs_tests),
        "--fullMutationMatrix=true".into(),
        "--outputFormats=XML".into(),
        // Or the Commons Lang that PIT itself uses would stand in for a subject's.
        "--includeLaunchClasspath=false".into(),
        "--skipFailingTests=true".into(),
        "--failWhenNoMutations=false".into(),
        "--timestampedReports=false".into(),
    ];
    // The lists can be longer than an argument may be.
    let quoted = |it: &str| format!("\"{}\"", it.replace('\\', "\\\\").replace('"', "\\\""));
    let main = "org.pitest.mutationtest.commandline.MutationCoverageReport";
    write_table(
        &folder.join("arguments"),
        [main]
            .into_iter()
            .chain(options.iter().map(|it| &**it))
            .map(quoted),
    )?;
    let code = if runs_tests {
        Code::Mutated
    } else {
        Code::Unchanged
    };
    // Its minions inherit this. In `--jvmArgs`, a comma in the path would split it.
    let inherited = std::env::var(OPTIONS_VARIABLE).unwrap_or_default();
    let inherited = format!("{inherited} {}", quoted(&reports.option()));
    let ran = project
        .isolation
        .run(&mut Permissions::default(), code, |policy| {
            let mut command = jdk::java(&project.build.tools).map_err(std::io::Error::other)?;
            command.arg(format!("@{}", folder.join("arguments").display()));
            command.env(OPTIONS_VARIABLE, &inherited);
            let policy = Policy {
                traces_reads: false,
                // It talks to its minions on ports that the kernel chooses.
                shares: true,
                ..policy
            };
            let (ended, _) = jvm::run_to_end(project, command, &policy, reports, LIMIT)?;
            // No cell of PIT's is kept, so what a mutant was denied here is no reason to start again.
            Ok((ended, Activity::default()))
        });
    let (ended, _) = ran.map_err(|cause| jvm::failure(project, cause))?;
    project.isolation.check_free_space()?;
    ended.map_err(failure)
}

fn failure(report: String) -> Error {
    Error::Unusable(format!("PIT failed:\n{report}"))
}

//! Runs tests in worker JVMs, and starts another wherever one ends early.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use lab_model::Outcome;
use lab_workshop::{Error, files};
use rayon::prelude::*;

use crate::harness::{read_table, write_table};
use crate::jdk;
use crate::project::Project;

/// Each run leaves its classes behind for a while, and progress shows only between JVMs.
const MOST_FOR_A_JVM: usize = 400;
/// For a JVM to start, beside the time of its jobs.
const SPARE_TIME: Duration = Duration::from_secs(60);

/// One run of one test.
pub struct Job<'a> {
    pub test: &'a str,
    /// The name of a class, and the file that stands in for it.
    pub mutant: Option<(&'a str, &'a Path)>,
    pub steps: u64,
    pub clock: Duration,
}

/// What became of a job.
pub struct Ran {
    /// `None` if JUnit passed over the test.
    pub outcome: Option<Outcome>,
    pub steps: u64,
    pub time: Duration,
    /// The class of what was thrown.
    pub cause: String,
    /// Each as a class, a colon and a line, with spaces between.
    pub reached: String,
}

/// What is done beside running the tests.
#[derive(Clone, Copy)]
pub enum Mode {
    /// Steps are counted.
    Steps,
    /// The lines that are reached are noted too.
    Lines,
    /// The tracer records states, to this depth and cap.
    States(u32, u32),
}

/// The result of each job, and the rows that the tracer wrote.
pub type Results = (Vec<Ran>, Vec<Vec<String>>);

impl<'a> Job<'a> {
    pub fn unchanged(test: &'a str, clock: Duration) -> Self {
        Self {
            test,
            mutant: None,
            steps: i64::MAX as u64,
            clock,
        }
    }
}

pub fn run(project: &Project, mode: Mode, jobs: &[Job]) -> Result<Results, Error> {
    let threads = project.threads();
    let size = jobs.len().div_ceil(if matches!(mode, Mode::Lines) {
        threads
    } else {
        4 * threads
    });
    let parts = jobs.chunks(size.clamp(1, MOST_FOR_A_JVM));
    let run = |part| run_part(project, mode, part);
    let parts: Vec<Results> = match threads {
        1 => parts.map(run).collect::<Result<_, _>>(),
        _ => Vec::from_iter(parts)
            .into_par_iter()
            .with_max_len(1)
            .map(run)
            .collect(),
    }?;
    let (ran, traced): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    Ok((ran.into_iter().flatten().collect(), traced.concat()))
}

fn run_part(project: &Project, mode: Mode, jobs: &[Job]) -> Result<Results, Error> {
    let (mut ran, mut traced) = (Vec::new(), Vec::new());
    while ran.len() < jobs.len() {
        let (draft, rest) = (project.draft()?, &jobs[ran.len()..]);
        let [input, output, trace, temporary] =
            ["jobs", "results", "trace", "tmp"].map(|it| draft.path().join(it));
        files::create_folder(&temporary)?;
        write_table(&input, rest.iter().map(row))?;
        let mut command = command(project, mode, &trace, &temporary)?;
        command.args([&input, &output]).current_dir(&project.root);
        let limit = rest.iter().map(|it| it.clock).sum::<Duration>() + SPARE_TIME;
        let ended = jdk::run_within(&mut command, limit, draft.path())?;
        // The worker makes the file before its first test, so without it the fault is no test's.
        // Neither can a test make the tracer fail.
        if let Err(report) = ended
            && (!output.exists() || matches!(mode, Mode::States(..)))
        {
            return Err(Error::Unusable(format!(
                "a JVM for its tests failed:\n{report}\nCheck the JDK, and that the subject is compiled with -g."
            )));
        }
        let rows = read_table(&output);
        // A test that ends the JVM is only blamed when it has been the first in one.
        let crash = rows.is_empty().then(|| Ran {
            outcome: Some(Outcome::Crashed),
            ..parse(&[])
        });
        project.progress.advance(rows.len().max(1) as u64);
        ran.extend(rows.iter().map(|it| parse(it)).chain(crash));
        traced.extend(read_table(&trace));
    }
    Ok((ran, traced))
}

fn command(
    project: &Project,
    mode: Mode,
    trace: &Path,
    temporary: &Path,
) -> Result<Command, Error> {
    // JUnit's classes may name the subject's libraries, but those must not replace our ASM.
    let asm = (project.tools.iter()).filter(|it| {
        it.file_name()
            .is_some_and(|it| it.as_encoded_bytes().starts_with(b"asm-"))
    });
    let libraries = project
        .class_path
        .iter()
        .filter(|it| !it.starts_with(project.work.with_file_name("")));
    let host = [
        project.junit(),
        asm.chain(libraries).cloned().collect(),
        project.tools.clone(),
    ]
    .concat();
    let mut worker = jdk::java(&host)?;
    let mut option = OsString::from("-Djava.io.tmpdir=");
    option.push(temporary);
    worker
        .arg(option)
        .arg("mutationlab.Worker")
        .arg(match mode {
            Mode::Steps => "steps",
            Mode::Lines => "lines",
            Mode::States(..) => "plain",
        });
    worker
        .arg(jdk::joined(&project.class_path)?)
        .arg(&project.line_table);
    let Mode::States(depth, cap) = mode else {
        return Ok(worker);
    };
    let mut tracer = jdk::java(&project.tools)?;
    tracer
        .arg("mutationlab.Tracer")
        .args([depth, cap].map(|it| it.to_string()));
    tracer
        .args([&project.line_table, trace])
        .arg(worker.get_program())
        .args(worker.get_args());
    Ok(tracer)
}

fn row(job: &Job) -> String {
    let (class, file) = job.mutant.unwrap_or(("", Path::new("")));
    format!(
        "{}\t{class}\t{}\t{}\t{}",
        job.test,
        file.display(),
        job.steps,
        job.clock.as_millis()
    )
}

fn parse(row: &[String]) -> Ran {
    let cell = |at: usize| row.get(at).cloned().unwrap_or_default();
    Ran {
        outcome: Outcome::from_name(&cell(0)),
        steps: cell(1).parse().unwrap_or(0),
        time: Duration::from_millis(cell(2).parse().unwrap_or(0)),
        cause: cell(3),
        reached: cell(4),
    }
}

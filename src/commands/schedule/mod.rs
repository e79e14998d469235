//! `lab minimize` and `lab prioritize`.

mod invocation;

use std::path::PathBuf;

use lab_experiment::measure::Measurer;
use lab_experiment::{Failure, criteria};
use lab_import::KnownTests;
use lab_model::{CRITERIA, Criterion, Definition, Equivalence, Faults, Metric, OperatorSet};
use lab_model::{Progress, Scorer, Scoring, TestId};
use lab_report::{counted, decimal};
use lab_rust_producer::PlainTest;
use serde::Serialize;

use crate::flags::{OUTSIDE, Select, Shortcuts, StateFlags, custom_metrics};
use crate::host::HOST;
use crate::print::{Bar, Format, terminal};
use crate::producer;
use invocation::{Invocation, Runner};

/// The name of the criterion whose goals are to kill the mutants.
const KILLS: &str = "kills";

/// Below a script of more commands than this, its summary is repeated.
const COMMANDS_ON_SCREEN: usize = 15;

#[derive(clap::Args)]
pub struct Args {
    /// Whose tests [default: the enclosing project]
    subject: Option<String>,
    /// What the tests are to cover: kills, or a criterion such as lc, psc or decision
    #[arg(long, visible_alias = "by", default_value = KILLS, value_name = "NAME")]
    criterion: String,
    /// What the commands call
    #[arg(long, default_value = "cargo")]
    runner: Runner,
    #[arg(long, value_name = "FILE", help = OUTSIDE)]
    outside: Vec<PathBuf>,
    /// The mutation operators: pit, cargo-mutants or all
    #[arg(long, default_value = "all", value_name = "SET")]
    operators: OperatorSet,
    /// If this folder holds a measurement of the subject as it is, that one is used
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    states: StateFlags,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    select: Select,
}

#[derive(Serialize)]
struct ScheduleJson<'a, Figures> {
    #[serde(flatten)]
    figures: Figures,
    subject: &'a str,
    criterion: &'a str,
    tests: Vec<&'a str>,
    commands: &'a [String],
}

#[derive(Serialize)]
struct MinimizeFigures {
    pool: usize,
    coverage: Option<f64>,
    score: Option<f64>,
    pool_score: Option<f64>,
    seconds: f64,
    pool_seconds: f64,
}

#[derive(Serialize)]
struct PrioritizeFigures {
    apfd: Option<f64>,
    apfd_random: Option<f64>,
}

/// A subject's tests, with what each covers, kills and costs.
struct Candidates {
    subject: String,
    provenance: lab_model::Provenance,
    metric: Metric,
    faults: Faults,
    tests: Vec<PlainTest>,
    invocation: Invocation,
}

pub fn minimize(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let candidates = Candidates::measure(arguments)?;
    let (Metric { name, criterion }, pool) = (&candidates.metric, candidates.tests.len());
    let kept = lab_sampler::minimize(&**criterion, pool);
    let all = Vec::from_iter((0..pool as u32).map(TestId));
    let scores = [&kept, &all].map(|tests| candidates.faults.killed().score(tests));
    let [seconds, pool_seconds] = [&kept, &all].map(|tests| {
        let tests = candidates.pick(tests).into_iter();
        tests.fold(0.0, |sum, test| sum + test.time.as_secs_f64())
    });
    let [score, pool_score] = scores.map(|score| {
        let share = decimal(score.value(), 3);
        format!("{share} ({} of {})", score.numerator, score.denominator)
    });
    let summary = format!(
        "{} of {} are enough to do as well as all of them, by the criterion `{name}`.\n\
         Mutation score: {score}; with all tests, {pool_score}.\n\
         Time: {seconds:.3} s of {pool_seconds:.3} s, with each test in a process of its own.",
        kept.len(),
        counted(pool, "test"),
    );
    let figures = MinimizeFigures {
        pool,
        coverage: criterion.score(&kept).value(),
        score: scores[0].value(),
        pool_score: scores[1].value(),
        seconds,
        pool_seconds,
    };
    let commands = candidates.invocation.together(&candidates.pick(&kept));
    candidates.print(&kept, &commands, &summary, figures, format)
}

pub fn prioritize(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let candidates = Candidates::measure(arguments)?;
    let bar = Bar::new(&candidates.subject);
    bar.phase("ordering the tests", None);
    let order = lab_sampler::prioritize(&*candidates.metric.criterion, candidates.tests.len());
    drop(bar);
    let apfd = lab_sampler::apfd(&order, &candidates.faults);
    let figures = PrioritizeFigures {
        apfd: apfd.map(|apfd| apfd.ordered),
        apfd_random: apfd.map(|apfd| apfd.random),
    };
    let summary = format!(
        "{}, ordered by what each adds to `{}`.\n\
         Average percentage of faults detected (APFD), over the killed mutants: {}; in random order, {}.",
        counted(order.len(), "test"),
        candidates.metric.name,
        decimal(figures.apfd, 3),
        decimal(figures.apfd_random, 3)
    );
    let commands = candidates.invocation.in_order(&candidates.pick(&order));
    candidates.print(&order, &commands, &summary, figures, format)
}

impl Candidates {
    /// Measures the subject, or reuses its measurement, and times each test without instrumentation.
    fn measure(arguments: &Args) -> Result<Self, Failure> {
        let subject = arguments.select.subject(&arguments.subject)?;
        producer::require_rust(&subject, "this command is")?;
        let custom = custom_metrics(&arguments.outside, &subject)?;
        let built_in = CRITERIA.iter().map(|criterion| criterion.name);
        let known = Vec::from_iter([KILLS].into_iter().chain(built_in).chain(custom.names()));
        let name = criteria::find(&arguments.criterion, &known)?;
        let experiment = arguments.states.experiment(arguments.operators);
        let without = arguments.shortcuts.turned_off();
        let measurer = Measurer::reading(&HOST, &experiment, &arguments.out, without)?;
        let (measured, tests) = measurer.with_subject(&subject, |identified| {
            let project = lab_rust_producer::Project::open(identified.open.context, &subject)?;
            let measured =
                measurer.measure(&identified.opened_as(&project), |coverage, omissions| {
                    Ok(custom.check_tests(&KnownTests::new(&subject.name, coverage, omissions))?)
                })?;
            let tests = lab_rust_producer::time_tests(&project, measured.measurement.pool())?;
            Ok((measured, tests))
        })?;
        let scoring = Scoring {
            paf: experiment.paf,
            equivalent: Equivalence::None,
            ..Scoring::default()
        };
        let scorer = Scorer::new(&measured.measurement, &scoring, Definition::named(name));
        let (faults, omissions) = (scorer.faults().clone(), measured.omissions());
        let pool = KnownTests::new(&subject.name, measured.measurement.coverage(), &omissions);
        let custom = HOST.with_notices(|notices| custom.metrics(&pool, notices))?;
        let mut metrics = scorer.metrics.into_iter().chain(custom);
        let kills = || Metric {
            name: KILLS.into(),
            criterion: Box::new(faults.killed()),
        };
        Ok(Self {
            metric: metrics
                .find(|metric| metric.name == name)
                .unwrap_or_else(kills),
            invocation: Invocation::new(arguments.runner, &subject),
            subject: subject.name.clone(),
            provenance: measured.provenance.clone(),
            tests,
            faults,
        })
    }

    fn pick(&self, ids: &[TestId]) -> Vec<&PlainTest> {
        ids.iter().map(|id| &self.tests[id.0 as usize]).collect()
    }

    /// Prints the commands as a shell script under the summary, or as JSON with the figures.
    fn print(
        &self,
        chosen: &[TestId],
        commands: &[String],
        summary: &str,
        figures: impl Serialize,
        format: Format,
    ) -> Result<(), Failure> {
        let tests = self.pick(chosen);
        let caveats = self.invocation.caveats(&tests);
        if format == Format::Text {
            let comments = summary.lines().chain(caveats.iter().map(String::as_str));
            let mut lines = Vec::from_iter(comments.map(|comment| format!("# {comment}")));
            // In a pipe to a shell, a test that reads its input would swallow the later commands.
            let input = if commands.len() > 1 {
                " </dev/null"
            } else {
                ""
            };
            lines.extend(commands.iter().map(|command| format!("{command}{input}")));
            if commands.len() > COMMANDS_ON_SCREEN {
                lines.extend(summary.lines().map(|comment| format!("# {comment}")));
            }
            lines.push("# Next: pipe this to `sh -e`, or save it as a script for CI.".into());
            return terminal::print(&lines.join("\n"));
        }
        for caveat in caveats {
            terminal::note(&caveat);
        }
        terminal::print_traced_json(
            ScheduleJson {
                figures,
                subject: &self.subject,
                criterion: &self.metric.name,
                tests: tests.iter().map(|test| &*test.name).collect(),
                commands,
            },
            &self.provenance,
        )
    }
}

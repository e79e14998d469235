//! `lab minimize` and `lab prioritize`.

mod invocation;
mod stored;

use std::path::PathBuf;

use lab_experiment::measure::{Measurer, Wish};
use lab_experiment::{Failure, criteria};
use lab_import::KnownTests;
use lab_model::{CRITERIA, Criterion, Definition, Equivalence, Faults, Metric, OperatorSet};
use lab_model::{Coverage, Omission, Progress, Scorer, Scoring, TestId};
use lab_producer::Origin;
use lab_report::{counted, decimal, one_line};
use lab_rust_producer::PlainTest;
use serde::Serialize;

use crate::flags::{OUTSIDE, ScoringFlags, Select, Shortcuts, StateFlags, custom_metrics};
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
    /// The mutation operators: pit, cargo-mutants or all [default: all, or those of a measurement's
    /// folder]
    #[arg(long, value_name = "SET")]
    operators: Option<OperatorSet>,
    /// If this folder holds a measurement of the subject as it is, that one is used
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    states: StateFlags,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    scoring: ScoringFlags,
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
    seconds: Option<f64>,
    pool_seconds: Option<f64>,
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
    /// Whether the tests were timed, which those of a stored measurement are not.
    is_timed: bool,
    /// `None` for a stored measurement in another language, whose tests are only named.
    invocation: Option<Invocation>,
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
    let mut summary = format!(
        "{} of {} are enough to do as well as all of them, by the criterion `{name}`.\n\
         Mutation score: {score}; with all tests, {pool_score}.",
        kept.len(),
        counted(pool, "test"),
    );
    if candidates.is_timed {
        summary += &format!(
            "\nTime: {seconds:.3} s of {pool_seconds:.3} s, with each test in a process of its own."
        );
    }
    let figures = MinimizeFigures {
        pool,
        coverage: criterion.score(&kept).value(),
        score: scores[0].value(),
        pool_score: scores[1].value(),
        seconds: candidates.is_timed.then_some(seconds),
        pool_seconds: candidates.is_timed.then_some(pool_seconds),
    };
    candidates.print(&kept, Invocation::together, &summary, figures, format)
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
    candidates.print(&order, Invocation::in_order, &summary, figures, format)
}

impl Candidates {
    /// Measures the subject, or reuses its measurement, and times each test without instrumentation.
    fn measure(arguments: &Args) -> Result<Self, Failure> {
        let subject = arguments.select.subject(&arguments.subject)?;
        let is_stored = matches!(subject.origin, Origin::Stored(_));
        if !is_stored {
            producer::require_rust(&subject, "this command is")?;
        }
        let custom = custom_metrics(&arguments.outside, &subject)?;
        let built_in = CRITERIA.iter().map(|criterion| criterion.name);
        let known = Vec::from_iter([KILLS].into_iter().chain(built_in).chain(custom.names()));
        let name = criteria::find(&arguments.criterion, &known)?;
        let operators = arguments.operators.unwrap_or(OperatorSet::All);
        let mut experiment = arguments
            .scoring
            .add_to(arguments.states.experiment(Some(operators)));
        experiment.criteria = vec![name.into()];
        let without = arguments.shortcuts.turned_off();
        let mut measurer = Measurer::reading(&HOST, &experiment, &arguments.out, without)?;
        measurer.wanted.operators = Wish::of(arguments.operators, operators);
        if name == KILLS && arguments.states.depth.is_none() {
            measurer.wanted.depth = Wish::Unneeded;
        }
        let check_pool = |coverage: &Coverage, omissions: &[Omission]| {
            Ok(custom.check_tests(&KnownTests::new(&subject.name, coverage, omissions))?)
        };
        let (measured, tests) = if is_stored {
            let measured = measurer.measure_or_load(&subject, check_pool)?;
            measured.require_all_kills()?;
            let tests = stored::tests(&measured);
            (measured, tests)
        } else {
            measurer.with_subject(&subject, |identified| {
                let project = lab_rust_producer::Project::open(identified.open.context, &subject)?;
                let measured = measurer.measure(&identified.opened_as(&project), check_pool)?;
                let tests = lab_rust_producer::time_tests(&project, measured.measurement.pool())?;
                Ok((measured, tests))
            })?
        };
        let measured = measured.rescore(&HOST, &experiment.settings())?;
        criteria::require([name], &subject.name, measured.measurement.coverage())?;
        let scoring = Scoring {
            paf: experiment.paf,
            equivalent: Equivalence::None,
            ..Scoring::default()
        };
        let scorer = Scorer::new(&measured.measurement, &scoring, Definition::named(name));
        let (faults, omissions) = (
            scorer.faults().clone(),
            measured.omissions_and_dropped_tests(),
        );
        let pool = KnownTests::new(&subject.name, measured.measurement.coverage(), &omissions);
        let custom = HOST.with_notices(|notices| custom.metrics(&pool, notices))?;
        let kills = Metric {
            name: KILLS.into(),
            criterion: Box::new(faults.killed()),
        };
        let built_in = scorer
            .metrics
            .into_iter()
            .filter(|metric| measured.has_data_for(metric));
        let mut metrics = built_in.chain(custom).chain([kills]);
        let metric = metrics.find(|metric| metric.name == name).ok_or_else(|| {
            let fault = format!("its measurement has no data for `{name}`; name another criterion");
            Failure::input(fault).about(&subject.name)
        })?;
        Ok(Self {
            invocation: (!is_stored || measured.is_rust())
                .then(|| Invocation::new(arguments.runner, &subject)),
            subject: subject.name.clone(),
            provenance: measured.provenance.clone(),
            is_timed: !is_stored,
            metric,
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
        write: fn(&Invocation, &[&PlainTest]) -> Vec<String>,
        summary: &str,
        figures: impl Serialize,
        format: Format,
    ) -> Result<(), Failure> {
        let tests = self.pick(chosen);
        let (commands, caveats) = match &self.invocation {
            Some(invocation) => (write(invocation, &tests), invocation.caveats(&tests)),
            None => Default::default(),
        };
        let commands = &commands[..];
        if format == Format::Text && self.invocation.is_none() {
            let comments = summary.lines().map(|comment| format!("# {comment}"));
            let names = tests.iter().map(|test| one_line(&test.name));
            return terminal::print(&Vec::from_iter(comments.chain(names)).join("\n"));
        } else if format == Format::Text {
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

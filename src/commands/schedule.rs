//! `lab minimize` and `lab prioritize`.

use lab_model::{CRITERIA, Criterion, Definition, Equivalence, Faults, Metric, Progress, Ratio};
use lab_model::{Scorer, Scoring, TestId};
use lab_producer::Effort;
use lab_producer::KillSettings;
use lab_producer::StateSettings;
use lab_report::{counted, decimal};
use lab_rust_producer::PlainTest;
use lab_store::Store;
use serde_json::{Value, json};

use crate::arguments::Schedule;
use crate::failure::Failure;
use crate::format::Format;
use crate::invocation::Invocation;
use crate::laboratory::{self, Laboratory};
use crate::terminal::{self, Bar};
use crate::{criteria, producer, subjects};
use lab_import::{CustomMetrics, KnownTests};

/// The criterion whose goals are the mutants.
pub const KILLS: &str = "kills";

/// A subject's tests, with what each covers, kills and costs.
struct Plan {
    subject: String,
    metric: Metric,
    faults: Faults,
    tests: Vec<PlainTest>,
    invocation: Invocation,
}

pub fn minimize(arguments: &Schedule, format: Format) -> Result<(), Failure> {
    let plan = Plan::of(arguments)?;
    let (criterion, pool) = (&*plan.metric.criterion, plan.tests.len());
    let (kept, all) = (
        lab_sampler::minimize(criterion, pool),
        Vec::from_iter((0..pool as u32).map(TestId)),
    );
    let scores = [&kept, &all].map(|it| plan.faults.killed().score(it));
    let seconds = [&kept, &all].map(|it| {
        plan.at(it)
            .iter()
            .fold(0.0, |sum, it| sum + it.time.as_secs_f64())
    });
    let killed = |it: Ratio| {
        format!(
            "{} ({} of {})",
            decimal(it.value(), 3),
            it.numerator,
            it.denominator
        )
    };
    let summary = [
        format!(
            "{} of {} keep all that they achieve by `{}`.",
            kept.len(),
            counted(pool, "test"),
            plan.metric.name
        ),
        format!(
            "Mutation score: {}; with all tests, {}.",
            killed(scores[0]),
            killed(scores[1])
        ),
        format!(
            "Time: {:.3} s of {:.3} s, with each test in a process of its own.",
            seconds[0], seconds[1]
        ),
    ];
    let figures = json!({
        "pool": pool,
        "coverage": criterion.score(&kept).value(),
        "score": scores[0].value(), "pool_score": scores[1].value(),
        "seconds": seconds[0], "pool_seconds": seconds[1],
    });
    let commands = plan.invocation.together(&plan.at(&kept));
    plan.print(&kept, commands, (&summary, figures), format)
}

pub fn prioritize(arguments: &Schedule, format: Format) -> Result<(), Failure> {
    let plan = Plan::of(arguments)?;
    let bar = Bar::new(&plan.subject);
    bar.phase("ordering the tests", None);
    let order = lab_sampler::prioritize(&*plan.metric.criterion, plan.tests.len());
    drop(bar);
    let apfd = lab_sampler::apfd(&order, &plan.faults);
    let (ordered, random) = (apfd.map(|it| it.ordered), apfd.map(|it| it.random));
    let summary = [
        format!(
            "{}, ordered by what each adds to `{}`.",
            counted(order.len(), "test"),
            plan.metric.name
        ),
        format!(
            "APFD over the killed mutants: {}; in random order, {}.",
            decimal(ordered, 3),
            decimal(random, 3)
        ),
    ];
    let figures = json!({ "apfd": ordered, "apfd_random": random });
    let commands = plan.invocation.in_order(&plan.at(&order));
    plan.print(&order, commands, (&summary, figures), format)
}

impl Plan {
    fn of(arguments: &Schedule) -> Result<Self, Failure> {
        let subject = subjects::resolve_one(&arguments.subject, &arguments.select)?;
        producer::require_rust(&subject, "this command is")?;
        let outside = crate::terminal::with_notices(|notices| {
            CustomMetrics::read_for_tests(&arguments.outside, notices)
        })?;
        crate::terminal::with_notices(|notices| outside.check_subjects(&[&subject.name], notices))?;
        let known = [KILLS].into_iter().chain(CRITERIA.iter().map(|it| it.name));
        let name = criteria::find(
            &arguments.criterion,
            &Vec::from_iter(known.chain(outside.names())),
        )?;
        let laboratory = Laboratory {
            store: Store::at(&arguments.out),
            saves: false,
            just_stored: Default::default(),
            states: StateSettings {
                depth: arguments.states.depth,
                cap: arguments.states.paf.cap(),
            },
            outcomes: KillSettings {
                operators: arguments.operators,
                effort: Effort::Matrix,
            },
            without: arguments.shortcuts.turned_off(),
        };
        let measured = laboratory.measure_all(
            std::slice::from_ref(&subject),
            |subject, coverage, omissions| {
                Ok(outside.check_tests(&KnownTests::new(subject, coverage, omissions))?)
            },
        )?;
        let measurement = &measured[0].measurement;
        let scoring = Scoring {
            paf: arguments.states.paf.clone(),
            equivalent: Equivalence::None,
            ..Scoring::default()
        };
        let scorer = Scorer::new(measurement, &scoring, Definition::named(name));
        let faults = scorer.faults().clone();
        let omissions = measured[0].omissions();
        let own = crate::terminal::with_notices(|notices| {
            outside.metrics(
                &KnownTests::new(&subject.name, measurement.coverage(), &omissions),
                notices,
            )
        })?;
        let metric = scorer
            .metrics
            .into_iter()
            .chain(own)
            .find(|it| it.name == name);
        let rehearsal = laboratory::with_producer(&subject, &laboratory.without, |producer| {
            let project = lab_rust_producer::Project::open(producer.context, &subject)?;
            Ok(lab_rust_producer::time_tests(&project, measurement.pool())?)
        })?;
        Ok(Self {
            metric: metric.unwrap_or_else(|| Metric {
                name: KILLS.into(),
                criterion: Box::new(faults.killed()),
            }),
            invocation: Invocation::new(arguments.runner, &subject),
            subject: subject.name,
            tests: rehearsal,
            faults,
        })
    }

    fn at(&self, tests: &[TestId]) -> Vec<&PlainTest> {
        tests.iter().map(|it| &self.tests[it.0 as usize]).collect()
    }

    /// The text is a shell script.
    fn print(
        &self,
        tests: &[TestId],
        commands: Vec<String>,
        (summary, mut json): (&[String], Value),
        format: Format,
    ) -> Result<(), Failure> {
        let tests = self.at(tests);
        let caveats = self.invocation.caveats(&tests);
        if format == Format::Text {
            let comments = summary.iter().chain(&caveats).flat_map(|it| it.lines());
            let mut lines: Vec<String> = comments.map(|comment| format!("# {comment}")).collect();
            // In a pipe to a shell, a test that reads its input would swallow the later commands.
            let input = if commands.len() > 1 {
                " </dev/null"
            } else {
                ""
            };
            lines.extend(commands.iter().map(|command| format!("{command}{input}")));
            return terminal::print(&lines.join("\n"));
        }
        caveats
            .iter()
            .for_each(|it| terminal::note(&format!("note: {it}")));
        json["subject"] = json!(self.subject);
        json["criterion"] = json!(self.metric.name);
        json["tests"] = tests.iter().map(|it| it.name.as_str()).collect();
        json["commands"] = json!(commands);
        terminal::print_json(&json)
    }
}

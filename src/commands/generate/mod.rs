//! `lab generate`.

mod args;
mod destination;
mod summary;

use lab_experiment::Failure;
use lab_experiment::measure::provenance_of;
use lab_experiment::subjects::ConfigFile;
use lab_model::{Coverage, Status};
use lab_producer::{Context, Effort, Error, KillSettings, Project as _, Scope, Subject};
use lab_search::Search;
use lab_test_generator::{self as generator, Generated, Request};

use crate::host::HOST;
use crate::print::{Format, terminal};
use crate::producer;
pub use args::Args;
use args::Goal;
use destination::Destination;
use summary::Summary;

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let config = match arguments.goal {
        Goal::Mutants => ConfigFile::Usual,
        Goal::Decisions | Goal::States => ConfigFile::None,
    };
    let (subject, _) = arguments
        .select
        .configured_subject(&arguments.subject, config)?;
    let emit = arguments.emit.as_deref();
    let destination = emit
        .map(|path| Destination::new(path, arguments.force))
        .transpose()?;
    let (generated, survivors, provenance) = HOST.with_subject(&subject, &[], |open| {
        producer::require_rust(&subject, "`lab generate` is")?;
        // The tests that are about to be replaced must not count, or what they meet would be lost.
        let context = Context {
            replaced: emit.and_then(|path| path.canonicalize().ok()),
            cache: open.context.cache.clone(),
            ..*open.context
        };
        let (generated, survivors) = generate(&context, &subject, arguments)?;
        let (states, operators) = (&arguments.states, arguments.operators);
        let settings =
            serde_json::json!({ "operators": operators, "depth": states.settings().depth, "paf": states.paf });
        let mut provenance = provenance_of(open, &settings)?;
        provenance.seeds.push(arguments.seed);
        Ok((generated, survivors, provenance))
    })?;
    HOST.reporter.omissions(&subject.name, &generated.omissions);
    let emitted = match (&destination, &generated.source) {
        (Some(destination), Some(source)) if generated.tests > 0 => {
            Some(destination.write(source)?)
        }
        _ => None,
    };
    let summary = Summary {
        subject: &subject.name,
        generated: &generated,
        emitted,
        survivors,
        arguments,
    };
    match format {
        Format::Json => terminal::print_traced_json(summary.json(), &provenance),
        _ => terminal::print(&summary.text()),
    }
}

/// Measures what the goal needs, and searches for tests. For the goal of mutants, it also returns
/// how many mutants survive the existing tests.
fn generate(
    context: &Context,
    subject: &Subject,
    arguments: &Args,
) -> Result<(Generated, Option<usize>), Error> {
    let project = lab_rust_producer::Project::open(context, subject)?;
    let goal = match arguments.goal {
        Goal::Decisions => generator::Goal::Decisions,
        Goal::States => {
            let settings = arguments.states.settings();
            let known = match project.observe(&settings) {
                Err(Error::NoTest(_)) => Coverage::default(),
                known => known?,
            };
            generator::Goal::States(settings, known)
        }
        Goal::Mutants => {
            let operators = arguments.operators;
            let mutate =
                |effort| project.mutate(&KillSettings { operators, effort }, &Scope::default());
            let matrix = match mutate(Effort::FirstKill) {
                Err(Error::NoTest(_)) => mutate(Effort::List)?,
                matrix => matrix?,
            };
            let survives =
                |id: &_| matches!(matrix.status(*id), Status::Survived | Status::Uncovered);
            let survivors = matrix.mutant_ids().filter(survives);
            let survivors = survivors.map(|id| matrix.mutants[id.0 as usize].clone());
            generator::Goal::Mutants(operators, survivors.collect())
        }
    };
    let survivors = match &goal {
        generator::Goal::Mutants(_, all) => Some(all.len()),
        _ => None,
    };
    let request = Request {
        search: Search {
            method: arguments.method,
            budget: arguments.budget,
            retries: arguments.retries,
        },
        seed: arguments.seed,
        emits: arguments.emit.is_some(),
        goal,
    };
    Ok((generator::generate(&project, &request)?, survivors))
}

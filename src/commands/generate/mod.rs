//! `lab generate`.

mod destination;
mod summary;

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use lab_model::OperatorSet;
use lab_model::{Coverage, Status};
use lab_producer::Effort;
use lab_producer::KillSettings;
use lab_producer::Scope;
use lab_producer::{Context, Error, Project as _, StateSettings, Subject};
use lab_search::{Method, Search};
use lab_test_generator as rust;
use lab_test_generator::Generated;
use lab_test_generator::Request;

use crate::arguments::States;
use crate::experiment::DEFAULT_SEED;
use crate::failure::Failure;
use crate::format::Format;
use crate::select::Select;
use crate::{account, laboratory, producer, subjects, terminal};
use destination::Destination;
use summary::Summary;

/// Far above real use, and low enough to count steps by.
const MAX_BUDGET: u64 = 1_000_000_000;

#[derive(Args)]
#[command(
    after_help = "It calls your functions with arbitrary arguments. Leave out those with side \
effects by --exclude-function or --exclude-file."
)]
pub struct Generate {
    /// Whose library to call [default: the enclosing project]
    subject: Option<String>,
    /// What the tests are to reach
    #[arg(long, default_value = "decisions")]
    goal: Goal,
    /// How to search: avm (which takes the next three in turn), avm-ips, avm-gs, avm-ls, hill-climb
    /// or random
    #[arg(long, default_value = "avm", value_parser = method)]
    method: Method,
    /// The most evaluations for each target
    #[arg(long, default_value_t = 10_000, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_BUDGET))]
    budget: u64,
    /// The most restarts of a search
    #[arg(long, default_value_t = 1000, value_name = "N")]
    retries: u32,
    /// The same seed finds the same inputs
    #[arg(long, default_value_t = DEFAULT_SEED, value_name = "N")]
    seed: u64,
    /// Write the tests to this file, such as tests/generated.rs
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "emit")]
    force: bool,
    /// The mutation operators of --goal mutants: pit, cargo-mutants or all
    #[arg(long, default_value = "all", value_name = "SET")]
    operators: OperatorSet,
    #[command(flatten)]
    states: States,
    #[command(flatten)]
    select: Select,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Goal {
    /// Every outcome of each decision
    Decisions,
    /// States that the existing tests lack, to raise PSC
    States,
    /// Kills of the mutants that the existing tests miss
    Mutants,
}

pub fn run(arguments: &Generate, format: Format) -> Result<(), Failure> {
    let subject = subjects::resolve_one(&arguments.subject, &arguments.select)?;
    let destination = (arguments.emit.as_deref()).map(|it| Destination::new(it, arguments.force));
    let destination = destination.transpose()?;
    let (generated, survivors) = laboratory::with_producer(&subject, &[], |producer| {
        producer::require_rust(&subject, "`lab generate` is")?;
        // The tests that are about to be replaced must not count, or what they meet would be lost.
        let context = Context {
            replaced: (arguments.emit.as_ref()).and_then(|it| it.canonicalize().ok()),
            cache: producer.context.cache.clone(),
            ..*producer.context
        };
        Ok(generate(&context, &subject, arguments)?)
    })?;
    account::report(&subject.name, &generated.omissions);
    let source = generated.source.as_ref().filter(|_| generated.tests > 0);
    let written = destination.as_ref().zip(source);
    let summary = Summary {
        subject: &subject.name,
        emitted: written.map(|(it, source)| it.write(source)).transpose()?,
        generated: &generated,
        survivors,
        arguments,
    };
    match format {
        Format::Json => terminal::print_json(&summary.json()),
        _ => terminal::print(&summary.text()),
    }
}

/// For the goal of mutants, with the number of all survivors.
fn generate(
    context: &Context,
    subject: &Subject,
    arguments: &Generate,
) -> Result<(Generated, Option<usize>), Error> {
    let project = lab_rust_producer::Project::open(context, subject)?;
    let goal = match arguments.goal {
        Goal::Decisions => rust::Goal::Decisions,
        Goal::States => {
            let settings = StateSettings {
                depth: arguments.states.depth,
                cap: arguments.states.paf.cap(),
            };
            let known = match project.observe(&settings) {
                Err(Error::NoTest(_)) => Coverage::default(),
                known => known?,
            };
            rust::Goal::States(settings, known)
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
            rust::Goal::Mutants(operators, survivors.collect())
        }
    };
    let survivors = match &goal {
        rust::Goal::Mutants(_, all) => Some(all.len()),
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
    Ok((rust::generate(&project, &request)?, survivors))
}

fn method(name: &str) -> Result<Method, String> {
    let found = Method::ALL.iter().find(|it| it.0 == name.replace('_', "-"));
    found.map(|it| it.1).ok_or_else(|| {
        let nearest = lab_model::text::nearest(name, Method::ALL.iter().map(|it| it.0));
        format!("there is no such method; the nearest are {nearest}")
    })
}

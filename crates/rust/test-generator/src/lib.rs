//! Searches for the inputs that meet a goal, and writes them as tests.
//!
//! The folders are the steps, and each uses only those before it:
//!
//! 1. `rustdoc` reads the public functions of the library.
//! 2. `calls` works out how to build their arguments.
//! 3. `fitness` rates a run by approach level and branch distance.
//! 4. `compile` builds the instrumented library, and a driver that makes the calls.
//! 5. `run` keeps that driver alive in a sandbox.
//! 6. `search` looks for an input that meets a target, and `goals` sets the targets.
//! 7. `suite` chooses among the inputs, writes the tests and checks that they pass.

mod calls;
mod compile;
mod fitness;
mod goals;
mod request;
mod results;
mod run;
mod rustdoc;
mod search;
mod suite;

use lab_producer::Error;
use lab_rust_producer::{Builder, Project, Purpose};

pub use request::{Goal, Request};
pub use results::{Generated, Incident, Place, Target, Uncallable};

use compile::index::FunctionIndex;
use compile::instrumented::InstrumentedBuild;
use run::confinement::Confinement;
use run::worker::Worker;
use search::searcher::Searcher;

/// Searches for inputs to a project's library that meet a goal, and turns them into tests.
pub fn generate(project: &Project, request: &Request) -> Result<Generated, Error> {
    let builder = &Builder::new(project, Purpose::Search)?;
    let mut index = FunctionIndex::read(builder)?;
    let states = match &request.goal {
        Goal::States(settings, _) => Some(settings),
        _ => None,
    };
    let confinement = Confinement::new(builder)?;
    let build = InstrumentedBuild::new(builder, &mut index, states.is_some())?;
    let worker = Worker::for_instrumented(builder, confinement.into(), &build, states)?;
    let examples = search::examples::string_examples(builder);
    let mut searcher = Searcher::new(builder, &index, &build, worker, request, &examples);
    searcher.sample_calls();
    let candidates = match &request.goal {
        Goal::Decisions => goals::decisions::search(&mut searcher),
        Goal::States(settings, known) => goals::states::search(&mut searcher, settings.cap, known),
        Goal::Mutants(operators, survivors) => {
            goals::mutants::search(&mut searcher, *operators, survivors)?
        }
    };
    let mut generated = suite::selection::select_tests(&mut searcher, candidates)?;
    generated.incidents = search::failures::describe(&mut searcher);
    generated.uncallable = searcher.uncallable();
    (generated.evaluations, generated.seconds) = searcher.finish()?;
    generated.omissions.extend(build.omissions);
    Ok(generated)
}

//! Searches for the inputs that meet a goal, and writes them as tests.

mod calls;
mod catalogue;
mod confinement;
mod decisions;
mod explorer;
mod findings;
mod fitness;
mod guide;
mod incidents;
mod keeping;
mod linker;
mod mutants;
mod proof;
mod stand_ins;
mod states;
mod worker;

use std::rc::Rc;

use lab_model::{Coverage, Mutant};
use lab_mutant_generator::OperatorSet;
use lab_search::Search;

pub use findings::{Generated, Incident, Place, Target, Uncallable};

use catalogue::Catalogue;
use confinement::Confinement;
use explorer::Explorer;
use guide::Guide;
use lab_producer::{Error, StateSettings};
use lab_rust_producer::{Builder, Project, Purpose};

/// What to search for, and how.
pub struct Request {
    /// What the tests are to reach.
    pub goal: Goal,
    /// For each target.
    pub search: Search,
    /// The same seed finds the same inputs.
    pub seed: u64,
    /// Whether the tests are written, and tried on the unchanged code.
    pub emits: bool,
}

/// What tests are to reach.
pub enum Goal {
    /// Every outcome of each decision.
    Decisions,
    /// On each line, states beyond those that the subject's tests have.
    States(StateSettings, Coverage),
    /// A result that differs under each of these mutants, which these operators make.
    Mutants(OperatorSet, Vec<Mutant>),
}

/// Searches for inputs that meet a goal.
pub fn generate(project: &Project, request: &Request) -> Result<Generated, Error> {
    let project = &Builder::new(project, Purpose::Search)?;
    let mut catalogue = Catalogue::read(project)?;
    let states = match &request.goal {
        Goal::States(settings, _) => Some(settings),
        _ => None,
    };
    let confinement = Rc::new(Confinement::new(project)?);
    let (guide, worker) = Guide::build(project, confinement, &mut catalogue, states)?;
    let examples = catalogue::examples(project);
    let mut explorer = Explorer::new(project, (&catalogue, &guide), worker, request, &examples);
    explorer.survey();
    let harvest = match &request.goal {
        Goal::Decisions => decisions::search(&mut explorer),
        Goal::States(settings, known) => states::search(&mut explorer, settings.cap, known),
        Goal::Mutants(preset, survivors) => mutants::search(&mut explorer, *preset, survivors)?,
    };
    let mut generated = keeping::conclude(&mut explorer, harvest)?;
    generated.incidents = incidents::describe(&mut explorer);
    generated.uncallable = explorer.uncallable();
    (generated.evaluations, generated.seconds) = explorer.finish()?;
    generated.omissions.extend(guide.omissions);
    Ok(generated)
}

//! Traces the fields, cells, statics and callbacks of a subject that has shared state.

use lab_model::{Omission, Omitted};
use lab_producer::StateSettings;
use lab_psc_collector::{Probes, SharedGoals, SharedState};

use crate::build::Builder;
use crate::project::sources::SourceFile;

/// Whether and how the shared state of a subject is traced.
pub(super) struct Tracing<'a> {
    files: &'a [SourceFile],
    state: Option<SharedState>,
    /// Whether the runtime has the hooks, which need unstable features.
    is_possible: bool,
}

impl<'a> Tracing<'a> {
    pub fn new(builder: &'a Builder, settings: &StateSettings) -> Self {
        let files = &builder.sources.files;
        let is_product =
            |file: &SourceFile| !file.is_test_only && builder.members[file.member].is_measured;
        let product = files
            .iter()
            .enumerate()
            .filter(|(_, file)| is_product(file));
        let sources = Vec::from_iter(product.map(|(position, file)| (position, &file.source)));
        Self {
            state: SharedState::of(&sources, settings.traces_fields),
            is_possible: !builder.cargo.runtime.is_stable(),
            files,
        }
    }

    /// Adds the hooks to the probes of each file.
    pub fn with_hooks<'p>(&self, mut rewrites: Vec<Probes<'p>>) -> Vec<Probes<'p>> {
        if let Some(state) = self.traced() {
            state.add_hooks(&mut rewrites);
        }
        rewrites
    }

    /// Lists the goals, once the probes have been built.
    pub fn goals(&self, rewrites: &[Probes]) -> Option<SharedGoals> {
        let names = self.files.iter().map(|file| file.name.as_str());
        Some(SharedGoals::of(
            self.traced()?,
            &Vec::from_iter(names.zip(rewrites)),
        ))
    }

    /// What is not traced, once all tests have been added to the goals.
    pub fn omissions(&self, goals: Option<&SharedGoals>) -> Vec<Omission> {
        match goals {
            Some(goals) => goals.omissions.clone(),
            None if self.state.is_some() => {
                let reason = "lab's runtime does not compile with unstable features here";
                vec![Omission::new(
                    Omitted::Access,
                    "all fields, cells and statics",
                    reason,
                )]
            }
            None => Vec::new(),
        }
    }

    fn traced(&self) -> Option<&SharedState> {
        self.state.as_ref().filter(|_| self.is_possible)
    }
}

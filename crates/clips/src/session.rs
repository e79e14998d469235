//! What all runs of one step of a measurement share.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use lab_producer::{Context, Error, Selection, pool};

use crate::project::base::{RuleBase, Rules};
use crate::run::loading;
use crate::run::runner::Runner;
use crate::syntax::form::Form;
use crate::trace::probes::Probes;

/// The functions by which two runs of the same code can differ, and those that could call them.
/// `random` is none, as the engine always starts from the same seed.
const VARYING: [&str; 12] = [
    "time",
    "timer",
    "gm-time",
    "local-time",
    "system",
    "open",
    "mem-used",
    "watch",
    "eval",
    "build",
    "funcall",
    "batch*",
];
/// The functions that show the text of a rule, and so a mutant that never runs.
const REVEALING: [&str; 4] = ["ppdefrule", "save", "bsave", "mem-used"];

/// The queries of facts, which name templates. The engine makes the template of an ordered fact when
/// it loads an action that asserts one, whether or not that runs.
const QUERIES: [&str; 6] = [
    "any-factp",
    "find-fact",
    "find-all-facts",
    "do-for-fact",
    "do-for-all-facts",
    "delayed-do-for-all-facts",
];

/// A rule base that the engine accepts, with all that is needed to run it.
pub struct Session<'a> {
    pub context: &'a Context<'a>,
    pub selection: &'a Selection,
    pub base: &'a RuleBase,
    pub rules: Rules<'a>,
    pub runner: Runner<'a>,
    pub probes: Probes,
    /// Whether two runs of the same test on the same code may differ.
    pub may_vary: bool,
    /// Whether an action that never runs may still show in the output.
    pub reveals_rules: bool,
    /// Whether an `assert` that never runs may still matter.
    pub names_templates: bool,
}

impl<'a> Session<'a> {
    /// Fails with the file and the line if the engine refuses a construct of the program.
    pub fn start(
        context: &'a Context<'a>,
        selection: &'a Selection,
        base: &'a RuleBase,
        scratch: &'a Path,
    ) -> Result<Self, Error> {
        let (rules, runner) = (
            base.rules(selection)?,
            Runner::new(base, scratch, selection)?,
        );
        let limit = pool::timeout(selection);
        if let Some(refusal) = loading::try_to_load(&runner, base, &[], None, limit)? {
            return Err(refusal.error());
        }
        let forms = base.all_sources().flat_map(|source| &source.forms);
        let heads = BTreeSet::from_iter(forms.flat_map(Form::descendants).map(Form::head));
        Ok(Self {
            probes: Probes::new(&rules.measured, &runner.marker),
            may_vary: VARYING.iter().any(|name| heads.contains(name)),
            reveals_rules: REVEALING.iter().any(|name| heads.contains(name)),
            names_templates: heads.iter().any(|head| names_template(head)),
            context,
            selection,
            base,
            rules,
            runner,
        })
    }

    /// How long a test may take on the unchanged code.
    pub fn timeout(&self) -> Duration {
        pool::timeout(self.selection)
    }
}

fn names_template(function: &str) -> bool {
    QUERIES.contains(&function) || function.contains("deftemplate") && function != "deftemplate"
}

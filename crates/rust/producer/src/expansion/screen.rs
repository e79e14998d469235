//! Finds the mutants that change no expansion of a user, which then need not be built again.
//!
//! One run of rustc serves many mutants: the runtime repeats each expansion once for each mutant
//! that it reaches. A macro that keeps state between expansions gets a run for each mutant.

use std::collections::BTreeSet;

use lab_model::Outcome;
use lab_mutant_generator::Switch;
use lab_producer::Error;
use lab_producer::isolation::{Code, TimeLimit};
use lab_runtime::layout::Header;

use super::compiler::{Answer, Compiler, CompilerRun, Event, Goal, Listener, Request};
use super::statics;
use super::survey::Expanded;
use super::users::Users;
use crate::session::Session;

/// A mutated expansion is suspected of being endless after this many times the steps of the
/// unchanged one, plus [`SPARE_STEPS`]. A step of a macro calls a parser or the compiler, so it
/// takes far longer than that of a test.
const SLACK: u64 = 10;
const SPARE_STEPS: u64 = 20_000;

/// What a mutant does to the expansions of one user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Every expansion has the same tokens, with the same spans.
    Nothing,
    Changes,
    /// Only a run of rustc with this mutant alone can tell.
    Unknown,
}

/// Collects the digests of the outputs in a run with one mutant.
#[derive(Default)]
pub(crate) struct Digests(pub Vec<u64>);

/// Tries the open mutants on each expansion of one run.
struct Screening<'a> {
    switches: &'a [Switch],
    effects: Vec<Option<Effect>>,
    /// The mutants that are still to be tried on this expansion. The last is active.
    pending: Vec<usize>,
    /// The digest of this expansion's unchanged output.
    unchanged: u64,
    /// How many expansions of the user have not ended yet.
    remaining: usize,
}

/// The number of steps after which a mutated macro is suspected of being endless.
pub(crate) fn budget(unchanged_steps: u64) -> u64 {
    unchanged_steps * SLACK + SPARE_STEPS
}

impl Users {
    /// Whether no macro keeps state between expansions, so that many mutants can share a process.
    pub fn can_share_compiler(&self) -> bool {
        let mut libraries = self.macro_libraries.iter();
        libraries.all(|library| statics::leaves_no_trace(library))
    }
}

impl Compiler<'_> {
    /// The effect of each of these mutants on a user, from as few runs of rustc as possible.
    pub fn screen<T>(
        &self,
        user: usize,
        unchanged: &Expanded<T>,
        switches: &[Switch],
    ) -> Result<Vec<Effect>, Error> {
        let (folder, mut effects) = (self.folder()?, vec![None; switches.len()]);
        let request = Request {
            goal: Goal::Expand,
            folder: folder.path(),
            rebuilt: &BTreeSet::new(),
            code: Code::Mutated,
            limit: TimeLimit::brief(unchanged.time),
            user,
        };
        let mut rest = Effect::Unknown;
        while effects.contains(&None) {
            let (run, screening) = self.run(&request, |session| {
                session.set(Header::Wakeful, 1);
                Screening {
                    effects: effects.clone(),
                    pending: Vec::new(),
                    unchanged: 0,
                    remaining: unchanged.digests.len(),
                    switches,
                }
            })?;
            if run.has_side_effects {
                break;
            }
            effects = screening.effects;
            // A mutant that ends the compiler costs the others a new start.
            if let Some(&active) = screening.pending.last() {
                effects[active] = Some(Effect::Unknown);
                continue;
            }
            // A macro that has the compiler read a bad literal draws an error, whatever it returns.
            let has_new_error =
                run.messages.contains("error") && !unchanged.messages.starts_with(&run.messages);
            if screening.remaining == 0 && !has_new_error {
                rest = Effect::Nothing;
            }
            break;
        }
        Ok(effects
            .iter()
            .map(|effect| effect.unwrap_or(rest))
            .collect())
    }

    /// Runs rustc with one mutant active, or none. With a `budget`, the macros may take only so
    /// many steps.
    pub fn run_alone(
        &self,
        request: &Request,
        switch: Option<Switch>,
        budget: Option<u64>,
    ) -> Result<(CompilerRun, Digests), Error> {
        self.run(request, |session| {
            if let Some(switch) = switch {
                session.activate(switch);
            }
            session.set(Header::Budget, budget.unwrap_or(u64::MAX));
            Digests::default()
        })
    }
}

impl<T> Expanded<T> {
    /// Whether a run with [`Goal::Expand`] and a mutant ended just as this one did.
    pub fn is_repeated_by(&self, run: &CompilerRun, digests: &Digests) -> bool {
        let has_verdict = matches!(run.outcome, Outcome::Passed | Outcome::Failed);
        self.is_comparable
            && has_verdict
            && (run.outcome, &run.messages, &digests.0)
                == (self.outcome, &self.messages, &self.digests)
    }
}

impl Listener for Digests {
    fn hear(&mut self, event: Event, _: &Session) -> Answer {
        if let Event::Ended { digest, .. } = event {
            self.0.push(digest);
        }
        Answer::GoOn
    }
}

impl Listener for Screening<'_> {
    fn hear(&mut self, event: Event, session: &Session) -> Answer {
        let Event::Ended { digest, .. } = event else {
            session.clear();
            session.clear_trace();
            return Answer::GoOn;
        };
        if let Some(active) = self.pending.pop() {
            if digest != self.unchanged {
                self.effects[active] = Some(Effect::Changes);
            }
        } else {
            let is_due = |&mutant: &usize| {
                self.effects[mutant].is_none() && session.flag_of(self.switches[mutant].reach) != 0
            };
            self.pending = (0..self.switches.len()).filter(is_due).collect();
            self.unchanged = digest;
            session.set(Header::Budget, budget(session.get(Header::Steps)));
        }
        session.clear_trace();
        if let Some(&next) = self.pending.last() {
            session.activate(self.switches[next]);
            return Answer::Repeat;
        }
        session.set(Header::Choice, 0);
        session.lift_limits();
        self.remaining = self.remaining.saturating_sub(1);
        if self.remaining == 0 || !self.effects.contains(&None) {
            Answer::Stop
        } else {
            Answer::GoOn
        }
    }
}

//! Keeps the contexts of a pervasive application consistent, after Xu, Cheung and Chan.
//!
//! A [`Checker`] holds contexts, sorts them into [`Pattern`]s, and checks first-order rules over
//! those. After a change it evaluates only the sub-formulae that the change affects. A [`Manager`]
//! stands between sources and applications: it fires triggers on each inconsistency, resolves it by
//! a [`policy`], and passes on what is left.

#![warn(missing_docs)]

mod checker;
mod context;
mod error;
mod formula;
mod manager;
mod ontology;
mod pattern;
pub mod policy;
mod pool;
mod recheck;
mod resolution;
mod simulation;
mod tree;
mod verdict;

pub use checker::{Checker, Strategy};
pub use context::{Context, ContextId, Seconds};
pub use error::Error;
pub use formula::Formula;
pub use manager::{Admission, Event, Manager};
pub use ontology::Ontology;
pub use pattern::{Pattern, Term};
pub use resolution::{Action, Inconsistency, Instruction};
pub use simulation::Simulation;
pub use verdict::{Link, Verdict};

//! Finds subjects, measures them or reuses their stored measurements, and runs studies on them.
//!
//! This crate knows no command line, no terminal and no programming language. The program that
//! calls it supplies those as a [`Host`].

pub mod archive;
pub mod baseline;
pub mod criteria;
pub mod definition;
mod failure;
pub mod gate;
mod host;
pub mod measure;
pub mod rescoring;
pub mod slurm;
pub mod study;
pub mod subjects;
pub mod workspace;

pub use failure::{Failure, FailureKind};
pub use host::{BuiltinFiles, Host, Reporter};

//! What the tests cost without instrumentation, and how cargo is told to run each.

pub mod package_flags;

use std::time::Duration;

use self::package_flags::PackageFlags;
use crate::build::{Builder, TestTarget};
use crate::run::isolation;
use crate::run::reference::Plain;
use lab_producer::Error;

/// A test of the unchanged code.
#[derive(Clone, Debug)]
pub struct PlainTest {
    /// As in a measurement.
    pub name: String,
    /// What holds it.
    pub target: TestTarget,
    /// How cargo is told to build its package.
    pub flags: PackageFlags,
    /// What `cargo test` calls it. There is none if it is a whole binary with its own harness.
    pub cases: Vec<String>,
    /// That of one run, in a process of its own.
    pub time: Duration,
}

pub(crate) fn rehearse(project: &Builder, pool: &[String]) -> Result<Vec<PlainTest>, Error> {
    let flags = package_flags::by_package(project)?;
    let mut plain = Plain::build(project)?;
    plain
        .tests
        .retain(|test| pool.binary_search(&test.name).is_ok());
    if plain.tests.len() < pool.len() {
        let message = "its tests changed since they were measured; run the command again";
        return Err(Error::Input(message.into()));
    }
    let references = plain.references(project, &isolation::for_tests(project, &plain.tests)?)?;
    let timed = plain
        .tests
        .iter()
        .zip(references)
        .map(|(test, trial)| PlainTest {
            time: trial.map_or(Duration::ZERO, |reference| reference.time),
            name: test.name.clone(),
            target: test.binary.target.clone(),
            flags: flags[&test.binary.target.package].clone(),
            cases: test.cases.clone(),
        });
    Ok(timed.collect())
}

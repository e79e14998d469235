//! What the tests cost without instrumentation, and how cargo is told to run each.

pub mod package_flags;

use std::time::Duration;

use lab_producer::Error;

use self::package_flags::PackageFlags;
use crate::build::{Builder, Test, TestTarget};
use crate::run::reference::ReferenceBuild;
use crate::run::setup::isolate;

/// A test with its time on the unchanged, uninstrumented code, and what cargo needs to run it.
#[derive(Clone, Debug)]
pub struct PlainTest {
    /// The name that the test has in a measurement.
    pub name: String,
    /// The test binary that holds the test.
    pub target: TestTarget,
    /// The flags that make cargo build the test's package as it was measured.
    pub flags: PackageFlags,
    /// The names that `cargo test` has for the test. Empty for a binary with its own harness.
    pub cases: Vec<String>,
    /// The time of one run of the test, in a process of its own.
    pub time: Duration,
}

/// Builds the project without instrumentation, and times the tests with these sorted names.
pub(crate) fn time_tests(builder: &Builder, pool: &[String]) -> Result<Vec<PlainTest>, Error> {
    let flags = package_flags::by_package(builder)?;
    let mut build = ReferenceBuild::new(builder, true)?;
    let is_in_pool = |test: &Test| pool.binary_search(&test.name).is_ok();
    build.tests.retain(is_in_pool);
    if build.tests.len() < pool.len() {
        let message = "its tests changed since they were measured; run the command again";
        return Err(Error::Input(message.into()));
    }
    let runs = build.run_tests(builder, &isolate(builder, &build.tests)?)?;
    let timed = std::iter::zip(build.tests, runs).map(|(test, run)| PlainTest {
        time: run.map_or(Duration::ZERO, |run| run.time),
        target: test.binary.target.clone(),
        flags: flags[&test.binary.target.package].clone(),
        name: test.name,
        cases: test.cases,
    });
    Ok(timed.collect())
}

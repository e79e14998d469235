//! The second stage: builds a copy of the subject, and learns its modules and test suites.
//!
//! `surefire` builds a folder and `artifact` a published artifact. Both give a [`Build`], which is
//! kept in the cache until the subject changes.

mod artifact;
mod facts;
mod harness;
pub mod output;
mod reads;
pub mod suite;
mod surefire;

use lab_producer::{Error, files};

use crate::project::Project;
use crate::project::origin::MavenOrigin;
use crate::toolchain::maven::Maven;
use output::Build;

/// The file in the work folder that describes the last build, and what it was made from.
const RECORD: &str = "build.json";

/// Returns the last build if nothing that it depends on has changed, and else builds anew.
pub fn reuse_or_build(project: &Project) -> Result<Build, Error> {
    let stamp = |build: &Build| format!("{}{:?}", project.digest, build.inputs());
    let record = std::fs::read(project.work.join(RECORD)).unwrap_or_default();
    let has_tools = |suite: &suite::Suite| suite.tools.iter().all(|jar| jar.exists());
    let reason = match serde_json::from_slice::<(String, Build)>(&record) {
        Err(_) => "no earlier build is kept",
        Ok((last_stamp, last)) if last_stamp != stamp(&last) => "it or its inputs have changed",
        Ok((_, last)) if !last.suites.iter().all(has_tools) => "a jar of lab's tools is gone",
        Ok((_, last)) => {
            tracing::debug!("the last build is reused");
            return Ok(last);
        }
    };
    tracing::info!("the subject is copied and built anew: {reason}");
    files::remove(&project.work)?;
    files::remove(&project.tree)?;
    let mut maven = Maven::find(project.origin.folder(), project.selection.offline);
    let mut build = match project.origin {
        MavenOrigin::Artifact(coordinates) => artifact::build(project, &maven, coordinates)?,
        MavenOrigin::Folder(folder) => surefire::build(project, &mut maven, folder)?,
    };
    if build.modules.is_empty() {
        let message = "Maven compiles no code in this folder, only tests or nothing; name a \
                       project that has code";
        return Err(Error::Unusable(message.into()));
    } else if build.suites.is_empty() {
        let message = "`mvn test` runs no test in this folder: Surefire is skipped, or no class \
                       fits its includes.\nIf the tests are in other modules, run lab in the root \
                       of the project, or pass --test-workspace.";
        return Err(Error::Unusable(message.into()));
    }
    harness::add_tools(project, &maven, &mut build)?;
    let record = serde_json::json!([stamp(&build), build]);
    files::write(&project.work.join(RECORD), record.to_string())?;
    Ok(build)
}

/// Makes the next [`reuse_or_build`] copy and build the subject anew.
pub fn forget(project: &Project) -> Result<(), Error> {
    files::remove(&project.work.join(RECORD))
}

//! Finds the best way to confine on this machine, by trying each.

use std::fs;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::handle::Sandbox;
use crate::os::linux::anonymous_file;
use crate::policy::{Policy, Tier};
use crate::program::Program;
use crate::shared_memory::contents;

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Finds the best sandbox mechanism that works here, with `work` as its [`Policy::work`]. It also
/// returns why each better one failed.
pub fn best_tier(work: &Path) -> io::Result<(Tier, Vec<String>)> {
    let trial = tempfile::tempdir_in(work)?;
    let mut reasons = Vec::new();
    for tier in [Tier::Overlays, Tier::Landlock, Tier::Seccomp] {
        match try_out(tier, trial.path()) {
            Ok(()) => {
                tracing::debug!(
                    "confining by {}; better tiers that failed: {reasons:?}",
                    tier.name()
                );
                return Ok((tier, reasons));
            }
            // A full disk says nothing about the kernel.
            Err(error) if error.kind() == io::ErrorKind::StorageFull => return Err(error),
            Err(error) => reasons.push(format!("{}: {error}", tier.name())),
        }
    }
    tracing::debug!("no tier of confinement works: {reasons:?}");
    Ok((Tier::None, reasons))
}

/// Tests a sandbox mechanism: a confined shell writes to a folder, which must stay as it was.
fn try_out(tier: Tier, trial: &Path) -> io::Result<()> {
    let [folder, work] = ["folder", "work"].map(|name| trial.join(name));
    fs::create_dir_all(&folder)?;
    fs::create_dir_all(&work)?;
    let mut policy = Policy::strict(tier, &work);
    match tier {
        Tier::Overlays => policy.overlaid.push(folder.clone()),
        _ => policy.restored.push(folder.clone()),
    }
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ": > written"]).current_dir(&folder);
    let output = anonymous_file()?;
    let mut sandbox = Sandbox::spawn(Program::isolated(&command), &policy, [&output; 2], &[])?;
    let status = sandbox.wait_at_most(TIME_LIMIT)?;
    let activity = sandbox.finish()?;
    if status.is_some_and(|status| status.success())
        && activity.wrote
        && !folder.join("written").exists()
    {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&contents(&output)?).into_owned();
    Err(io::Error::other(format!("a trial failed: {}", said.trim())))
}

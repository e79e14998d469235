//! Finds the best way to confine on this machine, by trying each.

use std::fs;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::handle::Sandbox;
use super::launcher::WRITER_NAME;
use crate::os::{anonymous_file, is_portable};
use crate::policy::{Activity, Policy, Refusal, Tier};
use crate::program::Program;
use crate::shared_memory::contents;

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Finds the best sandbox mechanism that works here, with `work` as its [`Policy::work`]. It also
/// returns why each better one failed.
pub fn best_tier(work: &Path) -> io::Result<(Tier, Vec<String>)> {
    let trial = tempfile::tempdir_in(work)?;
    let mut reasons = Vec::new();
    let tiers: &[Tier] = if is_portable() {
        &[Tier::Portable, Tier::Preload]
    } else {
        &[Tier::Overlays, Tier::Landlock, Tier::Seccomp]
    };
    for &tier in tiers {
        match try_out(tier, &trial.path().canonicalize()?) {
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

/// Tests a sandbox mechanism on the empty folder `trial`.
fn try_out(tier: Tier, trial: &Path) -> io::Result<()> {
    let [folder, work] = ["folder", "work"].map(|name| trial.join(name));
    fs::create_dir_all(&folder)?;
    fs::create_dir_all(&work)?;
    let mut policy = Policy::strict(tier, &work);
    match tier {
        Tier::Overlays => policy.overlaid.push(folder.clone()),
        _ => policy.restored.push(folder.clone()),
    }
    if tier == Tier::Portable {
        check_denials(&policy, &folder)?;
    }
    let (written, forbidden) = (folder.join("written"), trial.join("forbidden"));
    let mut writer = if is_portable() {
        // On macOS, the shell would not load the library.
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(WRITER_NAME).args([&written, &forbidden]);
        command
    } else {
        shell(": > written")
    };
    let activity = run(writer.current_dir(&folder), &policy)?;
    let is_refused = activity.refusals.contains(&Refusal::Write(forbidden));
    if activity.wrote && !written.exists() && (is_refused || !is_portable()) {
        return Ok(());
    }
    Err(io::Error::other("the writes of a trial were not seen"))
}

/// Has a shell try to write above `folder`, and to send us a signal that is ignored. The kernel
/// itself must deny both, so the shell runs without the library.
fn check_denials(policy: &Policy, folder: &Path) -> io::Result<()> {
    let script = r#"
        : > allowed || exit
        if (: > ../denied) 2> /dev/null; then echo a write was not denied; exit 1; fi
        if kill -s URG "$0" 2> /dev/null; then echo a signal was not denied; exit 1; fi"#;
    let mut command = Command::new("/usr/bin/env");
    command.args(["-i", "/bin/sh", "-c", script]);
    command.arg(std::process::id().to_string());
    run(command.current_dir(folder), policy).map(drop)
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    command
}

/// Runs a trial in a sandbox. It is an error if it does not succeed.
fn run(command: &Command, policy: &Policy) -> io::Result<Activity> {
    let output = anonymous_file()?;
    let mut sandbox = Sandbox::spawn(Program::isolated(command), policy, [&output; 2], &[])?;
    let status = sandbox.wait_at_most(TIME_LIMIT)?;
    let activity = sandbox.finish()?;
    if status.is_some_and(|status| status.success()) {
        return Ok(activity);
    }
    let said = String::from_utf8_lossy(&contents(&output)?).into_owned();
    Err(io::Error::other(format!("a trial failed: {}", said.trim())))
}

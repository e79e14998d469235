//! Has Landlock enforce a policy.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus};
use landlock::{PathBeneath, RulesetCreated, RulesetError, Scope, path_beneath_rules};
use nix::errno::Errno;

use crate::policy::{HARMLESS_DEVICES, Policy};
use crate::program::Program;

/// The first version of Landlock with all the rights that change a file. An older kernel enforces
/// those that it knows.
const WRITES: ABI = ABI::V3;

/// Has Landlock deny this thread, and all that it starts, what the policy does not allow.
pub(crate) fn enforce(policy: &Policy) -> io::Result<()> {
    // Some kernels report scopes and then reject them. The supervisor denies signals too.
    // It also tells the harmless files in these folders from the others.
    let ruleset = |scopes_signals| ruleset(policy, scopes_signals, &["/dev", "/proc"]);
    let ruleset = ruleset(!policy.signals).or_else(|_| ruleset(false));
    restrict(ruleset.map_err(io::Error::other)?)
}

/// Makes a command that runs the program where Landlock alone denies what the policy does not
/// allow. The program may open its `outputs` anew. The caller must have one thread.
pub(crate) fn confine(
    program: Program,
    policy: &Policy,
    outputs: &[OwnedFd],
) -> io::Result<Command> {
    let ruleset = ruleset(policy, !policy.signals, &HARMLESS_DEVICES);
    let mut ruleset = ruleset.map_err(io::Error::other)?;
    for output in outputs {
        let rule = PathBeneath::new(output, AccessFs::WriteFile | AccessFs::Truncate);
        ruleset = ruleset.add_rule(rule).map_err(io::Error::other)?;
    }
    let (mut command, mut ruleset) = (program.into_command(), Some(ruleset));
    let enter =
        move || restrict(ruleset.take().ok_or(Errno::EINVAL)?).or(Err(Errno::ENOSYS.into()));
    // SAFETY: the child of a process with one thread may do anything.
    unsafe { command.pre_exec(enter) };
    Ok(command)
}

fn restrict(ruleset: RulesetCreated) -> io::Result<()> {
    match ruleset.restrict_self().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::Error::other("the kernel has no Landlock")),
        _ => Ok(()),
    }
}

fn ruleset(
    policy: &Policy,
    scopes_signals: bool,
    devices: &[&str],
) -> Result<RulesetCreated, RulesetError> {
    let writes = AccessFs::from_write(WRITES);
    let mut ruleset = Ruleset::default().handle_access(writes)?;
    if scopes_signals {
        ruleset = ruleset.scope(Scope::Signal)?;
    }
    let roots = policy.grants().into_iter().map(|(root, _)| root);
    let devices = path_beneath_rules(devices, AccessFs::WriteFile | AccessFs::Truncate);
    let ruleset = ruleset.create()?.add_rules(devices)?;
    ruleset.add_rules(path_beneath_rules(roots, writes))
}

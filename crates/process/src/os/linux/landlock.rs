//! Has Landlock enforce a policy.

use std::io;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus};
use landlock::{RulesetError, Scope, path_beneath_rules};

use crate::policy::Policy;

/// The first version of Landlock with all the rights that change a file. An older kernel enforces
/// those that it knows.
const WRITES: ABI = ABI::V3;

/// Has Landlock deny this thread, and all that it starts, what the policy does not allow.
pub(crate) fn enforce(policy: &Policy) -> io::Result<()> {
    // Some kernels report scopes and then reject them. The supervisor denies signals too.
    let status = restrict(policy, !policy.signals).or_else(|_| restrict(policy, false));
    match status.map_err(io::Error::other)? {
        RulesetStatus::NotEnforced => Err(io::Error::other("the kernel has no Landlock")),
        _ => Ok(()),
    }
}

fn restrict(policy: &Policy, scopes_signals: bool) -> Result<RulesetStatus, RulesetError> {
    let writes = AccessFs::from_write(WRITES);
    let mut ruleset = Ruleset::default().handle_access(writes)?;
    if scopes_signals {
        ruleset = ruleset.scope(Scope::Signal)?;
    }
    let roots = policy.grants().into_iter().map(|(root, _)| root);
    // The supervisor tells the harmless files in these from the others.
    let devices = path_beneath_rules(["/dev", "/proc"], AccessFs::WriteFile | AccessFs::Truncate);
    let ruleset = ruleset.create()?.add_rules(devices)?;
    let ruleset = ruleset.add_rules(path_beneath_rules(roots, writes))?;
    Ok(ruleset.restrict_self()?.ruleset)
}

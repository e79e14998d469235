//! Replaces a link in the copy once it would make a difference to a run.

use std::io;
use std::path::Path;

use lab_process::{Activity, Links, Policy};

use super::Isolation;
use crate::Error;

/// A copy that holds links to the user's files in the place of some of them.
pub trait LinkedCopy: Send + Sync {
    /// The links as they are now. `None` if the project has nothing that is worth one.
    fn links(&self) -> Option<Links>;

    /// Puts real folders or files in the place of the links that these [`Activity::obstacles`] name.
    /// False if they name none.
    fn replace(&self, obstacles: &[&Path]) -> Result<bool, Error>;
}

impl Isolation {
    /// Adds the present links to a policy. They stay as they are only during the caller's turn.
    pub(super) fn with_links(&self, mut policy: Policy, is_build_tool: bool) -> Policy {
        if let Some(links) = self.linked_copy.as_ref().and_then(|copy| copy.links()) {
            policy.traces_reads = true;
            policy.links = Links {
                is_build_tool,
                ..links
            };
        }
        policy
    }

    /// Replaces those of the links `met` that were in the way of a run. Returns whether to repeat it.
    pub(super) fn replace_links(&self, met: &Links, activity: &Activity) -> io::Result<bool> {
        let obstacles = activity.obstacles();
        let Some(copy) = self.linked_copy.as_ref().filter(|_| !obstacles.is_empty()) else {
            return Ok(false);
        };
        self.in_turn(true, || {
            let now = copy.links().unwrap_or_default();
            // Another run may have met the same link, and what stands there now may be enough.
            let has_changed = (&now.folders, &now.targets) != (&met.folders, &met.targets);
            Ok(has_changed || copy.replace(&obstacles).map_err(io::Error::other)?)
        })
    }
}

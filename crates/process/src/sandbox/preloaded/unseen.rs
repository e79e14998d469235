//! Finds out whether a process ran without the preloaded library.
//!
//! A static program does, one that is started with an empty environment, and on macOS each program
//! of the system's own.

use std::collections::BTreeSet;

use super::protocol::Kind;

/// Follows which processes have started a program, and which have then loaded the library.
#[derive(Default)]
pub(super) struct Unseen {
    loaded: BTreeSet<i32>,
    /// The processes whose present program has not loaded the library, or not yet.
    silent: BTreeSet<i32>,
    has_failed: bool,
}

impl Unseen {
    /// Takes note of a message of the library.
    pub fn note(&mut self, kind: Kind, sender: i32, number: i32) {
        match kind {
            Kind::Loaded | Kind::NotExecuted => {
                self.loaded.insert(sender);
                self.silent.remove(&sender);
            }
            Kind::Execute => _ = self.silent.insert(sender),
            // The child may be the first to report.
            Kind::Spawned if !self.loaded.contains(&number) => _ = self.silent.insert(number),
            Kind::ChildFailed => self.has_failed |= self.silent.contains(&number),
            _ => {}
        }
    }

    pub fn has_any(&self) -> bool {
        !self.silent.is_empty()
    }

    /// Whether a process without the library has failed. If that is `program`, the one that the
    /// sandbox started, the caller knows how it ended.
    pub fn may_have_failed(&self, program: i32) -> bool {
        self.has_failed || self.silent.contains(&program)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Kind::*;

    /// The process 1 is the program, and 2 its child.
    fn check(messages: &[(Kind, i32)]) -> (bool, bool) {
        let mut unseen = Unseen::default();
        for &(kind, sender) in messages {
            unseen.note(kind, sender, 2);
        }
        (unseen.has_any(), unseen.may_have_failed(1))
    }

    #[test]
    fn a_child_is_seen_whether_it_reports_before_its_parent_or_after() {
        assert_eq!(
            check(&[(Spawned, 1), (Loaded, 2), (ChildFailed, 1)]),
            (false, false)
        );
        assert_eq!(check(&[(Loaded, 2), (Spawned, 1)]), (false, false));
        assert_eq!(check(&[(Execute, 2), (NotExecuted, 2)]), (false, false));
    }

    #[test]
    fn a_child_that_never_reports_is_unseen() {
        assert_eq!(check(&[(Spawned, 1)]), (true, false));
        assert_eq!(
            check(&[(Loaded, 2), (Execute, 2), (ChildFailed, 1)]),
            (true, true)
        );
    }
}

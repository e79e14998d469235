//! Tells the processes of a sandbox from all others.

use crate::os::native::processes::{self, Process};
use crate::os::posix::session_of;

/// The descendants of this supervisor, and the processes of some sessions with theirs. Where a
/// supervisor cannot adopt an orphan, only its session shows whose it is.
#[derive(Default)]
pub(super) struct Family {
    sessions: Vec<i32>,
}

impl Family {
    /// Adds the session that this process has started, or is about to.
    pub fn add_session(&mut self, leader: i32) {
        self.sessions.push(leader);
    }

    /// Whether a target of `kill` holds no process from outside the sandbox.
    pub fn holds(&self, target: i32) -> bool {
        let is_inside = |process: &Process| self.is_member(*process, Process::with_id);
        match target {
            1.. => Process::with_id(target).as_ref().is_none_or(is_inside),
            // The caller's own group, which lies in our session.
            0 => true,
            -1 => false,
            _ => {
                let table = processes::all();
                let mut members = table
                    .iter()
                    .filter(|process| Some(process.group) == target.checked_neg());
                members.all(is_inside)
            }
        }
    }

    /// Lists the processes of the sandbox.
    pub fn members(&mut self) -> Vec<Process> {
        let table = processes::all();
        let find = |id| table.iter().find(|process| process.id == id).copied();
        let mut members = table.clone();
        members.retain(|process| self.is_member(*process, find));
        // The number of a session that has ended may be given to one of the user's.
        self.sessions.retain(|&session| {
            let is_in = |process: &Process| {
                process.id == session || session_of(process.id) == Some(session)
            };
            session == own_id() || members.iter().any(is_in)
        });
        members
    }

    fn is_member(&self, process: Process, find: impl Fn(i32) -> Option<Process>) -> bool {
        let is_in_session = |id| {
            !self.sessions.is_empty()
                && session_of(id).is_some_and(|session| self.sessions.contains(&session))
        };
        let parent = |child: &Process| (child.parent > 0).then(|| find(child.parent))?;
        let mut line = std::iter::successors(Some(process), parent);
        process.id != own_id()
            && line.any(|process| process.parent == own_id() || is_in_session(process.id))
    }
}

fn own_id() -> i32 {
    std::process::id() as i32
}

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
        let is_inside = |process: &Process| self.is_member(*process);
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

    /// Lists the processes of the sessions, and their descendants.
    pub fn members(&mut self) -> Vec<Process> {
        // To ask for a process's session costs far less than to look the process up.
        let mut ids = processes::ids();
        ids.retain(|&id| id != own_id() && self.is_in_session(id));
        let mut members = Vec::from_iter(ids.iter().copied().filter_map(Process::with_id));
        for top in members.clone() {
            if !ids.contains(&top.parent) {
                let below = processes::descendants(top.id).into_iter();
                members.extend(below.filter(|process| !ids.contains(&process.id)));
            }
        }
        // The number of a session that has ended may be given to one of the user's.
        self.sessions.retain(|&session| {
            let is_in = |process: &Process| {
                process.id == session || session_of(process.id) == Some(session)
            };
            session == own_id() || members.iter().any(is_in)
        });
        members
    }

    fn is_member(&self, process: Process) -> bool {
        let parent =
            |child: &Process| (child.parent > 0).then(|| Process::with_id(child.parent))?;
        let mut line = std::iter::successors(Some(process), parent);
        process.id != own_id()
            && line.any(|process| process.parent == own_id() || self.is_in_session(process.id))
    }

    fn is_in_session(&self, id: i32) -> bool {
        session_of(id).is_some_and(|session| self.sessions.contains(&session))
    }
}

fn own_id() -> i32 {
    std::process::id() as i32
}

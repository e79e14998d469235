//! The waiting processes of a test binary, each of which forks for every run.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use lab_model::Outcome;
use lab_process::{Activity, Policy, Sandbox};
use lab_runtime::layout::{self, Header};
use lab_workshop::isolation::{Clock, GLANCE, Watch};

use crate::enclosure::{Enclosure, Ending, Room, folder_name};
use crate::harness::Harness;
use crate::session::Session;

/// A runner keeps so many, for runs with different rights or caps.
const MOST_WAITING: usize = 3;

pub(crate) struct Servers {
    /// If not, each run starts a new process.
    forks: bool,
    waiting: Vec<Server>,
}

struct Server {
    sandbox: Sandbox,
    control: UnixStream,
    setting: Setting,
}

/// What a server was started with.
#[derive(PartialEq)]
struct Setting {
    policy: Policy,
    room: Room,
    restorations: u64,
}

impl Servers {
    pub fn new(forks: bool) -> Self {
        Self {
            forks,
            waiting: Vec::new(),
        }
    }

    /// Has a server with this policy fork once, and waits for that fork.
    pub fn fork(
        &mut self,
        session: &Session,
        enclosure: &Enclosure,
        policy: Policy,
        clock: Clock,
    ) -> io::Result<(Ending, Activity)> {
        session.clear_trace();
        let test = enclosure.test;
        if let Some(case) = test.only_case().filter(|_| enclosure.is_cast) {
            session.cast(case, &folder_name(test));
        }
        let setting = Setting {
            policy,
            room: enclosure.setup.room,
            restorations: enclosure.isolation.restorations(),
        };
        let mut server = match self
            .waiting
            .iter()
            .position(|server| server.setting == setting)
        {
            Some(position) => self.waiting.remove(position),
            None => Server::start(session, enclosure, setting)?,
        };
        let (mut ending, is_clean) = server.order(session, enclosure.watch(clock))?;
        if session.get(Header::ServerWanted) != 0 && ending == Err(Outcome::Crashed) {
            // It says why the program could not start, if that is so.
            server.sandbox.wait_at_most(GLANCE)?;
            let activity = server.sandbox.finish()?;
            if activity.refusals.is_empty() {
                return Err(io::Error::other("it ended before lab's runtime started"));
            }
            return Ok((ending, activity));
        }
        if session.get(Header::Steps) > session.get(Header::Budget) {
            ending = Err(Outcome::Timeout);
        }
        if !is_clean || !self.forks {
            return Ok((ending, server.sandbox.finish()?));
        }
        let activity = server.sandbox.take_activity()?;
        if !activity.changed_overlay && server.setting.policy.restored.is_empty() {
            self.waiting.insert(0, server);
            self.waiting.truncate(MOST_WAITING);
        }
        Ok((ending, activity))
    }
}

impl Server {
    fn start(session: &Session, enclosure: &Enclosure, setting: Setting) -> io::Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        control.set_read_timeout(Some(GLANCE))?;
        session.set(Header::ServerWanted, 1);
        let is_libtest = enclosure.test.binary.harness == Harness::Libtest;
        session.set(Header::IsLibtest, is_libtest.into());
        let descriptors = [session.descriptor(), (theirs.as_fd(), layout::CONTROL_FD)];
        Ok(Self {
            sandbox: enclosure.spawn(&setting.policy, &descriptors)?,
            control,
            setting,
        })
    }

    /// How the fork ended, and whether the server is alone in its sandbox again.
    fn order(&mut self, session: &Session, mut watch: Watch) -> io::Result<(Ending, bool)> {
        let (mut answer, mut done) = ([0; 5], session.get(Header::Done));
        // A server that is gone shows when its answer is read.
        let _ = self.control.write_all(&[1]);
        loop {
            match self
                .control
                .read_exact(&mut answer)
                .map_err(|error| error.kind())
            {
                Ok(()) => {
                    let [status @ .., left_strays] = answer;
                    let status = ExitStatus::from_raw(i32::from_ne_bytes(status));
                    return Ok((Ok(status), left_strays == 0));
                }
                // The clock starts again with each order of a batch.
                Err(ErrorKind::WouldBlock) if done != session.get(Header::Done) => {
                    done = session.get(Header::Done);
                    watch.restart();
                }
                Err(ErrorKind::WouldBlock) => {
                    let steps = session.get(Header::Steps);
                    if let Some(outcome) = watch.look(&mut self.sandbox, steps)? {
                        return Ok((Err(outcome), false));
                    }
                }
                Err(_) => return Ok((Err(Outcome::Crashed), false)),
            }
        }
    }
}

//! The waiting processes of a test binary, each of which forks for every run.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use lab_model::Outcome;
use lab_process::{Activity, Policy, Sandbox};
use lab_producer::isolation::{Monitor, POLL_INTERVAL, TimeLimit};
use lab_producer::last_lines;
use lab_runtime::layout::{self, Header};

use crate::build::Harness;
use crate::run::process::{Enclosure, Ending, Room, folder_name};
use crate::session::Session;
use lab_producer::Error;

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
        clock: TimeLimit,
    ) -> io::Result<(Ending, Activity)> {
        session.clear_trace();
        let test = enclosure.test;
        if !test.binary.launch.runner.is_empty() {
            return run_through_runner(session, enclosure, &policy, clock);
        }
        if let Some(case) = test.only_case().filter(|_| enclosure.is_cast) {
            session.select_test(case, &folder_name(test));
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
        if session.get(Header::IsAwaited) != 0 && ending == Err(Outcome::Crashed) {
            // It says why the program could not start, if that is so.
            server.sandbox.wait_at_most(POLL_INTERVAL)?;
            let activity = server.sandbox.finish()?;
            if activity.refusals.is_empty() {
                return Err(unusable(
                    "a test binary ends before lab's runtime starts in it",
                    "Look for the cause in its compiler flags and its linker.",
                    enclosure,
                ));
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

/// The user's runner may act before and after the binary, and has the last word on its verdict. So
/// each run starts it anew, and nothing is forked.
fn run_through_runner(
    session: &Session,
    enclosure: &Enclosure,
    policy: &Policy,
    clock: TimeLimit,
) -> io::Result<(Ending, Activity)> {
    await_process(session, enclosure, false);
    let mut sandbox = enclosure.spawn(policy, &[session.descriptor()])?;
    let mut watch = enclosure.watch(clock);
    let mut ending = loop {
        if let Some(status) = sandbox.wait_at_most(POLL_INTERVAL)? {
            break Ok(status);
        }
        if let Some(outcome) = watch.check(&mut sandbox, session.get(Header::Steps))? {
            break Err(outcome);
        }
    };
    let activity = sandbox.finish()?;
    if session.get(Header::IsAwaited) != 0 && activity.refusals.is_empty() && ending.is_ok() {
        let runner = enclosure.test.binary.launch.runner[0].display();
        return Err(unusable(
            &format!("the runner `{runner}` cuts a test off from lab"),
            "It must start the test on this machine, and leave its descriptors open.",
            enclosure,
        ));
    }
    if session.get(Header::Steps) > session.get(Header::Budget) {
        ending = Err(Outcome::Timeout);
    }
    Ok((ending, activity))
}

/// An error that quotes what the last run printed.
fn unusable(cause: &str, fix: &str, enclosure: &Enclosure) -> io::Error {
    let output = last_lines(enclosure.tail().unwrap_or_default().as_bytes());
    io::Error::other(Error::Unusable(format!("{cause}:\n{output}\n{fix}")))
}

/// Tells the runtime of the next process what it is.
fn await_process(session: &Session, enclosure: &Enclosure, is_served: bool) {
    let is_libtest = enclosure.test.binary.harness == Harness::Libtest;
    session.set(Header::IsAwaited, 1);
    session.set(Header::IsServed, is_served.into());
    session.set(Header::IsLibtest, is_libtest.into());
}

impl Server {
    fn start(session: &Session, enclosure: &Enclosure, setting: Setting) -> io::Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        control.set_read_timeout(Some(POLL_INTERVAL))?;
        await_process(session, enclosure, true);
        let descriptors = [session.descriptor(), (theirs.as_fd(), layout::CONTROL_FD)];
        Ok(Self {
            sandbox: enclosure.spawn(&setting.policy, &descriptors)?,
            control,
            setting,
        })
    }

    /// How the fork ended, and whether the server is alone in its sandbox again.
    fn order(&mut self, session: &Session, mut watch: Monitor) -> io::Result<(Ending, bool)> {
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
                    if let Some(outcome) = watch.check(&mut self.sandbox, steps)? {
                        return Ok((Err(outcome), false));
                    }
                }
                Err(_) => return Ok((Err(Outcome::Crashed), false)),
            }
        }
    }
}

//! Fork servers: started test binaries that wait before `main`, and fork for every run.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use lab_model::Outcome;
use lab_process::{Activity, Policy, Sandbox};
use lab_producer::isolation::{Monitor, POLL_INTERVAL, TimeLimit};
use lab_producer::{Error, last_lines};
use lab_runtime::layout::{self, Header};

use crate::build::Harness;
use crate::run::process::{Ending, TestProcess};
use crate::run::setup::WidenedCaps;
use crate::session::Session;

/// How many fork servers are kept for a test binary, for runs with different permissions or limits.
const MOST_WAITING: usize = 3;

/// The waiting fork servers of one test binary, the most recently used first.
pub(crate) struct ForkServers {
    /// Whether a server is kept after its run. If not, each run starts a new process.
    keeps_servers: bool,
    waiting: Vec<Server>,
}

struct Server {
    sandbox: Sandbox,
    control: UnixStream,
    conditions: StartConditions,
}

/// What a fork server was started with. It serves only runs that need just the same.
#[derive(PartialEq)]
struct StartConditions {
    policy: Policy,
    caps: WidenedCaps,
    skips_library_path: bool,
    restorations: u64,
    /// The temporary folder, unless each fork is told its own.
    temporary: Option<PathBuf>,
}

impl ForkServers {
    pub fn new(keeps_servers: bool) -> Self {
        Self {
            keeps_servers,
            waiting: Vec::new(),
        }
    }

    /// Runs the test once, in a fork of a server that has this policy. It starts one if need be.
    pub fn fork(
        &mut self,
        session: &Session,
        process: &TestProcess,
        policy: Policy,
        limit: TimeLimit,
    ) -> io::Result<(Ending, Activity)> {
        session.clear_trace();
        let test = process.test;
        if !test.binary.launch.runner.is_empty() || lab_process::is_portable() {
            return run_in_new_process(session, process, &policy, limit);
        }
        if let Some(case) = test.only_case().filter(|_| process.is_retargetable) {
            session.select_test(case, process.folder_name());
        }
        let conditions = StartConditions {
            policy,
            caps: process.setup.caps,
            skips_library_path: process.setup.skips_library_path,
            restorations: process.isolation.restorations(),
            temporary: (!process.is_retargetable).then(|| process.temporary()),
        };
        let is_suitable = |server: &Server| server.conditions == conditions;
        let mut server = match self.waiting.iter().position(is_suitable) {
            Some(position) => self.waiting.remove(position),
            None => Server::start(session, process, conditions)?,
        };
        let mut monitor = process.monitor(limit);
        let (ending, is_clean) = server.fork(session, &mut monitor)?;
        if session.get(Header::IsAwaited) != 0 && ending == Err(Outcome::Crashed) {
            // It says why the program could not start, if that is so.
            server.sandbox.wait_at_most(POLL_INTERVAL)?;
            let activity = server.sandbox.finish()?;
            if activity.refusals.is_empty() {
                return Err(ended_early(process));
            }
            return Ok((ending, activity));
        }
        process.note_pace(monitor, &mut server.sandbox);
        let ending = session.stopped_as().map_or(ending, Err);
        if !is_clean || !self.keeps_servers {
            return Ok((ending, server.sandbox.finish()?));
        }
        let activity = server.sandbox.take_activity()?;
        if !activity.changed_overlay && server.conditions.policy.restored.is_empty() {
            self.waiting.insert(0, server);
            self.waiting.truncate(MOST_WAITING);
        }
        Ok((ending, activity))
    }
}

/// Runs a test without a fork server. The portable path has none. A runner in the user's cargo
/// configuration may act before and after the binary, and has the last word on the verdict.
fn run_in_new_process(
    session: &Session,
    process: &TestProcess,
    policy: &Policy,
    limit: TimeLimit,
) -> io::Result<(Ending, Activity)> {
    await_process(session, process, false);
    let mut sandbox = process.spawn(policy, &[session.descriptor()])?;
    let mut monitor = process.monitor(limit);
    let ending = loop {
        if let Some(status) = sandbox.wait_at_most(monitor.pause())? {
            break Ok(status);
        }
        if let Some(outcome) = monitor.check(&mut sandbox, session.get(Header::Steps))? {
            break Err(outcome);
        }
    };
    process.note_pace(monitor, &mut sandbox);
    let activity = sandbox.finish()?;
    if session.get(Header::IsAwaited) != 0 && activity.refusals.is_empty() && ending.is_ok() {
        let Some(runner) = process.test.binary.launch.runner.first() else {
            return Err(ended_early(process));
        };
        return Err(unusable(
            &format!("the runner `{}` cuts a test off from lab", runner.display()),
            "It must start the test on this machine, and leave its descriptors open.",
            process,
        ));
    }
    Ok((session.stopped_as().map_or(ending, Err), activity))
}

fn ended_early(process: &TestProcess) -> io::Error {
    unusable(
        "a test binary ends before lab's runtime starts in it",
        "Look for the cause in its compiler flags and its linker.",
        process,
    )
}

/// An error that quotes what the test last printed, between its cause and its fix.
fn unusable(cause: &str, fix: &str, process: &TestProcess) -> io::Error {
    let output = last_lines(process.tail().unwrap_or_default().as_bytes());
    io::Error::other(Error::Unusable(format!("{cause}:\n{output}\n{fix}")))
}

/// Tells the next test process whether to become a fork server, and whether it uses libtest.
fn await_process(session: &Session, process: &TestProcess, is_served: bool) {
    let is_libtest = process.test.binary.harness == Harness::Libtest;
    session.set(Header::IsAwaited, 1);
    session.set(Header::IsServed, is_served.into());
    session.set(Header::IsLibtest, is_libtest.into());
}

impl Server {
    fn start(
        session: &Session,
        process: &TestProcess,
        conditions: StartConditions,
    ) -> io::Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        await_process(session, process, true);
        let descriptors = [session.descriptor(), (theirs.as_fd(), layout::CONTROL_FD)];
        Ok(Self {
            sandbox: process.spawn(&conditions.policy, &descriptors)?,
            control,
            conditions,
        })
    }

    /// Has the server fork once. Returns how the fork ended, and whether it left no process behind.
    fn fork(&mut self, session: &Session, monitor: &mut Monitor) -> io::Result<(Ending, bool)> {
        let (mut answer, mut done) = ([0; 5], session.get(Header::Done));
        // A server that is gone shows when its answer is read.
        let _ = self.control.write_all(&[1]);
        loop {
            self.control.set_read_timeout(Some(monitor.pause()))?;
            let read = self.control.read_exact(&mut answer);
            match read.map_err(|error| error.kind()) {
                Ok(()) => {
                    let [status @ .., left_strays] = answer;
                    let status = ExitStatus::from_raw(i32::from_ne_bytes(status));
                    return Ok((Ok(status), left_strays == 0));
                }
                // The clock starts again with each mutant of a batch.
                Err(ErrorKind::WouldBlock) if done != session.get(Header::Done) => {
                    done = session.get(Header::Done);
                    monitor.restart();
                }
                Err(ErrorKind::WouldBlock) => {
                    let steps = session.get(Header::Steps);
                    if let Some(outcome) = monitor.check(&mut self.sandbox, steps)? {
                        return Ok((Err(outcome), false));
                    }
                }
                Err(_) => return Ok((Err(Outcome::Crashed), false)),
            }
        }
    }
}

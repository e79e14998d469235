//! Runs one instrumented test again and again, each time from a fresh state.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_mutant_generator::Switch;
use lab_process::Child;
use lab_runtime::layout::{self, Header, Status};

use crate::Error;
use crate::enclosure::{Enclosure, Room, Run, folder_name};
use crate::harness::Test;
use crate::session::Session;
use crate::stage::Stage;
use crate::trace::Ran;

/// How often the clock is read while a run goes on.
const GLANCE: Duration = Duration::from_millis(250);

pub(crate) struct Runner<'a> {
    pub session: Session,
    pub enclosure: Enclosure<'a>,
    /// If not, each run starts a new process.
    pub forks: bool,
    stage: &'a Stage,
    server: Option<Server>,
}

struct Server {
    child: Child,
    control: UnixStream,
    /// The caps and the epoch of the stage with which it started.
    setting: (Room, u64),
}

impl<'a> Runner<'a> {
    pub fn new(test: &'a Test, stage: &'a Stage, session: Session) -> Result<Self, Error> {
        let enclosure = Enclosure::new(test, &stage.scratch);
        Ok(Self {
            enclosure: enclosure.map_err(Error::file("run", &test.binary.path))?,
            forks: true,
            server: None,
            session,
            stage,
        })
    }

    pub fn can_serve(&self, test: &Test) -> bool {
        Arc::ptr_eq(&self.enclosure.test.binary, &test.binary) && test.only_case().is_some()
    }

    /// Turns to a test that it can serve.
    pub fn recast(mut self, test: &'a Test) -> Self {
        self.enclosure.recast(test);
        self.session.clear();
        self.session.set(Header::Choice, 0);
        self.session.lift_limits();
        self
    }

    /// Forgets what earlier runs flagged and recorded.
    pub fn run_unchanged(&mut self) -> Result<Run, Error> {
        self.repeat(self.enclosure.test.clock, true)
    }

    pub fn run(&mut self, clock: Duration) -> Result<Run, Error> {
        self.repeat(clock, false)
    }

    /// Runs the test on each mutant, with the memory rewound between. There is no result for a run
    /// that needs a process of its own. There may be up to [`layout::MAX_ORDERS`] switches.
    pub fn run_batch(
        &mut self,
        switches: &[Switch],
        clock: Duration,
    ) -> Result<Vec<Option<Ran>>, Error> {
        self.session.order(switches);
        let stage = self.stage;
        let results = stage.share(|| self.follow_orders(switches.len(), clock));
        self.session.order(&[]);
        results.map_err(Error::file("run", &self.enclosure.test.binary.path))
    }

    fn follow_orders(&mut self, count: usize, clock: Duration) -> io::Result<Vec<Option<Ran>>> {
        let mut results = Vec::new();
        while results.len() < count {
            self.session.set(Header::Choice, 0);
            self.session.set(Header::Status, Status::Preparing as u64);
            self.session.set(Header::Done, results.len() as u64);
            let ending = self.exchange(clock)?;
            let status = self.session.get(Header::Status);
            if status == Status::Preparing as u64 {
                break;
            }
            let done = count.min(self.session.get(Header::Done) as usize);
            for number in results.len()..done {
                let (passed, trace) = self.session.verdict(number);
                let outcome = if passed {
                    Outcome::Passed
                } else {
                    Outcome::Failed
                };
                results.push(Some(Ran { outcome, trace }));
            }
            let outcome = match ending {
                Err(Outcome::Timeout) => Some(Outcome::Timeout),
                _ if status == Status::Deadlocked as u64 => Some(Outcome::Timeout),
                _ => (status == Status::Aborted as u64).then_some(Outcome::Crashed),
            };
            let trace = self.session.trace();
            results.push(outcome.map(|outcome| Ran { outcome, trace }));
        }
        results.resize(count, None);
        Ok(results)
    }

    /// Runs until neither another run nor too little room can have decided the outcome.
    fn repeat(&mut self, clock: Duration, is_new: bool) -> Result<Run, Error> {
        loop {
            let run = self.stage.perform(self.enclosure.test, || {
                if is_new {
                    self.session.clear();
                }
                self.fork(clock)
            })?;
            if !run.needs_room {
                return Ok(run);
            }
            self.enclosure.room = Room::Wide;
        }
    }

    fn fork(&mut self, clock: Duration) -> io::Result<Run> {
        self.enclosure.clear()?;
        let started = Instant::now();
        let ending = self.exchange(clock)?;
        self.enclosure.judge(ending, started.elapsed())
    }

    /// Has the server fork once. Returns the child's exit status, or the outcome if there is none.
    fn exchange(&mut self, clock: Duration) -> io::Result<Result<ExitStatus, Outcome>> {
        self.session.clear_trace();
        let test = self.enclosure.test;
        if let Some(case) = test.only_case().filter(|_| self.enclosure.is_cast) {
            self.session.cast(case, &folder_name(test));
        }
        let waiting = self
            .server
            .take()
            .filter(|it| self.forks && it.setting == self.setting());
        let mut server = waiting.map_or_else(|| self.start(), Ok)?;
        let mut answer = [0; 5];
        let exchange = (server.control.write_all(&[1]))
            .and_then(|()| self.await_answer(&server.control, &mut answer, clock));
        let [status @ .., left_strays] = answer;
        let ending = match exchange.as_ref().map_err(io::Error::kind) {
            _ if self.session.get(Header::Steps) > self.session.get(Header::Budget) => {
                Err(Outcome::Timeout)
            }
            Ok(()) => Ok(ExitStatus::from_raw(i32::from_ne_bytes(status))),
            Err(ErrorKind::WouldBlock) => Err(Outcome::Timeout),
            Err(_) if self.session.get(Header::ServerWanted) != 0 => {
                return Err(io::Error::other("it ended before lab's runtime started"));
            }
            Err(_) => Err(Outcome::Crashed),
        };
        if exchange.is_ok() && left_strays == 0 {
            self.server = Some(server);
        } else {
            server.child.end_descendants();
        }
        Ok(ending)
    }

    /// The clock starts again with each order of a batch.
    fn await_answer(
        &self,
        mut control: &UnixStream,
        answer: &mut [u8],
        clock: Duration,
    ) -> io::Result<()> {
        let (mut done, mut since) = (self.session.get(Header::Done), Instant::now());
        loop {
            match control.read_exact(answer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    if done != self.session.get(Header::Done) {
                        (done, since) = (self.session.get(Header::Done), Instant::now());
                    } else if since.elapsed() >= clock {
                        return Err(error);
                    }
                }
                result => return result,
            }
        }
    }

    fn start(&self) -> io::Result<Server> {
        let (control, theirs) = UnixStream::pair()?;
        control.set_read_timeout(Some(GLANCE))?;
        self.session.set(Header::ServerWanted, 1);
        let descriptors = [
            self.session.descriptor(),
            (theirs.as_fd(), layout::CONTROL_FD),
        ];
        let child = self.enclosure.spawn(&descriptors)?;
        Ok(Server {
            child,
            control,
            setting: self.setting(),
        })
    }

    fn setting(&self) -> (Room, u64) {
        (self.enclosure.room, self.stage.epoch())
    }
}

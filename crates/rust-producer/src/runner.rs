//! Runs one instrumented test again and again, each time in a fresh fork.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_process::Child;
use lab_runtime::layout::{self, Header};

use crate::Error;
use crate::enclosure::{Enclosure, Room, Run};
use crate::harness::Test;
use crate::session::Session;
use crate::stage::Stage;

pub(crate) struct Runner<'a> {
    pub session: Session,
    pub enclosure: Enclosure<'a>,
    stage: &'a Stage,
    server: Option<Server>,
}

struct Server {
    child: Child,
    control: UnixStream,
}

impl<'a> Runner<'a> {
    pub fn new(test: &'a Test, stage: &'a Stage, session: Session) -> Result<Self, Error> {
        let enclosure = Enclosure::new(test, &stage.scratch);
        Ok(Self {
            enclosure: enclosure.map_err(Error::file("run", &test.binary.path))?,
            server: None,
            session,
            stage,
        })
    }

    /// Runs the unchanged code in a new process, so that even its addresses are new.
    pub fn run_unchanged(&mut self) -> Result<Run, Error> {
        self.repeat(self.enclosure.test.clock, true)
    }

    pub fn run(&mut self, clock: Duration) -> Result<Run, Error> {
        self.repeat(clock, false)
    }

    /// Runs until neither another run nor too little room can have decided the outcome.
    fn repeat(&mut self, clock: Duration, is_new: bool) -> Result<Run, Error> {
        loop {
            let run = self.stage.perform(self.enclosure.test, |is_alone| {
                if is_new {
                    self.session.clear();
                }
                // Before a run alone, the server's working folder may have been replaced.
                self.server.take_if(|_| is_new || is_alone);
                self.fork(clock)
            })?;
            if !run.needs_room {
                return Ok(run);
            }
            (self.enclosure.room, self.server) = (Room::Wide, None);
        }
    }

    fn fork(&mut self, clock: Duration) -> io::Result<Run> {
        self.enclosure.clear()?;
        let mut server = self.server.take().map_or_else(|| self.start(), Ok)?;
        server.control.set_read_timeout(Some(clock))?;
        self.session.set(Header::Steps, 0);
        let started = Instant::now();
        let mut answer = [0; 5];
        let exchange =
            (server.control.write_all(&[1])).and_then(|()| server.control.read_exact(&mut answer));
        let time = started.elapsed();
        let [status @ .., left_strays] = answer;
        let ending = match exchange.as_ref().map_err(io::Error::kind) {
            _ if self.session.get(Header::Steps) > self.session.get(Header::Budget) => {
                Err(Outcome::Timeout)
            }
            Ok(()) => Ok(ExitStatus::from_raw(i32::from_ne_bytes(status))),
            Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => Err(Outcome::Timeout),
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
        self.enclosure.judge(ending, time)
    }

    fn start(&self) -> io::Result<Server> {
        let (control, theirs) = UnixStream::pair()?;
        self.session.set(Header::ServerWanted, 1);
        let descriptors = [
            self.session.descriptor(),
            (theirs.as_fd(), layout::CONTROL_FD),
        ];
        let child = self.enclosure.spawn(&descriptors)?;
        Ok(Server { child, control })
    }
}

//! A driver's process, which makes one call after another.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use crate::fitness::Turn;
use lab_process::{Program, Sandbox};
use lab_runtime::exchange::{self, EDGE_WORDS, END_OF_TEXT, UNPRINTABLE, Wakeup, Word};
use lab_runtime::layout::{CONTROL_FD, Header};

use crate::confinement::{Confinement, bare_command, nowhere};
use crate::stand_ins;
use lab_producer::{Error, files};
use lab_rust_producer::Builder;
use lab_rust_producer::{Session, Shape};

/// For a call that takes no steps, as when it sleeps or loops in a dependency.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(2);
const TIME_TO_START: Duration = Duration::from_secs(60);
const BAD_SYSTEM_CALL: i32 = 31;

pub(crate) struct Worker {
    pub session: Session,
    /// That of the last call, unless it was stopped.
    pub trail: Vec<Turn>,
    /// How many calls it has made.
    pub calls: u64,
    pub confinement: Rc<Confinement>,
    /// Values of the user's variables. A text that holds one is dropped.
    hidden: Vec<String>,
    program: PathBuf,
    /// It is empty.
    folder: PathBuf,
    process: Option<(Sandbox, Wakeup)>,
    /// Whether the next call needs a new process.
    must_restart: bool,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// With the `Debug` text of each value that has one.
    Returned(Vec<Option<String>>),
    Panicked(Panic),
    /// Its arguments could not be built.
    Refused,
    /// Its input or its result is too large for a test.
    TooLong,
    Stopped(Stop),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Panic {
    /// From the root of the workspace, if it lies there.
    pub file: String,
    pub line: u32,
    pub message: String,
}

/// Why a call took its process with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stop {
    Abort,
    Steps,
    Timeout,
    SystemCall,
    Excluded,
}

impl Worker {
    pub fn new(
        project: &Builder,
        confinement: Rc<Confinement>,
        program: PathBuf,
        shape: Shape,
    ) -> Result<Self, Error> {
        let folder = project.cargo.scratch.join("generation/empty");
        files::remove(&folder)?;
        files::create_folder(&folder)?;
        let session = Session::with_extra_words(shape, exchange::WORDS)?;
        session.extra_words()[Word::NeedsFilter as usize]
            .store(confinement.needs_fence.into(), Relaxed);
        Ok(Self {
            hidden: stand_ins::remaining_values(project),
            session,
            confinement,
            trail: Vec::new(),
            calls: 0,
            process: None,
            must_restart: false,
            program,
            folder,
        })
    }

    /// The next call gets a new process, with other addresses and fresh statics. Every other one
    /// has its calendar set forward.
    pub fn restart(&mut self) {
        self.must_restart = true;
        self.session.extra_words()[Word::IsLater as usize].fetch_xor(1, Relaxed);
    }

    /// Those of the last call.
    pub fn steps(&self) -> u64 {
        self.session.get(Header::Steps)
    }

    pub fn call(&mut self, call: usize, input: &[u64], most_steps: u64) -> Result<Ending, Error> {
        self.trail.clear();
        if input.len() > exchange::INPUT_WORDS {
            return Ok(Ending::TooLong);
        }
        let (sandbox, mut wakeup) = match self.process.take() {
            Some(process) if !self.must_restart => process,
            old => self.start(old)?,
        };
        self.must_restart = false;
        let words = self.session.extra_words();
        let word = |it: Word| &words[it as usize];
        (words[exchange::INPUT..].iter().zip(input)).for_each(|it| it.0.store(*it.1, Relaxed));
        self.session.set(Header::Steps, 0);
        self.session.set(Header::Budget, most_steps);
        word(Word::Call).store(call as u64, Relaxed);
        word(Word::Ending).store(exchange::Ending::Died as u64, Relaxed);
        self.calls += 1;
        let request = self.calls;
        word(Word::Request).store(request, SeqCst);
        let is_done = || word(Word::Reply).load(SeqCst) == request;
        let waited = (wakeup.wake(word(Word::WorkerSleeps)))
            .and_then(|()| wakeup.wait(word(Word::LabSleeps), is_done));
        match waited.map_err(|it| it.kind()) {
            Ok(()) => self.process = Some((sandbox, wakeup)),
            Err(ErrorKind::WouldBlock) => return Ok(Ending::Stopped(Stop::Timeout)),
            Err(_) => return Err(ended_early(sandbox)),
        }
        if word(Word::Ending).load(Relaxed) == exchange::Ending::Unfiltered as u64 {
            return Err(self.confinement.cannot_confine());
        }
        Ok(self.ending(most_steps))
    }

    /// Returns once a new driver is in its `main`. No mutant is active before that.
    fn start(&self, old: Option<(Sandbox, Wakeup)>) -> Result<(Sandbox, Wakeup), Error> {
        let switch = [Header::Site, Header::Choice].map(|word| (word, self.session.get(word)));
        for (word, _) in switch {
            self.session.set(word, 0);
        }
        self.session.set(Header::Budget, u64::MAX);
        let process = match old.and_then(|process| self.renew(process)) {
            Some(process) => process,
            None => self.start_in_new_sandbox()?,
        };
        for (word, value) in switch {
            self.session.set(word, value);
        }
        Ok(process)
    }

    /// Has the driver execute itself anew, which takes far less time than a new sandbox.
    fn renew(&self, (sandbox, mut wakeup): (Sandbox, Wakeup)) -> Option<(Sandbox, Wakeup)> {
        let word = |word: Word| &self.session.extra_words()[word as usize];
        word(Word::Renews).store(1, SeqCst);
        word(Word::Request).store(u64::MAX, SeqCst);
        wakeup.wake(word(Word::WorkerSleeps)).ok()?;
        wakeup.await_start().ok()?;
        Some((sandbox, wakeup))
    }

    fn start_in_new_sandbox(&self) -> Result<(Sandbox, Wakeup), Error> {
        for word in [
            Word::Request,
            Word::Reply,
            Word::WorkerSleeps,
            Word::HasRetired,
            Word::Renews,
        ] {
            self.session.extra_words()[word as usize].store(0, SeqCst);
        }
        let failure = |cause| Error::start("the driver", cause);
        let (sandbox, mut wakeup) = self.spawn().map_err(failure)?;
        wakeup.limit(TIME_TO_START).map_err(failure)?;
        if wakeup.await_start().is_err() {
            return Err(ended_early(sandbox));
        }
        wakeup.limit(TIME_LIMIT).map_err(failure)?;
        Ok((sandbox, wakeup))
    }

    fn spawn(&self) -> io::Result<(Sandbox, Wakeup)> {
        let (ours, theirs) = UnixStream::pair()?;
        let program = Program::isolated(&bare_command(&self.program, &self.folder));
        let descriptors = [self.session.descriptor(), (theirs.as_fd(), CONTROL_FD)];
        let sandbox = self.confinement.spawn(program, &nowhere()?, &descriptors)?;
        Ok((sandbox, Wakeup::new(ours)))
    }

    fn ending(&mut self, most_steps: u64) -> Ending {
        let words = self.session.extra_words();
        let get = |it: Word| words[it as usize].load(Relaxed);
        let is = |ending: exchange::Ending| get(Word::Ending) == ending as u64;
        if is(exchange::Ending::Excluded) {
            return Ending::Stopped(Stop::Excluded);
        } else if is(exchange::Ending::Died) {
            return Ending::Stopped(
                match ExitStatus::from_raw(get(Word::Status) as i32).signal() {
                    Some(BAD_SYSTEM_CALL) => Stop::SystemCall,
                    _ if self.steps() > most_steps => Stop::Steps,
                    _ => Stop::Abort,
                },
            );
        }
        let turns = words[exchange::EDGES..].as_chunks::<EDGE_WORDS>().0.iter();
        self.trail
            .extend(turns.take(get(Word::Edges) as usize).map(|it| {
                let [slots, count, high, low] = it.each_ref().map(|it| it.load(Relaxed));
                Turn {
                    from: (slots >> 32) as u32,
                    to: slots as u32,
                    count: count as u32,
                    gap: u128::from(high) << 64 | u128::from(low),
                }
            }));
        let bytes = words[exchange::OUTPUT..exchange::EDGES].iter();
        let bytes = bytes.flat_map(|it| it.load(Relaxed).to_le_bytes());
        let output = Vec::from_iter(bytes.take(get(Word::OutputBytes) as usize));
        let texts = output
            .strip_suffix(&[END_OF_TEXT])
            .unwrap_or(&output)
            .split(|it| *it == END_OF_TEXT);
        let mut texts = texts.map(|it| {
            let text = String::from_utf8_lossy(it).into_owned();
            let is_hidden = self.hidden.iter().any(|value| text.contains(value));
            (!it.contains(&UNPRINTABLE) && !is_hidden).then_some(text)
        });
        if is(exchange::Ending::Returned) {
            Ending::Returned(texts.collect())
        } else if is(exchange::Ending::Panicked) {
            let mut next = || texts.next().flatten().unwrap_or_default();
            Ending::Panicked(Panic {
                file: next(),
                line: next().parse().unwrap_or(0),
                message: next(),
            })
        } else if is(exchange::Ending::Refused) {
            Ending::Refused
        } else {
            Ending::TooLong
        }
    }
}

/// The error for a driver that is gone, though no call has ended it.
fn ended_early(sandbox: Sandbox) -> Error {
    let advice = match sandbox.finish() {
        Err(cause) => return Error::start("the driver", cause),
        Ok(activity) if activity.refusals.is_empty() => {
            "check that its tests can run with no environment variable set"
        }
        Ok(_) => "code that runs before `main` must do without writes, signals and the network",
    };
    Error::Unusable(format!(
        "a program that links its library ends at once; {advice}"
    ))
}

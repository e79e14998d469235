//! The process of a driver, which makes one call after another and talks through shared memory.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use lab_process::{Program, Sandbox};
use lab_producer::{Error, StateSettings, files};
use lab_runtime::exchange::{self, EDGE_WORDS, END_OF_TEXT, PATTERN, UNPRINTABLE, Wakeup, Word};
use lab_runtime::layout::{CONTROL_FD, Header};
use lab_rust_producer::{Builder, Session, Shape};

use crate::compile::environment::remaining_values;
use crate::compile::instrumented::InstrumentedBuild;
use crate::fitness::approach::Edge;
use crate::run::confinement::{Confinement, bare_command, dev_null};
use crate::run::ending::{Ending, Panic, Stop};

/// The time limit of one generated call, for one that the step limit misses, as when it sleeps.
pub const TIME_LIMIT: Duration = Duration::from_secs(2);
const TIME_TO_START: Duration = Duration::from_secs(60);
/// The number of the signal `SIGSYS`, with which the seccomp filter ends a process.
const BAD_SYSTEM_CALL: i32 = 31;

/// Calls the functions under test in a sandboxed process, which it starts and replaces as needed.
pub struct Worker {
    pub session: Session,
    /// The control-flow edges that the last call took. It is empty if that call was stopped.
    pub edges: Vec<Edge>,
    calls: u64,
    pub confinement: Rc<Confinement>,
    /// The values of the user's environment variables. A result that holds one is not shown.
    hidden: Vec<String>,
    program: PathBuf,
    folder: PathBuf,
    process: Option<(Sandbox, Wakeup)>,
    must_restart: bool,
}

impl Worker {
    /// Makes the worker for the instrumented build. With `states`, it records program states.
    pub fn for_instrumented(
        builder: &Builder,
        confinement: Rc<Confinement>,
        build: &InstrumentedBuild,
        states: Option<&StateSettings>,
    ) -> Result<Self, Error> {
        let shape = Shape {
            slots: build.slots,
            // A probe that has recorded this many states is skipped.
            cap: states.map_or(1, |settings| settings.cap),
            program: &[],
            has_sql_log: false,
        };
        let worker = Self::new(builder, confinement, build.driver.clone(), shape)?;
        if let Some(settings) = states {
            worker.session.set(Header::Wakeful, 1);
            worker.session.set(Header::Depth, settings.depth.into());
        }
        Ok(worker)
    }

    pub fn new(
        builder: &Builder,
        confinement: Rc<Confinement>,
        program: PathBuf,
        shape: Shape,
    ) -> Result<Self, Error> {
        let folder = builder.cargo.scratch.join("generation/empty");
        files::remove(&folder)?;
        files::create_folder(&folder)?;
        let session = Session::with_extra_words(shape, exchange::WORDS)?;
        session.extra_words()[Word::NeedsFilter as usize]
            .store(confinement.needs_filter.into(), Relaxed);
        Ok(Self {
            hidden: remaining_values(builder),
            session,
            confinement,
            edges: Vec::new(),
            calls: 0,
            process: None,
            must_restart: false,
            program,
            folder,
        })
    }

    /// Gives the next call a new process, with other addresses and fresh statics. Every second
    /// process has its clock set forward, to expose results that depend on the date.
    pub fn restart(&mut self) {
        self.must_restart = true;
        self.word(Word::IsLater).fetch_xor(1, Relaxed);
    }

    /// How many steps, which are function calls and turns of loops, the last call took.
    pub fn steps(&self) -> u64 {
        self.session.get(Header::Steps)
    }

    pub fn marks(&self) -> impl Iterator<Item = u32> {
        let taken = self.edges.iter().filter(|edge| edge.from != PATTERN);
        taken.map(|edge| edge.to)
    }

    /// Makes the call with this index on an encoded input in the sandbox, and waits for its end.
    pub fn call(&mut self, call: usize, input: &[u64], max_steps: u64) -> Result<Ending, Error> {
        self.edges.clear();
        if input.len() > exchange::INPUT_WORDS {
            return Ok(Ending::TooLong);
        }
        let (sandbox, mut wakeup) = match self.process.take() {
            Some(process) if !self.must_restart => process,
            old => self.start(old)?,
        };
        self.must_restart = false;
        let words = self.session.extra_words();
        let word = |word: Word| &words[word as usize];
        for (place, value) in words[exchange::INPUT..].iter().zip(input) {
            place.store(*value, Relaxed);
        }
        self.session.set(Header::Steps, 0);
        self.session.set(Header::Budget, max_steps);
        word(Word::Call).store(call as u64, Relaxed);
        word(Word::Ending).store(exchange::Ending::Died as u64, Relaxed);
        self.calls += 1;
        let request = self.calls;
        word(Word::Request).store(request, SeqCst);
        let is_done = || word(Word::Reply).load(SeqCst) == request;
        let waited = wakeup
            .wake(word(Word::WorkerSleeps))
            .and_then(|()| wakeup.wait(word(Word::LabSleeps), is_done));
        match waited.map_err(|error| error.kind()) {
            Ok(()) => self.process = Some((sandbox, wakeup)),
            Err(ErrorKind::WouldBlock) => return Ok(Ending::Stopped(Stop::Timeout)),
            Err(_) => return Err(ended_early(sandbox)),
        }
        if word(Word::Ending).load(Relaxed) == exchange::Ending::Unfiltered as u64 {
            return Err(self.confinement.cannot_confine());
        }
        Ok(self.ending(max_steps))
    }

    fn word(&self, word: Word) -> &AtomicU64 {
        &self.session.extra_words()[word as usize]
    }

    /// Starts a new process for calls with no mutant active, and returns once it is in its `main`.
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

    /// Has the sandboxed process execute itself anew, which is far faster than a new sandbox.
    fn renew(&self, (sandbox, mut wakeup): (Sandbox, Wakeup)) -> Option<(Sandbox, Wakeup)> {
        self.word(Word::Renews).store(1, SeqCst);
        self.word(Word::Request).store(u64::MAX, SeqCst);
        wakeup.wake(self.word(Word::WorkerSleeps)).ok()?;
        wakeup.await_start().ok()?;
        Some((sandbox, wakeup))
    }

    fn start_in_new_sandbox(&self) -> Result<(Sandbox, Wakeup), Error> {
        use Word::{HasRetired, Renews, Reply, Request, WorkerSleeps};
        tracing::debug!(program = %self.program.display(), "starting a driver");
        for word in [Request, Reply, WorkerSleeps, HasRetired, Renews] {
            self.word(word).store(0, SeqCst);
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
        let output = dev_null()?;
        let sandbox = self.confinement.spawn(program, &output, &descriptors)?;
        Ok((sandbox, Wakeup::new(ours)))
    }

    /// Reads from shared memory how the last call ended, and the edges that it took.
    fn ending(&mut self, max_steps: u64) -> Ending {
        let words = self.session.extra_words();
        let get = |word: Word| words[word as usize].load(Relaxed);
        let is = |ending: exchange::Ending| get(Word::Ending) == ending as u64;
        if is(exchange::Ending::Excluded) {
            return Ending::Stopped(Stop::Excluded);
        } else if is(exchange::Ending::Died) {
            let status = ExitStatus::from_raw(get(Word::Status) as i32);
            return Ending::Stopped(match status.signal() {
                Some(BAD_SYSTEM_CALL) => Stop::SystemCall,
                _ if self.steps() > max_steps => Stop::Steps,
                _ => Stop::Abort,
            });
        }
        let (records, _) = words[exchange::EDGES..].as_chunks::<EDGE_WORDS>();
        for record in records.iter().take(get(Word::Edges) as usize) {
            let [slots, count, high, low] = record.each_ref().map(|word| word.load(Relaxed));
            self.edges.push(Edge {
                from: (slots >> 32) as u32,
                to: slots as u32,
                count: count as u32,
                distance: u128::from(high) << 64 | u128::from(low),
            });
        }
        let bytes = words[exchange::OUTPUT..exchange::EDGES].iter();
        let bytes = bytes.flat_map(|word| word.load(Relaxed).to_le_bytes());
        let output = Vec::from_iter(bytes.take(get(Word::OutputBytes) as usize));
        let output = output.strip_suffix(&[END_OF_TEXT]).unwrap_or(&output);
        let mut texts = output.split(|byte| *byte == END_OF_TEXT).map(|bytes| {
            let text = String::from_utf8_lossy(bytes).into_owned();
            let is_hidden = self.hidden.iter().any(|value| text.contains(value));
            (!bytes.contains(&UNPRINTABLE) && !is_hidden).then_some(text)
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
            Ending::Unbuildable
        } else {
            Ending::TooLong
        }
    }
}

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

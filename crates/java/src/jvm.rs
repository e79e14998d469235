//! One JVM in a sandbox, which takes jobs over a socket.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use lab_model::Outcome;
use lab_process::{Activity, Policy, Program, Sandbox};
use lab_producer::isolation::{Monitor, POLL_INTERVAL, TimeLimit};
use lab_producer::{Error, files, last_lines};

use crate::project::Project;

const MAX_FILE_BYTES: u64 = 256 << 20;
const TIME_TO_START: Duration = Duration::from_secs(120);
const STDIN: RawFd = 0;

/// A folder for the files of one JVM, which its sandbox lets it write. Dropping it removes it.
pub struct Draft(PathBuf);

/// A JVM that waits for a job.
pub struct Jvm {
    pub policy: Policy,
    /// How many jobs it has been given.
    pub jobs: usize,
    link: BufReader<UnixStream>,
    log: File,
    sandbox: Sandbox,
    /// It comes last, so that it is removed once the JVM has ended.
    pub draft: Draft,
}

/// The cells of a JVM's answer, or the outcome of a job that got none.
pub type Answer = Result<Vec<String>, Outcome>;

impl Draft {
    pub fn new(project: &Project) -> io::Result<Self> {
        let draft = Self(tempfile::tempdir_in(&project.isolation.temporary)?.keep());
        std::fs::create_dir(draft.temporary())?;
        Ok(draft)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// The temporary folder of the tests.
    pub fn temporary(&self) -> PathBuf {
        self.path("tmp")
    }

    /// Whether a test has left anything in its temporary folder, or has removed that.
    pub fn has_leftovers(&self) -> bool {
        !(self.temporary().read_dir()).is_ok_and(|mut entries| entries.next().is_none())
    }

    /// The option that gives a JVM its temporary folder.
    pub fn option(&self) -> String {
        format!("-Djava.io.tmpdir={}", self.temporary().display())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // If this fails, the next command removes all drafts.
        let _ = files::remove(&self.0);
    }
}

impl Jvm {
    /// Returns once it is ready for a job. What it did until then is in no activity.
    pub fn start(
        project: &Project,
        command: Command,
        policy: Policy,
        draft: Draft,
    ) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(POLL_INTERVAL))?;
        let descriptors = [(theirs.as_fd(), STDIN)];
        let (sandbox, log) = spawn(project, command, &policy, &draft, &descriptors)?;
        drop(theirs);
        let mut jvm = Self {
            link: BufReader::new(ours),
            jobs: 0,
            policy,
            log,
            sandbox,
            draft,
        };
        match jvm.answer(TimeLimit::fixed(TIME_TO_START))? {
            Ok(cells) => project.reads.ignore(Path::new(&cells[0])),
            Err(_) => return Err(jvm.failure()),
        }
        jvm.sandbox.take_activity()?;
        Ok(jvm)
    }

    /// Sends it a job, and waits for the answer.
    pub fn ask(&mut self, job: &str, clock: TimeLimit) -> io::Result<Answer> {
        self.jobs += 1;
        if writeln!(self.link.get_ref(), "{job}").is_err() {
            return Ok(Err(Outcome::Crashed));
        }
        self.answer(clock)
    }

    /// What it has done since the last call. This undoes its writes to restored paths.
    pub fn take_activity(&mut self) -> io::Result<Activity> {
        self.sandbox.take_activity()
    }

    /// Ends it, and returns what it has done since [`Self::take_activity`].
    pub fn finish(self) -> io::Result<Activity> {
        self.sandbox.finish()
    }

    /// For a program that has closed its socket: an error unless it ends with success.
    pub fn check_ending(&mut self) -> io::Result<()> {
        match self.sandbox.wait_at_most(TIME_TO_START)? {
            Some(status) if status.success() => Ok(()),
            _ => Err(self.failure()),
        }
    }

    fn answer(&mut self, clock: TimeLimit) -> io::Result<Answer> {
        // Its heap has a cap of its own, so it needs no share of the memory.
        let (mut watch, mut row) = (Monitor::new(clock, 1), Vec::new());
        loop {
            match self.link.read_until(b'\n', &mut row) {
                Ok(_) if row.pop() == Some(b'\n') => {
                    let text = String::from_utf8_lossy(&row);
                    return Ok(Ok(text.split('\t').map(String::from).collect()));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    if let Some(outcome) = watch.check(&mut self.sandbox, 0)? {
                        return Ok(Err(outcome));
                    }
                }
                _ => return Ok(Err(Outcome::Crashed)),
            }
        }
    }

    /// Why it could not be started, or else what it printed.
    fn failure(&mut self) -> io::Error {
        let ending = self.sandbox.wait_at_most(POLL_INTERVAL);
        match ending.and_then(|_| lab_process::contents(&self.log)) {
            Ok(printed) => io::Error::other(last_lines(&printed)),
            Err(error) => error,
        }
    }
}

/// Runs a JVM that takes no jobs to its end. The inner error is the end of what it printed.
pub fn run_to_end(
    project: &Project,
    command: Command,
    policy: &Policy,
    draft: &Draft,
    limit: Duration,
) -> io::Result<(Result<(), String>, Activity)> {
    let (mut sandbox, log) = spawn(project, command, policy, draft, &[])?;
    let ended = match Monitor::for_tool(limit).wait(&mut sandbox)? {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(last_lines(&lab_process::contents(&log)?)),
        Err(Outcome::Memory) => Err("it took half of the free memory".into()),
        Err(_) => Err(format!("it did not end within {} s", limit.as_secs())),
    };
    Ok((ended, sandbox.finish()?))
}

/// The error for a JVM that could not be run, through no fault of a test.
pub fn failure(project: &Project, cause: io::Error) -> Error {
    if cause.kind() == ErrorKind::StorageFull || project.isolation.check_free_space().is_err() {
        return project.isolation.disk_is_full();
    }
    let mut message = format!("a JVM for its tests failed:\n{cause}");
    if message.contains("AbsentInformationException") {
        message += "\nA class has no names of variables; have its compiler keep them, as with -g.";
    }
    Error::Unusable(message)
}

/// Starts the command in its own folder, or else in the copy. Returns its sandbox, and the file that holds its stderr.
fn spawn(
    project: &Project,
    mut command: Command,
    policy: &Policy,
    draft: &Draft,
    descriptors: &[(BorrowedFd, RawFd)],
) -> io::Result<(Sandbox, File)> {
    let folder = command
        .get_current_dir()
        .unwrap_or(&project.root)
        .to_owned();
    command.current_dir(&folder).env("PWD", &folder);
    command.env("TMPDIR", draft.temporary());
    let policy = Policy {
        file_bytes: MAX_FILE_BYTES,
        ..policy.clone()
    };
    let nowhere = File::options().write(true).open("/dev/null")?;
    let (program, log) = (
        Program::inheriting(&command),
        lab_process::anonymous_file()?,
    );
    let sandbox = Sandbox::spawn(program, &policy, [&nowhere, &log], descriptors)?;
    Ok((sandbox, log))
}

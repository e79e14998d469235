//! Starts a JVM in a sandbox, and sends it jobs over a socket.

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
use lab_producer::{files, last_lines};

use super::session::Session;

const MAX_FILE_BYTES: u64 = 256 << 20;
const TIME_TO_START: Duration = Duration::from_secs(120);
const STDIN: RawFd = 0;

/// A folder for the files of one JVM, which its sandbox lets it write. It is removed when dropped.
pub struct JvmFolder(PathBuf);

/// A sandboxed JVM that runs one test after another on request.
pub struct Jvm {
    pub policy: Policy,
    /// How many test runs this JVM has been asked for.
    pub jobs: usize,
    socket: BufReader<UnixStream>,
    stderr: File,
    pub sandbox: Sandbox,
    // This field comes last, so that the folder is removed once the JVM has ended.
    pub folder: JvmFolder,
}

/// The fields of a JVM's reply about a test run, or the run's outcome if no reply came.
pub type Answer = Result<Vec<String>, Outcome>;

impl JvmFolder {
    /// Creates a folder for one JVM's files, with an empty temporary folder for the tests in it.
    pub fn new(session: &Session) -> io::Result<Self> {
        let folder = Self(tempfile::tempdir_in(&session.isolation.temporary)?.keep());
        std::fs::create_dir(folder.path("tmp"))?;
        Ok(folder)
    }

    /// The path of a file in the JVM's folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Whether a test has left anything in the JVM's temporary folder, or has removed that folder.
    pub fn has_leftovers(&self) -> bool {
        let entries = self.path("tmp").read_dir();
        !entries.is_ok_and(|mut entries| entries.next().is_none())
    }

    /// The JVM option that sets `java.io.tmpdir` to the temporary folder in this folder.
    pub fn tmpdir_option(&self) -> String {
        format!("-Djava.io.tmpdir={}", self.path("tmp").display())
    }
}

impl Drop for JvmFolder {
    fn drop(&mut self) {
        // If this fails, the next session removes the folder.
        let _ = files::remove(&self.0);
    }
}

impl Jvm {
    /// Starts a JVM, and waits until it is ready for a job. Its start-up reads are not recorded.
    pub fn start(
        session: &Session,
        command: Command,
        policy: Policy,
        folder: JvmFolder,
    ) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(POLL_INTERVAL))?;
        let descriptors = [(theirs.as_fd(), STDIN)];
        let (sandbox, stderr) = spawn(session, command, &policy, &folder, &descriptors)?;
        drop(theirs);
        let mut jvm = Self {
            socket: BufReader::new(ours),
            jobs: 0,
            policy,
            stderr,
            sandbox,
            folder,
        };
        match jvm.wait_for_answer(TimeLimit::fixed(TIME_TO_START))? {
            // The first answer is the home folder of the JDK.
            Ok(cells) => session.reads.ignore(Path::new(&cells[0])),
            Err(_) => return Err(jvm.failure()),
        }
        jvm.sandbox.take_activity()?;
        Ok(jvm)
    }

    /// Sends the JVM a job as one line of text, and waits for the answer.
    pub fn ask(&mut self, job: &str, limit: TimeLimit) -> io::Result<Answer> {
        self.jobs += 1;
        if writeln!(self.socket.get_ref(), "{job}").is_err() {
            return Ok(Err(Outcome::Crashed));
        }
        self.wait_for_answer(limit)
    }

    /// Waits for a JVM that has closed its socket, and fails unless it exits with success.
    pub fn check_exit(&mut self) -> io::Result<()> {
        match self.sandbox.wait_at_most(TIME_TO_START)? {
            Some(status) if status.success() => Ok(()),
            _ => Err(self.failure()),
        }
    }

    fn wait_for_answer(&mut self, limit: TimeLimit) -> io::Result<Answer> {
        // Its heap has a cap of its own, so it needs no share of the memory.
        let (mut monitor, mut row) = (Monitor::new(limit, 1), Vec::new());
        loop {
            match self.socket.read_until(b'\n', &mut row) {
                Ok(_) if row.pop() == Some(b'\n') => {
                    let text = String::from_utf8_lossy(&row);
                    return Ok(Ok(text.split('\t').map(String::from).collect()));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    if let Some(outcome) = monitor.check(&mut self.sandbox, 0)? {
                        return Ok(Err(outcome));
                    }
                }
                _ => return Ok(Err(Outcome::Crashed)),
            }
        }
    }

    /// The error for a failed JVM: why it could not be started, or else the end of its stderr.
    fn failure(&mut self) -> io::Error {
        let ending = self.sandbox.wait_at_most(POLL_INTERVAL);
        match ending.and_then(|_| lab_process::contents(&self.stderr)) {
            Ok(printed) => io::Error::other(last_lines(&printed)),
            Err(error) => error,
        }
    }
}

/// Runs a sandboxed JVM that takes no jobs, such as PIT. The inner error says why it failed.
pub fn run_to_end(
    session: &Session,
    command: Command,
    policy: &Policy,
    folder: &JvmFolder,
    limit: Duration,
) -> io::Result<(Result<(), String>, Activity)> {
    let (mut sandbox, stderr) = spawn(session, command, policy, folder, &[])?;
    let ended = match Monitor::for_tool(limit).wait(&mut sandbox)? {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(last_lines(&lab_process::contents(&stderr)?)),
        Err(Outcome::Memory) => Err("it took half of the free memory".into()),
        Err(_) => Err(format!("it did not end within {} s", limit.as_secs())),
    };
    Ok((ended, sandbox.finish()?))
}

/// Starts a command in a sandbox, and returns that with the file that receives its stderr. A
/// command without a working folder runs in the root of the copy.
fn spawn(
    session: &Session,
    mut command: Command,
    policy: &Policy,
    folder: &JvmFolder,
    descriptors: &[(BorrowedFd, RawFd)],
) -> io::Result<(Sandbox, File)> {
    let root = &session.project.root;
    let current = command.get_current_dir().unwrap_or(root).to_owned();
    tracing::debug!("starting a sandboxed JVM in {}", current.display());
    command.current_dir(&current).env("PWD", &current);
    command.env("TMPDIR", folder.path("tmp"));
    let mut policy = policy.clone();
    policy.file_bytes = MAX_FILE_BYTES;
    let stdout = File::options().write(true).open("/dev/null")?;
    let stderr = lab_process::anonymous_file()?;
    let program = Program::inheriting(&command);
    let sandbox = Sandbox::spawn(program, &policy, [&stdout, &stderr], descriptors)?;
    Ok((sandbox, stderr))
}

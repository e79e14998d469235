//! Repeats a user's call of rustc in a sandbox, and talks to the runtime in its proc macros.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_process::{Activity, Links, Policy, Program, Sandbox};
use lab_producer::Error;
use lab_producer::isolation::{Code, Isolation, Monitor, POLL_INTERVAL, Permissions, TimeLimit};
use lab_runtime::layout::{self, Header, expansion};
use tempfile::TempDir;

use super::users::{Users, linked_output};
use crate::session::{Session, Shape};

/// The options of rustc that say what it writes, and where. Lab gives its own.
const OUTPUT_OPTIONS: [&str; 5] = ["--emit", "--out-dir", "-o", "--json", "--error-format"];
const DEP_INFO: &str = "expansion.d";

/// Compiles the users of one instrumented build.
pub(crate) struct Compiler<'a> {
    pub users: &'a Users,
    pub isolation: &'a Isolation,
    pub shape: Shape<'a>,
}

/// One run of rustc on a user.
pub(crate) struct Request<'a> {
    pub user: usize,
    pub goal: Goal,
    /// The folder for the outputs.
    pub folder: &'a Path,
    /// The libraries that are linked from `folder`, and not from cargo's build.
    pub rebuilt: &'a BTreeSet<usize>,
    pub code: Code,
    pub limit: TimeLimit,
}

/// How far rustc goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Expand,
    Check,
    Build,
}

/// A message of the runtime in a proc macro.
pub(crate) enum Event {
    Begins {
        file: PathBuf,
        line: u32,
    },
    /// An expansion has returned tokens with this digest, or has panicked.
    Ended {
        digest: u64,
        may_hold_doctest: bool,
    },
}

/// What the runtime does after an [`Event`].
#[derive(PartialEq, Eq)]
pub(crate) enum Answer {
    GoOn,
    /// Expand the same input once more, with a new allowance of time.
    Repeat,
    /// The compiler is ended, as there is nothing more to learn.
    Stop,
}

/// Follows the expansions of one run of rustc.
pub(crate) trait Listener {
    fn hear(&mut self, event: Event, session: &Session) -> Answer;
}

/// A finished run of rustc.
pub(crate) struct CompilerRun {
    /// `Passed` if the compiler succeeded, `Failed` if not, and else why it was stopped.
    pub outcome: Outcome,
    pub messages: String,
    pub time: Duration,
    pub session: Session,
    /// Whether a macro wrote a file or used the network. Lab cannot repeat that as cargo would.
    pub has_side_effects: bool,
}

impl Compiler<'_> {
    /// Makes a folder for the outputs of the compiler, which goes when it is dropped.
    pub fn folder(&self) -> Result<TempDir, Error> {
        let parent = &self.isolation.temporary;
        TempDir::with_prefix_in("users-", parent).map_err(Error::file("write in", parent))
    }

    /// The program that a user is compiled to in this folder.
    pub fn program(&self, user: usize, folder: &Path) -> PathBuf {
        let output = self.users.all[user].call.output();
        folder.join(output.file_name().unwrap_or_default())
    }

    /// The file in which a run with [`Goal::Expand`] lists what it has read.
    pub fn dep_info(folder: &Path) -> PathBuf {
        folder.join(DEP_INFO)
    }

    /// Runs rustc. `start` sets up the shared memory, and makes the listener. It is called again if
    /// the run must be repeated in another sandbox.
    pub fn run<L: Listener>(
        &self,
        request: &Request,
        start: impl Fn(&Session) -> L,
    ) -> Result<(CompilerRun, L), Error> {
        let mut permissions = Permissions::default();
        let result = self
            .isolation
            .run(&mut permissions, request.code, |policy| {
                let session = Session::new(self.shape).map_err(io::Error::other)?;
                session.set(Header::IsExpanding, 1);
                let mut listener = start(&session);
                let (run, activity) = self.run_under(policy, request, session, &mut listener)?;
                Ok(((run, listener), activity))
            });
        let ((mut run, listener), activity) =
            result.map_err(|cause| Error::start("rustc", cause))?;
        run.has_side_effects =
            permissions != Permissions::default() || !activity.refusals.is_empty();
        if run.outcome == Outcome::Failed {
            self.isolation.check_free_space()?;
        }
        Ok((run, listener))
    }

    fn run_under(
        &self,
        mut policy: Policy,
        request: &Request,
        session: Session,
        listener: &mut impl Listener,
    ) -> io::Result<(CompilerRun, Activity)> {
        policy.traces_reads = policy.links != Links::default();
        let call = &self.users.all[request.user].call;
        let mut command = call.command(&self.options(request));
        command.env("TMPDIR", request.folder);
        let (mut input, messages) = (
            lab_process::anonymous_file()?,
            lab_process::anonymous_file()?,
        );
        input.write_all(call.input.as_deref().unwrap_or_default().as_bytes())?;
        input.rewind()?;
        let (control, theirs) = UnixStream::pair()?;
        let descriptors = [
            session.descriptor(),
            (theirs.as_fd(), layout::CONTROL_FD),
            (input.as_fd(), io::stdin().as_raw_fd()),
        ];
        let (program, started) = (Program::isolated(&command), Instant::now());
        let mut sandbox = Sandbox::spawn(program, &policy, [&messages; 2], &descriptors)?;
        drop(theirs);
        let monitor = Monitor::new(request.limit, rayon::current_num_threads());
        let outcome = converse(&control, &mut sandbox, monitor, &session, listener)?;
        let (time, activity) = (started.elapsed(), sandbox.finish()?);
        let run = CompilerRun {
            messages: String::from_utf8_lossy(&lab_process::contents(&messages)?).into(),
            has_side_effects: false,
            outcome,
            time,
            session,
        };
        Ok((run, activity))
    }

    fn options(&self, request: &Request) -> Vec<String> {
        let (call, folder) = (&self.users.all[request.user].call, request.folder);
        let mut options = call.options_without(&OUTPUT_OPTIONS);
        let rebuilt = request.rebuilt.iter();
        let rebuilt = Vec::from_iter(rebuilt.map(|&user| self.users.all[user].call.output()));
        for option in &mut options {
            let value = option.strip_prefix("--extern=").unwrap_or(option);
            if linked_output(value).is_some_and(|output| rebuilt.contains(&output))
                && let Some(path) = value.split_once('=').map(|(_, path)| Path::new(path))
            {
                let moved = folder.join(path.file_name().unwrap_or_default());
                *option = option.replace(&*path.to_string_lossy(), &moved.to_string_lossy());
            }
        }
        let kinds = match request.goal {
            Goal::Expand => format!("dep-info={}", Self::dep_info(folder).display()),
            Goal::Check => "metadata".into(),
            Goal::Build => call.values("--emit").next().unwrap_or("link").into(),
        };
        options.push(format!("--emit={kinds}"));
        options.push(format!("--out-dir={}", folder.display()));
        options.push(format!("-Ldependency={}", folder.display()));
        options
    }
}

impl CompilerRun {
    /// Whether the runtime ended the compiler, as the macro had used up its budget of steps.
    pub fn is_over_budget(&self) -> bool {
        self.session.get(Header::Steps) > self.session.get(Header::Budget)
    }
}

/// Answers the runtime until the compiler ends or is stopped.
fn converse(
    mut control: &UnixStream,
    sandbox: &mut Sandbox,
    mut monitor: Monitor,
    session: &Session,
    listener: &mut impl Listener,
) -> io::Result<Outcome> {
    control.set_read_timeout(Some(POLL_INTERVAL))?;
    let (mut reader, mut line, mut checked) = (BufReader::new(control), Vec::new(), Instant::now());
    loop {
        match reader.read_until(b'\n', &mut line) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                // A process that the macro started may hold the socket open.
                if let Some(status) = sandbox.wait_at_most(Duration::ZERO)? {
                    return Ok(verdict(status));
                }
            }
            Ok(1..) => {
                let event = Event::parse(&String::from_utf8_lossy(&std::mem::take(&mut line)));
                let answer = event.map_or(Answer::GoOn, |event| listener.hear(event, session));
                let byte = match answer {
                    Answer::Stop => return Ok(Outcome::Passed),
                    Answer::GoOn => expansion::GO_ON,
                    Answer::Repeat => {
                        monitor.restart();
                        expansion::REPEAT
                    }
                };
                // A compiler that is gone shows at the next read.
                let _ = control.write_all(&[byte]);
            }
            _ => {
                return Ok(monitor
                    .wait(sandbox)?
                    .map_or_else(|stopped| stopped, verdict));
            }
        }
        if checked.elapsed() >= POLL_INTERVAL {
            checked = Instant::now();
            if let Some(outcome) = monitor.check(sandbox, session.get(Header::Steps))? {
                return Ok(outcome);
            }
        }
    }
}

fn verdict(status: std::process::ExitStatus) -> Outcome {
    if status.success() {
        Outcome::Passed
    } else {
        Outcome::Failed
    }
}

impl Event {
    fn parse(line: &str) -> Option<Self> {
        let (kind, rest) = line.trim_end_matches('\n').split_once(' ')?;
        let (number, rest) = rest.split_once(' ')?;
        Some(match kind {
            expansion::BEGINS => Self::Begins {
                line: number.parse().ok()?,
                file: rest.into(),
            },
            _ => Self::Ended {
                digest: number.parse().ok()?,
                may_hold_doctest: rest.parse().ok()?,
            },
        })
    }
}

//! Expands each user with the unchanged macros, and keeps what each expansion showed.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use lab_model::{Outcome, TestId};
use lab_producer::isolation::{Code, TimeLimit};
use lab_producer::{Error, last_lines};
use lab_runtime::layout::Header;
use rayon::prelude::*;

use super::compiler::{Answer, Compiler, Event, Goal, Listener, Request};
use super::credit::Credit;
use super::users::Users;
use crate::build::{Builder, Harness};
use crate::cargo::DepInfo;
use crate::run::pool::Pool;
use crate::session::{Session, Shape};

/// How many times as long as cargo's whole build one run of rustc may take, besides [`SPARE_TIME`].
const SLACK: u32 = 10;
const SPARE_TIME: Duration = Duration::from_secs(20);

/// The expansions of all users. `T` is what is kept of the shared memory after each.
pub(crate) struct Survey<T> {
    /// What each user showed, by its position. `None` for one that no test is built from.
    pub users: Vec<Option<Expanded<T>>>,
    /// The passing tests in each user, by its position.
    pub tests: Vec<Vec<TestId>>,
}

/// One run of rustc that expanded a user.
pub(crate) struct Expanded<T> {
    pub expansions: Vec<Expansion<T>>,
    /// The digest of each output, in order.
    pub digests: Vec<u64>,
    /// Whether all of the macros' code ran inside an entry point that reports its output.
    pub is_comparable: bool,
    pub may_hold_doctest: bool,
    pub has_side_effects: bool,
    pub outcome: Outcome,
    pub messages: String,
    /// The calls and loop iterations of the macros.
    pub steps: u64,
    pub time: Duration,
    /// The real paths of the files that the compiler read.
    pub files: BTreeSet<PathBuf>,
}

/// One call of a proc macro, or a stretch of its code that ran outside a known entry point.
pub(crate) struct Expansion<T> {
    /// The file and the line of the call.
    place: Option<(PathBuf, u32)>,
    /// The tests to which the expansion is credited.
    pub tests: Vec<TestId>,
    pub shown: T,
}

/// How a survey uses the shared memory.
pub(crate) struct Instruments<'a, T> {
    pub shape: Shape<'a>,
    /// Sets up the memory before the compiler starts.
    pub prepare: &'a (dyn Fn(&Session) + Sync),
    /// Reads what one expansion has left in the memory.
    pub read: &'a (dyn Fn(&Session) -> T + Sync),
}

struct Recorder<'a, T> {
    read: &'a (dyn Fn(&Session) -> T + Sync),
    place: Option<(PathBuf, u32)>,
    expansions: Vec<Expansion<T>>,
    digests: Vec<u64>,
    is_comparable: bool,
    may_hold_doctest: bool,
    steps: u64,
}

impl Users {
    /// The time after which a run of rustc is stopped, if nothing else is known of it.
    pub fn time_limit(&self) -> TimeLimit {
        TimeLimit::fixed(self.build_time * SLACK + SPARE_TIME)
    }
}

impl<T: Send> Survey<T> {
    /// Expands each user that a passing test is built from. It drops from the pool each test that
    /// only compiles, unless a macro takes part in that.
    pub fn take<U: Send>(
        builder: &Builder,
        users: &Users,
        pool: &mut Pool<U>,
        instruments: &Instruments<T>,
    ) -> Result<Self, Error> {
        for (_, test, _) in pool.passing() {
            users.check_known(test)?;
        }
        let holders = pool
            .passing()
            .filter_map(|(_, test, _)| users.holding(test));
        let mut needed = BTreeSet::from_iter(holders.flat_map(|user| users.built_for(user)));
        needed.extend((0..users.all.len()).filter(|&user| users.all[user].runs_while_building));
        let compiler = Compiler {
            isolation: &pool.isolation,
            shape: instruments.shape,
            users,
        };
        let progress = builder.progress;
        progress.phase("expanding proc macros", Some(needed.len() as u64));
        let runs = (0..users.all.len())
            .into_par_iter()
            .with_max_len(1)
            .map(|user| {
                if !needed.contains(&user) {
                    return Ok(None);
                }
                let expanded = expand(&compiler, user, instruments)?;
                progress.advance(1);
                Ok(Some(expanded))
            });
        let mut survey = Self {
            users: runs.collect::<Result<_, Error>>()?,
            tests: vec![Vec::new(); users.all.len()],
        };
        let expands = |user: usize| survey.users[user].as_ref().is_some_and(Expanded::expands);
        pool.tests.retain(|(test, _)| {
            let mut parts = users
                .holding(test)
                .into_iter()
                .flat_map(|user| users.built_for(user));
            test.runs() || parts.any(expands)
        });
        let mut must_fail = HashMap::new();
        for (id, test, _) in pool.passing() {
            if let Some(user) = users.holding(test) {
                survey.tests[user].push(id);
                must_fail.insert(
                    user,
                    test.binary.harness == Harness::Compiler { should_fail: true },
                );
            }
        }
        let credit = Credit::new(builder, users, pool, &survey.tests);
        for (user, expanded) in survey.users.iter_mut().enumerate() {
            let Some(expanded) = expanded else { continue };
            let is_expected = expanded.outcome == Outcome::Passed
                || expanded.outcome == Outcome::Failed && must_fail.get(&user) == Some(&true);
            if !is_expected {
                return Err(cannot_repeat(users.all[user].name(), expanded));
            }
            for expansion in &mut expanded.expansions {
                expansion.tests = credit.tests(user, expansion.place.as_ref());
            }
        }
        Ok(survey)
    }

    /// All expansions, each with the position of its user.
    pub fn expansions(&self) -> impl Iterator<Item = (usize, &Expansion<T>)> {
        let users = self.users.iter().enumerate();
        users.flat_map(|(user, expanded)| {
            let expansions = expanded.iter().flat_map(|expanded| &expanded.expansions);
            expansions.map(move |expansion| (user, expansion))
        })
    }
}

impl<T> Expanded<T> {
    /// Whether any measured code of a macro ran.
    pub fn expands(&self) -> bool {
        !self.expansions.is_empty()
    }
}

fn expand<T>(
    compiler: &Compiler,
    user: usize,
    instruments: &Instruments<T>,
) -> Result<Expanded<T>, Error> {
    let folder = compiler.folder()?;
    let request = Request {
        goal: Goal::Expand,
        folder: folder.path(),
        rebuilt: &BTreeSet::new(),
        code: Code::Unchanged,
        limit: compiler.users.time_limit(),
        user,
    };
    let (run, mut recorder) = compiler.run(&request, |session| {
        // Each expansion must report all that it reaches, not only what is new to the process.
        session.set(Header::Wakeful, 1);
        (instruments.prepare)(session);
        Recorder {
            read: instruments.read,
            place: None,
            expansions: Vec::new(),
            digests: Vec::new(),
            is_comparable: true,
            may_hold_doctest: false,
            steps: 0,
        }
    })?;
    recorder.keep_unreported(&run.session);
    let start = &compiler.users.all[user].call.folder;
    let read = DepInfo::of_file(&Compiler::dep_info(folder.path())).unwrap_or_default();
    let files = read.paths.iter().map(|path| start.join(path));
    Ok(Expanded {
        files: files.flat_map(|path| path.canonicalize()).collect(),
        expansions: recorder.expansions,
        digests: recorder.digests,
        is_comparable: recorder.is_comparable,
        may_hold_doctest: recorder.may_hold_doctest,
        steps: recorder.steps,
        has_side_effects: run.has_side_effects,
        outcome: run.outcome,
        messages: run.messages,
        time: run.time,
    })
}

fn cannot_repeat<T>(name: &str, expanded: &Expanded<T>) -> Error {
    Error::Unusable(format!(
        "cargo compiles {name}, but lab cannot repeat that call of rustc to measure its proc macros \
         ({}):\n{}\nLook for the cause in its compiler wrapper, or leave the macros out with \
         --exclude.",
        expanded.outcome.name(),
        last_lines(expanded.messages.as_bytes())
    ))
}

impl<T> Recorder<'_, T> {
    fn keep(&mut self, session: &Session) {
        self.expansions.push(Expansion {
            place: self.place.take(),
            tests: Vec::new(),
            shown: (self.read)(session),
        });
        self.steps += session.get(Header::Steps);
        session.clear();
        session.clear_trace();
    }

    /// Keeps what has run since the last expansion ended, if anything has.
    fn keep_unreported(&mut self, session: &Session) {
        if session.get(Header::Steps) > 0 || !session.flagged().is_empty() {
            self.is_comparable = false;
            self.keep(session);
        }
    }
}

impl<T> Listener for Recorder<'_, T> {
    fn hear(&mut self, event: Event, session: &Session) -> Answer {
        match event {
            Event::Begins { file, line } => {
                self.keep_unreported(session);
                self.place = Some((file, line));
            }
            Event::Ended {
                digest,
                may_hold_doctest,
            } => {
                self.digests.push(digest);
                self.may_hold_doctest |= may_hold_doctest;
                self.keep(session);
            }
        }
        Answer::GoOn
    }
}

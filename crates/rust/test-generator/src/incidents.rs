//! The calls that panic or are stopped: one for each place, or each call and cause.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Incident;
use crate::explorer::{Case, Explorer, MAX_STEPS};
use crate::worker::{Ending, Panic, Stop, TIME_LIMIT};
use lab_rust_producer::Builder;
use lab_rust_producer::SourceFile;

/// A panic on a line with one of these is asked for. `debug_assert!` and `unreachable!` state what
/// their author took to be impossible.
const DELIBERATE: [&str; 5] = ["panic!", "assert!", "assert_eq!", "assert_ne!", ".expect("];
/// How the panics of the language and its library begin. Those can lie on such a line too.
const ACCIDENTAL: [&str; 8] = [
    "attempt to ",
    "index out of",
    "called `",
    "range ",
    "slice index",
    "byte index",
    "capacity overflow",
    "internal error",
];

#[derive(Default)]
pub(crate) struct Incidents(BTreeMap<Cause, (Case, Ending)>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Panic(String, u32),
    Stop(Stop, usize),
}

impl Incidents {
    pub fn note(&mut self, case: &Case, ending: &Ending) {
        if let Some(cause) = cause(case, ending) {
            (self.0.entry(cause)).or_insert_with(|| (case.clone(), ending.clone()));
        }
    }
}

impl Panic {
    pub fn is_deliberate(&self, project: &Builder) -> bool {
        let line = (self.source(project)).and_then(|it| it.source.text_of_line(self.line));
        let code = line
            .and_then(|it| it.split("//").next())
            .unwrap_or_default();
        DELIBERATE.iter().any(|it| code.contains(it))
            && !code.contains("debug_assert")
            && !ACCIDENTAL.iter().any(|it| self.message.starts_with(it))
    }

    /// What a test expects of its message.
    pub fn gist(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    fn source<'a>(&self, project: &'a Builder) -> Option<&'a SourceFile> {
        let path = project.workspace.join(&self.file);
        project.sources.files.iter().find(|it| it.path == path)
    }
}

/// Each with a small input.
pub(crate) fn describe(explorer: &mut Explorer) -> Vec<Incident> {
    let incidents = std::mem::take(&mut explorer.incidents);
    let describe = |(wanted, (case, mut ending)): (Cause, (Case, Ending))| {
        let case = match ending {
            Ending::Stopped(Stop::Timeout) => case,
            _ => explorer.shrink(case, &mut |explorer, case| {
                let same = explorer
                    .run(case)
                    .filter(|it| cause(case, it).as_ref() == Some(&wanted));
                same.map(|it| ending = it).is_some()
            }),
        };
        let (kind, message, panic) = match &ending {
            Ending::Panicked(it) => ("panic", it.message.clone(), Some(it)),
            Ending::Stopped(Stop::Steps) => (
                "steps",
                format!("it takes more than {MAX_STEPS} steps"),
                None,
            ),
            Ending::Stopped(Stop::Timeout) => (
                "timeout",
                format!("it takes more than {TIME_LIMIT:?}"),
                None,
            ),
            Ending::Stopped(Stop::SystemCall) => (
                "system-call",
                "it would use a file, the network or a program".into(),
                None,
            ),
            Ending::Stopped(Stop::Excluded) => (
                "excluded",
                "it would enter an excluded function".into(),
                None,
            ),
            _ => (
                "abort",
                "it ends the process, or runs out of stack or memory".into(),
                None,
            ),
        };
        let project = explorer.project;
        Incident {
            input: explorer.catalogue.calls[case.call].example(&case.input),
            // That of a `#[track_caller]` function lies in the driver.
            location: panic
                .filter(|it| {
                    it.source(project).is_some()
                        || !Path::new(&it.file).starts_with(&project.cargo.scratch)
                })
                .map(|it| {
                    format!(
                        "{}:{}",
                        it.source(project).map_or(&it.file, |it| &it.name),
                        it.line
                    )
                }),
            deliberate: panic.is_some_and(|it| it.is_deliberate(project)),
            kind,
            message,
        }
    };
    incidents.0.into_iter().map(describe).collect()
}

fn cause(case: &Case, ending: &Ending) -> Option<Cause> {
    match ending {
        Ending::Panicked(it) => Some(Cause::Panic(it.file.clone(), it.line)),
        Ending::Stopped(stop) => Some(Cause::Stop(*stop, case.call)),
        _ => None,
    }
}

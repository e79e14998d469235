//! What the last run on a subject found, less all that the edits since may have changed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexSet;
use lab_model::{Mutant, Outcome};
use lab_mutant_generator::{Judgement, Preset};
use serde::{Deserialize, Serialize};

use crate::baseline::Baseline;
use crate::digest::{self, Digest, Digester};
use crate::enclosure::Room;
use crate::harness::Test;
use crate::outline::Outline;
use crate::project::Project;
use crate::settle::Settled;
use crate::trace::{Entered, Ran, Trace};
use crate::{Error, Shortcut, files, line_numbers};

pub(crate) struct History {
    file: PathBuf,
    outline: Outline,
    stored: Stored,
}

/// A cache, and no stored format: any other build of `lab` has another context, and ignores it.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    context: Digest,
    lines: Digest,
    bodies: Vec<Digest>,
    /// What the build scripts made. `None` until there has been a build.
    generated: Option<Digest>,
    /// By the number of the function.
    judgements: BTreeMap<usize, Judgement>,
    /// By the name of the test.
    rows: BTreeMap<String, Row>,
    /// Many runs enter the same functions.
    paths: Mutex<IndexSet<Entered>>,
}

/// The runs of one test.
#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    code: Digest,
    room: Room,
    /// Of its run on the unchanged code, unless that entered an edited function.
    trace: Option<Trace>,
    runs: BTreeMap<Key, Run>,
}

/// A mutant's id as a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key(u64);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Run {
    pub outcome: Outcome,
    steps: u64,
    path: u32,
}

impl History {
    /// Must be called before the copy is instrumented.
    pub fn open(project: &Project, preset: Preset) -> Result<Self, Error> {
        let outline = Outline::of(project);
        let context = digest::context(project)?
            .and(outline.frame)
            .and(preset.to_string())
            .finish();
        let file = project.cargo.scratch.join(format!("history-{preset}"));
        let stored = (project
            .workshop
            .takes(Shortcut::Reuse)
            .then(|| load(&file))
            .flatten())
        .filter(|it| it.context == context && it.bodies.len() == outline.bodies.len());
        let mut history = Self {
            stored: stored.unwrap_or_else(|| Stored {
                context,
                ..Stored::default()
            }),
            file,
            outline,
        };
        history.forget_edited();
        Ok(history)
    }

    pub fn judgements(&self) -> &BTreeMap<usize, Judgement> {
        &self.stored.judgements
    }

    /// Takes in a build. False if that relied on judgements which are void, and are now forgotten.
    pub fn confirm(
        &mut self,
        project: &Project,
        built: &Settled,
        judgements: Vec<(usize, Judgement)>,
    ) -> bool {
        let stored = &mut self.stored;
        if (stored.generated.replace(built.generated)).is_some_and(|it| it != built.generated) {
            self.forget_all();
            return false;
        }
        stored.judgements.extend(judgements);
        let lines = std::mem::replace(&mut stored.lines, self.outline.lines);
        if lines != stored.lines
            && !stored.rows.is_empty()
            && line_numbers::may_be_seen(project, built)
        {
            stored.rows.clear();
        }
        true
    }

    /// Keeps those runs of a test that would end as they did, given its new baseline.
    pub fn renew(&mut self, test: &Test, baseline: &Baseline) {
        let mut code = Digester::default();
        for case in &test.cases {
            let own_name = case.rsplit("::").next().unwrap_or(case);
            code.and(case).and(
                self.outline
                    .tests
                    .get(own_name)
                    .unwrap_or(&Digest::default()),
            );
        }
        let (code, room, trace) = (code.finish(), baseline.room, Some(baseline.trace));
        let old = self
            .stored
            .rows
            .remove(&test.name)
            .filter(|it| (it.code, it.room) == (code, room));
        let runs = match old {
            Some(old) if old.trace == trace => old.runs,
            // Only the budget is new. A timeout by the clock has too few steps, and goes too.
            Some(Row {
                trace: None,
                mut runs,
                ..
            }) => {
                runs.retain(|_, it| {
                    (it.outcome == Outcome::Timeout) == (it.steps > baseline.budget())
                });
                runs
            }
            // It depends on something that we do not know.
            _ => BTreeMap::new(),
        };
        (self.stored.rows).insert(
            test.name.clone(),
            Row {
                code,
                room,
                trace,
                runs,
            },
        );
    }

    pub fn outcome(&self, test: &Test, mutant: Key) -> Option<Outcome> {
        Some(self.stored.rows.get(&test.name)?.runs.get(&mutant)?.outcome)
    }

    /// The form in which a run is held.
    pub fn condense(&self, Ran { outcome, trace }: Ran) -> Run {
        let mut paths = self
            .stored
            .paths
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let path = paths.insert_full(trace.entered).0 as u32;
        Run {
            outcome,
            steps: trace.steps,
            path,
        }
    }

    pub fn record(&mut self, test: &Test, runs: impl Iterator<Item = (Key, Run)>) {
        if let Some(row) = self.stored.rows.get_mut(&test.name) {
            row.runs.extend(runs);
        }
    }

    pub fn forget_runs(&mut self) {
        self.stored.rows.clear();
    }

    /// It only saves time, so a failure to write it is no error.
    pub fn save(mut self) {
        let paths = self
            .stored
            .paths
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let (all, mut places) = (std::mem::take(paths), BTreeMap::new());
        for run in self
            .stored
            .rows
            .values_mut()
            .flat_map(|it| it.runs.values_mut())
        {
            let place = places.entry(run.path);
            run.path = *place.or_insert_with(|| paths.insert_full(all[run.path as usize]).0 as u32);
        }
        if let Ok(bytes) = postcard::to_stdvec(&self.stored) {
            let _ = files::write(&self.file, [&seal(&bytes)[..], &bytes].concat());
        }
    }

    fn forget_edited(&mut self) {
        let old = std::mem::replace(&mut self.stored.bodies, self.outline.bodies.clone());
        let mut edited = Entered::default();
        for number in (0..old.len()).filter(|&it| old[it] != self.outline.bodies[it]) {
            edited.insert(number);
            if self
                .stored
                .judgements
                .remove(&number)
                .is_some_and(|it| it.is_untouched)
            {
                // It does not tell when it is entered.
                self.stored.rows.clear();
            }
        }
        let paths = self
            .stored
            .paths
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let is_void: Vec<bool> = paths.iter().map(|it| it.meets(&edited)).collect();
        for row in self.stored.rows.values_mut() {
            row.trace.take_if(|it| it.entered.meets(&edited));
            row.runs.retain(|_, it| !is_void[it.path as usize]);
        }
    }

    fn forget_all(&mut self) {
        self.stored.generated = None;
        self.stored.judgements.clear();
        self.stored.rows.clear();
    }
}

impl Key {
    pub fn of(mutant: &Mutant) -> Self {
        Self(u64::from_str_radix(&mutant.id, 16).expect("an id is 12 hexadecimal digits"))
    }
}

fn load(file: &std::path::Path) -> Option<Stored> {
    let bytes = std::fs::read(file).ok()?;
    let (sealed, content) = bytes.split_first_chunk()?;
    (*sealed == seal(content)).then(|| postcard::from_bytes(content).ok())?
}

/// Tells a whole file of this very build of `lab` from any other.
fn seal(content: &[u8]) -> Digest {
    let program = std::env::current_exe().and_then(|it| it.metadata()).ok();
    let stamp = program.map(|it| (it.len(), it.modified().ok()));
    Digester::default()
        .and(format!("{stamp:?}"))
        .and(content)
        .finish()
}

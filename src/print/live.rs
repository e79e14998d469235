//! The results of the mutants while a run is under way, for a command that shows them.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lab_model::{KillMatrix, Mutant, PartialMatrix};
use lab_report::mutants::describe;

use super::terminal;

/// How many survivors are printed as they are found, unless all are asked for.
const FEW: usize = 5;

static WATCH: Mutex<Option<Watch>> = Mutex::new(None);

/// A kill matrix that the threads of a run are filling.
pub type SharedMatrix = Arc<Mutex<PartialMatrix>>;

struct Watch {
    /// The ids of the survivors that are no news.
    accepted: HashSet<String>,
    /// How many more survivors are printed, or `None` once that has stopped.
    room: Option<usize>,
    matrix: SharedMatrix,
}

/// What is known of the mutants of an unfinished run.
#[derive(Default)]
pub struct Known {
    pub matrix: KillMatrix,
    /// The ids of the mutants that have no result yet.
    pub untested: HashSet<String>,
    /// The text of the mutated files, by their paths.
    pub sources: BTreeMap<String, String>,
}

/// From now on, prints survivors that are not `accepted` on stderr when they are found: `all` of
/// them, or else the first few.
pub fn watch(accepted: HashSet<String>, all: bool) {
    let room = Some(if all { usize::MAX } else { FEW });
    let matrix = SharedMatrix::default();
    *lock(&WATCH) = Some(Watch {
        accepted,
        room,
        matrix,
    });
}

/// The results that have come in since [`watch`] was called.
pub fn known() -> Known {
    let Some(watch) = &*lock(&WATCH) else {
        return Known::default();
    };
    let partial = lock(&watch.matrix);
    let (matrix, untested) = partial.known();
    Known {
        sources: partial.sources.clone(),
        matrix,
        untested,
    }
}

/// The matrix that a progress bar is to fill: the watched one, or else a new one.
pub(super) fn matrix() -> SharedMatrix {
    let watch = lock(&WATCH);
    let watched = watch.as_ref().map(|watch| Arc::clone(&watch.matrix));
    watched.unwrap_or_default()
}

/// Prints a survivor, if the command watches for them.
pub(super) fn announce(survivor: &Mutant) {
    let mut watch = lock(&WATCH);
    let Some(watch) = watch
        .as_mut()
        .filter(|watch| !watch.accepted.contains(&survivor.id))
    else {
        return;
    };
    match watch.room {
        Some(1..) => terminal::progress_line(describe(survivor, "survived").trim_end()),
        Some(0) => terminal::progress_line(
            "More survive; the result will rank them. --long prints each when it is found.",
        ),
        None => {}
    }
    watch.room = watch.room.and_then(|room| room.checked_sub(1));
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

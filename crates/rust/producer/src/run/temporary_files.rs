//! The temporary files through which tests could meet when they share one temporary folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use lab_process::Activity;

/// What a run has done in its temporary folder, by paths from there. Paths with a part that
/// `tempfile` has drawn are left out, as no other test can guess them.
#[derive(Clone, Default)]
pub(crate) struct TemporaryFiles {
    written: BTreeSet<PathBuf>,
    /// The written paths that were only created, before the run started any program.
    prepared: BTreeSet<PathBuf>,
    opened: BTreeSet<PathBuf>,
    looked_up: BTreeSet<PathBuf>,
    /// Whether the run has also written outside its temporary folder.
    pub writes_elsewhere: bool,
}

impl TemporaryFiles {
    /// `parent` holds the temporary folder of each run.
    pub fn of(activity: &Activity, parent: &Path) -> Self {
        let named = |paths: &BTreeSet<PathBuf>| {
            let paths = paths.iter().filter_map(|path| inside(path, parent));
            BTreeSet::from_iter(paths.filter(|path| !is_drawn(path)))
        };
        let mut written = activity.written.iter();
        Self {
            writes_elsewhere: activity.ran_unseen || written.any(|path| !path.starts_with(parent)),
            written: named(&activity.written),
            prepared: named(&activity.prepared),
            opened: named(&activity.opened),
            looked_up: named(&activity.looked_up),
        }
    }

    /// Whether this run uses no temporary path, and writes to no place, that the `other` does not.
    pub fn is_within(&self, other: &Self) -> bool {
        let is_known =
            |path: &PathBuf| other.looked_up.contains(path) || other.opened.contains(path);
        (other.writes_elsewhere || !self.writes_elsewhere)
            && self.written.is_subset(&other.written)
            && self.opened.is_subset(&other.opened)
            && self.looked_up.iter().all(is_known)
    }

    /// The positions of the runs that could find what another has left, or leave what it finds. Unless
    /// the tests' own process `holds_mutants`, a folder that each first makes itself does not count.
    pub fn meeting(runs: &[&Self], holds_mutants: bool) -> BTreeSet<usize> {
        let (mut writers, mut fillers) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (number, run) in runs.iter().enumerate() {
            for path in &run.written {
                writers.entry(path).or_default().push(number);
                fillers.entry(path.parent()).or_default().push(number);
            }
        }
        let mut meeting = BTreeSet::new();
        for (number, run) in runs.iter().enumerate() {
            let mut others = BTreeSet::new();
            for path in run.written.iter().chain(&run.looked_up).chain(&run.opened) {
                let is_prepared = |run: &Self| !holds_mutants && run.prepared.contains(path);
                let all = writers.get(path).into_iter().flatten().copied();
                others.extend(all.filter(|other| !is_prepared(runs[*other]) || !is_prepared(run)));
            }
            for folder in &run.opened {
                others.extend(fillers.get(&Some(folder.as_path())).into_iter().flatten());
            }
            others.insert(number);
            if others.len() > 1 {
                meeting.extend(others);
            }
        }
        meeting
    }
}

/// Whether two runs of a test write the same temporary paths, but for those that `tempfile` draws.
/// A name that holds the id of the process differs between them, yet is one for all tests of a binary.
pub(super) fn has_fixed_names(runs: [&Activity; 2], parent: &Path) -> bool {
    let [one, other] = runs
        .map(|run| BTreeSet::from_iter(run.written.iter().filter_map(|path| inside(path, parent))));
    let is_in_both = |path: &PathBuf| one.contains(path) && other.contains(path);
    one.union(&other)
        .all(|path| is_in_both(path) != is_drawn(path))
}

/// A path from the temporary folder that it lies in, if it lies in one.
fn inside(path: &Path, parent: &Path) -> Option<PathBuf> {
    let mut inside = PathBuf::new();
    for part in path.strip_prefix(parent).ok()?.components().skip(1) {
        if part == Component::ParentDir {
            inside.pop();
        } else {
            inside.push(part);
        }
    }
    Some(inside)
}

/// Whether a part of a path starts as the names of `tempfile` do: `.tmp` and six letters or digits.
fn is_drawn(path: &Path) -> bool {
    path.iter().any(|name| {
        let rest = name.as_encoded_bytes().strip_prefix(b".tmp");
        let drawn = rest.and_then(|rest| rest.get(..6));
        drawn.is_some_and(|drawn| drawn.iter().all(u8::is_ascii_alphanumeric))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run from words such as `w:a/b`, for a path that is written, prepared, opened or looked up.
    fn activity(words: &str) -> Activity {
        let mut activity = Activity::default();
        for (kind, path) in words.split(' ').filter_map(|word| word.split_once(':')) {
            let path = Path::new("/parent/own").join(path);
            let sets = match kind {
                "w" => vec![&mut activity.written],
                "p" => vec![&mut activity.written, &mut activity.prepared],
                "o" => vec![&mut activity.opened],
                _ => vec![&mut activity.looked_up],
            };
            for set in sets {
                set.insert(path.clone());
            }
        }
        activity
    }

    fn run(words: &str) -> TemporaryFiles {
        TemporaryFiles::of(&activity(words), "/parent".as_ref())
    }

    #[test]
    fn names_are_fixed_if_just_the_drawn_ones_differ_between_runs() {
        let check =
            |one, other| has_fixed_names([&activity(one), &activity(other)], "/parent".as_ref());
        assert!(check("w:a w:.tmpAAAAAA/b", "w:a w:.tmpBBBBBB/b"));
        assert!(!check("w:app-7", "w:app-9"));
        assert!(!check("w:.tmpconfig", "w:.tmpconfig"));
    }

    /// Whether two runs meet. A third, which has a file of its own, never does.
    fn meet(one: &str, other: &str, holds_mutants: bool) -> bool {
        let runs = [&run(one), &run("w:own/file"), &run(other)];
        let meeting = TemporaryFiles::meeting(&runs, holds_mutants);
        assert!(!meeting.contains(&1));
        meeting == BTreeSet::from([0, 2])
    }

    #[test]
    fn runs_meet_where_one_writes_what_the_other_uses_or_lists() {
        assert!(!meet("w:a o:a", "w:b o:b l:c", true));
        assert!(!meet("w:.tmpAb12cD/a", "w:.tmpAb12cD/a", true));
        for other in ["w:a", "l:b/../a", "o:", "o:.tmp_cache"] {
            assert!(meet("w:a w:.tmp_cache", other, true), "{other}");
        }
    }

    #[test]
    fn a_common_folder_is_harmless_only_if_no_mutant_can_have_made_it() {
        assert!(!meet("p:all p:all/a", "p:all p:all/b l:all", false));
        assert!(meet("p:all p:all/a", "p:all p:all/b", true));
        for other in ["w:all w:all/b", "l:all", "p:all o:all"] {
            assert!(meet("p:all p:all/a", other, false), "{other}");
        }
    }

    #[test]
    fn a_run_strays_if_it_uses_another_path_or_writes_what_was_only_read() {
        let unchanged = run("w:a o:b");
        assert!(run("w:a l:b w:.tmp123456").is_within(&unchanged));
        for words in ["w:b", "o:c", "l:c", "w:/elsewhere"] {
            assert!(!run(words).is_within(&unchanged), "{words}");
        }
    }
}

//! Finds the mutants of a run that the entries of a baseline stand for.

use std::collections::{BTreeMap, HashMap, HashSet};

use lab_model::text::without_bom;
use lab_model::{KillMatrix, MutantId, Shard, Status, Viability};

use super::file::{Baseline, Entry, replaces_body, without_spaces};

/// A run of mutants, with what a baseline needs to know about the code.
pub struct Run<'a> {
    /// The listed mutants, and the results of the tests on them.
    pub matrix: &'a KillMatrix,
    /// Which of the subject's mutants are listed and tested.
    pub extent: Extent,
    /// Turns the path of a mutant's file into its path from the root of the workspace.
    pub path_of: &'a dyn Fn(&str) -> String,
    /// Reads a file by its path from the root of the workspace. `None` if it is not there.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

/// Which mutants of each function a run lists and tests.
#[derive(Clone, Copy)]
pub struct Extent {
    /// The part of the listed mutants on which tests ran; all if `None`.
    pub shard: Option<Shard>,
    /// Whether only the mutants on the lines of a diff are listed.
    pub has_only_changed_lines: bool,
    /// Whether the mutants of all operators are listed.
    pub has_all_operators: bool,
}

/// How a run differs from a baseline.
#[derive(Debug, Default)]
pub struct Comparison {
    /// The entries that would accept the undetected mutants which the baseline lacks.
    pub new: Vec<Entry>,
    /// The accepted mutants that still no test detects, as they are now.
    pub known: Vec<Entry>,
    /// The accepted mutants that a test now detects, as they are now.
    pub killed: Vec<Entry>,
    /// The entries whose mutant no longer exists, or no longer compiles.
    pub gone: Vec<Entry>,
    /// The entries about which this run says nothing.
    pub unchecked: Vec<Entry>,
}

/// The text of each file that a run or a baseline names. `None` if it is not there.
type Sources = BTreeMap<String, Option<String>>;

/// The entries and the mutants that have no partner yet, and the pairs so far.
struct Matching<'a> {
    entries: Vec<&'a Entry>,
    mutants: Vec<(MutantId, &'a Entry)>,
    pairs: Vec<(&'a Entry, MutantId)>,
}

impl Baseline {
    /// Sorts the entries by what became of their mutants, and finds the new survivors.
    pub fn compare(&self, run: &Run) -> Comparison {
        let paths = Vec::from_iter(
            run.matrix
                .mutants
                .iter()
                .map(|mutant| (run.path_of)(&mutant.file)),
        );
        let mut sources = Sources::new();
        for path in paths
            .iter()
            .chain(self.entries.iter().map(|entry| &entry.file))
        {
            sources
                .entry(path.clone())
                .or_insert_with(|| (run.read)(path));
        }
        let (present, is_ambiguous) = describe(run, &paths, &sources);
        let mut matching = Matching {
            entries: self.entries.iter().collect(),
            mutants: run.matrix.mutant_ids().zip(&present).collect(),
            pairs: Vec::new(),
        };
        matching
            .mutants
            .retain(|(id, _)| !is_ambiguous[id.0 as usize]);
        matching.pair_all(run, &sources);

        let mut comparison = Comparison::default();
        for &(entry, id) in &matching.pairs {
            let now = present[id.0 as usize].clone();
            match run.status(id) {
                Some(Status::Survived | Status::Uncovered) => comparison.known.push(now),
                Some(Status::Killed | Status::Timeout) => comparison.killed.push(now),
                Some(Status::Unviable) => comparison.gone.push(entry.clone()),
                Some(Status::Unmeasured) | None => comparison.unchecked.push(entry.clone()),
            }
        }
        let listed: HashSet<_> = present
            .iter()
            .map(|entry| (&entry.file, entry.function()))
            .collect();
        let is_complete = run.extent.has_all_operators && !run.extent.has_only_changed_lines;
        for entry in matching.entries {
            let is_listed = listed.contains(&(&entry.file, entry.function()));
            if is_listed && is_complete || !may_exist(entry, &sources) {
                comparison.gone.push(entry.clone());
            } else {
                comparison.unchecked.push(entry.clone());
            }
        }
        let accepted: HashSet<MutantId> = matching.pairs.iter().map(|(_, id)| *id).collect();
        for (id, entry) in run.matrix.mutant_ids().zip(&present) {
            if run.misses(id) && !accepted.contains(&id) {
                comparison.new.push(entry.clone());
            }
        }
        comparison
    }
}

impl Run<'_> {
    /// What became of a mutant. `None` if it belongs to another shard.
    fn status(&self, id: MutantId) -> Option<Status> {
        let is_tested = self.extent.shard.is_none_or(|shard| shard.holds(id));
        is_tested.then(|| self.matrix.status(id))
    }

    fn detects(&self, id: MutantId) -> bool {
        matches!(self.status(id), Some(Status::Killed | Status::Timeout))
    }

    /// Whether no test detects a mutant, or only another shard can tell.
    fn may_miss(&self, id: MutantId) -> bool {
        let is_viable = self.matrix.mutants[id.0 as usize].viability != Viability::Unviable;
        self.misses(id) || self.status(id).is_none() && is_viable
    }

    fn misses(&self, id: MutantId) -> bool {
        matches!(self.status(id), Some(Status::Survived | Status::Uncovered))
    }
}

impl Comparison {
    /// One line with the counts, and what to do about the entries that are no longer needed.
    pub(crate) fn summary(&self) -> String {
        let [new, known, killed, gone] =
            [&self.new, &self.known, &self.killed, &self.gone].map(Vec::len);
        let advice = if killed + gone > 0 {
            "; --save-baseline drops the last two kinds"
        } else {
            ""
        };
        format!("Baseline: {new} new, {known} known, {killed} now killed, {gone} gone{advice}")
    }

    /// The baseline that accepts all that the run missed, and keeps the entries that it did not check.
    pub fn updated(&self) -> Baseline {
        let mut entries = [&self.new[..], &self.known, &self.unchecked].concat();
        entries.sort();
        entries.dedup();
        Baseline { entries }
    }
}

/// Makes the entry of each mutant. Also tells for each whether an entry that fits it might belong
/// to an equal line that the run does not list, as when a pull request adds a copy of an old line.
fn describe(run: &Run, paths: &[String], sources: &Sources) -> (Vec<Entry>, Vec<bool>) {
    let mut files = HashMap::new();
    let described = run.matrix.mutants.iter().zip(paths).map(|(mutant, path)| {
        let (lines, counts) = files.entry(path).or_insert_with(|| {
            let text = without_bom(sources[path].as_deref().unwrap_or_default());
            let mut counts: HashMap<String, usize> = HashMap::new();
            for line in text.lines() {
                *counts.entry(without_spaces(line)).or_default() += 1;
            }
            (Vec::from_iter(text.lines()), counts)
        });
        let line = lines
            .get((mutant.line as usize).wrapping_sub(1))
            .unwrap_or(&"");
        let has_twin = counts
            .get(&without_spaces(line))
            .is_some_and(|count| *count > 1);
        let is_ambiguous = has_twin && run.extent.has_only_changed_lines && !replaces_body(mutant);
        (Entry::of(mutant, path, line), is_ambiguous)
    });
    described.unzip()
}

/// Whether the file of an entry is there, and still holds the last part of its function's name.
fn may_exist(entry: &Entry, sources: &Sources) -> bool {
    let mut parts = entry.function().rsplit([':', '.']);
    let name = parts.find(|part| !["", "{closure}"].contains(part));
    let name = name.unwrap_or_default().trim_end_matches('!');
    let is_as_written = name
        .chars()
        .all(|letter| letter.is_alphanumeric() || letter == '_');
    let text = sources[&entry.file].as_ref();
    text.is_some_and(|text| !is_as_written || text.contains(name))
}

impl<'a> Matching<'a> {
    /// Pairs entries with mutants by ever weaker likeness.
    fn pair_all(&mut self, run: &Run, sources: &Sources) {
        // Among equal lines, an entry is given to one that still needs it. A mutant of another shard
        // may, and all shards must agree on who comes first, or two would use one entry.
        self.mutants
            .sort_by_cached_key(|(id, _)| !run.may_miss(*id));
        let is_detected = |(id, _): &mut (MutantId, &Entry)| run.detects(*id);
        let detected = Vec::from_iter(self.mutants.extract_if(.., is_detected));
        let any = |_: &Entry| true;
        self.pair(any, |entry| {
            [&entry.file, &entry.description, &entry.line_hash, &entry.id]
        });
        self.mutants.extend(detected);
        // An id counts the equal edits above it in its function, so a new line can change it.
        self.pair(any, |entry| {
            [&entry.file, &entry.description, &entry.line_hash]
        });
        // The line itself was edited. In a part of a function, a new line may have taken its id.
        if !run.extent.has_only_changed_lines {
            self.pair(any, |entry| [&entry.id]);
        }
        let has_moved = |entry: &Entry| !may_exist(entry, sources);
        self.pair(has_moved, |entry| [&entry.description, &entry.line_hash]);
    }

    /// Gives each entry that `takes_part` the first free mutant with the same key.
    fn pair<const N: usize>(
        &mut self,
        takes_part: impl Fn(&Entry) -> bool,
        key: fn(&Entry) -> [&String; N],
    ) {
        let mut free: HashMap<_, Vec<MutantId>> = HashMap::new();
        for (id, mutant) in self.mutants.iter().rev() {
            free.entry(key(mutant)).or_default().push(*id);
        }
        let mut taken = HashSet::new();
        for entry in std::mem::take(&mut self.entries) {
            let candidates = free.get_mut(&key(entry)).filter(|_| takes_part(entry));
            match candidates.and_then(Vec::pop) {
                Some(id) => {
                    self.pairs.push((entry, id));
                    taken.insert(id);
                }
                None => self.entries.push(entry),
            }
        }
        self.mutants.retain(|(id, _)| !taken.contains(id));
    }
}

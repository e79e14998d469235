//! Tells which functions the lines of a stored measurement belong to.
//!
//! A measurement records where each function starts, and the function of each mutant and decision.
//! It does not record where one ends, which matters only for a function within another.

use std::collections::{BTreeMap, HashMap};

use lab_model::{Coverage, KillMatrix, Omission, Omitted, Site, kind};

/// The kinds of observation whose sites are labelled with the name of their function.
pub(super) const LABELLED: [&str; 4] = [
    kind::FUNCTIONS,
    kind::DECISIONS,
    kind::EVALUATIONS,
    kind::PATHS,
];

/// The lines of a measurement at which the function is recorded.
pub(super) struct Functions<'a> {
    /// For each file and line, the names of the functions that have something there.
    known: HashMap<&'a str, BTreeMap<u32, Vec<&'a str>>>,
    coverage: &'a Coverage,
}

impl<'a> Functions<'a> {
    /// Gathers what a measurement records, or gives `None` if it lacks the starts of functions.
    pub fn of(coverage: &'a Coverage, kills: &'a KillMatrix) -> Option<Self> {
        coverage.observed.get(kind::FUNCTIONS)?;
        let mut known: HashMap<_, BTreeMap<_, Vec<_>>> = HashMap::new();
        for (file, line, name) in places(coverage, kills) {
            known
                .entry(file)
                .or_default()
                .entry(line)
                .or_default()
                .push(name);
        }
        Some(Self { known, coverage })
    }

    /// Whether `takes` is true of the function of a line. The error has the name of an inner
    /// function, if the answer depends on where that ends and there is no source to tell.
    pub fn takes_line(
        &self,
        file: &str,
        line: u32,
        takes: impl Fn(&str) -> bool,
    ) -> Result<bool, &'a str> {
        // An omission may also sum up scattered lines, and then spans functions that are measured.
        let holds_line = |omission: &&Omission| {
            let first = omission.line.unwrap_or(u32::MAX);
            let lines = first..first.saturating_add(omission.amount);
            let known = self.known.get(file).into_iter();
            let mut names = known
                .flat_map(|known| known.range(lines.clone()))
                .flat_map(|(_, names)| names);
            omission.file.as_deref() == Some(file)
                && lines.contains(&line)
                && names.all(|name| *name == omission.name)
        };
        if let Some(omission) = left_out(self.coverage).find(holds_line) {
            return Ok(takes(&omission.name));
        }
        let Some(known) = self.known.get(file) else {
            return Ok(takes(""));
        };
        let mut earlier = known.range(..=line).rev();
        let Some((&at, names)) = earlier.next() else {
            return Ok(takes(""));
        };
        if at == line {
            return Ok(names.iter().any(|name| takes(name)));
        }
        let mut owner = names[names.len() - 1];
        let following = known.range(line..).next();
        let following = following.map_or(&[][..], |(_, names)| names);
        let mut undecided = None;
        // Each pass asks whether the function has ended, and then moves to the one around it.
        for outer in known.range(..=at).rev().flat_map(|(_, names)| names) {
            let goes_on = following
                .iter()
                .any(|name| *name == owner || is_within(name, owner));
            if goes_on || !is_within(owner, outer) {
                continue;
            }
            match self.has_ended(file, owner, line) {
                Some(false) => break,
                Some(true) => {}
                None => _ = undecided.get_or_insert(owner),
            }
            if let Some(inner) = undecided.filter(|inner| takes(inner) != takes(outer)) {
                return Err(inner);
            }
            owner = outer;
        }
        Ok(takes(owner))
    }

    /// Whether an inner function ends before a line, by the indentation of the source.
    fn has_ended(&self, file: &str, function: &str, line: u32) -> Option<bool> {
        let mut places = self.known[file].range(..line).rev();
        let mut start = *places.find(|(_, names)| names.contains(&function))?.0;
        for (&at, names) in places {
            if names.contains(&function) {
                start = at;
            } else if !names.iter().all(|name| is_within(name, function)) {
                break;
            }
        }
        let lines = Vec::from_iter(self.coverage.sources.get(file)?.lines());
        let (first, rest) = lines
            .get(start.checked_sub(1)? as usize..line as usize - 1)?
            .split_first()?;
        let indent = |text: &str| text.len() - text.trim_start().len();
        let closes =
            |text: &&str| indent(text) <= indent(first) && text.trim_start().starts_with('}');
        Some(first.trim_end().ends_with(['}', ';']) || rest.iter().any(closes))
    }
}

/// The file, the line and the function of each place at which a measurement records one.
pub(super) fn places<'a>(
    coverage: &'a Coverage,
    kills: &'a KillMatrix,
) -> Vec<(&'a str, u32, &'a str)> {
    let labelled = LABELLED
        .iter()
        .filter_map(|kind| coverage.observed.get(*kind));
    let sites = labelled.flat_map(|observations| &observations.sites);
    let mut places = Vec::from_iter(sites.filter_map(Site::place));
    for mutant in kills
        .mutants
        .iter()
        .filter(|mutant| !mutant.function.is_empty())
    {
        places.push((&mutant.file, mutant.line, &mutant.function));
    }
    places
}

/// The functions, and parts of them, that are left out or have no marks. They have no site, but
/// their omissions have their names and lines.
pub(super) fn left_out(coverage: &Coverage) -> impl Iterator<Item = &Omission> {
    let is_prose = |name: &str| {
        ["a ", "an ", "the "]
            .iter()
            .any(|word| name.starts_with(word))
    };
    coverage.omissions.iter().filter(move |omission| {
        matches!(omission.kind, Omitted::Code | Omitted::Flow) && !is_prose(&omission.name)
    })
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner
        .strip_prefix(outer)
        .is_some_and(|rest| rest.starts_with("::"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "\
fn outer() {
    let a = 1;
    fn inner() {
        work();
    }
    inner();
}
fn next() {
    work();
}";

    fn kept(filter: &str, has_source: bool) -> Result<Vec<u32>, String> {
        let mut coverage = Coverage::default();
        let starts = coverage.observed.entry(kind::FUNCTIONS.into()).or_default();
        for (line, name) in [(1, "outer"), (3, "outer::inner"), (8, "next")] {
            starts.add_site(Site::name_at("a.rs", line, 1, name), 1);
        }
        if has_source {
            coverage.sources.insert("a.rs".into(), SOURCE.into());
        }
        let (kills, mut kept) = (KillMatrix::default(), Vec::new());
        let functions = Functions::of(&coverage, &kills).unwrap();
        for line in [2, 4, 6, 9] {
            if functions.takes_line("a.rs", line, |name| name.contains(filter))? {
                kept.push(line);
            }
        }
        Ok(kept)
    }

    #[test]
    fn the_lines_after_an_inner_function_belong_to_the_outer_one() {
        assert_eq!(kept("inner", true), Ok(vec![4]));
        assert_eq!(kept("outer", true), Ok(vec![2, 4, 6]));
    }

    #[test]
    fn without_source_only_a_filter_that_splits_the_two_is_refused() {
        assert_eq!(kept("outer", false), Ok(vec![2, 4, 6]));
        assert_eq!(kept("next", false), Ok(vec![9]));
        assert_eq!(kept("inner", false), Err("outer::inner".into()));
    }
}

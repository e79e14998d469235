//! Finds the tests and the files of a kill matrix that LCOV means by its own names.

use std::collections::{BTreeSet, HashMap};

use crate::matrices::pit::test_name;

/// How well a label fits a test's name. An earlier variant is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// The two differ only in their signs, which LCOV and file names replace.
    Words,
    /// One is the end of the other, as when a package or a prefix is left out.
    End,
}

/// The tests of a kill matrix, by the labels that may stand for them.
pub struct TestIndex<'a> {
    names: &'a [String],
    /// The tests whose names end in these words, each with whether those are all its words.
    by_end: HashMap<String, Vec<(usize, bool)>>,
}

impl<'a> TestIndex<'a> {
    /// Indexes a sorted list of names.
    pub fn new(names: &'a [String]) -> Self {
        let mut by_end: HashMap<_, Vec<_>> = HashMap::new();
        for (test, name) in names.iter().enumerate() {
            for (skipped, end) in ends(name).into_iter().enumerate() {
                by_end.entry(end).or_default().push((test, skipped == 0));
            }
        }
        Self { names, by_end }
    }

    /// The one test that fits a label best. With several that fit as well, there is none.
    pub fn find(&self, label: &str) -> Option<(Fit, usize)> {
        // The runs of a Java method with parameters are one test.
        let method = label.split('[').next().filter(|name| name.contains('#'));
        for name in [label, &test_name(label), method.unwrap_or(label)] {
            if let Ok(test) = self
                .names
                .binary_search_by(|known| known.as_str().cmp(name))
            {
                return Some((Fit::Exact, test));
            }
        }
        for (skipped, end) in ends(label).iter().enumerate() {
            let ending = self.by_end.get(end).map_or(&[][..], Vec::as_slice);
            let whole = Vec::from_iter(ending.iter().filter(|(_, is_whole)| *is_whole));
            match (&whole[..], ending) {
                ([(test, _)], _) if skipped == 0 => return Some((Fit::Words, *test)),
                ([(test, _)], _) => return Some((Fit::End, *test)),
                ([], [(test, _)]) if skipped == 0 => return Some((Fit::End, *test)),
                ([], _) => {}
                _ => return None,
            }
        }
        None
    }
}

/// The words of a name joined by `_`, then those without the first word, and so on.
fn ends(name: &str) -> Vec<String> {
    /// More words than this tell nothing new, and would take quadratic memory.
    const MAX_WORDS: usize = 64;
    let words = name.split(|character: char| !character.is_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let starts = (0..words.len()).take(MAX_WORDS);
    starts.map(|start| words[start..].join("_")).collect()
}

/// The name under which each of LCOV's `paths` is stored. One that is a `mutated` file but for
/// its start gets that file's name, and the others lose the start that such files have.
pub fn file_names(paths: &[&str], mutated: &BTreeSet<&str>) -> Result<Vec<String>, String> {
    let ends_in = |path: &str, end: &str| {
        path.strip_suffix(end)
            .is_some_and(|start| start.is_empty() || start.ends_with('/'))
    };
    let mut candidates: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, path) in paths.iter().enumerate() {
        let within = mutated
            .iter()
            .filter(|file| ends_in(path, file))
            .max_by_key(|file| file.len());
        let around = Vec::from_iter(mutated.iter().filter(|file| ends_in(file, path)));
        if let Some(file) = within.or(around.first().copied().filter(|_| around.len() == 1)) {
            candidates.entry(file).or_default().push(position);
        }
    }
    let mut names = Vec::from_iter(paths.iter().map(|path| path.to_string()));
    let (mut root, mut renamed) = (None, BTreeSet::new());
    for file in mutated {
        let Some(found) = candidates.get_mut(file) else {
            continue;
        };
        found.sort_by_key(|&position| (paths[position] != *file, paths[position].len()));
        let (path, start) = (paths[found[0]], paths[found[0]].strip_suffix(file));
        // A file of the same name further down, as in a dependency, is another file.
        let is_below =
            |other: &&usize| start.is_some_and(|start| paths[**other].starts_with(start));
        if let Some(&other) = found[1..].iter().find(|other| !is_below(other)) {
            return Err(format!(
                "the mutants' file {file} may be {path} or {} in the LCOV; remove the wrong one, or give both the same path",
                paths[other]
            ));
        }
        root = root.or(start);
        names[found[0]] = file.to_string();
        renamed.insert(found[0]);
    }
    for (position, name) in names.iter_mut().enumerate() {
        let inside = name.strip_prefix(root.unwrap_or_default());
        if let Some(inside) =
            inside.filter(|inside| !renamed.contains(&position) && !mutated.contains(inside))
        {
            *name = inside.into();
        }
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_finds_a_test_unless_it_fits_several() {
        let names = ["a.T#adds", "a.T#same", "a.U#same", "sum of two"].map(String::from);
        let index = TestIndex::new(&names);
        for (label, expected) in [
            ("a.T.adds[1](a.T)", Some((Fit::Exact, 0))),
            ("a_T_adds", Some((Fit::Words, 0))),
            ("U.same", Some((Fit::End, 2))),
            ("cov-sum_of_two", Some((Fit::End, 3))),
            ("same", None),
            ("b.V#adds", None),
        ] {
            assert_eq!(index.find(label), expected, "{label}");
        }
    }

    #[test]
    fn paths_are_matched_by_their_ends() {
        let mutated = BTreeSet::from(["src/a.js", "sub/src/a.js"]);
        let paths = [
            "/p/deps/x/src/a.js",
            "/p/src/a.js",
            "/p/sub/src/a.js",
            "/p/src/b.js",
        ];
        let names = ["deps/x/src/a.js", "src/a.js", "sub/src/a.js", "src/b.js"];
        assert_eq!(file_names(&paths, &mutated).unwrap(), names);
        assert!(file_names(&["/p/src/a.js", "/q/src/a.js"], &mutated).is_err());
    }
}

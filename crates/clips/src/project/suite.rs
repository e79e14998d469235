//! Finds the tests. The files of a folder of tests that share a name make up one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use lab_producer::{Error, Selection};

use super::folder::{Folder, Role, is_hidden, stem};
use crate::syntax::source::Source;

/// The names of the folders that hold tests, unless others are named.
const USUAL_PLACES: [&str; 2] = ["tests", "test"];

/// What one test gives the program, and what it expects.
#[derive(Default)]
pub struct Test {
    /// The path of the test's files from the subject's folder, without an extension.
    pub name: String,
    /// Files of constructs or commands.
    pub scripts: Vec<Source>,
    /// Files for `load-facts`.
    pub facts: Vec<Source>,
    /// What the program gets on stdin.
    pub input: Vec<u8>,
    /// The content of the file of expected output, if there is one.
    pub expected: Option<Vec<u8>>,
}

/// Whether a file lies where tests do, and has an extension that they have.
pub fn is_test_file(folder: &Folder, name: &str) -> bool {
    let is_in_place = if folder.test_places.is_empty() {
        let top = name.split_once('/').map(|(top, _)| top.to_lowercase());
        top.is_some_and(|top| USUAL_PLACES.contains(&&*top))
    } else {
        let mut places = folder.test_places.iter();
        places.any(|place| Path::new(name).starts_with(place) || stem(name) == stem(place))
    };
    // At the top of the subject's folder, files of constructs are the program.
    let is_program = Role::of(name) == Some(Role::Constructs)
        && !name.contains('/')
        && !folder.test_places.iter().any(|place| place == name);
    is_in_place && Role::of(name).is_some() && !is_hidden(name) && !is_program
}

/// Reads the selected tests, sorted by name. Fails if there is none.
pub fn read(
    folder: &Folder,
    selection: &Selection,
    is_test: impl Fn(&str) -> bool,
) -> Result<Vec<Test>, Error> {
    let mut files_by_test = BTreeMap::<&str, BTreeSet<(Role, &str)>>::new();
    for name in folder.files.keys().filter(|name| is_test(name)) {
        let files = files_by_test.entry(stem(name)).or_default();
        files.extend(Role::of(name).map(|role| (role, name.as_str())));
    }
    let names = Vec::from_iter(files_by_test.keys().map(|name| name.to_string()));
    if names.is_empty() {
        return Err(no_tests(folder));
    }
    for filter in &selection.tests {
        let matches = |name: &String| selection.matches_test(filter, name, name);
        if !names.iter().any(matches) {
            return Err(Error::unmatched(filter, "test", &names));
        }
    }
    files_by_test.retain(|name, _| selection.takes_test(name, name));
    if files_by_test.is_empty() {
        return Err(Error::Input("every test is skipped; skip fewer".into()));
    }
    let tests = files_by_test.into_iter();
    tests
        .map(|(name, files)| read_test(folder, name, &files))
        .collect()
}

fn read_test(folder: &Folder, name: &str, files: &BTreeSet<(Role, &str)>) -> Result<Test, Error> {
    let mut test = Test {
        name: name.into(),
        ..Test::default()
    };
    for &(role, file) in files {
        match role {
            Role::Constructs | Role::Commands => {
                let script = folder.source(file)?;
                script.check_commands()?;
                test.scripts.push(script);
            }
            Role::Facts => test.facts.push(folder.source(file)?),
            Role::Input => test.input = as_typed(&folder.bytes(file)?),
            Role::Expected => test.expected = Some(folder.bytes(file)?),
        }
    }
    Ok(test)
}

/// A file of answers as a terminal would pass them on: with no byte order mark, and with a line
/// feed alone after each.
fn as_typed(bytes: &[u8]) -> Vec<u8> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut typed = Vec::new();
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        typed.extend(line.trim_ascii_end());
        typed.push(b'\n');
    }
    typed
}

fn no_tests(folder: &Folder) -> Error {
    let mut others = BTreeSet::new();
    for name in folder.files.keys().filter(|name| !is_hidden(name)) {
        others.extend(Role::of(name).and(name.split_once('/')).map(|(top, _)| top));
    }
    let such_as = match &Vec::from_iter(others)[..] {
        [] => String::new(),
        others => format!(", such as {}", others.join(" or ")),
    };
    let places = match &folder.test_places[..] {
        [] => USUAL_PLACES[0].into(),
        places => places.join(" or "),
    };
    Error::Unusable(format!(
        "no test is found in `{places}`. Put one there, or name another folder with \
         --test-package{such_as}.\nA test is NAME.fct (facts), NAME.clp (constructs), NAME.bat \
         (commands) or NAME.in (answers), and NAME.out holds its expected output. For a program \
         that needs no input, an empty NAME.in will do."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_that_were_saved_on_windows_are_typed_like_any_others() {
        assert_eq!(as_typed(b"\xef\xbb\xbfyes \r\n\r\nno"), b"yes\n\nno\n");
    }
}

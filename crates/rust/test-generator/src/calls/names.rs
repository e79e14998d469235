//! Paths in generated source, which a test may shorten, and names for variables and tests.

use std::collections::{BTreeMap, BTreeSet};

/// It stands before and after a path. Literals hold it only as an escape.
const MARK: char = '\u{1}';
/// What needs no import in any edition.
pub(crate) const PRELUDE: &str = "Box Option Result String Vec AsMut AsRef Clone Default Extend From \
    Into IntoIterator Iterator Ord PartialEq PartialOrd ToString";
/// An import of one of these too would hide what the tests use.
const TAKEN: &str = "Some None Ok Err assert assert_eq format vec test";
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct super trait true try type typeof unsafe unsized use virtual where while \
    yield";

pub(crate) fn marked(path: &str) -> String {
    format!("{MARK}{path}{MARK}")
}

pub(crate) fn with_whole_paths(code: &str) -> String {
    code.replace(MARK, "")
}

pub(crate) fn with_last_names(code: &str) -> String {
    map_paths(code, last_name)
}

/// The code with each path cut to its last name where that is clear, and the `use` items for those.
pub(crate) fn with_imports(code: &str) -> (String, Vec<String>) {
    let mut paths: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for path in code.split(MARK).skip(1).step_by(2) {
        paths.entry(last_name(path)).or_default().insert(path);
    }
    let is_declared = |name: &str| {
        let forms = [
            format!("let {name} "),
            format!("let mut {name} "),
            format!("fn {name}("),
        ];
        forms.iter().any(|it| code.contains(it))
    };
    paths.retain(|name, all| {
        all.len() == 1 && !is_among(name, TAKEN) && !is_among(name, PRELUDE) && !is_declared(name)
    });
    let mut modules: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (module, name) in paths
        .values()
        .flatten()
        .filter_map(|it| it.rsplit_once("::"))
    {
        modules.entry(module).or_default().push(name);
    }
    let import = |(module, names): (&str, Vec<&str>)| match names[..] {
        [only] => format!("use {module}::{only};"),
        _ => format!("use {module}::{{{}}};", names.join(", ")),
    };
    let short = map_paths(code, |path| match last_name(path) {
        name if paths.contains_key(name) => name,
        _ => path,
    });
    (short, modules.into_iter().map(import).collect())
}

/// As source, where a keyword needs a prefix.
pub(crate) fn identifier(name: &str) -> String {
    match is_among(name, KEYWORDS) {
        true => format!("r#{name}"),
        false => name.into(),
    }
}

/// The ASCII words of a text, in lower case, with `_` between.
pub(crate) fn snake_case(text: &str) -> String {
    let mut spaced = String::new();
    for (before, it) in std::iter::once(' ').chain(text.chars()).zip(text.chars()) {
        if it.is_ascii_uppercase() && (before.is_ascii_lowercase() || before.is_ascii_digit()) {
            spaced.push(' ');
        }
        spaced.push(it.to_ascii_lowercase());
    }
    let words = spaced.split(|it: char| !it.is_ascii_alphanumeric());
    Vec::from_iter(words.filter(|it| !it.is_empty())).join("_")
}

pub(crate) fn is_among(name: &str, words: &str) -> bool {
    words.split_whitespace().any(|it| it == name)
}

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn map_paths<'a>(code: &'a str, map: impl Fn(&'a str) -> &'a str) -> String {
    let pieces = code.split(MARK).enumerate();
    (pieces.map(|(at, it)| if at % 2 == 1 { map(it) } else { it })).collect()
}

//! Paths in generated source, which a test may shorten, and names for variables and tests.

use std::collections::{BTreeMap, BTreeSet};

/// The character before and after each path in generated code, by which paths are found and
/// shortened later. Literals hold it only as an escape.
const MARK: char = '\u{1}';
/// The types and traits that need no import in any edition.
pub const PRELUDE: &str = "Box Option Result String Vec AsMut AsRef Clone Default Extend From \
    Into IntoIterator Iterator Ord PartialEq PartialOrd ToString";
/// The names outside [`PRELUDE`] that a generated test must not import, as it uses them itself.
const TAKEN: &str = "Some None Ok Err assert assert_eq format vec test";
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct super trait true try type typeof unsafe unsized use virtual where while \
    yield";

pub fn marked(path: &str) -> String {
    format!("{MARK}{path}{MARK}")
}

pub fn with_whole_paths(code: &str) -> String {
    code.replace(MARK, "")
}

pub fn with_last_names(code: &str) -> String {
    map_paths(code, last_name)
}

/// Shortens each unambiguous path in the code. Returns the code and the `use` items it needs.
pub fn with_imports(code: &str) -> (String, Vec<String>) {
    let mut paths: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for path in code.split(MARK).skip(1).step_by(2) {
        paths.entry(last_name(path)).or_default().insert(path);
    }
    let is_declared = |name: &str| {
        let starts = ["let # ", "let mut # ", "fn #("].map(|start| start.replace('#', name));
        starts.iter().any(|start| code.contains(start))
    };
    paths.retain(|name, all| {
        all.len() == 1 && !is_among(name, TAKEN) && !is_among(name, PRELUDE) && !is_declared(name)
    });
    let mut modules: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in paths.values().flatten() {
        if let Some((module, name)) = path.rsplit_once("::") {
            modules.entry(module).or_default().push(name);
        }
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

pub fn identifier(name: &str) -> String {
    let prefix = if is_among(name, KEYWORDS) { "r#" } else { "" };
    format!("{prefix}{name}")
}

/// Joins the ASCII words of a text with `_`, in lower case. `CamelCase` counts as two words.
pub fn snake_case(text: &str) -> String {
    let mut spaced = String::new();
    for (before, c) in std::iter::once(' ').chain(text.chars()).zip(text.chars()) {
        if c.is_ascii_uppercase() && (before.is_ascii_lowercase() || before.is_ascii_digit()) {
            spaced.push(' ');
        }
        spaced.push(c.to_ascii_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_ascii_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
}

pub fn is_among(name: &str, words: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn map_paths<'a>(code: &'a str, map: impl Fn(&'a str) -> &'a str) -> String {
    let pieces = code.split(MARK).enumerate();
    pieces
        .map(|(at, piece)| if at % 2 == 1 { map(piece) } else { piece })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each path stands between backticks.
    fn check(text: &str, expected: &str) {
        let (short, imports) = with_imports(&text.replace('`', &MARK.to_string()));
        assert_eq!(imports.concat() + &short, expected);
    }

    #[test]
    fn paths_are_imported_by_module() {
        check("`a::f`(`a::B`)", "use a::{B, f};f(B)");
    }

    #[test]
    fn a_path_stays_whole_if_its_name_would_clash() {
        check("`a::f`(`b::f`)", "a::f(b::f)");
        check("`a::Result`", "a::Result");
        check("let f = `a::f`();", "let f = a::f();");
    }

    #[test]
    fn names_become_valid_identifiers() {
        assert_eq!(snake_case("Utf8Error <T>"), "utf8_error_t");
        assert_eq!(identifier("type"), "r#type");
    }
}

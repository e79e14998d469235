//! The entries of a baseline, and its text.

use lab_model::Mutant;
use lab_model::text::without_bom;

use crate::words::{excerpt, one_line};

/// The first line of a baseline, by which lab tells it from a user's other files.
pub const BASELINE_HEADING: &str = "# lab baseline 1";
const EXPLANATION: &str = "\
# No test detects these mutants. `lab mutants --baseline FILE` fails only on others, and
# `lab mutants --save-baseline FILE` brings this file up to date.";
const HASH_DIGITS: usize = 8;

/// The accepted mutants that no test detects.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    /// One entry for each mutant, sorted by file and function, so that branches seldom conflict.
    pub entries: Vec<Entry>,
}

/// One accepted mutant. It has no line number, so that edits elsewhere leave it as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// The path of the mutated file, from the root of the workspace.
    pub file: String,
    /// The mutant's function and its edit, as in ``is_small: `<` to `<=` ``.
    pub description: String,
    /// A hash of the mutant's line without its spaces, and of the mutant's place in that line.
    pub line_hash: String,
    /// The mutant's id when the entry was written.
    pub id: String,
}

impl Entry {
    /// Describes a mutant of the file at this path. `line` is the text of the line on which it starts.
    pub(super) fn of(mutant: &Mutant, file: &str, line: &str) -> Self {
        let mut hasher = blake3::Hasher::new();
        let edit = if replaces_body(mutant) {
            format!("body to `{}`", excerpt(&mutant.replacement))
        } else {
            let before = String::from_iter(line.chars().take(mutant.column as usize - 1));
            hasher.update(
                [without_spaces(&before), without_spaces(line)]
                    .join("\0")
                    .as_bytes(),
            );
            let [original, replacement] = [&mutant.original, &mutant.replacement];
            format!("`{}` to `{}`", excerpt(original), excerpt(replacement))
        };
        Self {
            file: one_line(file),
            description: format!("{}: {edit}", one_line(&mutant.function)),
            line_hash: hasher.finalize().to_hex()[..HASH_DIGITS].into(),
            id: mutant.id.clone(),
        }
    }

    /// The name of the function that holds the mutant.
    pub(super) fn function(&self) -> &str {
        self.description.split(": ").next().unwrap_or_default()
    }

    fn parse(line: &str, file: &str) -> Option<Self> {
        let (id, rest) = line.split_once(char::is_whitespace)?;
        let (line_hash, description) = rest.trim_start().split_once(char::is_whitespace)?;
        let is_hash = |word: &str| word.chars().all(|digit| digit.is_ascii_hexdigit());
        (is_hash(id) && is_hash(line_hash) && line_hash.len() == HASH_DIGITS).then(|| Self {
            file: file.into(),
            description: description.trim_start().into(),
            line_hash: line_hash.into(),
            id: id.into(),
        })
    }
}

/// Whether the mutant replaces a whole body. It stays the same mutant however that body is edited.
pub(super) fn replaces_body(mutant: &Mutant) -> bool {
    mutant.operator == "body"
}

pub(super) fn without_spaces(code: &str) -> String {
    code.split_whitespace().collect()
}

impl Baseline {
    /// Reads the text of a baseline. The error names the line, the cause and the fix.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut entries, mut file) = (Vec::new(), None);
        for (line, number) in without_bom(text).lines().map(str::trim).zip(1..) {
            let heading = line
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'));
            if line.starts_with("# lab baseline ") && line != BASELINE_HEADING {
                return Err(format!("line {number} is of a later format; upgrade lab"));
            } else if line.is_empty() || line.starts_with('#') {
                continue;
            } else if heading.is_some() {
                file = heading;
            } else if let Some(entry) = file.and_then(|file| Entry::parse(line, file)) {
                entries.push(entry);
            } else if line.starts_with("<<<<<<<") {
                return Err(format!(
                    "line {number} starts a merge conflict; keep both sides, and delete the markers"
                ));
            } else {
                return Err(format!(
                    "line {number} is no entry of a baseline; name a file that --save-baseline wrote"
                ));
            }
        }
        // A merge that keeps both sides repeats entries.
        entries.sort();
        entries.dedup();
        Ok(Self { entries })
    }

    /// The text of the baseline.
    pub fn text(&self) -> String {
        let mut text = format!("{BASELINE_HEADING}\n{EXPLANATION}\n");
        for entries in self.entries.chunk_by(|a, b| a.file == b.file) {
            text += &format!("\n[{}]\n", entries[0].file);
            for entry in entries {
                text += &format!("{} {} {}\n", entry.id, entry.line_hash, entry.description);
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users commit such files, so this text must open in every later release.
    const VERSION_1: &str = "# lab baseline 1

[src/a b.rs]
4171ef32d2df 0badcafe <A as B>::f: `<` to `<=`
3ffb06789339 af1349b9 g: body to `0`
";

    #[test]
    fn a_baseline_is_read_back_however_an_editor_saved_it() {
        let baseline = Baseline::parse(VERSION_1).unwrap();
        let functions = Vec::from_iter(baseline.entries.iter().map(Entry::function));
        assert_eq!(functions, ["<A as B>::f", "g"]);
        assert_eq!(baseline.entries[1].file, "src/a b.rs");
        let on_windows = format!("\u{feff}{}", VERSION_1.replace('\n', " \r\n"));
        for text in [baseline.text(), on_windows, VERSION_1.repeat(2)] {
            assert_eq!(Baseline::parse(&text).as_ref(), Ok(&baseline), "{text}");
        }
    }

    #[test]
    fn what_is_no_entry_is_named_by_its_line() {
        for (text, message) in [
            ("[a.rs]\n<<<<<<< HEAD", "line 2 starts a merge conflict"),
            ("[package]\nname = \"demo\"", "line 2 is no entry"),
            ("4171ef32d2df 0badcafe f: `1` to `0`", "line 1 is no entry"),
            ("# lab baseline 2", "upgrade lab"),
        ] {
            assert!(
                Baseline::parse(text).unwrap_err().contains(message),
                "{text}"
            );
        }
    }
}

//! How a call of the subject's function ended.

use std::path::Path;

use lab_rust_producer::{Builder, SourceFile};

/// A panic on a line with one of these is deliberate. `debug_assert!` and `unreachable!` are not
/// among them, as they state what their author took to be impossible.
const DELIBERATE: [&str; 5] = ["panic!", "assert!", "assert_eq!", "assert_ne!", ".expect("];
/// How the messages of Rust's own panics begin, as for an overflow. These are never deliberate.
#[rustfmt::skip]
const ACCIDENTAL: [&str; 8] = [
    "attempt to ", "index out of", "called `", "range ", "slice index", "byte index",
    "capacity overflow", "internal error",
];

/// How one call of the subject's function ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The call returned, with the `Debug` texts of its result and of each argument it may change.
    Returned(Vec<Option<String>>),
    Panicked(Panic),
    Unbuildable,
    TooLong,
    Stopped(Stop),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Panic {
    /// The file of the panic, from the root of the workspace if it lies there.
    pub file: String,
    pub line: u32,
    pub message: String,
}

/// Why a call was stopped, which also ends the process that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    Abort,
    Steps,
    Timeout,
    SystemCall,
    Excluded,
}

impl Panic {
    /// Whether the code asks for this panic, as with `assert!`, so that a test may expect it.
    pub fn is_deliberate(&self, builder: &Builder) -> bool {
        let file = self.source(builder);
        let line = file.and_then(|file| file.source.text_of_line(self.line));
        asks_for_panic(line.unwrap_or_default(), &self.message)
    }

    pub fn first_line(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// The file and the line of the panic, for reports, unless it lies in the generated driver.
    pub fn location(&self, builder: &Builder) -> Option<String> {
        let name = match self.source(builder) {
            Some(file) => &file.name,
            None if Path::new(&self.file).starts_with(&builder.cargo.scratch) => return None,
            None => &self.file,
        };
        Some(format!("{name}:{}", self.line))
    }

    fn source<'a>(&self, builder: &'a Builder) -> Option<&'a SourceFile> {
        let path = builder.workspace.join(&self.file);
        builder.sources.files.iter().find(|file| file.path == path)
    }
}

fn asks_for_panic(line: &str, message: &str) -> bool {
    let code = line.split("//").next().unwrap_or_default();
    DELIBERATE.iter().any(|call| code.contains(call))
        && !code.contains("debug_assert")
        && !ACCIDENTAL.iter().any(|start| message.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(line: &str, message: &str, expected: bool) {
        assert_eq!(asks_for_panic(line, message), expected, "{line}");
    }

    #[test]
    fn a_panic_is_deliberate_only_if_its_line_asks_for_it() {
        check("assert!(a + b > 0);", "assertion failed: a + b > 0", true);
        check("assert!(a + b > 0);", "attempt to add with overflow", false);
        check("debug_assert!(a);", "assertion failed: a", false);
        check("f(); // may panic!", "oh", false);
    }
}

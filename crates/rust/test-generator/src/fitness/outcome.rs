//! The outcomes of decisions, in words.

use lab_syntax::{Branching, Source};

/// One way out of a decision.
pub struct Outcome {
    /// Where the decision stands, or the arm of a `match`.
    pub offset: usize,
    /// The mark that runs on this way.
    pub mark: u32,
    /// The start of the decision's code, or the arm's pattern.
    pub code: String,
    /// What that does, such as "is true".
    pub verdict: &'static str,
    /// Whether a test succeeds on this way.
    pub holds: bool,
}

impl Outcome {
    pub(crate) fn new(
        source: &Source,
        branching: &Branching,
        (decision, number): (usize, usize),
        mark: u32,
    ) -> Self {
        let (text, holds) = (&source.text, number == 1);
        if let Some(arm) = (branching.arms.iter()).find(|it| it.outcome == (decision, number)) {
            return Self {
                offset: arm.pattern.start,
                code: on_a_line(&text[arm.pattern.clone()]),
                verdict: "matches",
                holds: true,
                mark,
            };
        }
        let offset = branching.decisions[decision].offset;
        let rest = &text[offset..];
        let line = &text[text[..offset].rfind('\n').map_or(0, |it| it + 1)..offset];
        let ends = [" {", "\n{", " =>"].map(|it| rest.find(it).unwrap_or(rest.len()));
        let head = &rest[..ends.into_iter().min().unwrap_or(0)];
        let (code, verdicts) = match rest.split(|it: char| !it.is_alphabetic()).next() {
            Some("if" | "while") => (head.into(), ["is false", "is true"]),
            Some("for") => (head.into(), ["runs out", "has an item"]),
            Some("else") => (format!("{line}else"), ["does not match", "matches"]),
            Some("") => (format!("{line}?"), ["returns", "goes on"]),
            _ => (rest.lines().take(1).collect(), ["returns", "goes on"]),
        };
        Self {
            code: on_a_line(&code),
            verdict: verdicts[usize::from(holds)],
            offset,
            mark,
            holds,
        }
    }
}

fn on_a_line(code: &str) -> String {
    Vec::from_iter(code.split_whitespace()).join(" ")
}

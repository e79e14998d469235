//! The outcomes of decisions, in words.

use lab_psc_collector::MarkedFunction;

/// One outcome of a decision, such as the false branch of an `if` or one arm of a `match`.
pub struct Outcome {
    pub offset: usize,
    /// The id of the instrumented branch that is taken on this outcome.
    pub mark: u32,
    /// The start of the decision's code, or the arm's pattern.
    pub code: String,
    /// What `code` does on this outcome, such as "is true".
    pub verdict: &'static str,
    /// Whether the condition is true, or the pattern matches, on this outcome.
    pub holds: bool,
}

impl Outcome {
    pub fn new(marked: &MarkedFunction, decision: usize, number: usize, mark: u32) -> Self {
        let (text, arms) = (&marked.source.text, &marked.branching.arms);
        if let Some(arm) = arms.iter().find(|arm| arm.outcome == (decision, number)) {
            return Self {
                offset: arm.pattern.start,
                code: single_spaced(&text[arm.pattern.clone()]),
                verdict: "matches",
                holds: true,
                mark,
            };
        }
        let (offset, holds) = (marked.branching.decisions[decision].offset, number == 1);
        let (code, verdicts) = describe(text, offset);
        Self {
            code: single_spaced(&code),
            verdict: verdicts[usize::from(holds)],
            offset,
            mark,
            holds,
        }
    }
}

/// Quotes the decision at an offset, and words its false and its true outcome.
fn describe(text: &str, offset: usize) -> (String, [&'static str; 2]) {
    let rest = &text[offset..];
    let line = &text[text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..offset];
    let ends = [" {", "\n{", " =>"].map(|end| rest.find(end).unwrap_or(rest.len()));
    let head = &rest[..ends.into_iter().min().unwrap_or(0)];
    match rest.split(|letter: char| !letter.is_alphabetic()).next() {
        Some("if" | "while") => (head.into(), ["is false", "is true"]),
        Some("for") => (head.into(), ["runs out", "has an item"]),
        Some("else") => (format!("{line}else"), ["does not match", "matches"]),
        Some("") => (format!("{line}?"), ["returns", "goes on"]),
        _ => (rest.lines().take(1).collect(), ["returns", "goes on"]),
    }
}

pub fn single_spaced(code: &str) -> String {
    Vec::from_iter(code.split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `$` stands where the decision is.
    fn check(source: &str, code: &str, when_false: &str) {
        let (found, verdicts) = describe(&source.replace('$', ""), source.find('$').unwrap());
        assert_eq!(
            (single_spaced(&found).as_str(), verdicts[0]),
            (code, when_false)
        );
    }

    #[test]
    fn a_decision_is_quoted_without_its_body() {
        check("$if a\n  && b { c }", "if a && b", "is false");
        check("$for x in xs { }", "for x in xs", "runs out");
        check("f();\n  let x = g()$?;", "let x = g()?", "returns");
        check(
            "let [x] = xs $else { }",
            "let [x] = xs else",
            "does not match",
        );
    }
}

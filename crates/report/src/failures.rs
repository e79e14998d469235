//! The tests that do not pass on the unchanged code, with what they printed.

use lab_model::Omission;

use crate::formats::markdown;
use crate::words::shortened;
use crate::{one_line, visible};

/// How many lines are shown from the start of a failed test's output, if it is long.
const FIRST_LINES: usize = 10;
const LAST_LINES: usize = 30;
const LINE_LENGTH: usize = 400;
/// How many failures a job summary shows. It must stay below the 1 MiB that GitHub takes.
const IN_SUMMARY: usize = 10;

/// A test that does not pass on the unchanged code.
pub struct FailedTest {
    /// A failed test's name and why it is left out, on one line.
    pub title: String,
    /// What the test printed, if anything, shortened and without control characters.
    pub message: String,
}

/// The failed tests among these omissions.
pub fn failed_tests(omissions: &[Omission]) -> Vec<FailedTest> {
    let mut tests = Vec::new();
    for omission in omissions {
        if let Some(output) = &omission.failure {
            tests.push(FailedTest {
                title: one_line(&format!("{}: {}", omission.name, omission.reason)),
                message: excerpt(output),
            });
        }
    }
    tests
}

impl FailedTest {
    /// A failed test's name and output as text. A bar starts each line of the output, so that a CI
    /// runner takes none for a command.
    pub fn text(&self) -> String {
        let mut text = format!("  {}", self.title);
        for line in self.message.lines() {
            text += format!("\n    | {line}").trim_end();
        }
        text
    }
}

/// The Markdown paragraphs on these failed tests for a job summary of GitHub Actions.
pub(crate) fn summary(tests: &[FailedTest]) -> Vec<String> {
    let mut parts = Vec::new();
    for test in tests.iter().take(IN_SUMMARY) {
        parts.push(format!("### {}", markdown::escaped(&test.title)));
        if !test.message.is_empty() {
            let output = markdown::fenced(&test.message);
            parts.push(if test.message.lines().count() > FIRST_LINES {
                markdown::folded("Its output", &output)
            } else {
                output
            });
        }
    }
    if tests.len() > IN_SUMMARY {
        let more = tests.len() - IN_SUMMARY;
        parts.push(format!("The log shows {more} more that do not pass."));
    }
    parts
}

/// What a test printed, cut to a readable length and without control characters.
pub fn excerpt(output: &str) -> String {
    let output = visible(output.trim());
    let mut lines = Vec::from_iter(output.lines().map(|line| shortened(line, LINE_LENGTH)));
    if lines.len() > FIRST_LINES + LAST_LINES + 1 {
        let middle = FIRST_LINES..lines.len() - LAST_LINES;
        let gap = format!("… {} lines left out …", middle.len());
        lines.splice(middle, [gap]);
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_output_keeps_its_start_and_its_end() {
        let output: String = (1..=100).map(|number| format!("{number}\n")).collect();
        let excerpt = super::excerpt(&(output + &"x".repeat(1000)));
        assert!(excerpt.starts_with("1\n2\n"));
        assert!(excerpt.contains("\n10\n… 61 lines left out …\n72\n"));
        assert!(excerpt.ends_with(&format!("100\n{}…", "x".repeat(400))));
    }
}

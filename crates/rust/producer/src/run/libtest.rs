//! Reads what libtest prints.

use lab_producer::last_lines;

/// The names of the tests that failed, from the list before the summary.
pub(crate) fn failures(output: &str) -> Vec<&str> {
    let before_summary = output.rsplit_once("\ntest result: FAILED.");
    let list = before_summary.and_then(|(before, _)| before.rsplit_once("\nfailures:\n"));
    let lines = list.unwrap_or_default().1.lines();
    lines.filter_map(|line| line.strip_prefix("    ")).collect()
}

/// The test that was running when libtest's output ended, if tests ran one at a time.
pub(crate) fn last_started(output: &str) -> Option<&str> {
    let mut lines = output.lines().rev();
    let (name, _) = lines.find_map(|line| line.strip_prefix("test ")?.split_once(" ..."))?;
    Some(name.trim_end_matches(" - should panic"))
}

/// What the first failing test printed, or else the end of all output.
pub(crate) fn message(output: &str) -> String {
    let captured = output.split_once(" stdout ----\n").map(|(_, rest)| {
        let own = rest.split("\n---- ").next().unwrap_or(rest);
        own.split("\nfailures:\n").next().unwrap_or(own)
    });
    let lines = captured.unwrap_or(output).lines();
    let lines = lines.filter(|line| !line.starts_with("note: run with `RUST_BACKTRACE"));
    last_lines(Vec::from_iter(lines).join("\n").trim().as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILED: &str = "\nrunning 3 tests\ntest a ... ok\ntest b ... FAILED\ntest m::c ... FAILED\n\n\
        failures:\n\n---- b stdout ----\n\n    indented\nwhy b fails\n\n---- m::c stdout ----\nwhy c fails\n\n\
        failures:\n    b\n    m::c\n\ntest result: FAILED. 1 passed; 2 failed\n";

    #[test]
    fn the_failures_and_the_first_message_are_found() {
        assert_eq!(failures(FAILED), ["b", "m::c"]);
        assert_eq!(message(FAILED), "indented\nwhy b fails");
        assert!(failures("test a ... ok\n\ntest result: ok.").is_empty());
    }

    #[test]
    fn a_crash_belongs_to_the_test_that_started_last() {
        let output = "test a ... ok\ntest b - should panic ... fatal runtime error\n";
        assert_eq!(last_started(output), Some("b"));
    }
}

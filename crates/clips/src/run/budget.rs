//! Ends a rule base that never stops, by giving each `(run)` a number of firings.
//!
//! The engine does not say why `run` returns. It leaves a module in focus unless the agenda is
//! empty, so the budget is spent if it does, and neither `halt` nor an error has stopped it.

use super::output::{engine_error, print_note, split_at_notes};
use crate::syntax::actions;
use crate::syntax::source::{Edit, Source};

/// How many rules one `(run)` may fire on the unchanged code, unless `--timeout` is given.
pub const UNCHANGED_FIRINGS: u64 = 1_000_000;
const SLACK: u64 = 10;
const SPARE_FIRINGS: u64 = 1000;
const HALTED: &str = "halted";
const STOPPED: &str = "stopped";

/// The firings after which a run on a mutant is suspected of being endless.
pub fn for_mutants(unchanged_firings: u64) -> u64 {
    unchanged_firings * SLACK + SPARE_FIRINGS
}

/// The edits that put a file under a budget.
pub fn edits(source: &Source, firings: u64, marker: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for form in &source.forms {
        for action in actions::of_top_level(form) {
            let is_unlimited = action.item(1).is_none_or(|limit| limit.is("-1"));
            let text = match action.head() {
                "halt" => format!("(progn {} (halt))", print_note(marker, HALTED, "")),
                "run" if is_unlimited && form.head() != "defrule" => {
                    let note = print_note(marker, STOPPED, "");
                    format!("(progn (run {firings}) (if (get-focus) then {note}) (printout t))")
                }
                _ => continue,
            };
            edits.push(Edit::new(&action.span, text));
        }
    }
    edits
}

/// What the program printed under a budget until that was spent, and whether it was.
pub fn read(output: &str, marker: &str) -> (String, bool) {
    let (mut own, mut is_halted) = (String::new(), false);
    for (text, note) in split_at_notes(output, marker) {
        own += text;
        if note == Some(STOPPED) && !is_halted && engine_error(text).is_none() {
            return (own, true);
        }
        is_halted = note == Some(HALTED);
    }
    (own, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_stops_with_no_halt_and_no_error_has_spent_its_budget() {
        let halts = "a#halted#b#stopped#c";
        assert_eq!(read(halts, "#"), ("abc".into(), false));
        assert!(!read("[PRCCODE4] halted#stopped#", "#").1);
        let spends = format!("{halts}#stopped#d");
        assert_eq!(read(&spends, "#"), ("abc".into(), true));
    }
}

//! Tells on stderr what a measurement leaves out.

use std::sync::Mutex;

use lab_model::Omission;
use lab_report::failures::failed_tests;
use lab_report::{counted, omissions};

use super::live::lock;
use super::terminal;

/// The routine omissions that are held back, while [`folded`] runs.
static HELD: Mutex<Option<Vec<Omission>>> = Mutex::new(None);

/// Calls `measure`, and then sums up in one line the routine omissions of all its subjects. With
/// `--long`, each cause keeps its own line.
pub fn folded<T>(measure: impl FnOnce() -> T) -> T {
    if terminal::is_long() {
        return measure();
    }
    *lock(&HELD) = Some(Vec::new());
    let result = measure();
    let sum = omissions::sum_of_routine(&lock(&HELD).take().unwrap_or_default());
    if !sum.is_empty() {
        terminal::note(&format!("not measured: {sum}; --long says which, and why"));
    }
    result
}

/// Prints a line for each cause of a subject's omissions, and the output of each failed test.
pub fn print(subject: &str, all: &[Omission]) {
    let mut shown = all.to_vec();
    if let Some(held) = &mut *lock(&HELD) {
        held.extend(shown.extract_if(.., |omission| omissions::is_routine(omission)));
    }
    for cause in omissions::causes(&shown) {
        let print = if cause.is_warning {
            terminal::warn
        } else {
            terminal::note
        };
        print(&format!("{subject}: {}", cause.text));
    }
    let failed = failed_tests(all);
    if !failed.is_empty() {
        let tests = counted(failed.len(), "failed test");
        terminal::warn(&format!(
            "{subject}: the output of {tests} without a mutant:"
        ));
    }
    for test in failed {
        terminal::line(&test.text());
    }
}

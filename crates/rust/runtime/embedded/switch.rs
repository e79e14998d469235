//! The switches that select a mutant, and the step budget that ends endless loops.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::layout::{DECIDED, Header, NOT_COMPARED};
use crate::os::process::exit;
use crate::scalar::{Scalar, differ};
use crate::session::Session;
use crate::sleep::put_to_sleep;

/// The address of the rewinder's cycle detector, whose first word is a function that takes this
/// address. It is 0 outside a batch. The rewinder finds this static by its name, as a pointer in the
/// shared memory could be overwritten by any process of a test.
#[export_name = "__lab_cycle_detector"]
static CYCLE_DETECTOR: AtomicUsize = AtomicUsize::new(0);

/// `if $choice == 0 { $original } else { $mutant }`, but with the temporaries of either side
/// living as long as they would without us: to the end of the enclosing statement.
#[macro_export]
#[rustfmt::skip] // It would add a semicolon, which ends the temporaries.
macro_rules! pick {
    ($choice:expr, $original:expr, $mutant:expr) => {
        'done: {
            (
                'skip: {
                    if $choice != 0 {
                        break 'skip;
                    }
                    break 'done $original
                },
                break 'done $mutant,
            )
                .1
        }
    };
}

/// Returns which mutant is active at this mutation site, or 0 for the original code. While no
/// mutant is active, it flags the site as reached.
pub fn choice(site: u32) -> u32 {
    let Some(session) = Session::current() else {
        return 0;
    };
    match session.get(Header::Choice) {
        0 => _ = session.flag(site, 0),
        choice if session.get(Header::Site) == u64::from(site) => return choice as u32,
        _ => {}
    }
    put_to_sleep(session, site);
    0
}

/// Returns which mutant of a binary operator is active, or 0. While none is, it flags each mutant
/// that would give another value on these operands (weak mutation), and is not skipped until all
/// have. `code` holds one byte for each operator, from the original on.
pub fn compare(site: u32, code: u64, left: Option<Scalar>, right: Option<Scalar>) -> u32 {
    let Some(session) = session_without_mutant() else {
        return choice(site);
    };
    // A search is after one mutant at a time.
    #[cfg(feature = "search")]
    if session.get(Header::Site) != u64::from(site) {
        return 0;
    } else if let Some((left, right)) = left.zip(right) {
        crate::search::distance::operands(site, left, right);
    }
    let operator = |arm: u32| usize::from((code >> (8 * arm)) as u8) - 1;
    let (operands, mut all, mut found) = (left.zip(right), 0, 0);
    for arm in 1..code.ilog2() / 8 + 1 {
        all |= 1 << arm;
        found |=
            match operands.and_then(|(left, right)| differ([0, arm].map(operator), left, right)) {
                Some(differs) => u64::from(differs) << arm,
                None => NOT_COMPARED,
            };
    }
    if session.flag(site, found) & all == all || found & NOT_COMPARED != 0 {
        put_to_sleep(session, site);
    }
    0
}

/// Flags which value the condition at `site` had, while no mutant is active.
pub fn decide(site: u32, value: bool) {
    if let Some(session) = session_without_mutant() {
        session.flag(site, DECIDED[usize::from(value)]);
    }
}

/// Notes that the function with this number was entered, and counts that as a step.
pub fn count_call(function: u32) {
    #[cfg(feature = "search")]
    crate::search::exclusion::exit_if_excluded(function);
    let Some(session) = Session::current() else {
        return;
    };
    let entered = session.entered();
    let (word, bit) = (
        &entered[function as usize / 64 % entered.len()],
        1 << (function % 64),
    );
    if word.load(Relaxed) & bit == 0 {
        word.fetch_or(bit, Relaxed);
    }
    count_step();
}

/// Counts a call or a loop iteration, and ends the process once the step budget is used up.
pub fn count_step() {
    let Some(session) = Session::current() else {
        return;
    };
    let (steps, before) = (session.word(Header::Steps), session.get(Header::Steps));
    // A batch has one thread, and an atomic addition costs more than the rest of a step.
    match session.get(Header::Orders) {
        0 => _ = steps.fetch_add(1, Relaxed),
        _ => steps.store(before + 1, Relaxed),
    }
    if before >= session.get(Header::Budget) {
        // A panic would not do, as the test could catch it.
        exit(1)
    }
    if before >= session.get(Header::Alarm) {
        let detector = CYCLE_DETECTOR.load(Relaxed);
        if detector != 0 {
            // SAFETY: only the rewinder of this process stores an address, of a detector that stays.
            unsafe { (*(detector as *const extern "C" fn(usize)))(detector) }
        }
    }
}

#[inline]
fn session_without_mutant() -> Option<Session> {
    Session::current().filter(|session| session.get(Header::Choice) == 0)
}

#[cfg(test)]
mod tests {
    #[test]
    #[allow(unreachable_code)] // The macro never finishes its tuple.
    fn pick_evaluates_one_side_and_keeps_its_temporaries() {
        let length = |choice: u32| pick!(choice, "ab".to_owned().as_str(), "c").len();
        assert_eq!([0, 1].map(length), [2, 1]);
    }
}

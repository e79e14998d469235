//! The switches that select a mutant. While none is active, they note which would change a value.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{
    BOTH_OVERFLOWED, DECIDED, Header, IN_DOUBT, NOT_COMPARED, REACHED, TIMED_BITS, UNFINISHED,
};
use crate::scalar::{Comparison, Scalar, differ};
use crate::session::Session;
use crate::sleep::put_to_sleep;

/// What [`choice_or_comparison`] returns if the operands must be looked at.
pub const MUST_COMPARE: u32 = u32::MAX;

thread_local! {
    /// The site of the condition that this thread is evaluating, as long as that has run no function.
    static PLAIN_CONDITION: Cell<Option<u32>> = const { Cell::new(None) };
}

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
        0 => _ = flag(session, site, REACHED),
        choice if session.get(Header::Site) == u64::from(site) => return choice as u32,
        _ => {}
    }
    put_to_sleep(session, site);
    0
}

/// Returns the [`choice`] of a switch between operators, or [`MUST_COMPARE`].
pub fn choice_or_comparison(site: u32) -> u32 {
    let Some(session) = Session::current() else {
        return 0;
    };
    let has_followers =
        session.get(Header::Followers) != 0 && session.get(Header::Site) == u64::from(site);
    if has_followers || session.get(Header::Choice) == 0 {
        MUST_COMPARE
    } else {
        choice(site)
    }
}

/// Returns which mutant of a binary operator is active, or 0. `code` holds one byte for each
/// operator, from the original on.
///
/// While no mutant is active, it flags each that would give another value on these operands. While
/// one is, those that would give another value than that stop being its followers.
pub fn compare(site: u32, code: u64, left: Option<Scalar>, right: Option<Scalar>) -> u32 {
    let Some(session) = Session::current() else {
        return 0;
    };
    let (operands, active) = (left.zip(right), session.get(Header::Choice) as u32);
    if active != 0 {
        let followers = session.get(Header::Followers);
        let differing = differing_arms(code, active, followers, operands);
        let is_compared = differing & IN_DOUBT == 0;
        let followers = if is_compared {
            followers & !differing
        } else {
            0
        };
        session.set(Header::Followers, followers);
        return active;
    }
    // A search is after one mutant at a time.
    #[cfg(feature = "search")]
    if session.get(Header::Site) != u64::from(site) {
        return 0;
    } else if let Some((left, right)) = operands {
        crate::search::distance::operands(site, left, right);
    }
    if operands.is_none() {
        note_call();
    }
    let arms = (2 << (code.ilog2() / 8)) - 2;
    let unknown = arms & !flag(session, site, REACHED);
    let found = differing_arms(code, 0, unknown, operands);
    flag(session, site, found);
    // Generic code may come by with other operands, which the condition around must hear of.
    if (found == unknown || found & NOT_COMPARED != 0) && PLAIN_CONDITION.get().is_none() {
        put_to_sleep(session, site);
    }
    0
}

/// Compares some mutants of an operator, given as the bits `arms`, with the arm numbered `leader`.
/// Returns the bit of each that gives another value, and the bits of [`IN_DOUBT`] that apply.
fn differing_arms(code: u64, leader: u32, arms: u64, operands: Option<(Scalar, Scalar)>) -> u64 {
    let operator = |arm: u32| usize::from((code >> (8 * arm)) as u8).wrapping_sub(1);
    let mut found = 0;
    for arm in (1..8).filter(|arm| arms >> arm & 1 == 1) {
        let operators = [operator(leader), operator(arm)];
        found |= match operands.and_then(|(left, right)| differ(operators, left, right)) {
            Some(Comparison::Same) => 0,
            Some(Comparison::Different) => 1 << arm,
            Some(Comparison::BothOverflow) => BOTH_OVERFLOWED,
            None => NOT_COMPARED,
        };
    }
    found
}

/// Returns the [`choice`] of a switch around a condition. [`decide`] must follow its original code.
pub fn begin_condition(site: u32) -> u32 {
    let Some(session) = session_without_mutant() else {
        return choice(site);
    };
    flag(session, site, REACHED);
    if let Some(unfinished) = session.record(site).get(UNFINISHED) {
        unfinished.fetch_add(1, Relaxed);
    }
    PLAIN_CONDITION.set(Some(site));
    0
}

/// Flags which value the condition at `site` had, while no mutant is active.
pub fn decide(site: u32, value: bool) {
    let Some(session) = session_without_mutant() else {
        return;
    };
    if let Some(unfinished) = session.record(site).get(UNFINISHED) {
        unfinished.fetch_sub(1, Relaxed);
    }
    let mut bits = DECIDED[usize::from(value)];
    if PLAIN_CONDITION.take() != Some(site) {
        bits |= NOT_COMPARED;
    }
    if flag(session, site, bits) & DECIDED[usize::from(!value)] != 0 {
        put_to_sleep(session, site);
    }
}

/// Notes that a function runs. A mutant that forces the condition around it would drop that call.
pub fn note_call() {
    PLAIN_CONDITION.set(None);
}

/// Sets bits of a site's flag, and records the step at which each is first set. Returns the flag.
fn flag(session: Session, site: u32, bits: u64) -> u64 {
    let known = session.flag_of(site);
    if known & bits == bits {
        return known;
    }
    for (bit, step) in session.record(site).iter().take(TIMED_BITS).enumerate() {
        if (bits & !known) >> bit & 1 == 1 {
            step.store(session.get(Header::Steps), Relaxed);
        }
    }
    session.flag(site, bits)
}

#[inline]
fn session_without_mutant() -> Option<Session> {
    Session::current().filter(|session| session.get(Header::Choice) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arms_are_compared_with_their_leader() {
        // The operators `<`, `<=`, `>=` and `>`.
        let code = u64::from_le_bytes([13, 14, 16, 15, 0, 0, 0, 0]);
        let three = Scalar::Integer(3, 0, 255);
        assert_eq!(differing_arms(code, 0, 0b1110, Some((three, three))), 0b110);
        assert_eq!(
            differing_arms(code, 1, 0b1100, Some((three, three))),
            0b1000
        );
        assert_eq!(differing_arms(code, 0, 0b10, None), NOT_COMPARED);
    }

    #[test]
    #[allow(unreachable_code)] // The macro never finishes its tuple.
    fn pick_evaluates_one_side_and_keeps_its_temporaries() {
        let length = |choice: u32| pick!(choice, "ab".to_owned().as_str(), "c").len();
        assert_eq!([0, 1].map(length), [2, 1]);
    }
}

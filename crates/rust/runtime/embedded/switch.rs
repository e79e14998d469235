//! The switches that select a mutant, and the step budget that ends endless loops.

use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{DECIDED, Header, NOT_COMPARED};
use crate::scalar::{Scalar, differ};
use crate::session::Session;
use crate::sleep::put_to_sleep;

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

/// Like [`choice`]. While no mutant is active, it flags each arm that would give another value, and
/// stays awake until all have. `code` holds one byte for each operator, from the original on.
pub fn compare(site: u32, code: u64, left: Option<Scalar>, right: Option<Scalar>) -> u32 {
    let Some(session) = Session::current().filter(|it| it.get(Header::Choice) == 0) else {
        return choice(site);
    };
    // A search is after one mutant at a time.
    #[cfg(search)]
    if session.get(Header::Site) != u64::from(site) {
        return 0;
    } else if let Some((left, right)) = left.zip(right) {
        crate::search::gauge::operands(site, left, right);
    }
    let operator = |arm: u32| usize::from((code >> (8 * arm)) as u8) - 1;
    let (mut all, mut found) = (0, 0);
    for arm in 1..code.ilog2() / 8 + 1 {
        all |= 1 << arm;
        found |= match left
            .zip(right)
            .and_then(|it| differ([0, arm].map(operator), it.0, it.1))
        {
            Some(differs) => u64::from(differs) << arm,
            None => NOT_COMPARED,
        };
    }
    if session.flag(site, found) & all == all || found & NOT_COMPARED != 0 {
        put_to_sleep(session, site);
    }
    0
}

pub fn decide(site: u32, value: bool) {
    if let Some(session) = Session::current().filter(|it| it.get(Header::Choice) == 0) {
        session.flag(site, DECIDED[usize::from(value)]);
    }
}

pub fn count_call(function: u32) {
    #[cfg(search)]
    crate::search::worker::admit(function);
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
        // SAFETY: always sound. A panic would not do, as the test could catch it.
        unsafe { crate::server::_exit(1) }
    }
    if before >= session.get(Header::Alarm) {
        let lookout = session.get(Header::Lookout) as usize;
        // SAFETY: only the rewinder of this process sets an alarm, once its lookout is there.
        unsafe { (*(lookout as *const extern "C" fn(usize)))(lookout) }
    }
}

//! Tells `lab` about each expansion of a proc macro, and repeats the expansion as `lab` asks.
//!
//! The compiler waits for an answer to each message. Meanwhile `lab` reads and clears the shared
//! memory, or activates another mutant.

use std::collections::hash_map::DefaultHasher;
use std::fmt::Debug;
use std::hash::Hasher;
use std::io::{Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::layout::{CONTROL_FD, Header, expansion};
use crate::os::process::exit;
use crate::session::Session;

/// Whether an expansion is under way. One entry point may call another.
static IS_UNDER_WAY: AtomicBool = AtomicBool::new(false);

/// The body of an entry point, whose own code has moved to the function `$entry`. It is a macro so
/// that the runtime, which is in every test binary, need not link `proc_macro`.
#[macro_export]
macro_rules! expand {
    ($entry:ident $(, $input:ident)*) => {{
        extern crate proc_macro as compiler;
        // Before Rust 1.88 a span does not tell its place, and these methods stand in.
        trait Nowhere {
            fn file(&self) -> ::std::string::String {
                ::std::string::String::new()
            }
            fn line(&self) -> usize {
                0
            }
        }
        impl Nowhere for compiler::Span {}
        $crate::run_expansion(
            || (compiler::Span::call_site().file(), compiler::Span::call_site().line()),
            || $entry($(::std::clone::Clone::clone(&$input)),*),
        )
    }};
}

/// Runs an entry point, and returns the tokens of its first run. `place` gives the file and the
/// line of the macro's call.
pub fn run_expansion<T: Debug>(place: impl Fn() -> (String, usize), entry: impl Fn() -> T) -> T {
    let is_heard = Session::current().is_some_and(|session| session.get(Header::IsExpanding) != 0);
    if !is_heard || IS_UNDER_WAY.swap(true, Relaxed) {
        return entry();
    }
    let (file, line) = place();
    tell(&format!(
        "{} {line} {}",
        expansion::BEGINS,
        file.replace('\n', " ")
    ));
    let run = || catch_unwind(AssertUnwindSafe(&entry));
    let first = run();
    let mut answer = tell(&ending(&first));
    while answer == expansion::REPEAT {
        answer = tell(&ending(&run()));
    }
    IS_UNDER_WAY.store(false, Relaxed);
    first.unwrap_or_else(|panic| resume_unwind(panic))
}

/// The message with the digest of an output. The `Debug` text of tokens holds their spans, their
/// hygiene and their invisible groups, all of which can change what the tokens mean.
fn ending<T: Debug>(output: &std::thread::Result<T>) -> String {
    let text = output
        .as_ref()
        .map_or(String::new(), |tokens| format!("{tokens:?}"));
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    let may_hold_doctest = text.contains("```") || text.contains("~~~");
    format!(
        "{} {} {may_hold_doctest}",
        expansion::ENDED,
        hasher.finish()
    )
}

fn tell(message: &str) -> u8 {
    // SAFETY: `lab` opened this descriptor for us, and it is never closed here.
    let mut control = ManuallyDrop::new(unsafe { UnixStream::from_raw_fd(CONTROL_FD) });
    let mut answer = [0];
    let sent = control.write_all(format!("{message}\n").as_bytes());
    if sent.and_then(|()| control.read_exact(&mut answer)).is_err() {
        exit(1);
    }
    answer[0]
}

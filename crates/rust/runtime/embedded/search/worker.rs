//! Makes the calls that `lab` asks for. A worker that dies is replaced by a fork of its parent.

use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Mutex, PoisonError};

use super::exchange::{EDGES, END_OF_TEXT, Ending, INPUT, OUTPUT, OUTPUT_BYTES, Wakeup, Word};
use super::exclusion::{EXCLUDED, exchange_words};
use super::supply::Supply;
use super::{borrowed, edges};
use crate::layout::CONTROL_FD;
use crate::os::process::{self, Forked, exit};
use crate::os::{clock, worker_filter::filter_system_calls};

const MEMORY_BYTES: u32 = 256 << 20;
/// How many calls a worker makes before it is replaced, as the texts of its inputs are leaked.
const CALLS_OF_A_WORKER: u32 = 20_000;

static LAST_PANIC: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Is the `main` of a driver, the program that `lab` generates to call the subject's functions.
/// `excluded` holds the numbers of the functions that must not run, sorted.
pub fn serve(calls: &[fn(&mut Supply)], excluded: &'static [u32]) {
    let Some(words) = exchange_words() else {
        return;
    };
    // SAFETY: `lab` opened this descriptor for us alone.
    let mut wakeup = Wakeup::new(unsafe { UnixStream::from_raw_fd(CONTROL_FD) });
    let mut anew = Command::new(process::OWN_EXECUTABLE);
    anew.envs(std::env::vars_os().filter(|(name, _)| name == "LD_LIBRARY_PATH"));
    // SAFETY: there is one thread.
    unsafe { process::clear_environment() };
    process::limit_heap(MEMORY_BYTES);
    if wakeup.announce_start().is_err() {
        return;
    }
    EXCLUDED.get_or_init(|| excluded);
    panic::set_hook(Box::new(note_panic));
    while await_request(words, &mut wakeup) {
        if words[Word::Renews as usize].swap(0, SeqCst) != 0 {
            words[Word::Reply as usize].store(words[Word::Request as usize].load(SeqCst), SeqCst);
            // If this fails, `lab` sees the socket close, and starts another driver.
            let _ = anew.exec();
            return;
        }
        // SAFETY: there is one thread.
        let status = match unsafe { process::fork_and_wait() } {
            Some(Forked::InChild) => work(words, &mut wakeup, calls),
            Some(Forked::ChildEnded(status)) => status,
            None => return,
        };
        if words[Word::HasRetired as usize].swap(0, SeqCst) == 0 {
            words[Word::Status as usize].store(status as u64, Relaxed);
            reply(words, &mut wakeup);
        }
    }
}

fn work(words: &'static [AtomicU64], wakeup: &mut Wakeup, calls: &[fn(&mut Supply)]) -> ! {
    clock::IS_SHIFTED.store(words[Word::IsLater as usize].load(Relaxed) != 0, Relaxed);
    let set = |word: Word, value: u64| words[word as usize].store(value, Relaxed);
    if !filter_system_calls() && words[Word::NeedsFilter as usize].load(Relaxed) != 0 {
        set(Word::Ending, Ending::Unfiltered as u64);
        exit(0)
    }
    for _ in 0..CALLS_OF_A_WORKER {
        if !await_request(words, wakeup) || words[Word::Renews as usize].load(SeqCst) != 0 {
            break;
        }
        let call = calls[words[Word::Call as usize].load(Relaxed) as usize];
        let mut supply = Supply::new(&words[INPUT..OUTPUT]);
        edges::clear();
        let result = panic::catch_unwind(AssertUnwindSafe(|| call(&mut supply)));
        let (ending, output) = match result.and(panic::catch_unwind(borrowed::release_all)) {
            Ok(()) if supply.output.len() > OUTPUT_BYTES => (Ending::TooLong, Vec::new()),
            Ok(()) => (Ending::Returned, supply.output),
            Err(_) if !supply.is_built => (Ending::Refused, Vec::new()),
            Err(_) => {
                let last = LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
                (
                    Ending::Panicked,
                    last[..last.len().min(OUTPUT_BYTES)].into(),
                )
            }
        };
        for (place, chunk) in words[OUTPUT..].iter().zip(output.chunks(8)) {
            let mut bytes = [0; 8];
            bytes[..chunk.len()].copy_from_slice(chunk);
            place.store(u64::from_le_bytes(bytes), Relaxed);
        }
        set(Word::OutputBytes, output.len() as u64);
        set(Word::Edges, edges::publish(&words[EDGES..]) as u64);
        set(Word::Ending, ending as u64);
        reply(words, wakeup);
    }
    set(Word::HasRetired, 1);
    exit(0)
}

fn note_panic(panic: &panic::PanicHookInfo) {
    let payload = panic.payload();
    let message = (payload.downcast_ref::<&str>().copied())
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    let (file, line) = panic
        .location()
        .map_or(("", 0), |at| (at.file(), at.line()));
    let line = line.to_string();
    let texts = [file, &line, message.unwrap_or_default()].map(str::as_bytes);
    *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = texts.join(&END_OF_TEXT);
}

/// Waits until `lab` asks for a call. Returns false once `lab` is gone.
fn await_request(words: &[AtomicU64], wakeup: &mut Wakeup) -> bool {
    let done = words[Word::Reply as usize].load(SeqCst);
    let is_asked = || words[Word::Request as usize].load(SeqCst) != done;
    let sleeps = &words[Word::WorkerSleeps as usize];
    wakeup.wait(sleeps, is_asked).is_ok()
}

fn reply(words: &[AtomicU64], wakeup: &mut Wakeup) {
    let request = words[Word::Request as usize].load(SeqCst);
    words[Word::Reply as usize].store(request, SeqCst);
    // The next wait fails too.
    let _ = wakeup.wake(&words[Word::LabSleeps as usize]);
}

//! Tells whether the threads of some processes wait for something that only they could bring about.
//!
//! Every doubt counts against a deadlock: an unknown system call, an unknown kind of descriptor, or
//! a file under `/proc` that cannot be read.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::processes::Process;

/// The signals that the kernel sends when a timer ends or input arrives, as bits of a signal mask.
const KERNEL_SIGNALS: u64 = 1 << (libc::SIGALRM - 1) | 1 << (libc::SIGIO - 1);

/// What can wake a thread that is in a system call with no time limit.
#[derive(Debug, PartialEq, Eq)]
enum Waker {
    /// Another thread of its process, or the end of a child.
    Relative,
    /// Whoever can reach the memory at this address.
    Memory(u64),
    /// An event on this descriptor.
    Descriptor(u64),
    /// An event on any descriptor of its process.
    AnyDescriptor,
}

/// If all threads of these processes wait with no timer and only for each other, returns a number
/// that changes whenever one of them runs. Threads are looked at one after another, so only the same
/// number twice in a row proves a deadlock. With `may_communicate`, a descriptor may lead outside.
pub(crate) fn standstill(
    program: i32,
    processes: &[Process],
    may_communicate: bool,
) -> Option<u64> {
    // On a busy machine, the news that the program has ended can take longer than two checks.
    processes
        .iter()
        .find(|process| process.id == program && !process.has_ended)?;
    let mut switches = DefaultHasher::new();
    // The youngest process is the likeliest to have a timer.
    for process in processes.iter().rev() {
        let folder = format!("/proc/{}", process.id);
        for thread in process.threads() {
            let read = |name| fs::read_to_string(format!("{folder}/task/{thread}/{name}")).ok();
            let (call, status) = (read("syscall"), read("status")?);
            if field(&status, "State")?.starts_with('Z') {
                continue;
            }
            let is_cut_off = match waker(&call?)? {
                Waker::Relative => true,
                Waker::Memory(address) => !is_shared(&read("maps")?, address)?,
                Waker::Descriptor(number) => {
                    // A socket may have a time limit of its own.
                    let target = read_link(format!("{folder}/fd/{number}").as_ref())?;
                    !may_communicate && is_pipe_or_counter(&target)
                }
                Waker::AnyDescriptor => !may_communicate && has_only_quiet_descriptors(&folder)?,
            };
            if !is_cut_off || !field(&status, "State")?.starts_with('S') || awaits_signal(&status)?
            {
                return None;
            }
            let counts = ["voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"];
            (
                thread,
                field(&status, counts[0])?,
                field(&status, counts[1])?,
            )
                .hash(&mut switches);
        }
        if !fs::read(format!("{folder}/timers"))
            .unwrap_or_default()
            .is_empty()
        {
            return None;
        }
    }
    Some(switches.finish())
}

/// Reads the `syscall` file of a thread. `None` unless the thread waits with no time limit.
fn waker(line: &str) -> Option<Waker> {
    let mut words = line.split_whitespace();
    let number: libc::c_long = words.next()?.parse().ok()?;
    let hexadecimal = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let arguments: Vec<u64> = words.take(6).map(hexadecimal).collect::<Option<_>>()?;
    let [first, second, third, fourth, fifth, _] = arguments[..] else {
        return None;
    };
    let is_endless = |milliseconds: u64| (milliseconds as i32) < 0;
    match number {
        libc::SYS_futex if fourth == 0 => {
            let operation = second as i32;
            let command = operation & libc::FUTEX_CMD_MASK;
            if command != libc::FUTEX_WAIT && command != libc::FUTEX_WAIT_BITSET {
                None
            } else if operation & libc::FUTEX_PRIVATE_FLAG == 0 {
                Some(Waker::Memory(first))
            } else {
                Some(Waker::Relative)
            }
        }
        libc::SYS_wait4 | libc::SYS_waitid => Some(Waker::Relative),
        libc::SYS_read | libc::SYS_readv | libc::SYS_write | libc::SYS_writev => {
            Some(Waker::Descriptor(first))
        }
        libc::SYS_epoll_pwait if is_endless(fourth) => Some(Waker::AnyDescriptor),
        libc::SYS_epoll_pwait2 if fourth == 0 => Some(Waker::AnyDescriptor),
        libc::SYS_ppoll if third == 0 => Some(Waker::AnyDescriptor),
        libc::SYS_pselect6 if fifth == 0 => Some(Waker::AnyDescriptor),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait if is_endless(fourth) => Some(Waker::AnyDescriptor),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll if is_endless(third) => Some(Waker::AnyDescriptor),
        _ => None,
    }
}

/// The value of a line in a `status` or an `fdinfo` file.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let value = |line: &'a str| line.strip_prefix(name)?.strip_prefix(':');
    text.lines().find_map(value).map(str::trim)
}

/// Whether a thread is prepared for a signal from the kernel. No file shows a pending `alarm`.
fn awaits_signal(status: &str) -> Option<bool> {
    let mask = |name| u64::from_str_radix(field(status, name)?, 16).ok();
    Some((mask("SigCgt")? | mask("SigBlk")?) & KERNEL_SIGNALS != 0)
}

/// Whether an address lies in shared memory, by the `maps` file of its process.
fn is_shared(maps: &str, address: u64) -> Option<bool> {
    maps.lines().find_map(|line| {
        let (range, rest) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let [start, end] = [start, end].map(|bound| u64::from_str_radix(bound, 16).ok());
        let is_shared = rest.as_bytes().get(3) != Some(&b'p');
        (start?..end?).contains(&address).then_some(is_shared)
    })
}

fn is_pipe_or_counter(target: &str) -> bool {
    target.starts_with("pipe:") || target == "anon_inode:[eventfd]"
}

/// Whether no descriptor of a process can become ready while the sandbox stands still. An internet
/// socket can, as the kernel delays and repeats its packets.
fn has_only_quiet_descriptors(process: &str) -> Option<bool> {
    for entry in fs::read_dir(format!("{process}/fd")).ok()? {
        let entry = entry.ok()?;
        let target = read_link(&entry.path())?;
        let is_quiet = if target == "anon_inode:[timerfd]" {
            let facts = Path::new(process).join("fdinfo").join(entry.file_name());
            let facts = fs::read_to_string(facts).ok()?;
            field(&facts, "it_value")? == "(0, 0)" && field(&facts, "it_interval")? == "(0, 0)"
        } else if let Some(inode) = target.strip_prefix("socket:[") {
            let table = fs::read(format!("{process}/net/unix")).ok()?;
            let is_it = |line: &str| line.split_whitespace().nth(6) == inode.strip_suffix(']');
            String::from_utf8_lossy(&table).lines().any(is_it)
        } else if target.starts_with("/proc") || target.starts_with("/sys") {
            false
        } else if target.starts_with('/') {
            let kind = fs::metadata(entry.path()).ok()?;
            kind.is_file() || kind.is_dir() || target == "/dev/null"
        } else {
            is_pipe_or_counter(&target) || target == "anon_inode:[eventpoll]"
        };
        if !is_quiet {
            return Some(false);
        }
    }
    Some(true)
}

fn read_link(path: &Path) -> Option<String> {
    Some(fs::read_link(path).ok()?.to_string_lossy().into())
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use super::*;

    fn check(number: libc::c_long, arguments: [u64; 4]) -> Option<Waker> {
        let [first, second, third, fourth] = arguments;
        waker(&format!(
            "{number} {first:#x} {second:#x} {third:#x} {fourth:#x} 0x0 0x0 0x7ffd 0x7f01\n"
        ))
    }

    #[test]
    fn only_a_wait_with_no_time_limit_has_a_waker() {
        let (futex, epoll) = (libc::SYS_futex, libc::SYS_epoll_pwait);
        assert_eq!(check(futex, [64, 0x89, 1, 0]), Some(Waker::Relative));
        assert_eq!(check(futex, [64, 0x109, 1, 0]), Some(Waker::Memory(64)));
        assert_eq!(check(futex, [64, 0x89, 1, 0x7ffc]), None);
        let any = Some(Waker::AnyDescriptor);
        assert_eq!(check(epoll, [3, 64, 1024, 0xffff_ffff]), any);
        assert_eq!(check(epoll, [3, 64, 1024, 30_000]), None);
        assert_eq!(check(libc::SYS_clock_nanosleep, [1, 0, 64, 0]), None);
        assert_eq!(waker("running\n"), None);
        assert_eq!(waker("-1 0x7ffd 0x7f01\n"), None);
    }

    #[test]
    fn a_program_that_has_ended_is_in_no_deadlock() {
        let mut reader = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let id = reader.id() as i32;
        let process = || Process::with_id(id).unwrap();
        let wait_until = |holds: &dyn Fn() -> bool| {
            let mut pauses = std::iter::repeat_n(Duration::from_millis(5), 10_000);
            assert!(pauses.any(|pause| {
                std::thread::sleep(pause);
                holds()
            }));
        };
        wait_until(&|| standstill(id, &[process()], false).is_some());
        drop(reader.stdin.take());
        wait_until(&|| process().has_ended);
        assert_eq!(standstill(id, &[process()], false), None);
        reader.wait().unwrap();
    }

    #[test]
    fn the_map_of_a_process_tells_shared_memory() {
        let maps = "10-20 rw-p 0 00:00 0\n20-30 rw-s 0 00:01 7 /dev/shm/a b\n";
        let found = [0x1f, 0x20, 0x30].map(|address| is_shared(maps, address));
        assert_eq!(found, [Some(false), Some(true), None]);
    }
}

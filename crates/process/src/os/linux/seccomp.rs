//! The seccomp filter that hands system calls to the supervisor.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::calls::{self, Call, When};
use crate::policy::Policy;

/// The kernel's number for this kind of processor, if `calls` knows its system calls.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};
// Offsets in the kernel's `seccomp_data`.
const NUMBER_AT: u32 = 0;
const ARCHITECTURE_AT: u32 = 4;
const ARGUMENTS_AT: u32 = 16;
const WAKE_ON_SAME_CORE: u64 = 1;

/// The descriptor on which the supervisor receives the system calls of a confined program.
pub(crate) struct Listener(OwnedFd);

/// The supervisor's answer to a system call.
pub(crate) enum Verdict {
    /// The kernel carries out the sandboxed program's system call.
    Continue,
    /// The sandbox's supervisor has carried out the system call in the program's place.
    Done,
    /// The call opens this file in place of the one that it names. Before Linux 5.9, it continues
    /// unchanged.
    Open(File),
    Fail(Errno),
}

impl Listener {
    /// Installs the policy's seccomp filter on this thread, and on all that it starts.
    pub fn install(policy: &Policy) -> io::Result<Self> {
        let mut instructions = program(policy).ok_or(io::ErrorKind::Unsupported)?;
        let program = libc::sock_fprog {
            len: instructions.len() as u16,
            filter: instructions.as_mut_ptr(),
        };
        nix::sys::prctl::set_no_new_privs()?;
        let install = |flags: libc::c_ulong| {
            let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            let (mode, program) = (libc::SECCOMP_SET_MODE_FILTER, &raw const program);
            // SAFETY: the kernel copies the program.
            Errno::result(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, program) })
        };
        // The flag keeps a signal from interrupting a call that we are judging. It came with 5.19.
        let listener =
            install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))? as i32;
        // SAFETY: the descriptor is new. The flag only saves time, where the kernel has it.
        unsafe {
            libc::ioctl(
                listener,
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                WAKE_ON_SAME_CORE,
            );
            Ok(Self(OwnedFd::from_raw_fd(listener)))
        }
    }

    /// Receives the next system call. Returns `None` if the caller has been killed meanwhile.
    pub fn next(&self) -> Option<Call> {
        if self.has_no_callers() {
            return None;
        }
        // SAFETY: the kernel wants the struct zeroed, and fills it.
        let notice = unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            Errno::result(libc::ioctl(self.0.as_raw_fd(), request, &raw mut notice)).ok()?;
            notice
        };
        Some(Call {
            id: notice.id,
            thread: notice.pid as i32,
            number: notice.data.nr.into(),
            arguments: notice.data.args,
        })
    }

    pub fn answer(&self, call: &Call, verdict: Verdict) {
        let continued = (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
        let (val, error, flags) = match verdict {
            Verdict::Continue => continued,
            Verdict::Done => (0, 0, 0),
            Verdict::Open(file) => match self.hand_over(call, &file) {
                Ok(descriptor) => (descriptor.into(), 0, 0),
                Err(_) => continued,
            },
            Verdict::Fail(errno) => (0, -(errno as i32), 0),
        };
        let mut response = libc::seccomp_notif_resp {
            id: call.id,
            val,
            error,
            flags,
        };
        let send = |response: &libc::seccomp_notif_resp| {
            let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
            // SAFETY: the kernel only reads the response.
            Errno::result(unsafe { libc::ioctl(self.0.as_raw_fd(), request, response) })
        };
        // A kernel before 5.5 cannot continue a call. Failing it tells `best_tier` so.
        if send(&response) == Err(Errno::EINVAL) {
            (response.error, response.flags) = (-libc::ENOSYS, 0);
            let _ = send(&response);
        }
    }

    /// Gives the caller a descriptor of this file, and returns its number there.
    fn hand_over(&self, call: &Call, file: &File) -> Result<i32, Errno> {
        let addition = libc::seccomp_notif_addfd {
            id: call.id,
            flags: 0,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: libc::O_CLOEXEC as u32,
        };
        let request = libc::SECCOMP_IOCTL_NOTIF_ADDFD;
        // SAFETY: the kernel only reads the struct.
        Errno::result(unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw const addition) })
    }

    /// Whether all processes under the seccomp filter have ended.
    pub fn has_no_callers(&self) -> bool {
        let mut watched = [PollFd::new(self.as_fd(), PollFlags::empty())];
        poll(&mut watched, PollTimeout::ZERO) == Ok(1)
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Builds the filter's BPF program. Returns `None` on a processor whose system calls we do not
/// know.
fn program(policy: &Policy) -> Option<Vec<sock_filter>> {
    let instruction = |code: u32, k, jt, jf| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |offset| instruction(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let skip_unless = |value, count| instruction(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count);
    let skip_if_none = |bits| instruction(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1);
    let allow = instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0);
    let notify = instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF, 0, 0);
    let argument = |index: u32| load(ARGUMENTS_AT + 8 * index);
    let mut program = vec![
        load(ARCHITECTURE_AT),
        instruction(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE?, 1, 0),
        instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_KILL_PROCESS, 0, 0),
        load(NUMBER_AT),
    ];
    for (number, when) in calls::watched(policy) {
        let body = match when {
            When::Always => vec![notify],
            When::AnyBit(index, bits) => vec![argument(index), skip_if_none(bits), notify, allow],
            When::NoBit(index, bits) => vec![argument(index), skip_if_none(bits), allow, notify],
        };
        program.push(skip_unless(number as u32, body.len() as u8));
        program.extend(body);
    }
    program.push(allow);
    Some(program)
}

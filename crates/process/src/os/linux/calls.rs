//! The system calls that the supervisor sees, and what each would do.

use std::ffi::{OsStr, c_long};
use std::io::IoSliceMut;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libc::AT_FDCWD;
use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use crate::effect::{Address, Change, Effect, WRITING, opening};
use crate::policy::{Policy, Tier};

// These calls have one number on all processors, and the crate `libc` lacks them on some.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const PAGE: usize = 4096;

/// A system call of a confined program, which waits for the supervisor's answer.
pub(crate) struct Call {
    pub id: u64,
    pub thread: i32,
    pub number: c_long,
    pub arguments: [u64; 6],
}

/// When the seccomp filter hands a system call to the sandbox's supervisor, by an argument's bits.
pub(crate) enum When {
    Always,
    AnyBit(u32, u32),
    NoBit(u32, u32),
}

/// Lists the system calls that the seccomp filter hands to the sandbox's supervisor.
pub(crate) fn watched(policy: &Policy) -> Vec<(c_long, When)> {
    use libc::*;
    let opening = |flags| {
        if policy.traces_reads {
            When::Always
        } else {
            When::AnyBit(flags, WRITING as u32)
        }
    };
    let mut some = vec![(SYS_openat, opening(2)), (SYS_sendto, When::AnyBit(5, !0))];
    #[rustfmt::skip]
    let mut always = vec![
        SYS_openat2, SYS_truncate, SYS_mkdirat, SYS_mknodat, SYS_symlinkat, SYS_unlinkat,
        SYS_renameat, SYS_renameat2, SYS_linkat, SYS_fchmod, SYS_fchmodat, FCHMODAT2, SYS_fchown,
        SYS_fchownat, SYS_utimensat, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SETXATTRAT,
        SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, REMOVEXATTRAT, SYS_flock, SYS_bind,
        SYS_connect, SYS_shmget, SYS_semget, SYS_msgget, SYS_mq_open, SYS_io_uring_setup,
    ];
    #[cfg(target_arch = "x86_64")]
    {
        some.push((SYS_open, opening(1)));
        always.extend([SYS_creat, SYS_mkdir, SYS_mknod, SYS_symlink, SYS_unlink]);
        always.extend([SYS_rmdir, SYS_rename, SYS_link, SYS_chmod, SYS_chown]);
        always.extend([SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat]);
        if policy.traces_reads {
            always.extend([SYS_stat, SYS_lstat, SYS_access, SYS_readlink]);
        }
    }
    if policy.traces_reads {
        always.extend([SYS_execve, SYS_execveat, SYS_chdir, SYS_readlinkat]);
        always.extend([SYS_faccessat, SYS_faccessat2]);
        some.push((SYS_newfstatat, When::NoBit(3, AT_EMPTY_PATH as u32)));
        some.push((SYS_statx, When::NoBit(2, AT_EMPTY_PATH as u32)));
    }
    // In a namespace of its own, a program cannot name another process.
    if !policy.signals && policy.tier != Tier::Overlays {
        for number in [
            SYS_kill,
            SYS_tkill,
            SYS_rt_sigqueueinfo,
            SYS_pidfd_send_signal,
        ] {
            some.push((number, When::AnyBit(1, !0)));
        }
        for number in [SYS_tgkill, SYS_rt_tgsigqueueinfo] {
            some.push((number, When::AnyBit(2, !0)));
        }
    }
    some.extend(always.into_iter().map(|number| (number, When::Always)));
    some
}

impl Call {
    /// Works out what the call would do. If its arguments cannot be read, the error is the one that
    /// the call is to fail with.
    #[allow(non_upper_case_globals)]
    pub fn effect(&self) -> Result<Effect, Errno> {
        use libc::*;
        let number = |index: usize| self.arguments[index] as i32;
        let path = |index| self.path(AT_FDCWD, index);
        let path_at = |index| self.path(number(index), index + 1);
        let metadata = |follows_link| Change::Metadata { follows_link };
        let metadata_by = |flags| metadata(number(flags) & AT_SYMLINK_NOFOLLOW == 0);
        Ok(match self.number {
            SYS_openat => opening(path_at(0)?, number(2)),
            SYS_openat2 => {
                let flags = self.memory(self.arguments[2], 4)?.try_into();
                opening(
                    path_at(0)?,
                    i32::from_ne_bytes(flags.or(Err(Errno::EFAULT))?),
                )
            }
            SYS_truncate => opening(path(0)?, O_WRONLY),
            SYS_mkdirat | SYS_mknodat => Effect::Write(path_at(0)?, Change::Create),
            SYS_symlinkat => Effect::Write(path_at(1)?, Change::Create),
            SYS_unlinkat => Effect::Write(path_at(0)?, Change::Remove),
            SYS_renameat => Effect::Rename(path_at(0)?, path_at(2)?, 0),
            SYS_renameat2 => Effect::Rename(path_at(0)?, path_at(2)?, number(4) as u32),
            SYS_linkat => Effect::Link(path_at(0)?, path_at(2)?),
            SYS_fchmod | SYS_fchown | SYS_fsetxattr | SYS_fremovexattr => {
                Effect::Write(self.file(number(0))?, metadata(true))
            }
            SYS_fchmodat => Effect::Write(path_at(0)?, metadata(true)),
            SYS_utimensat if self.arguments[1] == 0 => {
                Effect::Write(self.file(number(0))?, metadata(true))
            }
            FCHMODAT2 | SYS_utimensat => Effect::Write(path_at(0)?, metadata_by(3)),
            SYS_fchownat => Effect::Write(path_at(0)?, metadata_by(4)),
            SETXATTRAT | REMOVEXATTRAT => Effect::Write(path_at(0)?, metadata_by(2)),
            SYS_setxattr | SYS_removexattr => Effect::Write(path(0)?, metadata(true)),
            SYS_lsetxattr | SYS_lremovexattr => Effect::Write(path(0)?, metadata(false)),
            SYS_flock => Effect::Lock(self.file(number(0))?),
            SYS_bind => Effect::Bind(self.address(1)?),
            SYS_connect => Effect::Connect(self.address(1)?),
            SYS_sendto => Effect::Connect(self.address(4)?),
            SYS_execve => Effect::Run(path(0)?),
            SYS_execveat => Effect::Run(path_at(0)?),
            SYS_chdir => Effect::LookUp(path(0)?),
            SYS_newfstatat | SYS_statx | SYS_faccessat | SYS_faccessat2 | SYS_readlinkat => {
                Effect::LookUp(path_at(0)?)
            }
            SYS_kill | SYS_tkill | SYS_tgkill | SYS_rt_sigqueueinfo | SYS_rt_tgsigqueueinfo => {
                Effect::Signal(number(0))
            }
            SYS_pidfd_send_signal => Effect::Signal(self.process(number(0)).ok_or(Errno::ESRCH)?),
            SYS_shmget | SYS_semget | SYS_msgget | SYS_mq_open | SYS_io_uring_setup => {
                Effect::Communicate
            }
            _ => self.effect_of_old_call()?,
        })
    }

    /// Whether a read or a look-up is known to follow a link at the end of its path.
    #[allow(non_upper_case_globals)]
    pub fn follows_link(&self) -> bool {
        use libc::*;
        let lacks = |index: usize, flag: i32| self.arguments[index] as i32 & flag == 0;
        match self.number {
            SYS_openat => lacks(2, O_NOFOLLOW),
            SYS_statx => lacks(2, AT_SYMLINK_NOFOLLOW),
            SYS_newfstatat | SYS_faccessat2 => lacks(3, AT_SYMLINK_NOFOLLOW),
            SYS_faccessat | SYS_chdir => true,
            #[cfg(target_arch = "x86_64")]
            SYS_open => lacks(1, O_NOFOLLOW),
            #[cfg(target_arch = "x86_64")]
            SYS_stat | SYS_access => true,
            _ => false,
        }
    }

    /// Works out the effect of a call that only x86-64 has. Newer processors have only the forms
    /// that take a folder's descriptor.
    #[allow(non_upper_case_globals)]
    fn effect_of_old_call(&self) -> Result<Effect, Errno> {
        #[cfg(target_arch = "x86_64")]
        {
            use libc::*;
            let path = |index| self.path(AT_FDCWD, index);
            let metadata = |follows_link| Change::Metadata { follows_link };
            Ok(match self.number {
                SYS_open => opening(path(0)?, self.arguments[1] as i32),
                SYS_creat => opening(path(0)?, O_WRONLY | O_CREAT),
                SYS_mkdir | SYS_mknod => Effect::Write(path(0)?, Change::Create),
                SYS_symlink => Effect::Write(path(1)?, Change::Create),
                SYS_unlink | SYS_rmdir => Effect::Write(path(0)?, Change::Remove),
                SYS_rename => Effect::Rename(path(0)?, path(1)?, 0),
                SYS_link => Effect::Link(path(0)?, path(1)?),
                SYS_chmod | SYS_chown | SYS_utime | SYS_utimes => {
                    Effect::Write(path(0)?, metadata(true))
                }
                SYS_lchown => Effect::Write(path(0)?, metadata(false)),
                SYS_futimesat => {
                    Effect::Write(self.path(self.arguments[0] as i32, 1)?, metadata(true))
                }
                _ => Effect::LookUp(path(0)?),
            })
        }
        #[cfg(not(target_arch = "x86_64"))]
        Err(Errno::ENOSYS)
    }

    /// Reads the path in the argument with this index. A relative one starts at the folder with the
    /// descriptor `folder`.
    fn path(&self, folder: i32, index: usize) -> Result<PathBuf, Errno> {
        let (mut address, mut text) = (self.arguments[index], Vec::new());
        while text.len() < libc::PATH_MAX as usize {
            // The next page may not be mapped.
            let length = (PAGE - address as usize % PAGE).min(256);
            let part = self.memory(address, length)?;
            text.extend(part.iter().take_while(|byte| **byte != 0));
            if part.contains(&0) {
                return self.absolute(folder, &text);
            }
            address += length as u64;
        }
        Err(Errno::ENAMETOOLONG)
    }

    fn absolute(&self, folder: i32, text: &[u8]) -> Result<PathBuf, Errno> {
        let path = PathBuf::from(OsStr::from_bytes(text));
        let own = PathBuf::from(format!("/proc/{}", self.thread));
        for (alias, meant) in [
            ("/proc/self", own.clone()),
            ("/proc/thread-self", own.clone()),
            ("/dev/fd", own.join("fd")),
            ("/dev/stdout", own.join("fd/1")),
            ("/dev/stderr", own.join("fd/2")),
        ] {
            if let Ok(rest) = path.strip_prefix(alias) {
                return Ok(meant.components().chain(rest.components()).collect());
            }
        }
        if path.is_absolute() {
            Ok(path)
        } else if text.is_empty() && folder == AT_FDCWD {
            Err(Errno::ENOENT)
        } else if text.is_empty() {
            self.file(folder)
        } else {
            Ok(self.file(folder)?.join(path))
        }
    }

    /// The path of an open descriptor. One that has none, such as a pipe, lies under `/proc`.
    fn file(&self, descriptor: i32) -> Result<PathBuf, Errno> {
        let link = PathBuf::from(match descriptor {
            AT_FDCWD => format!("/proc/{}/cwd", self.thread),
            _ => format!("/proc/{}/fd/{descriptor}", self.thread),
        });
        let path = link.read_link().or(Err(Errno::EBADF))?;
        let is_named = path.is_absolute() && !path.as_os_str().as_bytes().ends_with(b" (deleted)");
        Ok(if is_named { path } else { link })
    }

    /// Reads the socket address in the argument with this index, whose length is in the next
    /// argument.
    fn address(&self, index: usize) -> Result<Address, Errno> {
        let length = (self.arguments[index + 1] as usize).min(size_of::<libc::sockaddr_un>());
        let bytes = self.memory(self.arguments[index], length)?;
        Address::parse(&bytes, |path| self.absolute(AT_FDCWD, path))
    }

    /// Finds the process that one of the caller's descriptors stands for, unless that has ended.
    fn process(&self, descriptor: i32) -> Option<i32> {
        let facts = format!("/proc/{}/fdinfo/{descriptor}", self.thread);
        let facts = std::fs::read_to_string(facts).ok()?;
        let id = facts.lines().find_map(|line| line.strip_prefix("Pid:"))?;
        id.trim().parse().ok().filter(|id| *id > 0)
    }

    fn memory(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        let remote = RemoteIoVec {
            base: address as usize,
            len: length,
        };
        let thread = Pid::from_raw(self.thread);
        process_vm_readv(thread, &mut [IoSliceMut::new(&mut bytes)], &[remote])?;
        Ok(bytes)
    }
}

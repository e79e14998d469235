//! What a call of a confined program would do, however the supervisor hears of it.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use nix::errno::Errno;

/// The flags of `open` that may change a file.
pub(crate) const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// What a sandboxed program's system call would do. Paths are absolute, and may hold links.
pub(crate) enum Effect {
    Read(PathBuf),
    #[cfg(target_os = "linux")]
    LookUp(PathBuf),
    #[cfg(target_os = "linux")]
    Run(PathBuf),
    Write(PathBuf, Change),
    /// A rename from the first path to the second, with the flags of `renameat2`.
    Rename(PathBuf, PathBuf, u32),
    Link(PathBuf, PathBuf),
    Lock(PathBuf),
    Bind(Address),
    Connect(Address),
    /// A signal to a process or a thread, or if the number is not positive, to a group as for
    /// `kill`.
    Signal(i32),
    /// The opening of a channel whose use the supervisor would not see, such as shared memory.
    Communicate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    /// A change of a file's content, with the flags of `open`.
    Content(i32),
    Create,
    Remove,
    /// A change of the mode, the owner, the times or the attributes.
    Metadata {
        follows_link: bool,
    },
}

impl Change {
    /// Whether the change applies to what a link at the end of the path leads to, and not to that
    /// link.
    pub fn follows_link(self) -> bool {
        match self {
            Self::Content(flags) => flags & (libc::O_NOFOLLOW | libc::O_EXCL) == 0,
            Self::Metadata { follows_link } => follows_link,
            Self::Create | Self::Remove => false,
        }
    }
}

pub(crate) enum Address {
    Path(PathBuf),
    Internet(SocketAddr),
    /// A netlink socket address, or none at all.
    Kernel,
    Other,
}

impl Address {
    /// Reads a `sockaddr`. `absolute` completes the path of a local socket.
    pub fn parse(
        bytes: &[u8],
        absolute: impl FnOnce(&[u8]) -> Result<PathBuf, Errno>,
    ) -> Result<Self, Errno> {
        let (start, rest) = bytes.split_first_chunk().ok_or(Errno::EINVAL)?;
        // On macOS, the first byte is the length.
        let family = if cfg!(target_os = "macos") {
            start[1].into()
        } else {
            u16::from_ne_bytes(*start)
        };
        let internet = |host: IpAddr| {
            let port = u16::from_be_bytes([rest[0], rest[1]]);
            Self::Internet(SocketAddr::new(host, port))
        };
        let host = |start: usize| rest.get(start..).ok_or(Errno::EINVAL);
        Ok(match family.into() {
            libc::AF_UNIX => match rest.split(|byte| *byte == 0).next() {
                None | Some([]) => Self::Other,
                Some(path) => Self::Path(absolute(path)?),
            },
            libc::AF_INET => internet((*host(2)?.first_chunk::<4>().ok_or(Errno::EINVAL)?).into()),
            libc::AF_INET6 => {
                internet((*host(6)?.first_chunk::<16>().ok_or(Errno::EINVAL)?).into())
            }
            libc::AF_UNSPEC => Self::Kernel,
            #[cfg(target_os = "linux")]
            libc::AF_NETLINK => Self::Kernel,
            #[cfg(target_os = "macos")]
            libc::AF_SYSTEM | libc::AF_ROUTE => Self::Kernel,
            _ => Self::Other,
        })
    }
}

/// The effect of `open` with these flags.
pub(crate) fn opening(path: PathBuf, flags: i32) -> Effect {
    if flags & WRITING == 0 {
        Effect::Read(path)
    } else {
        Effect::Write(path, Change::Content(flags))
    }
}

//! Reads a message of the preloaded library.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::protocol::{HEADER_WORDS, KINDS, Kind, MESSAGE_BYTES};
use crate::effect::{Address, Change, Effect, opening};

/// The paths that stand for a process's own descriptors, and would lead the supervisor to its own.
const OWN_FILES: [&str; 6] = [
    "/dev/fd",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
    "/proc/self",
    "/proc/thread-self",
];

/// What a process says that it is about to do, or has done.
pub(super) struct Report {
    pub kind: Kind,
    pub sender: i32,
    pub number: i32,
    texts: [Vec<u8>; 2],
}

impl Report {
    /// Reads one message. Returns `None` if it is cut off or malformed.
    pub fn read(mut stream: impl Read) -> Option<Self> {
        let mut header = [[0; 4]; HEADER_WORDS];
        stream.read_exact(header.as_flattened_mut()).ok()?;
        let [kind, sender, number, first, second] = header.map(i32::from_ne_bytes);
        let mut text = |length: i32| {
            let length = usize::try_from(length)
                .ok()
                .filter(|length| *length <= MESSAGE_BYTES)?;
            let mut bytes = vec![0; length];
            stream.read_exact(&mut bytes).ok().map(|()| bytes)
        };
        Some(Self {
            kind: *KINDS.get(kind as usize)?,
            texts: [text(first)?, text(second)?],
            sender,
            number,
        })
    }

    /// The first text, as a path.
    pub fn path(&self) -> PathBuf {
        OsStr::from_bytes(&self.texts[0]).into()
    }

    /// What the call would do. `None` if there is nothing in it for the guard to judge.
    pub fn effect(&self) -> Option<Effect> {
        let (path, second) = (
            self.path(),
            PathBuf::from(OsStr::from_bytes(&self.texts[1])),
        );
        if OWN_FILES.iter().any(|own| path.starts_with(own)) {
            return None;
        }
        let address = || {
            let absolute = |path: &[u8]| Ok(second.join(OsStr::from_bytes(path)));
            Address::parse(&self.texts[0], absolute).ok()
        };
        Some(match self.kind {
            Kind::Open => opening(path, self.number),
            Kind::OpenStream => opening(path, flags_of_mode(&self.texts[1])),
            Kind::Create => Effect::Write(path, Change::Create),
            Kind::Remove => Effect::Write(path, Change::Remove),
            Kind::ChangeMetadata => {
                let follows_link = self.number & libc::AT_SYMLINK_NOFOLLOW == 0;
                Effect::Write(path, Change::Metadata { follows_link })
            }
            Kind::Rename => Effect::Rename(path, second, 0),
            Kind::Link => Effect::Link(path, second),
            Kind::Lock => Effect::Lock(path),
            Kind::Bind => Effect::Bind(address()?),
            Kind::Connect => Effect::Connect(address()?),
            Kind::Signal => Effect::Signal(self.number),
            Kind::Share => Effect::Communicate,
            Kind::Loaded
            | Kind::Execute
            | Kind::NotExecuted
            | Kind::Spawned
            | Kind::ChildFailed
            | Kind::NewSession => return None,
        })
    }
}

/// The flags of `open` that do what this mode of `fopen` does.
fn flags_of_mode(mode: &[u8]) -> i32 {
    match mode.first() {
        Some(b'w') => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        Some(b'a') => libc::O_WRONLY | libc::O_CREAT,
        _ if mode.contains(&b'+') => libc::O_RDWR,
        _ => libc::O_RDONLY,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(kind: Kind, texts: [&str; 2]) -> Vec<u8> {
        let header = [
            kind as i32,
            7,
            0,
            texts[0].len() as i32,
            texts[1].len() as i32,
        ];
        [
            header.map(i32::to_ne_bytes).as_flattened(),
            texts.concat().as_bytes(),
        ]
        .concat()
    }

    #[test]
    fn the_mode_of_a_stream_tells_a_read_from_a_write() {
        let effect =
            |path, mode| Report::read(&message(Kind::OpenStream, [path, mode])[..])?.effect();
        assert!(matches!(effect("/a", "rb"), Some(Effect::Read(_))));
        assert!(matches!(effect("/a", "rb+"), Some(Effect::Write(..))));
        assert!(effect("/dev/stderr", "w").is_none());
    }

    #[test]
    fn a_message_that_is_cut_off_is_dropped() {
        let whole = message(Kind::Rename, ["/a", "/b"]);
        assert!(Report::read(&whole[..whole.len() - 1]).is_none());
    }
}

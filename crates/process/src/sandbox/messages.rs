//! What `lab` and a supervisor say to each other.

use std::io::{self, Read, Write};
use std::os::fd::RawFd;
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::policy::Policy;
use crate::program::Program;

/// The first message to a supervisor, which says what to start and how to confine it.
#[derive(Serialize, Deserialize)]
pub(super) struct Launch {
    pub program: Program,
    pub policy: Policy,
    /// The number under which the program gets each descriptor that was passed for it.
    pub numbers: Vec<RawFd>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Request {
    Usage,
    Activity,
    Finish,
}

pub(super) type Answer<T> = Result<T, SentError>;

/// An `io::Error` in a form that can be sent to another process.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SentError {
    code: Option<i32>,
    text: String,
}

impl From<io::Error> for SentError {
    fn from(error: io::Error) -> Self {
        Self {
            code: error.raw_os_error(),
            text: error.to_string(),
        }
    }
}

impl From<SentError> for io::Error {
    fn from(sent: SentError) -> Self {
        match sent.code {
            Some(code) => Self::from_raw_os_error(code),
            None => Self::other(sent.text),
        }
    }
}

pub(super) fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    stream.write_all(&[&body.len().to_ne_bytes(), &body[..]].concat())
}

pub(super) fn receive<T: DeserializeOwned>(mut stream: &UnixStream) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    stream.read_exact(&mut length)?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    stream.read_exact(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;
    use crate::policy::Tier;

    #[test]
    fn a_path_need_not_be_unicode() {
        let path = OsStr::from_bytes(b"/caf\xe9");
        let mut policy = Policy::strict(Tier::None, path.as_ref());
        policy.kept.push(path.into());
        let (ours, theirs) = UnixStream::pair().unwrap();
        send(&ours, &policy).unwrap();
        assert_eq!(receive::<Policy>(&theirs).unwrap(), policy);
    }
}

//! What `lab` and a supervisor say to each other.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::RawFd;
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Policy, Program};

/// The first message to a supervisor.
#[derive(Serialize, Deserialize)]
pub(super) struct Launch {
    pub path: OsString,
    pub arguments: Vec<OsString>,
    pub folder: OsString,
    pub environment: Vec<(OsString, OsString)>,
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

pub(super) type Answer<T> = Result<T, Fault>;

/// An `io::Error` on its way.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Fault {
    code: Option<i32>,
    text: String,
}

impl Launch {
    pub fn new(program: Program, policy: &Policy, numbers: Vec<RawFd>) -> Self {
        Self {
            path: program.path,
            arguments: program.arguments,
            folder: program.folder.into(),
            environment: program.environment,
            policy: policy.clone(),
            numbers,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self {
            code: error.raw_os_error(),
            text: error.to_string(),
        }
    }
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        match fault.code {
            Some(code) => Self::from_raw_os_error(code),
            None => Self::other(fault.text),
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

/// A path as its bytes. Serde's own form of a path must be UTF-8.
pub(super) mod bytes {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(PathBuf::from)
    }
}

/// A collection of paths, each as its bytes.
pub(super) mod each {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<'a, S: Serializer>(
        paths: impl IntoIterator<Item = &'a PathBuf>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.into_iter().map(|path| path.as_os_str()))
    }

    pub fn deserialize<'a, D: Deserializer<'a>, Paths: FromIterator<PathBuf>>(
        deserializer: D,
    ) -> Result<Paths, D::Error> {
        let paths = Vec::<OsString>::deserialize(deserializer)?;
        Ok(paths.into_iter().map(PathBuf::from).collect())
    }
}

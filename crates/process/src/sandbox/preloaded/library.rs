//! Puts the preloaded library where a program can load it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use super::protocol::SOCKET_VARIABLE;
use crate::os::native::PRELOAD_VARIABLE;
use crate::program::Program;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload"));
const LIBRARY_NAME: &str = "lab-preload";
/// The cache would not do, as the path of a socket must be short, and that of a preloaded library
/// can hold no blank or colon.
const PARENT: &str = "/tmp";

/// The launcher's private folder, which holds the library and the socket of each supervisor. The
/// error says why it could not be made.
pub(in crate::sandbox) struct LibraryFolder(Result<PathBuf, String>);

/// The socket on which a supervisor hears from the library. Its file goes when this is dropped.
pub(super) struct Socket {
    pub listener: UnixListener,
    path: PathBuf,
}

impl LibraryFolder {
    pub fn create() -> Self {
        let create = || {
            let private = fs::Permissions::from_mode(0o700);
            let folder = tempfile::Builder::new()
                .prefix("lab-")
                .permissions(private)
                .tempdir_in(PARENT)?;
            fs::write(folder.path().join(LIBRARY_NAME), LIBRARY)?;
            Ok::<_, io::Error>(folder.keep())
        };
        Self(create().map_err(|error| format!("cannot write in {PARENT}: {error}")))
    }

    pub fn remove(self) -> io::Result<()> {
        self.0.map_or(Ok(()), fs::remove_dir_all)
    }

    /// Has a program load the library, and returns the socket on which it will report.
    pub(super) fn add_to(&self, program: &mut Program) -> io::Result<Socket> {
        let folder = self.0.clone().map_err(io::Error::other)?;
        let path = folder.join(std::process::id().to_string());
        let listener = UnixListener::bind(&path)?;
        listener.set_nonblocking(true)?;
        let mut libraries = vec![folder.join(LIBRARY_NAME)];
        // An environment that was recorded in a sandbox names the library already.
        let others = program.take_variable(PRELOAD_VARIABLE).unwrap_or_default();
        let is_other = |other: &PathBuf| !other.ends_with(LIBRARY_NAME) && other != Path::new("");
        libraries.extend(std::env::split_paths(&others).filter(is_other));
        let libraries = std::env::join_paths(libraries).map_err(io::Error::other)?;
        let socket_variable = OsString::from(OsStr::from_bytes(SOCKET_VARIABLE.to_bytes()));
        program
            .environment
            .retain(|(name, _)| *name != socket_variable);
        program
            .environment
            .push((PRELOAD_VARIABLE.into(), libraries));
        program
            .environment
            .push((socket_variable, path.clone().into()));
        Ok(Socket { listener, path })
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

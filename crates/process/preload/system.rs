//! The few functions of the C library that a message needs.

use std::ffi::{c_char, c_int, c_uint, c_void, CStr};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};

use crate::protocol::SOCKET_VARIABLE;

extern "C" {
    #[cfg_attr(target_os = "linux", link_name = "__errno_location")]
    #[cfg_attr(target_os = "macos", link_name = "__error")]
    pub fn errno() -> *mut c_int;
    fn connect(socket: c_int, address: *const c_void, length: u32) -> c_int;
    fn fcntl(descriptor: c_int, command: c_int, ...) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int;
    fn usleep(microseconds: c_uint) -> c_int;
}

const IS_LINUX: bool = cfg!(target_os = "linux");
/// The descriptor that stands for the working folder.
pub const HERE: c_int = if IS_LINUX { -100 } else { -2 };
/// The flag by which a call applies to a symbolic link itself.
pub const NO_FOLLOW: c_int = if IS_LINUX { 0x100 } else { 0x20 };
const REFUSED: c_int = if IS_LINUX { 111 } else { 61 };
const INTERRUPTED: c_int = 4;
const LOCAL: c_int = 1;
const STREAM: c_int = 1;
const SET_FLAGS: c_int = 2;
const CLOSE_ON_EXEC: c_int = 1;
/// The size of a local socket address on macOS, which is the smaller one.
const ADDRESS_BYTES: usize = 106;
const CONNECTION_ATTEMPTS: usize = 2000;

/// The address of the supervisor's socket. It is copied, as a program may change its environment.
static mut SUPERVISOR: [u8; ADDRESS_BYTES] = [0; ADDRESS_BYTES];

/// Reads the address of the supervisor from the environment.
///
/// # Safety
/// No other thread may run.
pub unsafe fn find_supervisor() {
    let path = getenv(SOCKET_VARIABLE.as_ptr());
    if path.is_null() {
        return;
    }
    let (path, mut address) = (CStr::from_ptr(path).to_bytes(), [0; ADDRESS_BYTES]);
    if path.len() + 2 < ADDRESS_BYTES {
        address[..2].copy_from_slice(&if IS_LINUX {
            (LOCAL as u16).to_ne_bytes()
        } else {
            [ADDRESS_BYTES as u8, LOCAL as u8]
        });
        address[2..][..path.len()].copy_from_slice(path);
        SUPERVISOR = address;
    }
}

/// Whether this is the address with which [`exchange`] connects.
pub fn is_supervisor(address: *const c_void) -> bool {
    address == (&raw const SUPERVISOR).cast()
}

/// Whether the library has started, and has found a supervisor to ask.
pub fn has_supervisor() -> bool {
    // SAFETY: it is written once, before any other thread runs.
    unsafe { SUPERVISOR[2] != 0 }
}

/// Sends a message to the supervisor, and returns its answer.
pub fn exchange(message: &[u8]) -> Option<i32> {
    let (mut stream, mut answer) = (open_connection()?, [0; 4]);
    stream.write_all(message).ok()?;
    stream.read_exact(&mut answer).ok()?;
    Some(i32::from_ne_bytes(answer))
}

fn open_connection() -> Option<File> {
    for _ in 0..CONNECTION_ATTEMPTS {
        // SAFETY: the descriptor is new, and the address has that length.
        unsafe {
            let descriptor = socket(LOCAL, STREAM, 0);
            let stream = (descriptor >= 0).then(|| File::from_raw_fd(descriptor))?;
            fcntl(descriptor, SET_FLAGS, CLOSE_ON_EXEC);
            let address = (&raw const SUPERVISOR).cast();
            if connect(stream.as_raw_fd(), address, ADDRESS_BYTES as u32) == 0 {
                return Some(stream);
            }
            // While the queue of a socket is full, macOS refuses a connection.
            if ![INTERRUPTED, REFUSED].contains(&*errno()) {
                return None;
            }
            usleep(1000);
        }
    }
    None
}

/// Writes the path of an open file, or of the working folder, into `buffer`, and returns its
/// length. Returns `None` for what has no path, such as a pipe.
pub fn path_of(descriptor: c_int, buffer: &mut [u8]) -> Option<usize> {
    let length = if descriptor == HERE {
        working_folder(buffer)?
    } else {
        path_of_file(descriptor, buffer)?
    };
    buffer[..length].starts_with(b"/").then_some(length)
}

/// The `getcwd` of macOS opens the folder, which could lead back into this library.
#[cfg(target_os = "macos")]
fn working_folder(buffer: &mut [u8]) -> Option<usize> {
    path_of_file(File::open(".").ok()?.as_raw_fd(), buffer)
}

#[cfg(target_os = "linux")]
fn working_folder(buffer: &mut [u8]) -> Option<usize> {
    extern "C" {
        fn getcwd(buffer: *mut c_char, size: usize) -> *mut c_char;
    }
    // SAFETY: the buffer has that size.
    let found = unsafe { getcwd(buffer.as_mut_ptr().cast(), buffer.len()) };
    (!found.is_null()).then_some(())?;
    buffer.iter().position(|byte| *byte == 0)
}

#[cfg(target_os = "macos")]
fn path_of_file(descriptor: c_int, buffer: &mut [u8]) -> Option<usize> {
    const GET_PATH: c_int = 50;
    const PATH_BYTES: usize = 1024;
    let buffer = buffer.get_mut(..PATH_BYTES)?;
    // SAFETY: the buffer has the size that this command needs.
    (unsafe { fcntl(descriptor, GET_PATH, buffer.as_mut_ptr()) } == 0).then_some(())?;
    buffer.iter().position(|byte| *byte == 0)
}

#[cfg(target_os = "linux")]
fn path_of_file(descriptor: c_int, buffer: &mut [u8]) -> Option<usize> {
    extern "C" {
        fn readlink(link: *const c_char, buffer: *mut c_char, size: usize) -> isize;
    }
    let mut link = [0_u8; 32];
    write!(&mut link[..], "/proc/self/fd/{descriptor}").ok()?;
    // SAFETY: the link ends in a zero, and the buffer has that size.
    let length = unsafe {
        readlink(
            link.as_ptr().cast(),
            buffer.as_mut_ptr().cast(),
            buffer.len(),
        )
    };
    let length = usize::try_from(length).ok()?;
    (!buffer[..length].ends_with(b" (deleted)")).then_some(length)
}

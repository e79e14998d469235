//! The stand-ins for the functions that open, change or lock a file.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use crate::message::Message;
use crate::protocol::Kind;
use crate::system::{HERE, NO_FOLLOW};

type Text = *const c_char;
type Data = *const c_void;
/// The folder at which a relative path starts, and the path.
type Place = (c_int, Text);

unsafe fn at(kind: Kind, number: c_int, place: Place, call: impl FnOnce() -> c_int) -> c_int {
    Message::new(kind, number).path(place.0, place.1).ask(call)
}

unsafe fn between(kind: Kind, from: Place, to: Place, call: impl FnOnce() -> c_int) -> c_int {
    let mut message = Message::new(kind, 0);
    message.path(from.0, from.1).path(to.0, to.1).ask(call)
}

fn on_file(kind: Kind, file: c_int, call: impl FnOnce() -> c_int) -> c_int {
    Message::new(kind, 0).file(file).ask(call)
}

/// Asks for a call that opens a file as `fopen` does with this mode.
unsafe fn in_mode<T>(path: Text, mode: Text, results: [T; 2], call: impl FnOnce() -> T) -> T {
    let mut message = Message::new(Kind::OpenStream, 0);
    message.path(HERE, path).text(mode).ask_for(results, call)
}

interpose! {
    fn open(path: Text, flags: c_int; [_ _ _ _ _ _], ... mode) -> c_int =
        |real| at(Kind::Open, flags, (HERE, path), || real(path, flags, mode));
    fn openat(folder: c_int, path: Text, flags: c_int; [_ _ _ _ _], ... mode) -> c_int =
        |real| at(Kind::Open, flags, (folder, path), || real(folder, path, flags, mode));
    fn fopen(path: Text, mode: Text) -> *mut c_void =
        |real| in_mode(path, mode, [null_mut(); 2], || real(path, mode));
    fn creat(path: Text, mode: c_uint) -> c_int =
        |real| in_mode(path, c"w".as_ptr(), [0, -1], || real(path, mode));
    fn truncate(path: Text, length: isize) -> c_int =
        |real| in_mode(path, c"r+".as_ptr(), [0, -1], || real(path, length));

    fn mkdir(path: Text, mode: c_uint) -> c_int =
        |real| at(Kind::Create, 0, (HERE, path), || real(path, mode));
    fn mkdirat(folder: c_int, path: Text, mode: c_uint) -> c_int =
        |real| at(Kind::Create, 0, (folder, path), || real(folder, path, mode));
    fn mkfifo(path: Text, mode: c_uint) -> c_int =
        |real| at(Kind::Create, 0, (HERE, path), || real(path, mode));
    fn symlink(target: Text, path: Text) -> c_int =
        |real| at(Kind::Create, 0, (HERE, path), || real(target, path));
    fn symlinkat(target: Text, folder: c_int, path: Text) -> c_int =
        |real| at(Kind::Create, 0, (folder, path), || real(target, folder, path));

    fn remove(path: Text) -> c_int = |real| at(Kind::Remove, 0, (HERE, path), || real(path));
    fn rmdir(path: Text) -> c_int = |real| at(Kind::Remove, 0, (HERE, path), || real(path));
    fn unlink(path: Text) -> c_int = |real| at(Kind::Remove, 0, (HERE, path), || real(path));
    fn unlinkat(folder: c_int, path: Text, flags: c_int) -> c_int =
        |real| at(Kind::Remove, 0, (folder, path), || real(folder, path, flags));

    fn rename(from: Text, to: Text) -> c_int =
        |real| between(Kind::Rename, (HERE, from), (HERE, to), || real(from, to));
    fn renameat(old: c_int, from: Text, new: c_int, to: Text) -> c_int =
        |real| between(Kind::Rename, (old, from), (new, to), || real(old, from, new, to));
    fn link(from: Text, to: Text) -> c_int =
        |real| between(Kind::Link, (HERE, from), (HERE, to), || real(from, to));
    fn linkat(old: c_int, from: Text, new: c_int, to: Text, flags: c_int) -> c_int =
        |real| between(Kind::Link, (old, from), (new, to), || real(old, from, new, to, flags));

    fn chmod(path: Text, mode: c_uint) -> c_int =
        |real| at(Kind::ChangeMetadata, 0, (HERE, path), || real(path, mode));
    fn fchmod(file: c_int, mode: c_uint) -> c_int =
        |real| on_file(Kind::ChangeMetadata, file, || real(file, mode));
    fn fchmodat(folder: c_int, path: Text, mode: c_uint, flags: c_int) -> c_int =
        |real| at(Kind::ChangeMetadata, flags, (folder, path), || real(folder, path, mode, flags));
    fn chown(path: Text, user: c_uint, group: c_uint) -> c_int =
        |real| at(Kind::ChangeMetadata, 0, (HERE, path), || real(path, user, group));
    fn lchown(path: Text, user: c_uint, group: c_uint) -> c_int =
        |real| at(Kind::ChangeMetadata, NO_FOLLOW, (HERE, path), || real(path, user, group));
    fn fchown(file: c_int, user: c_uint, group: c_uint) -> c_int =
        |real| on_file(Kind::ChangeMetadata, file, || real(file, user, group));
    fn fchownat(folder: c_int, path: Text, user: c_uint, group: c_uint, flags: c_int) -> c_int =
        |real| {
            let call = || real(folder, path, user, group, flags);
            at(Kind::ChangeMetadata, flags, (folder, path), call)
        };
    fn utimes(path: Text, times: Data) -> c_int =
        |real| at(Kind::ChangeMetadata, 0, (HERE, path), || real(path, times));
    fn futimens(file: c_int, times: Data) -> c_int =
        |real| on_file(Kind::ChangeMetadata, file, || real(file, times));
    fn utimensat(folder: c_int, path: Text, times: Data, flags: c_int) -> c_int =
        |real| at(Kind::ChangeMetadata, flags, (folder, path), || real(folder, path, times, flags));

    fn flock(file: c_int, operation: c_int) -> c_int =
        |real| on_file(Kind::Lock, file, || real(file, operation));
}

#[cfg(target_os = "linux")]
interpose! {
    fn open64(path: Text, flags: c_int; [_ _ _ _ _ _], ... mode) -> c_int =
        |real| at(Kind::Open, flags, (HERE, path), || real(path, flags, mode));
    fn openat64(folder: c_int, path: Text, flags: c_int; [_ _ _ _ _], ... mode) -> c_int =
        |real| at(Kind::Open, flags, (folder, path), || real(folder, path, flags, mode));
    fn fopen64(path: Text, mode: Text) -> *mut c_void =
        |real| in_mode(path, mode, [null_mut(); 2], || real(path, mode));
    fn truncate64(path: Text, length: i64) -> c_int =
        |real| in_mode(path, c"r+".as_ptr(), [0, -1], || real(path, length));
    fn renameat2(old: c_int, from: Text, new: c_int, to: Text, flags: c_uint) -> c_int =
        |real| between(Kind::Rename, (old, from), (new, to), || real(old, from, new, to, flags));
}

#[cfg(target_os = "macos")]
interpose! {
    fn clonefile(from: Text, to: Text, flags: u32) -> c_int =
        |real| at(Kind::Create, 0, (HERE, to), || real(from, to, flags));
    fn fclonefileat(from: c_int, folder: c_int, to: Text, flags: u32) -> c_int =
        |real| at(Kind::Create, 0, (folder, to), || real(from, folder, to, flags));
    fn renamex_np(from: Text, to: Text, flags: c_uint) -> c_int =
        |real| between(Kind::Rename, (HERE, from), (HERE, to), || real(from, to, flags));
    fn renameatx_np(old: c_int, from: Text, new: c_int, to: Text, flags: c_uint) -> c_int =
        |real| between(Kind::Rename, (old, from), (new, to), || real(old, from, new, to, flags));
    fn fsetattrlist(file: c_int, list: Data, values: Data, size: usize, options: u32) -> c_int =
        |real| on_file(Kind::ChangeMetadata, file, || real(file, list, values, size, options));
}

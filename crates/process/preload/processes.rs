//! The stand-ins for the functions that start, await, signal or talk to another process.

use std::ffi::{c_char, c_int, c_void};

use crate::message::Message;
use crate::protocol::Kind;
use crate::system::{self, HERE};

type Text = *const c_char;
type Data = *const c_void;

/// No socket address is longer.
const ADDRESS_BYTES: u32 = 128;

unsafe fn at_address(
    kind: Kind,
    address: Data,
    length: u32,
    call: impl FnOnce() -> c_int,
) -> c_int {
    if address.is_null() || system::is_supervisor(address) {
        return call();
    }
    let address = std::slice::from_raw_parts(address.cast(), length.min(ADDRESS_BYTES) as usize);
    Message::new(kind, 0).bytes(address).file(HERE).ask(call)
}

fn signal(target: c_int, number: c_int, call: impl FnOnce() -> c_int) -> c_int {
    // The signal 0 only asks whether the process exists.
    if number == 0 {
        return call();
    }
    Message::new(Kind::Signal, target).ask(call)
}

unsafe fn execute(program: Text, call: impl FnOnce() -> c_int) -> c_int {
    let result = Message::new(Kind::Execute, 0).text(program).ask(call);
    Message::new(Kind::NotExecuted, 0).tell();
    result
}

unsafe fn spawn(child: *mut c_int, program: Text, call: impl FnOnce(*mut c_int) -> c_int) -> c_int {
    let mut id = 0;
    let error = call(&mut id);
    if error == 0 {
        Message::new(Kind::Spawned, id).text(program).tell();
        if !child.is_null() {
            *child = id;
        }
    }
    error
}

unsafe fn wait(status: *mut c_int, call: impl FnOnce(*mut c_int) -> c_int) -> c_int {
    let mut found = 0;
    let child = call(&mut found);
    if child > 0 {
        // The low bits hold a signal, and the next byte the exit code.
        if found & 0x7f == 0 && found != 0 {
            Message::new(Kind::ChildFailed, child).tell();
        }
        if !status.is_null() {
            *status = found;
        }
    }
    child
}

interpose! {
    fn bind(socket: c_int, address: Data, length: u32) -> c_int =
        |real| at_address(Kind::Bind, address, length, || real(socket, address, length));
    fn connect(socket: c_int, address: Data, length: u32) -> c_int =
        |real| at_address(Kind::Connect, address, length, || real(socket, address, length));
    fn sendto(socket: c_int, data: Data, size: usize, flags: c_int, to: Data, length: u32) -> isize =
        |real| match at_address(Kind::Connect, to, length, || 0) {
            0 => real(socket, data, size, flags, to, length),
            _ => -1,
        };
    fn shmget(key: c_int, size: usize, flags: c_int) -> c_int =
        |real| Message::new(Kind::Share, 0).ask(|| real(key, size, flags));
    fn shm_open(name: Text, flags: c_int; [_ _ _ _ _ _], ... mode) -> c_int =
        |real| Message::new(Kind::Share, 0).ask(|| real(name, flags, mode));

    fn kill(target: c_int, number: c_int) -> c_int =
        |real| signal(target, number, || real(target, number));
    fn killpg(group: c_int, number: c_int) -> c_int =
        |real| signal(group.wrapping_neg(), number, || real(group, number));
    fn setsid() -> c_int = |real| Message::new(Kind::NewSession, 0).ask(|| real());

    fn execv(program: Text, arguments: Data) -> c_int =
        |real| execute(program, || real(program, arguments));
    fn execvp(program: Text, arguments: Data) -> c_int =
        |real| execute(program, || real(program, arguments));
    fn execve(program: Text, arguments: Data, variables: Data) -> c_int =
        |real| execute(program, || real(program, arguments, variables));
    fn posix_spawn(
        child: *mut c_int, program: Text, files: Data, options: Data, words: Data, variables: Data
    ) -> c_int =
        |real| spawn(child, program, |id| real(id, program, files, options, words, variables));
    fn posix_spawnp(
        child: *mut c_int, program: Text, files: Data, options: Data, words: Data, variables: Data
    ) -> c_int =
        |real| spawn(child, program, |id| real(id, program, files, options, words, variables));

    fn waitpid(child: c_int, status: *mut c_int, options: c_int) -> c_int =
        |real| wait(status, |status| real(child, status, options));
    fn wait3(status: *mut c_int, options: c_int, usage: Data) -> c_int =
        |real| wait(status, |status| real(status, options, usage));
    fn wait4(child: c_int, status: *mut c_int, options: c_int, usage: Data) -> c_int =
        |real| wait(status, |status| real(child, status, options, usage));
}

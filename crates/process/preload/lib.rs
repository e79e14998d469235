//! The library that the portable path loads into each confined program, in place of a seccomp
//! filter. It stands in for the functions of the C library that name a file, an address or a
//! process, and asks the supervisor before it calls the real ones.
//!
//! Nothing here allocates or takes a lock, as an allocator, a signal handler or the child of a fork
//! may call these functions.

// To name a function for the loader takes a declaration, whose type does not matter.
#![allow(clashing_extern_declarations)]

#[macro_use]
mod interpose;

mod files;
mod message;
mod processes;
#[allow(dead_code)] // Some of it is for the supervisor.
mod protocol;
mod system;

use message::Message;
use protocol::Kind;

#[used]
#[cfg_attr(target_os = "linux", link_section = ".init_array")]
#[cfg_attr(target_os = "macos", link_section = "__DATA,__mod_init_func")]
static ON_LOAD: extern "C" fn() = announce;

extern "C" fn announce() {
    // SAFETY: the loader calls this once, before the program starts a thread.
    unsafe { system::find_supervisor() };
    Message::new(Kind::Loaded, 0).tell();
}

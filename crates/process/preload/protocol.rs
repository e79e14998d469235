//! What the preloaded library and the supervisor say to each other.
//!
//! Each message has a connection of its own. It consists of a header of [`HEADER_WORDS`] 32-bit
//! words, and then up to two texts. The words are the [`Kind`], the sender's process id, a number,
//! and the length of each text. A path is absolute. The answer is one word: [`CONTINUE`], [`DONE`],
//! or the error with which the call is to fail.

use std::ffi::CStr;

/// The environment variable that holds the path of the supervisor's socket.
pub const SOCKET_VARIABLE: &CStr = c"LAB_SUPERVISOR";
pub const HEADER_WORDS: usize = 5;
/// The most bytes of one message.
pub const MESSAGE_BYTES: usize = 8192;
/// The program is to make the call itself.
pub const CONTINUE: i32 = 0;
/// The supervisor has done what the call asks for.
pub const DONE: i32 = -1;

macro_rules! kinds {
    ($($(#[$comment:meta])* $name:ident,)+) => {
        /// What a process is about to do, or has done.
        #[derive(Clone, Copy)]
        pub enum Kind {
            $($(#[$comment])* $name,)+
        }

        /// Each kind of message, at the index that stands for it in a header.
        pub const KINDS: &[Kind] = &[$(Kind::$name),+];
    };
}

kinds! {
    /// The sender has loaded the library.
    Loaded,
    /// The number holds the flags of `open`.
    Open,
    /// The second text is the mode of `fopen`.
    OpenStream,
    Create,
    Remove,
    /// The number holds the flags of `fchmodat`.
    ChangeMetadata,
    Rename,
    Link,
    Lock,
    /// The first text is a socket address, and the second the working folder.
    Bind,
    /// The first text is a socket address, and the second the working folder.
    Connect,
    /// The number is the target of `kill`.
    Signal,
    Share,
    /// The sender is about to replace itself by the program that the text names.
    Execute,
    /// The sender goes on as it was, as the program of its last `Execute` did not start.
    NotExecuted,
    /// The number is a new child, which runs the program that the text names.
    Spawned,
    /// The number is a child that has exited with a code other than 0.
    ChildFailed,
    /// The sender is about to start a session of its own.
    NewSession,
}

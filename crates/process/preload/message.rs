//! Builds a message to the supervisor on the stack, and acts on the answer.

use std::ffi::{c_char, c_int, CStr};

use crate::protocol::{Kind, CONTINUE, DONE, HEADER_WORDS, MESSAGE_BYTES};
use crate::system::{self, errno};

/// The word of the header that holds the length of the first text.
const LENGTHS: usize = 3;

pub struct Message {
    bytes: [u8; MESSAGE_BYTES],
    length: usize,
    texts: usize,
    /// Whether it can be sent. If not, the call is made unasked, and the kernel judges it.
    is_whole: bool,
    /// The caller's `errno`, which building and sending the message must not change.
    error_before: c_int,
}

impl Message {
    pub fn new(kind: Kind, number: c_int) -> Self {
        let mut message = Self {
            bytes: [0; MESSAGE_BYTES],
            length: HEADER_WORDS * 4,
            texts: 0,
            is_whole: system::has_supervisor(),
            error_before: 0,
        };
        if message.is_whole {
            // SAFETY: each thread has its own.
            message.error_before = unsafe { *errno() };
        }
        message.set(0, kind as i32);
        message.set(1, std::process::id() as i32);
        message.set(2, number);
        message
    }

    /// Adds a text as it is.
    pub fn bytes(&mut self, text: &[u8]) -> &mut Self {
        self.add_text(|message| message.append(text))
    }

    /// Adds a text as it is.
    ///
    /// # Safety
    /// It must be null, or end in a zero.
    pub unsafe fn text(&mut self, text: *const c_char) -> &mut Self {
        self.add_text(|message| message.append(contents(text)?))
    }

    /// Adds a path. A relative one starts at the folder with this descriptor.
    ///
    /// # Safety
    /// It must be null, or end in a zero.
    pub unsafe fn path(&mut self, folder: c_int, path: *const c_char) -> &mut Self {
        self.add_text(|message| {
            let path = contents(path).filter(|path| !path.is_empty())?;
            if !path.starts_with(b"/") {
                message.append_path_of(folder)?;
                message.append(b"/")?;
            }
            message.append(path)
        })
    }

    /// Adds the path of an open file.
    pub fn file(&mut self, descriptor: c_int) -> &mut Self {
        self.add_text(|message| message.append_path_of(descriptor))
    }

    /// Sends the message, and returns the answer once the supervisor has taken note.
    pub fn tell(&self) -> i32 {
        if !system::has_supervisor() {
            return CONTINUE;
        }
        let answer = self
            .is_whole
            .then(|| system::exchange(&self.bytes[..self.length]));
        // SAFETY: each thread has its own.
        unsafe { *errno() = self.error_before };
        answer.flatten().unwrap_or(CONTINUE)
    }

    /// Makes a call that returns -1 on failure, if the supervisor allows it.
    pub fn ask(&self, call: impl FnOnce() -> c_int) -> c_int {
        self.ask_for([0, -1], call)
    }

    /// Makes a call if the supervisor allows it, and else returns one of the two given results.
    pub fn ask_for<T>(&self, [success, failure]: [T; 2], call: impl FnOnce() -> T) -> T {
        match self.tell() {
            CONTINUE => call(),
            DONE => success,
            error => {
                // SAFETY: each thread has its own.
                unsafe { *errno() = error };
                failure
            }
        }
    }

    fn add_text(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> &mut Self {
        let start = self.length;
        self.is_whole = self.is_whole && write(self).is_some();
        self.set(LENGTHS + self.texts, (self.length - start) as i32);
        self.texts += 1;
        self
    }

    fn append(&mut self, text: &[u8]) -> Option<()> {
        let room = self.bytes[self.length..].get_mut(..text.len())?;
        room.copy_from_slice(text);
        self.length += text.len();
        Some(())
    }

    fn append_path_of(&mut self, descriptor: c_int) -> Option<()> {
        self.length += system::path_of(descriptor, &mut self.bytes[self.length..])?;
        Some(())
    }

    fn set(&mut self, word: usize, value: i32) {
        self.bytes[word * 4..][..4].copy_from_slice(&value.to_ne_bytes());
    }
}

unsafe fn contents<'a>(text: *const c_char) -> Option<&'a [u8]> {
    (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes())
}

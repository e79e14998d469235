//! Memory that a child can share.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicU64;

/// Zeroed words, which a child that inherits the descriptor can map too.
pub struct SharedMemory {
    file: File,
    words: NonNull<[AtomicU64]>,
}

/// A file in memory, with no name to clean up.
pub fn anonymous_file() -> io::Result<File> {
    // SAFETY: the name ends in a zero, and the new descriptor has no other owner.
    match unsafe { libc::memfd_create(c"lab".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

/// All that has been written to an anonymous file.
pub fn contents(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len() as usize];
    file.read_exact_at(&mut bytes, 0).map(|()| bytes)
}

impl SharedMemory {
    /// Maps this many words. Only those that are touched take up memory.
    pub fn new(words: usize) -> io::Result<Self> {
        let file = anonymous_file()?;
        let bytes = words * size_of::<u64>();
        file.set_len(bytes as u64)?;
        let (access, descriptor) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
        // SAFETY: a new mapping overlaps nothing.
        let at = unsafe { libc::mmap(null_mut(), bytes, access, libc::MAP_SHARED, descriptor, 0) };
        let start = (NonNull::new(at.cast()).filter(|_| at != libc::MAP_FAILED))
            .ok_or_else(io::Error::last_os_error)?;
        let words = NonNull::slice_from_raw_parts(start, words);
        Ok(Self { file, words })
    }

    /// The content.
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: it stays mapped while `self` lives, and other processes use atomics too.
        unsafe { self.words.as_ref() }
    }
}

// SAFETY: it owns the mapping, which belongs to no thread.
unsafe impl Send for SharedMemory {}

impl AsFd for SharedMemory {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: no borrow of the words outlives `self`.
        unsafe { libc::munmap(self.words.as_ptr().cast(), size_of_val(self.words())) };
    }
}

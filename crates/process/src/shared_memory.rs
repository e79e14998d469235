//! Memory that a child can share.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicU64;

use memmap2::MmapRaw;

use crate::os::anonymous_file;

/// Zeroed 64-bit words of memory, which a child process that inherits the descriptor can map too.
pub struct SharedMemory {
    file: File,
    mapping: MmapRaw,
}

/// Reads all that has been written to a file, without moving the offset that a child may share.
pub fn contents(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len() as usize];
    file.read_exact_at(&mut bytes, 0).map(|()| bytes)
}

impl SharedMemory {
    /// Maps this many 64-bit words of shared memory. Only those that are touched take up memory.
    pub fn new(words: usize) -> io::Result<Self> {
        let file = anonymous_file()?;
        file.set_len((words * size_of::<u64>()) as u64)?;
        let mapping = MmapRaw::map_raw(&file)?;
        Ok(Self { file, mapping })
    }

    /// The shared words, which a child may change at any time.
    #[allow(unsafe_code)]
    pub fn words(&self) -> &[AtomicU64] {
        let words = self.mapping.len() / size_of::<u64>();
        // SAFETY: it stays mapped while `self` lives, and other processes use atomics too.
        unsafe { std::slice::from_raw_parts(self.mapping.as_ptr().cast(), words) }
    }
}

impl AsFd for SharedMemory {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

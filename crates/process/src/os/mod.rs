//! Every call to the operating system that std does not offer.

pub mod linux;
pub mod posix;

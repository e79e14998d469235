//! The programs that lab starts: the JDK's, Maven, and its own programs in Java.

pub mod embedded;
pub mod jdk;
pub mod maven;

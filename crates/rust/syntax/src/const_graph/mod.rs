//! Which functions the compiler may call, judged by the names in the code that it evaluates.
//!
//! A function may be taken for another of the same name, but one that is called is never missed.

pub(crate) mod graph;
mod headers;
mod scan;
#[cfg(test)]
mod tests;

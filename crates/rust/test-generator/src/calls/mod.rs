//! Calls of a library's public functions, with arguments built from the input of a search. Each is
//! written twice: in the *driver*, the program that a search runs, and with literals in a test.
//! Which calls compile is left to the compiler. Nothing here does I/O.

pub mod builder;
pub mod call;
mod literal;
pub mod template;

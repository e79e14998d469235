//! The wrappers of the functions that compile a statement.

use std::ffi::{c_char, c_int, c_uint};

use super::library::{Db, Statement, real, within};

wrap! { "--wrap=sqlite3_prepare",
    fn prepare(db: Db, text: *const c_char, length: c_int, statement: *mut Statement, tail: *mut *const c_char) -> c_int {
        compile(|| real::prepare(db, text, length, statement, tail))
    }
}

wrap! { "--wrap=sqlite3_prepare_v2",
    fn prepare_v2(db: Db, text: *const c_char, length: c_int, statement: *mut Statement, tail: *mut *const c_char) -> c_int {
        compile(|| real::prepare_v2(db, text, length, statement, tail))
    }
}

wrap! { "--wrap=sqlite3_prepare_v3",
    fn prepare_v3(db: Db, text: *const c_char, length: c_int, flags: c_uint, statement: *mut Statement, tail: *mut *const c_char) -> c_int {
        compile(|| real::prepare_v3(db, text, length, flags, statement, tail))
    }
}

/// Makes the subject's call, in which SQLite may run statements of its own to load the schema.
fn compile(call: impl Fn() -> c_int) -> c_int {
    within(call)
}

//! The wrappers of the functions that compile a statement.

use std::ffi::{c_char, c_int, c_uint};

use super::library::{Db, Statement, real, within};
use super::rejections;

wrap! { "--wrap=sqlite3_prepare",
    fn prepare(db: Db, text: *const c_char, length: c_int, statement: *mut Statement, tail: *mut *const c_char) -> c_int {
        compile(db, text, length, || real::prepare(db, text, length, statement, tail))
    }
}

wrap! { "--wrap=sqlite3_prepare_v2",
    fn prepare_v2(db: Db, text: *const c_char, length: c_int, statement: *mut Statement, tail: *mut *const c_char) -> c_int {
        compile(db, text, length, || real::prepare_v2(db, text, length, statement, tail))
    }
}

wrap! { "--wrap=sqlite3_prepare_v3",
    fn prepare_v3(db: Db, text: *const c_char, length: c_int, flags: c_uint, statement: *mut Statement, tail: *mut *const c_char) -> c_int {
        compile(db, text, length, || real::prepare_v3(db, text, length, flags, statement, tail))
    }
}

// Within this function SQLite prepares statements that no wrapper sees. With probes, the tracer wraps it.
#[cfg(not(feature = "probes"))]
wrap! { "--wrap=sqlite3_exec",
    fn exec(db: Db, text: *const c_char, callback: super::library::Callback, context: super::library::Context, error: *mut *mut c_char) -> c_int {
        rejections::execute_each(db, text, |part| real::exec(db, part, callback, context, error))
    }
}

/// Makes the subject's call, in which SQLite may run statements of its own to load the schema.
unsafe fn compile(db: Db, text: *const c_char, length: c_int, call: impl Fn() -> c_int) -> c_int {
    rejections::examine(db, text, length);
    within(call)
}

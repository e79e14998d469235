//! SQLite's C interface.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

/// A `sqlite3*`.
pub type Db = *mut c_void;
/// A `sqlite3_stmt*`.
pub type Statement = *mut c_void;
/// A `sqlite3_value*`.
pub type Value = *mut c_void;
/// The pointer that SQLite hands back to a callback.
pub type Context = *mut c_void;
/// A function pointer that is only passed on.
pub type Callback = *const c_void;

pub const OK: c_int = 0;
pub const ROW: c_int = 100;
pub const DONE: c_int = 101;

thread_local! {
    static IS_WITHIN: Cell<bool> = const { Cell::new(false) };
}

/// Defines the function that the linker puts in the place of SQLite's function of that name. The
/// option is spelled out, as an attribute takes no macro there.
macro_rules! wrap {
    ($option:literal, fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? $body:block) => {
        #[link(kind = "link-arg", name = $option)]
        extern "C" {}

        #[export_name = concat!("__wrap_sqlite3_", stringify!($name))]
        unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? $body
    };
}

/// Declares functions of SQLite. The symbols are weak, as a program may link the runtime and not
/// SQLite. The linker defines `__real_…` only for a function that is wrapped in this build.
macro_rules! declare {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        pub unsafe fn $name($($parameter: $type),*) $(-> $result)? {
            extern "C" {
                #[linkage = "extern_weak"]
                #[link_name = concat!("__real_sqlite3_", stringify!($name))]
                static WRAPPED: Option<unsafe extern "C" fn($($type),*) $(-> $result)?>;
                #[linkage = "extern_weak"]
                #[link_name = concat!("sqlite3_", stringify!($name))]
                static PLAIN: Option<unsafe extern "C" fn($($type),*) $(-> $result)?>;
            }
            let missing = concat!("lab finds no sqlite3_", stringify!($name));
            WRAPPED.or(PLAIN).expect(missing)($($parameter),*)
        }
    )*};
}

/// SQLite's own functions, without the `sqlite3_` of their names. No wrapper sees these calls.
pub mod real {
    use std::ffi::{c_char, c_int, c_uint};

    use super::{Callback, Context, Db, Statement};

    declare! {
        fn errmsg(db: Db) -> *const c_char;
        fn exec(db: Db, text: *const c_char, callback: Callback, context: Context, error: *mut *mut c_char) -> c_int;
        fn finalize(statement: Statement) -> c_int;
        fn prepare(db: Db, text: *const c_char, length: c_int, statement: *mut Statement, tail: *mut *const c_char) -> c_int;
        fn prepare_v2(db: Db, text: *const c_char, length: c_int, statement: *mut Statement, tail: *mut *const c_char) -> c_int;
        fn prepare_v3(db: Db, text: *const c_char, length: c_int, flags: c_uint, statement: *mut Statement, tail: *mut *const c_char) -> c_int;
    }
}

/// Whether this thread is inside a call of SQLite. Some linkers send the calls that a bundled SQLite
/// makes of its own functions through the wrappers too.
pub fn is_nested() -> bool {
    IS_WITHIN.get()
}

/// Does some work during which this thread counts as inside SQLite.
pub fn within<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_WITHIN.replace(true);
    let result = work();
    IS_WITHIN.set(before);
    result
}

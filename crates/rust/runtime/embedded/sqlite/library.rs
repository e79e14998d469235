//! SQLite's C interface.

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};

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

// The types of values.
pub const INTEGER: c_int = 1;
pub const FLOAT: c_int = 2;
pub const TEXT: c_int = 3;
pub const BLOB: c_int = 4;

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
        // A second declaration of a symbol would fail if both came into one unit of code generation.
        pub mod $name {
            #[allow(unused_imports)]
            use super::*;

            extern "C" {
                #[linkage = "extern_weak"]
                #[link_name = concat!("__real_sqlite3_", stringify!($name))]
                static WRAPPED: Option<unsafe extern "C" fn($($type),*) $(-> $result)?>;
                #[linkage = "extern_weak"]
                #[link_name = concat!("sqlite3_", stringify!($name))]
                static PLAIN: Option<unsafe extern "C" fn($($type),*) $(-> $result)?>;
            }

            /// The function, if this SQLite was compiled with it.
            pub fn find() -> Option<unsafe extern "C" fn($($type),*) $(-> $result)?> {
                // SAFETY: a weak symbol is null or the function's address.
                unsafe { WRAPPED.or(PLAIN) }
            }
        }

        pub unsafe fn $name($($parameter: $type),*) $(-> $result)? {
            let missing = concat!("lab finds no sqlite3_", stringify!($name));
            $name::find().expect(missing)($($parameter),*)
        }
    )*};
}

/// SQLite's own functions, without the `sqlite3_` of their names. No wrapper sees these calls.
#[allow(clippy::too_many_arguments)] // The signatures are given.
pub mod real {
    use std::ffi::{c_char, c_int, c_uint, c_void};

    use super::{Callback, Context, Db, Statement, Value};

    declare! {
        fn errmsg(db: Db) -> *const c_char;
        fn exec(db: Db, text: *const c_char, callback: Callback, context: Context, error: *mut *mut c_char) -> c_int;
        fn finalize(statement: Statement) -> c_int;
        fn prepare(db: Db, text: *const c_char, length: c_int, statement: *mut Statement, tail: *mut *const c_char) -> c_int;
        fn prepare_v2(db: Db, text: *const c_char, length: c_int, statement: *mut Statement, tail: *mut *const c_char) -> c_int;
        fn prepare_v3(db: Db, text: *const c_char, length: c_int, flags: c_uint, statement: *mut Statement, tail: *mut *const c_char) -> c_int;
    }

    // Connections.
    declare! {
        fn backup_init(to: Db, to_name: *const c_char, from: Db, from_name: *const c_char) -> *mut c_void;
        fn blob_open(db: Db, name: *const c_char, table: *const c_char, column: *const c_char, row: i64, flags: c_int, blob: *mut *mut c_void) -> c_int;
        fn changes(db: Db) -> c_int;
        fn close(db: Db) -> c_int;
        fn close_v2(db: Db) -> c_int;
        fn db_filename(db: Db, name: *const c_char) -> *const c_char;
        fn db_mutex(db: Db) -> *mut c_void;
        fn deserialize(db: Db, name: *const c_char, data: *mut u8, size: i64, room: i64, flags: c_uint) -> c_int;
        fn file_control(db: Db, name: *const c_char, operation: c_int, argument: *mut c_void) -> c_int;
        fn get_autocommit(db: Db) -> c_int;
        fn libversion_number() -> c_int;
        fn mutex_enter(mutex: *mut c_void);
        fn mutex_leave(mutex: *mut c_void);
        fn open(path: *const c_char, db: *mut Db) -> c_int;
        fn open_v2(path: *const c_char, db: *mut Db, flags: c_int, system: *const c_char) -> c_int;
        fn total_changes(db: Db) -> c_int;
        fn txn_state(db: Db, name: *const c_char) -> c_int;
    }

    // Statements and values.
    declare! {
        fn bind_blob(statement: Statement, number: c_int, start: *const c_void, length: c_int, free: Callback) -> c_int;
        fn bind_blob64(statement: Statement, number: c_int, start: *const c_void, length: u64, free: Callback) -> c_int;
        fn bind_double(statement: Statement, number: c_int, value: f64) -> c_int;
        fn bind_int(statement: Statement, number: c_int, value: c_int) -> c_int;
        fn bind_int64(statement: Statement, number: c_int, value: i64) -> c_int;
        fn bind_null(statement: Statement, number: c_int) -> c_int;
        fn bind_parameter_count(statement: Statement) -> c_int;
        fn bind_pointer(statement: Statement, number: c_int, pointer: *mut c_void, kind: *const c_char, free: Callback) -> c_int;
        fn bind_text(statement: Statement, number: c_int, start: *const c_void, length: c_int, free: Callback) -> c_int;
        fn bind_text16(statement: Statement, number: c_int, start: *const c_void, length: c_int, free: Callback) -> c_int;
        fn bind_text64(statement: Statement, number: c_int, start: *const c_void, length: u64, free: Callback, encoding: u8) -> c_int;
        fn bind_value(statement: Statement, number: c_int, value: Value) -> c_int;
        fn bind_zeroblob(statement: Statement, number: c_int, length: c_int) -> c_int;
        fn bind_zeroblob64(statement: Statement, number: c_int, length: u64) -> c_int;
        fn clear_bindings(statement: Statement) -> c_int;
        fn column_bytes(statement: Statement, column: c_int) -> c_int;
        fn column_count(statement: Statement) -> c_int;
        fn column_text(statement: Statement, column: c_int) -> *const u8;
        fn complete(text: *const c_char) -> c_int;
        fn db_handle(statement: Statement) -> Db;
        fn reset(statement: Statement) -> c_int;
        fn sql(statement: Statement) -> *const c_char;
        fn step(statement: Statement) -> c_int;
        fn stmt_busy(statement: Statement) -> c_int;
        fn value_blob(value: Value) -> *const c_void;
        fn value_bytes(value: Value) -> c_int;
        fn value_double(value: Value) -> f64;
        fn value_dup(value: Value) -> Value;
        fn value_free(value: Value);
        fn value_int64(value: Value) -> i64;
        fn value_type(value: Value) -> c_int;
    }

    // Callbacks.
    declare! {
        fn busy_handler(db: Db, callback: Callback, context: Context) -> c_int;
        fn busy_timeout(db: Db, milliseconds: c_int) -> c_int;
        fn create_function(db: Db, name: *const c_char, count: c_int, flags: c_int, context: Context, call: Callback, step: Callback, end: Callback) -> c_int;
        fn create_function_v2(db: Db, name: *const c_char, count: c_int, flags: c_int, context: Context, call: Callback, step: Callback, end: Callback, free: Callback) -> c_int;
        fn create_window_function(db: Db, name: *const c_char, count: c_int, flags: c_int, context: Context, step: Callback, end: Callback, value: Callback, inverse: Callback, free: Callback) -> c_int;
        fn preupdate_count(db: Db) -> c_int;
        fn preupdate_depth(db: Db) -> c_int;
        fn preupdate_hook(db: Db, callback: Callback, context: Context) -> Context;
        fn preupdate_new(db: Db, column: c_int, value: *mut Value) -> c_int;
        fn preupdate_old(db: Db, column: c_int, value: *mut Value) -> c_int;
        fn profile(db: Db, callback: Callback, context: Context) -> Context;
        fn progress_handler(db: Db, period: c_int, callback: Callback, context: Context);
        fn set_authorizer(db: Db, callback: Callback, context: Context) -> c_int;
        fn trace(db: Db, callback: Callback, context: Context) -> Context;
        fn trace_v2(db: Db, kinds: c_uint, callback: Callback, context: Context) -> c_int;
        fn update_hook(db: Db, callback: Callback, context: Context) -> Context;
    }
}

/// The bytes at an address, which SQLite may leave null if there are none.
pub unsafe fn bytes<'a>(start: *const c_void, length: usize) -> &'a [u8] {
    if start.is_null() {
        return &[];
    }
    std::slice::from_raw_parts(start.cast(), length)
}

/// The text of a C string, which is empty for null.
pub unsafe fn string<'a>(start: *const c_char) -> Cow<'a, str> {
    if start.is_null() {
        return "".into();
    }
    CStr::from_ptr(start).to_string_lossy()
}

/// The bytes of a value. A number is turned into text.
pub unsafe fn value_bytes<'a>(value: Value) -> &'a [u8] {
    let start = real::value_blob(value);
    bytes(start, real::value_bytes(value) as usize)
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

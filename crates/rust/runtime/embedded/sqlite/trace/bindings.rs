//! Keeps a copy of the values that are bound to each statement, for the query that finds its rows.
//! The copies stay in this process.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Mutex;

use super::log::{is_on, lock};
use super::query::Bound;
use crate::sqlite::library::{BLOB, FLOAT, INTEGER, TEXT};
use crate::sqlite::library::{Callback, OK, Statement, Value, bytes, is_nested, real, value_bytes};

/// `SQLITE_UTF8`, and its variant for a text that ends in a zero.
const UTF8: [u8; 2] = [1, 16];

static BOUND: Mutex<BTreeMap<usize, Vec<Bound>>> = Mutex::new(BTreeMap::new());

/// The values that are bound to a statement, by the number of their parameter less one.
pub fn of(statement: Statement) -> Vec<Bound> {
    let all = lock(&BOUND);
    all.get(&(statement as usize)).cloned().unwrap_or_default()
}

pub fn forget(statement: Statement) {
    lock(&BOUND).remove(&(statement as usize));
}

/// Makes the subject's call. The value is copied first, as SQLite may free it.
unsafe fn bind(
    statement: Statement,
    number: c_int,
    value: impl FnOnce() -> Bound,
    call: impl FnOnce() -> c_int,
) -> c_int {
    let copy = (is_on() && !is_nested()).then(value);
    let code = call();
    if let (OK, Some(copy), 1..) = (code, copy, number) {
        let mut all = lock(&BOUND);
        let values = all.entry(statement as usize).or_default();
        values.resize(values.len().max(number as usize), Bound::Null);
        values[number as usize - 1] = copy;
    }
    code
}

unsafe fn copy(make: fn(Vec<u8>) -> Bound, start: *const c_void, length: i64) -> Bound {
    if start.is_null() {
        Bound::Null
    } else if length < 0 {
        make(CStr::from_ptr(start.cast()).to_bytes().to_vec())
    } else if length > i32::MAX.into() {
        // SQLite refuses such a length without a look at the bytes.
        Bound::Unknown
    } else {
        make(bytes(start, length as usize).to_vec())
    }
}

unsafe fn copy_of_value(value: Value) -> Bound {
    match real::value_type(value) {
        INTEGER => Bound::Integer(real::value_int64(value)),
        FLOAT => Bound::Real(real::value_double(value)),
        TEXT => Bound::Text(value_bytes(value).to_vec()),
        BLOB => Bound::Blob(value_bytes(value).to_vec()),
        _ => Bound::Null,
    }
}

/// Wraps functions that bind a value, of which the expression makes a copy.
macro_rules! wrap_binders {
    ($($option:literal $name:ident($($parameter:ident: $type:ty),*) => $copy:expr;)*) => {$(
        wrap! { $option, fn $name(statement: Statement, number: c_int $(, $parameter: $type)*) -> c_int {
            bind(statement, number, || $copy, || real::$name(statement, number $(, $parameter)*))
        }}
    )*};
}

wrap_binders! {
    "--wrap=sqlite3_bind_null" bind_null() => Bound::Null;
    "--wrap=sqlite3_bind_int" bind_int(value: c_int) => Bound::Integer(value.into());
    "--wrap=sqlite3_bind_int64" bind_int64(value: i64) => Bound::Integer(value);
    "--wrap=sqlite3_bind_double" bind_double(value: f64) => Bound::Real(value);
    "--wrap=sqlite3_bind_value" bind_value(value: Value) => copy_of_value(value);
    "--wrap=sqlite3_bind_zeroblob" bind_zeroblob(length: c_int) => Bound::Zeros(length.max(0) as u64);
    "--wrap=sqlite3_bind_zeroblob64" bind_zeroblob64(length: u64) => Bound::Zeros(length);
    "--wrap=sqlite3_bind_blob" bind_blob(start: *const c_void, length: c_int, free: Callback)
        => copy(Bound::Blob, start, length.max(0).into());
    "--wrap=sqlite3_bind_blob64" bind_blob64(start: *const c_void, length: u64, free: Callback)
        => copy(Bound::Blob, start, length.try_into().unwrap_or(i64::MAX));
    "--wrap=sqlite3_bind_text" bind_text(start: *const c_void, length: c_int, free: Callback)
        => copy(Bound::Text, start, length.into());
    "--wrap=sqlite3_bind_text64" bind_text64(start: *const c_void, length: u64, free: Callback, encoding: u8)
        => if UTF8.contains(&encoding) {
            copy(Bound::Text, start, length.try_into().unwrap_or(i64::MAX))
        } else {
            Bound::Unknown
        };
    "--wrap=sqlite3_bind_text16" bind_text16(start: *const c_void, length: c_int, free: Callback)
        => Bound::Unknown;
    "--wrap=sqlite3_bind_pointer" bind_pointer(pointer: *mut c_void, kind: *const c_char, free: Callback)
        => Bound::Unknown;
}

wrap! { "--wrap=sqlite3_clear_bindings", fn clear_bindings(statement: Statement) -> c_int {
    forget(statement);
    real::clear_bindings(statement)
}}

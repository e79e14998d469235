//! Runs queries of our own on the subject's connections.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::ptr::{null, null_mut};

use crate::sqlite::library::{DONE, Db, OK, ROW, Statement, bytes, real};

const UTF8: u8 = 1;

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// The value of a parameter.
#[derive(Clone, Default)]
pub enum Bound {
    #[default]
    Null,
    Integer(i64),
    Real(f64),
    Text(Vec<u8>),
    Blob(Vec<u8>),
    Zeros(u64),
    /// A value of which no copy can be made, such as a pointer.
    Unknown,
}

/// The current row of a query.
pub struct Row(Statement);

impl Row {
    pub fn text(&self, column: c_int) -> &[u8] {
        // SAFETY: the statement stands on a row for as long as `self` is lent.
        unsafe {
            let start = real::column_text(self.0, column);
            bytes(start.cast(), real::column_bytes(self.0, column) as usize)
        }
    }

    pub fn string(&self, column: c_int) -> String {
        String::from_utf8_lossy(self.text(column)).into()
    }

    pub fn last(&self) -> &[u8] {
        // SAFETY: the statement is not finalized.
        self.text(unsafe { real::column_count(self.0) } - 1)
    }
}

/// Whether this thread runs a query of ours, which the subject's callbacks must not see.
pub fn is_running() -> bool {
    IS_RUNNING.get()
}

/// Hands each row of a query to `visit`, for as long as that returns true. An error is SQLite's code.
///
/// This resets the connection's error message, so it must not follow a call that failed.
pub unsafe fn for_each_row(
    db: Db,
    sql: &str,
    parameters: &[Bound],
    mut visit: impl FnMut(&Row) -> bool,
) -> Result<(), c_int> {
    IS_RUNNING.set(true);
    let (mut statement, length) = (null_mut(), sql.len() as c_int);
    let text = sql.as_ptr().cast::<c_char>();
    let mut code = real::prepare_v2(db, text, length, &mut statement, null_mut());
    let count = real::bind_parameter_count(statement);
    for (number, value) in (1..=count).zip(parameters) {
        if code == OK {
            code = bind(statement, number, value);
        }
    }
    while code == OK {
        code = match real::step(statement) {
            ROW if visit(&Row(statement)) => OK,
            ROW => DONE,
            other => other,
        };
    }
    real::finalize(statement);
    IS_RUNNING.set(false);
    if code == DONE {
        Ok(())
    } else {
        Err(code & 0xff)
    }
}

/// Does some work during which a lock is not waited for. The subject's own statement is yet to wait
/// its time, and must not get twice that.
pub unsafe fn without_waiting<T>(db: Db, work: impl FnOnce() -> T) -> T {
    let mut timeout = 0;
    let _ = for_each_row(db, "PRAGMA busy_timeout", &[], |row| {
        timeout = row.string(0).parse().unwrap_or(0);
        false
    });
    // With no timeout, the subject may have a handler of its own, which this would remove.
    if timeout == 0 {
        return work();
    }
    real::busy_timeout(db, 0);
    let result = work();
    real::busy_timeout(db, timeout);
    result
}

/// The value outlives the statement, so SQLite needs no destructor for it.
unsafe fn bind(statement: Statement, number: c_int, value: &Bound) -> c_int {
    match value {
        Bound::Null => OK,
        Bound::Integer(value) => real::bind_int64(statement, number, *value),
        Bound::Real(value) => real::bind_double(statement, number, *value),
        Bound::Text(text) => {
            let (start, length) = (text.as_ptr().cast(), text.len() as u64);
            real::bind_text64(statement, number, start, length, null(), UTF8)
        }
        Bound::Blob(blob) => {
            let (start, length) = (blob.as_ptr().cast(), blob.len() as u64);
            real::bind_blob64(statement, number, start, length, null())
        }
        Bound::Zeros(length) => real::bind_zeroblob64(statement, number, *length),
        Bound::Unknown => 1,
    }
}

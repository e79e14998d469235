//! The wrappers of the functions that run statements, and that open and close connections.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::sync::Mutex;

use super::log::{append, is_on, lock};
use super::run::{Run, log_gap};
use super::shape::Shape;
use super::{bindings, callers, connection, query};
use crate::sqlite::library::{Callback, Context, Db, OK, ROW, Statement};
use crate::sqlite::library::{is_nested, real, string, within};
use crate::sqlite::sql::events::Event;
use crate::sqlite::sql::plan::gap;

/// The statements that have given a row and not yet ended, by their address.
static RUNNING: Mutex<BTreeMap<usize, Run>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// How many calls of the subject's functions this thread was in when it last entered SQLite.
    static OUTER_DEPTH: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Whether the subject makes this call, in a run that is traced.
fn is_traced() -> bool {
    is_on() && !is_nested()
}

/// Runs a statement of the subject, from which SQLite may call the subject back.
fn running<T>(work: impl FnOnce() -> T) -> T {
    OUTER_DEPTH.set(callers::depth());
    let result = within(work);
    OUTER_DEPTH.set(usize::MAX);
    result
}

/// Names a statement that the subject runs from a callback. SQLite's own have no such caller.
unsafe fn note_if_called_back(db: Db, text: *const c_char) {
    if is_on() && callers::depth() > OUTER_DEPTH.get() && !query::is_running() {
        log_gap(db, &Shape::of(&string(text)).outline, gap::NESTED);
    }
}

wrap! { "--wrap=sqlite3_step", fn step(statement: Statement) -> c_int {
    if statement.is_null() || !is_on() {
        return real::step(statement);
    }
    let db = real::db_handle(statement);
    if is_nested() {
        if real::stmt_busy(statement) == 0 {
            note_if_called_back(db, real::sql(statement));
        }
        return real::step(statement);
    }
    running(|| {
        let parameters = || bindings::of(statement);
        let begun = lock(&RUNNING).remove(&(statement as usize));
        let begun = begun.filter(|_| real::stmt_busy(statement) != 0);
        let mut run = begun.unwrap_or_else(|| Run::begin(db, &string(real::sql(statement)), parameters));
        let code = run.step(db, parameters, || real::step(statement));
        if code == ROW {
            lock(&RUNNING).insert(statement as usize, run);
        } else {
            run.end(db, code);
        }
        code
    })
}}

wrap! { "--wrap=sqlite3_reset", fn reset(statement: Statement) -> c_int {
    if !is_traced() {
        return real::reset(statement);
    }
    let run = lock(&RUNNING).remove(&(statement as usize));
    within(|| {
        let code = real::reset(statement);
        if let Some(run) = run {
            run.end(real::db_handle(statement), code);
        }
        code
    })
}}

wrap! { "--wrap=sqlite3_finalize", fn finalize(statement: Statement) -> c_int {
    if !is_on() {
        return real::finalize(statement);
    }
    bindings::forget(statement);
    let run = lock(&RUNNING).remove(&(statement as usize));
    let (Some(run), false) = (run, is_nested()) else {
        return within(|| real::finalize(statement));
    };
    // The last statement of a connection that `sqlite3_close_v2` has closed takes it along.
    let db = real::db_handle(statement);
    let is_open = connection::find(db).is_some();
    within(|| {
        let code = real::finalize(statement);
        if is_open {
            run.end(db, code);
        }
        code
    })
}}

wrap! { "--wrap=sqlite3_exec",
    fn exec(db: Db, text: *const c_char, callback: Callback, context: Context, error: *mut *mut c_char) -> c_int {
        if !is_traced() || db.is_null() || text.is_null() || *text == 0 {
            note_if_called_back(db, text);
            return within(|| real::exec(db, text, callback, context, error));
        }
        running(|| {
            let mut rest = CStr::from_ptr(text).to_bytes();
            loop {
                let statement = first_statement(rest);
                rest = rest[statement.count_bytes()..].trim_ascii_start();
                let mut run = Run::begin(db, &statement.to_string_lossy(), Vec::new);
                let call = || real::exec(db, statement.as_ptr(), callback, context, error);
                let code = run.step(db, Vec::new, call);
                run.end(db, code);
                if code != OK || rest.is_empty() {
                    return code;
                }
            }
        })
    }
}

/// The first statement of a script, with its semicolon.
unsafe fn first_statement(script: &[u8]) -> CString {
    let ends = (1..=script.len()).filter(|end| script[end - 1] == b';');
    let mut starts = ends.map(|end| CString::new(&script[..end]).unwrap_or_default());
    let first = starts.find(|start| real::complete(start.as_ptr()) != 0);
    first.unwrap_or_else(|| CString::new(script).unwrap_or_default())
}

/// Opens a connection. It is known from the start, as it keeps a shared database in memory alive.
unsafe fn opening(db: *mut Db, call: impl FnOnce() -> c_int) -> c_int {
    let code = within(call);
    if code == OK && is_traced() {
        connection::open(*db);
    }
    code
}

unsafe fn closing(db: Db, call: impl FnOnce() -> c_int) -> c_int {
    // Once it is closed, another thread may open a connection at the same address.
    let known = connection::find(db).filter(|_| is_traced());
    let code = within(call);
    if let (OK, Some(connection)) = (code, known) {
        connection::forget(db, &connection);
    }
    code
}

wrap! { "--wrap=sqlite3_open", fn open(path: *const c_char, db: *mut Db) -> c_int {
    opening(db, || real::open(path, db))
}}

wrap! { "--wrap=sqlite3_open_v2",
    fn open_v2(path: *const c_char, db: *mut Db, flags: c_int, system: *const c_char) -> c_int {
        opening(db, || real::open_v2(path, db, flags, system))
    }
}

wrap! { "--wrap=sqlite3_close", fn close(db: Db) -> c_int {
    closing(db, || real::close(db))
}}

wrap! { "--wrap=sqlite3_close_v2", fn close_v2(db: Db) -> c_int {
    closing(db, || real::close_v2(db))
}}

wrap! { "--wrap=sqlite3_preupdate_hook",
    fn preupdate_hook(db: Db, callback: Callback, context: Context) -> Context {
        if is_traced() {
            lock(&connection::of(db)).set_own_hook(callback, context);
        }
        real::preupdate_hook(db, callback, context)
    }
}

wrap! { "--wrap=sqlite3_update_hook",
    fn update_hook(db: Db, callback: Callback, context: Context) -> Context {
        if is_traced() {
            lock(&connection::of(db)).has_update_hook = !callback.is_null();
        }
        real::update_hook(db, callback, context)
    }
}

#[link(kind = "link-arg", name = "--wrap=sqlite3session_create")]
extern "C" {
    #[linkage = "extern_weak"]
    static __real_sqlite3session_create:
        Option<unsafe extern "C" fn(Db, *const c_char, *mut *mut c_void) -> c_int>;
}

/// A session sets the preupdate hook from inside SQLite, so ours could not pass the changes on.
#[export_name = "__wrap_sqlite3session_create"]
unsafe extern "C" fn create_session(
    db: Db,
    name: *const c_char,
    session: *mut *mut c_void,
) -> c_int {
    if is_traced() {
        lock(&connection::of(db)).has_session = true;
    }
    __real_sqlite3session_create.expect("lab finds no sqlite3session_create")(db, name, session)
}

/// Notes that a call replaces all that a database holds.
unsafe fn note_replacement(db: Db, name: *const c_char, function: &str) {
    if is_traced() && !db.is_null() {
        let name = if name.is_null() {
            "main".into()
        } else {
            string(name)
        };
        append(&Event::Replaced(lock(&connection::of(db)).database(&name)));
        connection::note_schema_change();
        log_gap(db, function, gap::BULK);
    }
}

wrap! { "--wrap=sqlite3_backup_init",
    fn backup_init(to: Db, to_name: *const c_char, from: Db, from_name: *const c_char) -> *mut c_void {
        note_replacement(to, to_name, "sqlite3_backup_init");
        within(|| real::backup_init(to, to_name, from, from_name))
    }
}

wrap! { "--wrap=sqlite3_deserialize",
    fn deserialize(db: Db, name: *const c_char, data: *mut u8, size: i64, room: i64, flags: c_uint) -> c_int {
        note_replacement(db, name, "sqlite3_deserialize");
        within(|| real::deserialize(db, name, data, size, room, flags))
    }
}

wrap! { "--wrap=sqlite3_blob_open",
    fn blob_open(db: Db, name: *const c_char, table: *const c_char, column: *const c_char, row: i64, flags: c_int, blob: *mut *mut c_void) -> c_int {
        if is_traced() && !db.is_null() {
            log_gap(db, "sqlite3_blob_open", gap::BULK);
        }
        within(|| real::blob_open(db, name, table, column, row, flags, blob))
    }
}

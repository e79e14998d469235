//! Tests of all that a program can see of SQLite. They pass with the tracer only if it is unseen.

use std::ffi::{c_char, c_int, c_void};
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::functions::FunctionFlags;
use rusqlite::hooks::{AuthContext, Authorization};
use rusqlite::trace::{TraceEvent, TraceEventCodes};
use rusqlite::{Connection, ffi};

const SCHEMA: &str = "CREATE TABLE seen (n UNIQUE)";

pub fn add(db: &Connection, n: i64) -> rusqlite::Result<usize> {
    db.execute("INSERT INTO seen VALUES (?)", [n])
}

pub fn add_next(db: &Connection) -> rusqlite::Result<usize> {
    db.execute("INSERT INTO seen SELECT max(n) + 1 FROM seen", [])
}

pub fn total(db: &Connection) -> i64 { //= add add_next
    db.query_row("SELECT sum(n) FROM seen", [], |row| row.get(0)).unwrap()
}

pub fn filtered(db: &Connection) -> i64 { //=
    db.query_row("SELECT count(*) FROM seen WHERE noisy(n)", [], |row| row.get(0)).unwrap()
}

pub fn by_exec(db: &Connection) -> c_int {
    let script = c"INSERT INTO seen VALUES ('a;b'); DELETE FROM seen; SELECT nothing";
    unsafe { ffi::sqlite3_exec(db.handle(), script.as_ptr(), None, std::ptr::null_mut(), std::ptr::null_mut()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());

    fn log(text: impl Into<String>) {
        LOG.lock().unwrap().push(text.into());
    }

    fn logged() -> String {
        std::mem::take(&mut *LOG.lock().unwrap()).join(", ")
    }

    type Hook = extern "C" fn(*mut c_void, *mut c_void, c_int, *const c_char, *const c_char, i64, i64);

    extern "C" {
        fn sqlite3_preupdate_hook(db: *mut ffi::sqlite3, hook: Option<Hook>, context: usize) -> usize;
    }

    extern "C" fn before(context: *mut c_void, _: *mut c_void, _: c_int, _: *const c_char, _: *const c_char, _: i64, row: i64) {
        log(format!("before {row} with {}", context as usize));
    }

    fn trace(event: TraceEvent) {
        if let TraceEvent::Stmt(_, sql) = event {
            log(&sql[..6]);
        }
    }

    #[test]
    fn callbacks() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(SCHEMA).unwrap();
        db.update_hook(Some(|_, _: &str, _: &str, row| log(format!("update {row}"))));
        db.commit_hook(Some(|| { log("commit"); false }));
        db.trace_v2(TraceEventCodes::SQLITE_TRACE_STMT, Some(trace));
        unsafe { sqlite3_preupdate_hook(db.handle(), Some(before), 7) };
        assert_eq!((add(&db, 5), db.last_insert_rowid()), (Ok(1), 1));
        assert_eq!(logged(), "INSERT, before 1 with 7, update 1, commit");
        assert_eq!(unsafe { sqlite3_preupdate_hook(db.handle(), None, 0) }, 7);

        assert_eq!((add_next(&db), total(&db), db.changes()), (Ok(1), 11, 1));
        assert_eq!(logged(), "INSERT, update 2, commit, SELECT");
        assert_eq!(add(&db, 5).unwrap_err().to_string(), "UNIQUE constraint failed: seen.n");

        let noisy = |_: &rusqlite::functions::Context| { log("call"); Ok(true) };
        db.create_scalar_function("noisy", 1, FunctionFlags::SQLITE_UTF8, noisy).unwrap();
        assert_eq!((filtered(&db), logged().as_str()), (2, "INSERT, SELECT, call, call"));

        assert_eq!(by_exec(&db), ffi::SQLITE_ERROR);
        assert_eq!(logged(), "INSERT, update 3, commit, DELETE, commit");

        add(&db, 1).unwrap();
        logged();
        db.authorizer(Some(|_: AuthContext| { log("ask"); Authorization::Allow }));
        assert_eq!((total(&db), logged().as_str()), (1, "ask, ask, ask, SELECT"));
    }

    /// A transaction that had read would fail at once, and not wait for the other's write.
    #[test]
    fn locks() {
        let path = std::env::temp_dir().join(format!("unseen-{}.db", std::process::id()));
        let (db, other) = (Connection::open(&path).unwrap(), Connection::open(&path).unwrap());
        db.execute_batch(SCHEMA).unwrap();
        add(&db, 1).unwrap();
        db.execute_batch("BEGIN").unwrap();
        other.execute_batch("BEGIN IMMEDIATE; INSERT INTO seen VALUES (2)").unwrap();
        let writer = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(50));
            other.execute_batch("COMMIT").unwrap();
        });
        assert_eq!(add_next(&db), Ok(1));
        writer.join().unwrap();
        std::fs::remove_file(path).unwrap();
    }
}

//! Mutants of the SQL in string literals.

use serde_json::Value;

use crate::fixture::{Fixture, list, mutant, omitted};

/// Calls the system's SQLite as rusqlite and diesel do, by `prepare` and by `exec`. It is a crate of
/// its own, and so has no mutants.
const BINDING: &str = r#"
use std::ffi::{c_char, c_void, CString};
use std::ptr::null_mut;
type Handle = *mut c_void;
#[link(name = "sqlite3")]
extern "C" {
    fn sqlite3_open(name: *const c_char, db: *mut Handle) -> i32;
    fn sqlite3_exec(db: Handle, sql: *const c_char, _: Handle, _: Handle, _: Handle) -> i32;
    fn sqlite3_prepare_v2(db: Handle, sql: *const u8, n: i32, to: *mut Handle, _: Handle) -> i32;
    fn sqlite3_bind_parameter_count(statement: Handle) -> i32;
    fn sqlite3_bind_int(statement: Handle, number: i32, value: i32) -> i32;
    fn sqlite3_step(statement: Handle) -> i32;
    fn sqlite3_column_int(statement: Handle, column: i32) -> i32;
    fn sqlite3_finalize(statement: Handle) -> i32;
}
pub type Rows = Option<Vec<i32>>;
pub struct Db(Handle);
impl Db {
    pub fn open(script: &str) -> Db {
        let (mut db, script) = (null_mut(), CString::new(script).unwrap());
        unsafe {
            sqlite3_open(c":memory:".as_ptr(), &mut db);
            assert_eq!(sqlite3_exec(db, script.as_ptr(), null_mut(), null_mut(), null_mut()), 0);
        }
        Db(db)
    }
    pub fn run(&self, sql: &str, values: &[i32]) -> Rows {
        let (mut statement, mut rows) = (null_mut(), Vec::new());
        unsafe {
            if sqlite3_prepare_v2(self.0, sql.as_ptr(), sql.len() as i32, &mut statement, null_mut()) != 0 {
                return None;
            }
            assert_eq!(sqlite3_bind_parameter_count(statement), values.len() as i32);
            for (number, value) in (1..).zip(values) {
                sqlite3_bind_int(statement, number, *value);
            }
            while sqlite3_step(statement) == 100 {
                rows.push(sqlite3_column_int(statement, 0));
            }
            (sqlite3_finalize(statement) == 0).then_some(rows)
        }
    }
}
"#;

const LIBRARY: &str = r##"use sqlite::{Db, Rows};
const SCHEMA: &str = "CREATE TABLE stock (item INT UNIQUE, count INT);
    CREATE TABLE tags (tag PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE sales (item NOT NULL, price); INSERT INTO sales VALUES (1, 5), (2, 9)";
pub fn open() -> Db { Db::open(SCHEMA) }
pub fn stock(db: &Db, values: &[i32]) -> Rows {
    db.run(concat!("INSERT INTO stock VALUES (?, ?) ", "ON CONFLICT (item) DO NOTHING"), values)
}
pub fn dear(db: &Db, least: &[i32]) -> Rows {
    db.run(r#"SELECT "item" FROM sales
              WHERE price > ?"#, least)
}
pub fn counts(db: &Db, table: &str) -> Rows {
    db.run(&format!("SELECT COUNT(*) OVER () \
                     FROM {table}"), &[])
}
pub fn reprice(db: &Db, price: &[i32]) -> Rows {
    db.run("UPDATE sales SET price = ?1", price)?;
    db.run(&["SELECT item FROM sales WHERE", "price = ?1"].join(" "), price) }
#[test] fn stocks() { assert!(stock(&open(), &[1, 1]).is_some()); }
#[test] fn finds_dear() { assert_eq!(dear(&open(), &[6]), Some(vec![2])); }
#[test] fn needs_table() { assert_eq!(dear(&Db::open(""), &[6]), None); }
#[test] fn counts_all() { assert_eq!(counts(&open(), "sales"), Some(vec![2, 2])); }
#[test] fn needs_item() { assert_eq!(open().run("INSERT INTO sales VALUES (NULL, 1)", &[]), None); }
#[test] fn reprices() { assert_eq!(reprice(&open(), &[3]), Some(vec![1, 2])); }
"##;

/// Each SQL mutant of [`LIBRARY`], with the status that follows from the tests.
#[rustfmt::skip]
const EXPECTED: [(u64, &str, &str, &str); 11] = [
    // A later statement, the upsert, no longer prepares.
    (2, "item INT UNIQUE", "item INT", "killed"),
    // A table without row ids needs a key. The mutant lies in a constant, and goes through `exec`.
    (3, "tag PRIMARY KEY", "tag", "unviable"),
    (4, "item NOT NULL", "item", "killed"),
    (7, "ON CONFLICT (item) DO NOTHING", "", "survived"),
    // These do not prepare in `needs_table`, but neither does the unchanged statement.
    (11, "price > ?", "price >= ?", "survived"),
    (11, "price > ?", "price <= ?", "killed"),
    (11, "price > ?", "(TRUE OR price > ?)", "killed"),
    // A window function takes no `DISTINCT`.
    (14, "COUNT(*)", "COUNT(DISTINCT 1)", "unviable"),
    (18, "price = ?1", "price = CASE WHEN TRUE THEN price ELSE ?1 END", "killed"),
    // The same edit would be rejected in the `SET` above.
    (19, "price = ?1", "price <> ?1", "killed"),
    (19, "price = ?1", "(TRUE OR price = ?1)", "survived"),
];

fn sql_mutants(report: &Value) -> Vec<(u64, &str, &str, &str)> {
    let mut found = Vec::new();
    for mutant in list(&report["mutants"]) {
        let text = |key: &str| mutant[key].as_str().unwrap_or_default();
        if text("operator") == "sql" {
            let line = mutant["line"].as_u64().unwrap();
            found.push((line, text("original"), text("replacement"), text("status")));
        }
    }
    found
}

#[test]
#[ignore = "needs the system's SQLite library"]
fn an_edit_that_sqlite_rejects_is_unviable_and_any_other_failure_is_a_kill() {
    let manifest = "[dependencies]\nsqlite = { path = \"../sqlite\" }\n";
    let fixture = Fixture::library(LIBRARY)
        .with("Cargo.toml", crate::fixture::package("demo", manifest))
        .with(
            "../sqlite/Cargo.toml",
            crate::fixture::package("sqlite", ""),
        )
        .with("../sqlite/src/lib.rs", BINDING);
    // The second run reuses what the first has found.
    for options in ["", "--matrix", "--matrix --no-shortcut all"] {
        let report = fixture.json(&format!("mutants {options}"));
        assert_eq!(sql_mutants(&report), EXPECTED, "{options}");
        let rejected = mutant(&report, 3, "tag PRIMARY KEY", "tag");
        let error = "error: SQLite rejects it: PRIMARY KEY missing on table tags";
        assert_eq!(rejected["compile_error"], error);
    }
    let report = fixture.verify_all("--operators all");
    assert_eq!(report["differences"], serde_json::json!([]));
}

#[test]
fn sql_is_mutated_with_no_database_and_named_if_it_does_not_parse() {
    let fixture = Fixture::library(
        r#"macro_rules! query { ($sql:literal) => { $sql } }
pub fn queries() -> [&'static str; 4] {
    [query!("DELETE FROM t WHERE a"), "DELETE FROM t WHERE b",
     "SELECT * FROM t WHERE c IN (", "select a file or a folder"]
}
#[test] fn first() { assert!(queries()[0].ends_with('a')); }"#,
    );
    let report = fixture.json("mutants --operator sql");
    let expected = [(3, "a", "TRUE", "killed"), (3, "b", "TRUE", "survived")];
    assert_eq!(sql_mutants(&report), expected);
    let unparsed = (
        "queries",
        "it is SQL that does not parse, and gets no `sql` mutants",
    );
    assert!(omitted(&report, "code").contains(&unparsed), "{report:#}");
}

#[test]
fn sql_that_may_go_to_a_server_is_not_run() {
    let fixture = Fixture::library(
        r#"use std::{io::Write, os::unix::net::UnixStream};
pub fn purge(server: &mut UnixStream) { let _ = server.write(b"DELETE FROM t WHERE old"); }
#[test] fn purges() { purge(&mut UnixStream::connect(std::env::var("SERVER").unwrap()).unwrap()); }"#,
    );
    let address = fixture.path("../server");
    let _server = std::os::unix::net::UnixListener::bind(&address).unwrap();
    let report = fixture.with_variable("SERVER", address).json("mutants");
    assert_eq!(sql_mutants(&report), [(2, "old", "TRUE", "unmeasured")]);
}

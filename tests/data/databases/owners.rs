//! Whose statement is it? A comment lists the functions whose rows a function sees.

use rusqlite::Connection;

fn open() -> Connection {
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch("CREATE TABLE cats (n); CREATE TABLE dogs (n)").unwrap();
    db
}

fn one(db: &Connection, sql: &str) -> i64 { db.query_row(sql, [], |row| row.get(0)).unwrap() }
fn count(db: &Connection, query: &str) -> i64 { one(db, &format!("SELECT count(*) FROM ({query})")) }
pub fn with_connection(db: &Connection, work: impl FnOnce(&Connection)) { work(db) }

mod cats {
    pub const INSERT: &str = "INSERT INTO cats VALUES (1)";
    pub const SELECT: &str = "SELECT n FROM cats";
}
const INSERT: &str = "INSERT INTO dogs VALUES (1)";

pub fn add_cat(db: &Connection) { db.execute(cats::INSERT, []).unwrap(); }
pub fn add_dog(db: &Connection) { db.execute(INSERT, []).unwrap(); /* No SELECT. */ }
pub fn cat(db: &Connection) -> i64 { one(db, cats::SELECT) } //= add_cat
pub fn dogs(db: &Connection) -> i64 { count(db, "SELECT n FROM dogs") } //= add_dog
pub fn some_dog(db: &Connection) -> i64 { one(db, &"SELECT n FROM dogs WHERE n IN (ALL)".replace("ALL", "1, 2")) } //= add_dog

#[test]
fn pets() {
    let db = open();
    add_cat(&db);
    add_dog(&db);
    with_connection(&db, |db| _ = db.execute("INSERT INTO dogs (n) VALUES (2)", []));
    assert_eq!([cat(&db), dogs(&db), some_dog(&db)], [1, 2, 1]);
}

//! A program small enough for all its goals to be counted by hand.

use rusqlite::Connection;

pub fn open() -> Connection {
    let db = Connection::open_in_memory().unwrap();
    let schema = "CREATE TABLE books (id INTEGER PRIMARY KEY, title); CREATE TABLE loans (book, fine)";
    db.execute_batch(schema).unwrap();
    db
}

pub fn add_book(db: &Connection, title: &str) {
    db.execute("INSERT INTO books (title) VALUES (?)", [title]).unwrap();
}

pub fn lend(db: &Connection, book: i64) {
    db.execute("INSERT INTO loans VALUES (?, 0)", [book]).unwrap();
}

pub fn return_book(db: &Connection, book: i64, fine: i64) {
    db.execute("UPDATE loans SET fine = ?2 WHERE book = ?1", [book, fine]).unwrap();
}

pub fn purge(db: &Connection) {
    db.execute("DELETE FROM loans", []).expect("delete from the loans failed");
}

pub fn title(db: &Connection, book: i64) -> String {
    db.query_row("SELECT title FROM books WHERE id = ?", [book], |row| row.get(0)).unwrap()
}

pub fn fine(db: &Connection, book: i64) -> i64 {
    db.query_row("SELECT fine FROM loans WHERE book = ?", [book], |row| row.get(0)).unwrap()
}

#[test]
fn a_book_has_its_title() {
    let db = open();
    add_book(&db, "Emma");
    assert_eq!(title(&db, 1), "Emma");
}

#[test]
fn a_fine_is_for_one_book() {
    let db = open();
    lend(&db, 1);
    lend(&db, 2);
    return_book(&db, 1, 5);
    assert_eq!(fine(&db, 2), 0);
}

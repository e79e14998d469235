//! Each comment `//= a b` lists the functions whose rows the function on its line sees.

use rusqlite::{Connection as Db, Params};

const SCHEMA: &str = "
    CREATE TABLE t (id INTEGER PRIMARY KEY, kind TEXT, n REAL);
    CREATE TABLE u (name TEXT, t INT REFERENCES t ON DELETE CASCADE, PRIMARY KEY (t, name)) WITHOUT ROWID;
    CREATE TABLE notes (text UNIQUE);
    CREATE VIEW big (number, sort) AS SELECT id, kind FROM t WHERE n > 15;
    CREATE TRIGGER noted AFTER UPDATE OF kind ON t BEGIN INSERT INTO notes VALUES (old.n); END;
    CREATE VIRTUAL TABLE search USING fts5(words);";
const BY_ID: &str = "SELECT n FROM t WHERE id = :id";

/// Runs a statement to its end, and counts its rows.
fn run(db: &Db, sql: &str, parameters: impl Params) -> usize {
    let mut statement = db.prepare_cached(sql).unwrap();
    let rows = statement.query_map(parameters, |_| Ok(())).unwrap();
    rows.map(Result::unwrap).count()
}

pub fn t1(db: &Db) { run(db, "INSERT INTO t VALUES (1, 'a', 0.1 + 0.2)", []); }
pub fn t2(db: &Db) { run(db, "INSERT INTO t VALUES (2, 'a', 20)", []); }
pub fn t3(db: &Db) { db.execute_batch("SELECT 1; INSERT INTO t VALUES (3, 'b', 30);").unwrap(); }
pub fn u1(db: &Db) { run(db, "INSERT INTO u VALUES ('x', ?)", ["1"]); }
pub fn u3(db: &Db, name: &str) { run(db, &format!("INSERT INTO u VALUES ('{name}', 3)"), []); }

pub fn constant(db: &Db, id: i64) { run(db, BY_ID, &[(":id", &id)]); } //= t1 t3
pub fn same_constant(db: &Db) { run(db, BY_ID, [2]); } //= t2
pub fn real(db: &Db) { run(db, "SELECT id FROM t WHERE n = ?", [0.1 + 0.2]); } //= t1
pub fn nothing(db: &Db) { run(db, "SELECT * FROM t WHERE id > 9", []); } //=
pub fn first(db: &Db) { db.query_row("SELECT * FROM t ORDER BY n DESC", [], |_| Ok(())).unwrap(); } //= t3
pub fn page(db: &Db) { run(db, "SELECT id FROM t ORDER BY 1 LIMIT ? OFFSET ?", [1, 1]); } //= t2
pub fn built(db: &Db, kind: &str) { run(db, &format!("SELECT n FROM t WHERE kind = '{kind}'"), []); } //= t3
pub fn no_literal(db: &Db) { run(db, &["SELECT", "* FROM u WHERE t = 1"][..].join(" "), []); } //= u1
pub fn counted(db: &Db) { run(db, "SELECT count(*) FROM t WHERE kind = 'a'", []); } //= t1 t2
pub fn grouped(db: &Db) { run(db, "SELECT kind FROM t GROUP BY kind HAVING max(n) > 25", []); } //= t3
pub fn distinct(db: &Db) { run(db, "SELECT DISTINCT kind FROM t ORDER BY kind LIMIT 1", []); } //= t1 t2
pub fn joined(db: &Db) { run(db, "SELECT * FROM t JOIN u ON t = id WHERE kind = 'b'", []); } //= t3 u3
pub fn outer(db: &Db) { run(db, "SELECT 1 FROM t LEFT JOIN u ON t = id WHERE id < 3", []); } //= t1 t2 u1
pub fn viewed(db: &Db) { run(db, "SELECT * FROM big WHERE sort = 'a'", []); } //= t2
pub fn common(db: &Db) { run(db, "WITH a AS (SELECT * FROM t) SELECT sum(n) FROM a WHERE id = 3", []); } //= t3
pub fn united(db: &Db) { run(db, "SELECT id FROM t WHERE id = 2 UNION SELECT t FROM u WHERE t = 3", []); } //= t2 u3
pub fn listed(db: &Db) { run(db, "SELECT n FROM t WHERE id IN (SELECT t FROM u WHERE name = ?)", ["x"]); } //= t1 u1
pub fn exists(db: &Db) { run(db, "SELECT n FROM t WHERE n > 1 AND EXISTS (SELECT * FROM u WHERE t = id)", []); } //= t3 u3
pub fn threaded(db: Db) -> impl FnOnce() -> usize { move || run(&db, "SELECT kind FROM t WHERE id = 1", []) } //= t1

pub fn copy(db: &Db) { run(db, "INSERT INTO notes SELECT kind FROM t WHERE id = 3", []); } //= t3
pub fn rename(db: &Db) { run(db, "UPDATE t SET kind = 'c' WHERE id = (SELECT min(t) FROM u WHERE t < 2)", []); } //= t1 u1
pub fn upsert(db: &Db, id: i64) { run(db, "INSERT INTO t VALUES (?, 'd', 1) ON CONFLICT DO UPDATE SET n = n + 1", [id]); } //= t2
pub fn remove(db: &Db) { run(db, "DELETE FROM t WHERE id = 3 RETURNING n", []); } //= t3
pub fn notes(db: &Db) { run(db, "SELECT * FROM notes", []); } //= copy rename
pub fn changed(db: &Db) { run(db, "SELECT kind, n FROM t", []); } //= rename upsert
pub fn cascaded(db: &Db) { run(db, "SELECT * FROM u", []); } //= u1

pub fn committed(db: &Db) { run(db, "REPLACE INTO notes VALUES (1)", []); }
pub fn replaced(db: &Db) { run(db, "REPLACE INTO notes VALUES (1)", []); }
pub fn rolled_back(db: &Db) { run(db, "REPLACE INTO notes VALUES (1)", []); }
pub fn released(db: &Db) { run(db, "INSERT INTO notes VALUES (2)", []); }
pub fn aborted(db: &Db) { db.execute("INSERT INTO notes VALUES (3), (1)", []).unwrap_err(); }
pub fn failed(db: &Db) { db.execute("INSERT OR FAIL INTO notes VALUES (4), (1)", []).unwrap_err(); }
pub fn inside(db: &Db) { run(db, "SELECT text FROM notes", []); } //= rolled_back
pub fn beside(db: &Db) { run(db, "SELECT text FROM notes", []); } //= committed
pub fn afterwards(db: &Db) { run(db, "SELECT text FROM notes", []); } //= committed failed released
pub fn elsewhere(db: &Db) { run(db, "SELECT text FROM notes", []); } //=
pub fn overwritten(db: &Db) { run(db, "SELECT text FROM notes", []); } //=
pub fn shared(db: &Db) { run(db, "SELECT text FROM notes", []); } //= released

pub fn index(db: &Db) { run(db, "INSERT INTO search VALUES ('word')", []); }
pub fn searched(db: &Db) { run(db, "SELECT * FROM search WHERE search MATCH 'word'", []); } //=
pub fn ranked(db: &Db, name: &str) { run(db, &format!("SELECT rank() OVER (ORDER BY t) FROM u WHERE name = '{name}'"), []); } //=

#[cfg(test)]
mod tests {
    use super::*;

    /// A name that must not reach any stored file.
    fn secret() -> String {
        "terces".chars().rev().collect::<String>() + "-row"
    }

    fn filled() -> Db {
        let db = Db::open_in_memory().unwrap();
        db.execute_batch("PRAGMA foreign_keys = ON").unwrap();
        db.execute_batch(SCHEMA).unwrap();
        for write in [t1, t2, t3, u1] {
            write(&db);
        }
        u3(&db, &secret());
        db
    }

    #[test]
    fn queries() {
        let db = filled();
        constant(&db, 1);
        constant(&db, 3);
        built(&db, "b");
        ranked(&db, &secret());
        for read in [same_constant, real, nothing, first, page, no_literal, counted, grouped, distinct] {
            read(&db);
        }
        for read in [joined, outer, viewed, common, united, listed, exists, index, searched] {
            read(&db);
        }
        // The test's own statement meets no goal, though `nothing` has the same text.
        db.query_row("SELECT * FROM t WHERE id > 0", [], |_| Ok(())).unwrap();
        assert_eq!(std::thread::spawn(threaded(db)).join().unwrap(), 1);
    }

    #[test]
    fn changes() {
        let db = filled();
        copy(&db);
        rename(&db);
        upsert(&db, 2);
        for statement in [remove, notes, changed, cascaded] {
            statement(&db);
        }
    }

    #[test]
    fn transactions() {
        let path = std::env::temp_dir().join(format!("rows-{}.db", std::process::id()));
        let (mut db, other) = (Db::open(&path).unwrap(), Db::open(&path).unwrap());
        db.execute_batch("CREATE TABLE notes (text UNIQUE)").unwrap();
        replaced(&db);
        committed(&db);
        let dropped = db.transaction().unwrap();
        rolled_back(&dropped);
        inside(&dropped);
        beside(&other);
        drop(dropped);
        let mut kept = db.transaction().unwrap();
        rolled_back(&kept.savepoint().unwrap());
        let savepoint = kept.savepoint().unwrap();
        released(&savepoint);
        savepoint.commit().unwrap();
        aborted(&kept);
        failed(&kept);
        kept.commit().unwrap();
        afterwards(&other);
        other.execute("UPDATE notes SET text = text", []).unwrap();
        overwritten(&db);
        std::fs::remove_file(path).unwrap();
    }

    #[test]
    fn memory() {
        let (apart, together) = (":memory:", "file:one?mode=memory&cache=shared");
        for (name, read) in [(apart, elsewhere as fn(&Db)), (together, shared)] {
            let (db, other) = (Db::open(name).unwrap(), Db::open(name).unwrap());
            for db in [&db, &other] {
                db.execute_batch("CREATE TABLE IF NOT EXISTS notes (text UNIQUE)").unwrap();
            }
            released(&db);
            read(&other);
        }
    }
}

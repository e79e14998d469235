use super::events::{Access, Decoder, Encoder, Event, Extent, FETCHED, Run};
use super::plan::{Action, Plan, gap};
use super::schema::Schema;
use super::tokens::{statements, tokenize};

const SCHEMA: [&str; 8] = [
    "CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT, \"end\" INT, loud AS (upper(title)))",
    "CREATE TABLE IF NOT EXISTS loans (book INT, member INT, fine INT, UNIQUE (book, member))",
    "CREATE TABLE tags (book INT, tag TEXT, PRIMARY KEY (tag, book)) WITHOUT ROWID",
    "CREATE TABLE audit (note)",
    "CREATE VIRTUAL TABLE search USING fts5(words, tokenize = 'porter')",
    "CREATE VIEW owing AS SELECT member FROM loans WHERE fine > 0",
    "CREATE TRIGGER fined AFTER UPDATE OF fine ON loans BEGIN
        INSERT INTO audit VALUES (old.fine + new.fine + new.member); END",
    "CREATE TRIGGER gone AFTER DELETE ON books BEGIN SELECT count(*) FROM audit; END",
];

fn plan(sql: &str) -> Plan {
    let mut schema = Schema::default();
    for definition in SCHEMA {
        schema.add("main", definition);
    }
    let tokens = tokenize(sql);
    super::plan(statements(&tokens).first().unwrap_or(&&[][..]), &schema)
}

/// Checks the uses as `table(columns)`, and the definitions as `Action table(columns)`.
#[track_caller]
fn check(sql: &str, expected: &str) {
    let (plan, mut found) = (plan(sql), Vec::new());
    for read in plan.reads.iter().filter(|read| read.is_use()) {
        let columns = Vec::from_iter(read.columns.iter().cloned()).join(" ");
        found.push(format!("{}({columns})", read.table.name));
    }
    for write in &plan.writes {
        let (action, columns) = (write.action, write.columns.join(" "));
        found.push(format!("{action:?} {}({columns})", write.table.name));
    }
    assert_eq!(found.join(", "), expected);
    assert_eq!(plan.gaps, [].into());
}

#[test]
fn each_mention_of_a_table_has_its_own_columns() {
    check("SELECT count(*) FROM loans", "loans()");
    check("select LOUD, rowid from BOOKS", "books(id title)");
    check(
        "SELECT CASE WHEN id THEN 1 END title FROM books",
        "books(id)",
    );
    check(
        "SELECT title FROM books WHERE id = (SELECT max(id) FROM books)",
        "books(id title), books(id)",
    );
    check(
        "SELECT l.* FROM tags LEFT JOIN loans l USING (book)",
        "tags(book), loans(book fine member)",
    );
    check(
        "SELECT 1 FROM books WHERE NOT EXISTS (SELECT * FROM loans WHERE book = id)",
        "books(id), loans(book)",
    );
    check(
        "WITH books(who) AS (SELECT * FROM owing) SELECT who FROM books",
        "loans(fine member)",
    );
}

#[test]
fn a_change_uses_only_what_was_there_before_it() {
    check("DELETE FROM tags", "Delete tags()");
    check(
        "UPDATE books SET title = ? WHERE id = ? RETURNING title, [end]",
        "books(end id), Update books(title)",
    );
    check(
        "INSERT INTO tags (book) VALUES (?) ON CONFLICT DO UPDATE SET tag = excluded.tag || book",
        "tags(book), Insert tags(book tag), Update tags(tag)",
    );
}

#[test]
fn a_trigger_belongs_to_the_statement_that_fires_it() {
    check("UPDATE loans SET book = 1", "Update loans(book)");
    check(
        "UPDATE loans SET fine = 1",
        "loans(fine member), Update loans(fine), Insert audit(note)",
    );
}

#[test]
fn what_cannot_be_traced_has_its_reason_and_no_query() {
    for (sql, reason) in [
        ("SELECT * FROM search WHERE search MATCH ?", gap::VIRTUAL),
        ("SELECT rank() OVER (ORDER BY fine) FROM loans", gap::WINDOW),
        (
            "SELECT id FROM books ORDER BY random() LIMIT 1",
            gap::RANDOM,
        ),
        (
            "SELECT id FROM books EXCEPT SELECT book FROM loans",
            gap::SHAPE,
        ),
        ("SELECT DISTINCT book FROM loans LIMIT 2", gap::SHAPE),
        ("DELETE FROM books WHERE id = 1", gap::TRIGGER),
        ("SELECT * FROM {table}", gap::UNKNOWN_TABLE),
        (
            "WITH up(n) AS (SELECT id FROM books UNION ALL SELECT n FROM up) SELECT * FROM up",
            gap::RECURSIVE,
        ),
    ] {
        let plan = plan(sql);
        assert_eq!((plan.gaps, plan.query), ([reason].into(), None), "{sql}");
    }
}

#[test]
fn a_statement_that_is_cut_off_anywhere_has_a_plan() {
    for sql in [
        "WITH RECURSIVE a(b) AS (VALUES (1)) SELECT DISTINCT x.*, main.books.id FROM (books x NATURAL \
         JOIN a) LEFT JOIN json_each(?) ON 1 UNION ALL SELECT (SELECT 1) GROUP BY 1 ORDER BY 1",
        "INSERT OR IGNORE INTO main.loans AS l (book) SELECT 1 ON CONFLICT DO UPDATE SET (fine) = 1",
        "UPDATE OR FAIL loans AS l SET fine = 1 FROM owing WHERE 1 RETURNING * ORDER BY 1",
    ] {
        for end in 0..sql.len() {
            plan(&sql[..end]);
        }
    }
}

#[test]
fn events_come_back_from_the_log_up_to_one_that_is_not_whole() {
    let access = Access {
        table: "a long näme".into(),
        columns: vec!["a long näme".into(), "".into()],
        ..Access::default()
    };
    let run = Run {
        fetched: 7,
        definitions: vec![(access, Action::Discard, Extent::Whole)],
        ..Run::default()
    };
    let events = [
        Event::Ran(run.into()),
        Event::Declared("x".into()),
        Event::Closed(3),
    ];
    let (mut encoder, mut words) = (Encoder::default(), Vec::new());
    for event in &events {
        words.extend(encoder.encode(event));
    }
    assert_eq!(words[FETCHED], 7);
    assert_eq!(Vec::from_iter(Decoder::new(&words)), events);
    assert_eq!(Decoder::new(&words[..words.len() - 1]).count(), 2);
}
